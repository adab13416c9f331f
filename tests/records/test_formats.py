"""Compression, payloads and foreign files, all judged from the bytes."""

import datetime
import gzip
import struct
import zlib
from random import Random

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import tfx_inspect
from fuzz import framing
from tests.writing import example, field, frame, write
from tfx_inspect.passes import units
from tfx_inspect.records.outline import outline
from tfx_inspect.sources.resolve import resolve

PAYLOADS = [example({"n": n, "noise": Random(n).randbytes(n)}) for n in range(300)]
STREAM = b"".join(map(frame, PAYLOADS))


def members(data, size):
    return b"".join(gzip.compress(data[at : at + size]) for at in range(0, len(data), size))


@pytest.mark.parametrize("name", ["data.gz", "data.tfrecord"])
@pytest.mark.parametrize(
    "compress",
    [
        bytes,
        gzip.compress,
        zlib.compress,
        lambda data: zlib.compress(data, 0),
        lambda data: members(data, 101),
        lambda data: gzip.compress(b"") + members(data, 9000) + gzip.compress(b""),
    ],
)
def test_compression_comes_from_the_bytes_and_offsets_ignore_it(tmp_path, name, compress):
    (tmp_path / name).write_bytes(compress(STREAM))
    records = list(tfx_inspect.load(tmp_path / name))
    assert [record.serialized for record in records] == PAYLOADS
    assert records[-1].address.offset == len(STREAM) - len(frame(PAYLOADS[-1]))


def test_gzip_members_may_end_anywhere_in_a_read(tmp_path):
    path = tmp_path / "data.gz"
    for size in range(4020, 4075):
        first = gzip.compress(frame(b"x" * size), 0)
        path.write_bytes(first + gzip.compress(frame(b"next")))
        assert tfx_inspect.verify(path).to_dict() == {"records": 2, "faults": []}


@pytest.mark.parametrize("size", [35615, 559903, 40056, 376, int.from_bytes(b"BZh", "little")])
def test_a_first_length_that_spells_a_magic_number(tmp_path, size):
    result = tfx_inspect.verify(write(tmp_path / "data", [b"x" * size]))
    assert result.ok and result.records == 1


@pytest.mark.parametrize("compression", [None, "gzip", "zlib"])
def test_a_file_with_no_records_is_intact(tmp_path, compression):
    path = write(tmp_path / "data", [], compression)
    assert tfx_inspect.verify(path).ok and list(tfx_inspect.load(path)) == []


def test_mutated_files_agree_with_a_strict_reader():
    random = Random(0)
    for _ in range(300):
        framing.check(framing.make(random))


