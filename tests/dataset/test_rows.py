"""Records come from the decoded columns, are read once, and cost only their own values."""

import itertools
import json
import random

import pytest
from hypothesis import given
from hypothesis import strategies as st

import tfx_inspect
from tests.writing import example, frame, write
from tfx_inspect import DamagedDataError, InspectError, load
from tfx_inspect.cli import main
from tfx_inspect.passes.selection import Selection

values = st.one_of(
    st.sampled_from([None, int, float, bytes]),
    st.lists(st.integers(-(2**63), 2**63 - 1), min_size=1, max_size=2),
    st.lists(st.floats(width=32), min_size=1, max_size=2),
    st.lists(st.sampled_from([b"", b"a", "é".encode(), b"\xff"]), min_size=1, max_size=2),
)
names = st.sampled_from("abc")
payloads = st.builds(
    example,
    st.dictionaries(names, values),
    st.none() | st.dictionaries(names, st.lists(values, max_size=3)),
)
_numbers = itertools.count()


@given(st.lists(payloads, min_size=1, max_size=8))
def test_iteration_gives_what_parsing_each_record_gives(tmp_path_factory, records):
    data = load(write(tmp_path_factory.getbasetemp() / f"rows{next(_numbers)}", records))
    for at, record in enumerate(data):
        parsed = data[at]
        assert repr(dict(record)) == repr(dict(parsed))
        assert repr((record.lists, record.feature_lists)) == repr(
            (parsed.lists, parsed.feature_lists)
        )
        assert (record.address, record.serialized) == (parsed.address, records[at])


@pytest.fixture
def records_read(monkeypatch):
    counts, read = [], Selection.read

    def counted(*arguments, **options):
        for batch in read(*arguments, **options):
            counts.append(len(batch))
            yield batch

    monkeypatch.setattr(Selection, "read", counted)
    return counts


@pytest.mark.parametrize(
    "collect", [list, tuple, lambda data: [*data], lambda data: sorted(data, key=len)]
)
def test_a_list_reads_once(tmp_path, records_read, collect):
    data = load(write(tmp_path / "data", [{"id": n} for n in range(50)]))
    assert data.features
    records_read.clear()
    assert len(collect(data)) == sum(records_read) == 50
    assert len(data) == 50


def test_going_back_in_a_plain_file_seeks(tmp_path, records_read):
    data = load(write(tmp_path / "data", ({"id": n, "filler": "x" * 3000} for n in range(3000))))
    assert data[2999]["id"] == 2999
    records_read.clear()
    wanted = random.Random(0).sample(range(3000), 50)
    assert [(data[at]["id"], data[at].address.index) for at in wanted] == list(
        zip(wanted, wanted, strict=True)
    )
    assert records_read == []


class TestAddresses:
    @pytest.fixture
    def data(self, tmp_path):
        write(tmp_path / "Split-train/data.gz", [{"x": n / 2} for n in range(300)], "gzip")
        write(tmp_path / "Split-eval/data.gz", [{"x": 1.0}, {"x": float("nan")}], "gzip")
        return load(tmp_path)

    def test_every_form_opens_the_record(self, data):
        record = data[301]
        [finding] = [f for f in tfx_inspect.inspect(data).findings if "NaN" in f.message]
        for address in (
            record.address,
            finding.records[0],
            f"{record.address.file}#1",
            "Split-eval/data.gz#1",
        ):
            opened = data.where("x = 0").at(address)
            assert (opened.address, opened.serialized) == (record.address, record.serialized)

    @pytest.mark.parametrize(
        ("address", "message"),
        [
            ("data.gz#0", "Several files"),
            ("date.gz#0", "Did you mean 'data.gz'"),
            ("Split-eval/data.gz#2", "it has 2 records"),
            ("data.gz", "FILE#INDEX"),
            (5, "An address is"),
        ],
    )
    def test_a_wrong_address(self, data, address, message):
        with pytest.raises(InspectError, match=message):
            data.at(address)

    def test_damage_elsewhere_does_not_move_an_address(self, tmp_path):
        frames = [bytearray(frame(example({"id": n}))) for n in range(5)]
        frames[2][14] ^= 1
        (tmp_path / "data").write_bytes(b"".join(frames))
        assert load(tmp_path).at("data#3")["id"] == 3
        with pytest.raises(DamagedDataError):
            load(tmp_path).at("data#2")

    def test_as_columns(self, data):
        for part in (data, data.where("x >= 1"), data.sample(9)):
            frame = part.to_pandas(addresses=True)
            assert list(frame) == ["_split", "_file", "_index", "_offset", "x"]
            expected = [[a.split, a.file, a.index, a.offset] for a in (r.address for r in part)]
            assert frame.iloc[:, :4].to_numpy().tolist() == expected


class TestSparseData:
    @pytest.fixture
    def records(self, tmp_path):
        rng = random.Random(0)
        records = [{f"f{n}": 1.5 for n in rng.sample(range(5000), 5)} for _ in range(400)]
        write(tmp_path / "data", records)
        return records

    def test_a_record_has_its_own_features(self, records, tmp_path):
        data = load(tmp_path / "data")
        assert list(map(dict, data)) == records
        assert dict(data[7]) == records[7]
        assert data[0][next(iter(records[1]))] is None
        assert set(next(data.batches(2))) == {*records[0], *records[1]}

    def test_the_commands(self, records, tmp_path, capsys):
        assert main(["export", str(tmp_path / "data"), "-o", str(tmp_path / "out.jsonl")]) == 0
        assert list(map(json.loads, (tmp_path / "out.jsonl").read_text().splitlines())) == records
        assert main(["head", str(tmp_path / "data"), "-n", "3"]) == 0
        assert len(capsys.readouterr().out.splitlines()) < 30