@pytest.mark.parametrize(
    ("content", "what"),
    [
        (b"version https://git-lfs.github.com/spec/v1\noid sha256:00\n", "git lfs pull"),
        (b"\x83\xaf\x70\xd1\x0d\x88\x4a\x3f" + bytes(56), "ArrayRecord"),
        (b"a,b\n1,2\n", "CSV"),
        (gzip.compress(b"a,b\n1,2\n"), "CSV"),
        (b"x y\nHello there\n", "text file"),
        (b"0 120\n120 130\n", "index of record offsets"),
        (b"\x93NUMPY\x01\x00", "NumPy"),
        (b"<html>Sign in</html>", "error page"),
        (b"<unk>\n<s>\nthe\n", "text file"),
        (gzip.compress(gzip.compress(STREAM[:99])), "compressed twice"),
        (bytes(5000), "nothing but zeros"),
        (Random(0).randbytes(5000), "no record header"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_foreign_file_is_named_with_what_it_is(tmp_path, content, what):
    (path := tmp_path / "data.tfrecord").write_bytes(content)
    with pytest.raises(tfx_inspect.InspectError, match=f"data.tfrecord: .*{what}"):
        tfx_inspect.load(path)
    write(tmp_path / "other.tfrecord", PAYLOADS)
    result = tfx_inspect.verify(tmp_path)
    assert (result.records, [fault.kind for fault in result.faults]) == (300, ["not-tfrecord"])


MODEL_CALL = field(1, field(1, field(1, b"model"))) + field(2, field(1, field(1, b"scores")))


@pytest.mark.parametrize(
    ("payload", "name", "shown"),
    [
        (b"a line of text", "plain text", "a line of text"),
        (b"\xff\xfe\x00", "opaque bytes", "<3 bytes: ff fe 00>"),
        (b"\x09" + struct.pack("<d", 1.5) + field(3, b"brain.Event:2"), "TensorBoard", "1: 1.5"),
        (field(6, MODEL_CALL), "PredictionLog", '"model"'),
        (field(2, MODEL_CALL), "PredictionLog", '"model"'),
        (field(1, example({"doc": 1.5})) * 2 + field(2, example({"q": 1})), "ranking", '"doc"'),
        (field(1, example({"doc": -1})), "ranking", '"doc"'),
        (b"\x08\x07\x10\x09", "other protobuf", "1: 7, 2: 9"),
    ],
)
def test_other_payloads_are_never_read_as_empty_examples(tmp_path, capfd, payload, name, shown):
    path = write(tmp_path / "data", [payload] * 5)
    assert tfx_inspect.verify(path).to_dict() == {"records": 5, "faults": []}
    record = tfx_inspect.load(path)[4]
    assert record.serialized == payload and shown in outline(payload)
    assert list(record.to_json()) == (list(record) or ["payload"])
    assert name in tfx_inspect.inspect(path).contents.splits[0].payload

    (fault,) = tfx_inspect.verify(write(path, [*PAYLOADS[:9], payload])).faults
    assert (fault.kind, fault.index) == ("bad-payload", 9) and name in fault.message
    assert capfd.readouterr().err == ""


def test_an_outline_is_cut_short_and_says_so():
    assert outline(b"\x08\x01" * 5000) == ("1: 1, " * 400)[:2000] + "…"


@pytest.fixture
def parquet_file(tmp_path):
    table = pa.table(
        {
            "id": [2**60 + 1, None, 3],
            "double": [0.1, 2.0, None],
            "tags": [["a", "b"], [], None],
            "flag": [True, False, True],
            "kind": pa.array(["x", "y", "x"]).dictionary_encode(),
            "day": [datetime.date(2020, 1, 2), None, None],
            "nothing": [None] * 3,
        }
    )
    (folder := tmp_path / "Split-train").mkdir()
    pq.write_table(table, folder / "data_parquet-00000-of-00001.parquet", row_group_size=2)
    return next(folder.iterdir())


def test_parquet_payloads(parquet_file, tmp_path):
    assert [record.lists for record in tfx_inspect.load(tmp_path)["train"]] == [
        {
            "id": [2**60 + 1],
            "double": [0.1],
            "tags": [b"a", b"b"],
            "flag": [1],
            "kind": [b"x"],
            "day": [b"2020-01-02"],
        },
        {"double": [2.0], "tags": [], "flag": [0], "kind": [b"y"]},
        {"id": [3], "flag": [1], "kind": [b"x"]},
    ]
    assert tfx_inspect.inspect(tmp_path).splits == {"train": 3}


def test_a_cut_parquet_file_is_a_fault(parquet_file, tmp_path):
    parquet_file.write_bytes(parquet_file.read_bytes()[:-30])
    assert [fault.kind for fault in tfx_inspect.verify(tmp_path).faults] == ["unreadable-file"]


@pytest.mark.parametrize("nested", [False, True])
def test_a_large_plain_file_gives_the_same_in_parts(tmp_path, monkeypatch, nested):
    inner = b"".join(map(frame, PAYLOADS[:9])) if nested else b"plain" * 60
    path = write(tmp_path / "data", [{"n": n, "inner": inner} for n in range(300)])
    monkeypatch.setattr(units, "PART_BYTES", 7000)
    monkeypatch.setattr(units, "LARGE_FILE_BYTES", 2 * 7000)
    assert len(units.parts_of(resolve(path).splits["all"], cut_files=True)) > 10
    assert tfx_inspect.verify(path).to_dict() == {"records": 300, "faults": []}
    data = tfx_inspect.load(path)
    addresses = [record.address for record in data]
    assert all(record.address == addresses[record["n"]] for record in data.sample(50))
    report = tfx_inspect.inspect(path)
    assert report.splits == {"all": 300}
    for row in report.contents.rows:
        assert row.address == addresses[int(row.cells["n"].values[0])]
