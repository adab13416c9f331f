"""`clean`, checked by reading its files with none of the package's code."""

import gzip
import json
import math
import os
import struct

import pytest

import tfx_inspect
from tests.checks.blaming import findings, saved, sharded, table
from tests.pictures import encoded, photo
from tests.writing import example, frame, write
from tfx_inspect import DamagedDataError, InspectError, InspectWarning


def payloads(folder):
    """A split's payloads. Framing them again must give the same bytes."""
    data = b"".join(gzip.decompress(path.read_bytes()) for path in sorted(folder.iterdir()))
    found, at = [], 0
    while at < len(data):
        [size] = struct.unpack_from("<Q", data, at)
        found.append(data[at + 12 : at + 12 + size])
        at += size + 16
    assert b"".join(map(frame, found)) == data
    return found


def reasons(folder):
    return [json.loads(line) for line in (folder / "reasons.jsonl").read_text().splitlines()]


def everything_in(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@pytest.fixture
def out(tmp_path):
    return tmp_path / "out"


@pytest.fixture
def dirty(tmp_path):
    """Each record as its payload, and the reason for which it is to go."""
    train, held_out = ([(r, None) for r in table(n, seed)] for n, seed in ((2000, 0), (500, 1)))
    for at in range(10):
        train[100 + at] = train[100 + at][0] | {"amount": math.nan}, "non-finite"
        train[700 + at] = dict(reversed(train[at][0].items())), "duplicates"
        train[1200 + at] = train[1200 + at][0] | {"age": -1}, "rule-violation"
        train[1900 + at] = train[1900 + at][0] | {"city": "Test"}, "where"
        held_out[7 * at] = train[50 + at][0], "split-overlap"
    splits = {"train": train, "eval": held_out}
    for number in range(4):
        write(tmp_path / f"in/train/{number}", [r for r, _ in train[500 * number :][:500]], "zlib")
    write(tmp_path / "in/eval/0", [record for record, _ in held_out])
    return tmp_path / "in", {s: [(example(r), why) for r, why in own] for s, own in splits.items()}


ASKED = {
    "drop": ["duplicates", "split-overlap", "non-finite"],
    "where": "city != 'Test'",
    "rules": ["age >= 0"],
}


def test_kept_and_dropped_add_up_to_the_input(dirty, out):
    (folder, splits), rejected = dirty, out.with_name("out-rejected")
    before = everything_in(folder)
    result = tfx_inspect.clean(folder, out, **ASKED)

    assert result.kept == {"train": 1960, "eval": 490}
    assert result.dropped == dict.fromkeys(["where", "rule-violation", *ASKED["drop"]], 10)
    for name, records in splits.items():
        assert payloads(out / f"Split-{name}") == [r for r, why in records if not why]
        assert payloads(rejected / f"Split-{name}") == [r for r, why in records if why]
    assert len(os.listdir(out / "Split-train")) == 4
    data, expected = tfx_inspect.load(folder), [p for own in splits.values() for p in own if p[1]]
    for line, (payload, reason) in zip(reasons(rejected), expected, strict=True):
        record = data.at(f"{line['file']}#{line['index']}")
        assert (record.serialized, reason) == (payload, line["reason"])
        assert (record.address.split, record.address.offset) == (line["split"], line["offset"])
    assert everything_in(folder) == before
    assert findings(out, rules=ASKED["rules"]) == []
    assert len(tfx_inspect.load(rejected)) == 50


def test_a_dry_run_only_counts(dirty, out, tmp_path):
    counted = tfx_inspect.clean(dirty[0], out, dry_run=True, **ASKED)
    assert os.listdir(tmp_path) == ["in"]
    assert counted.to_dict() == tfx_inspect.clean(dirty[0], out, **ASKED).to_dict()
    assert "Would drop 50 records" in repr(counted)


def test_a_datasets_filter_counts_as_where(dirty, out):
    data = tfx_inspect.load(dirty[0])["train"].where("city != ?", "Test")
    assert tfx_inspect.clean(data, out).to_dict() == {
        "kept": {"train": 1990},
        "dropped": {"where": 10},
    }


def test_a_record_does_not_lose_every_copy(tmp_path, out):
    records = [record | {"image": at} for at, record in enumerate(table(100))]
    records += [records[5] | {"amount": 1.0}]
    records[5]["amount"] = math.nan
    asked = {"drop": ["duplicates", "non-finite"], "identity": "image"}
    result = tfx_inspect.clean(saved(tmp_path / "in", records), out, **asked)
    assert result.dropped == {"duplicates": 0, "non-finite": 1}


def test_copies_that_dropping_lays_bare_go_too(tmp_path, out):
    """The id is unique only once the second run of records has gone."""
    records = table(500)
    records = [record | {"id": at} for at, record in enumerate(records + records[:20])]
    result = tfx_inspect.clean(
        saved(tmp_path / "in", records + records[:100]), out, drop="duplicates"
    )
    assert result.kept == {"train": 500}
    assert findings(out) == []


def test_every_image_is_decoded_to_drop_the_bad_ones(tmp_path, out, monkeypatch):
    monkeypatch.setattr("tfx_inspect.measures.config._FEW_IMAGES", 0)
    files = [encoded(photo(seed=seed), "PNG") for seed in range(300)]
    for at in (111, 222):
        files[at] = files[at][:100] + bytes(50) + files[at][150:]
    folder = saved(tmp_path / "in", [{"image": file} for file in files])
    assert tfx_inspect.clean(folder, out, drop="bad-image").dropped == {"bad-image": 2}


class TestDamage:
    @pytest.fixture
    def damaged(self, tmp_path):
        records = [example(record) for record in table(100)]
        records[40] = b"just some text"
        frames = [bytearray(frame(record)) for record in records]
        frames[7][20] ^= 1
        (tmp_path / "in").mkdir()
        (tmp_path / "in/a-00000-of-00002").write_bytes(b"".join(frames)[:-9])
        return tmp_path / "in", records

    CODES = ("corrupt-record", "truncated-file", "missing-shard", "not-example")

    @pytest.mark.parametrize("unnamed", CODES)
    def test_it_stops_the_run_unless_it_is_named(self, damaged, out, tmp_path, unnamed):
        with pytest.raises(DamagedDataError, match=f"add {unnamed} to drop"):
            tfx_inspect.clean(damaged[0], out, drop=set(self.CODES) - {unnamed})
        assert os.listdir(tmp_path) == ["in"]

    def test_named_damage_is_listed(self, damaged, out):
        (folder, records), rejected = damaged, out.with_name("out-rejected")
        result = tfx_inspect.clean(folder, out, drop=self.CODES)
        assert result.dropped == dict.fromkeys(self.CODES, 1) | {"missing-shard": 0}
        assert payloads(out / "Split-all") == records[:7] + records[8:40] + records[41:99]
        assert payloads(rejected / "Split-all") == [b"just some text"]
        assert [(line["index"], line["reason"], "lost" in line) for line in reasons(rejected)] == [
            (40, "not-example", False),
            (None, "missing-shard", True),
            (7, "corrupt-record", True),
            (99, "truncated-file", True),
        ]

    def test_a_stray_file_is_only_mentioned(self, tmp_path, out):
        folder = saved(tmp_path / "in", table(50))
        (folder / "train/notes").write_text("Exported on Monday.")
        with pytest.warns(InspectWarning, match="notes"):
            assert tfx_inspect.clean(folder, out, drop="duplicates").kept == {"train": 50}
        assert os.listdir(out / "Split-train") == ["data_tfrecord-00000-of-00001.gz"]


def test_it_refuses_to_drop_too_much(tmp_path, out):
    folder = saved(tmp_path / "in", table(), table(100))
    with pytest.raises(InspectError, match="100 records of 'eval'.*leaves the split empty"):
        tfx_inspect.clean(folder, out, drop="split-overlap", max_share=1)
    with pytest.raises(InspectError, match=r"1,500 of the 2,000 .* for where.*max_share"):
        tfx_inspect.clean(folder, out, where="_index < 500")
    with pytest.warns(InspectWarning, match="A real run would be refused"):
        assert tfx_inspect.clean(folder, where="_index < 500", dry_run=True).kept["train"] == 500
    assert os.listdir(tmp_path) == ["in"]
    assert tfx_inspect.clean(folder, out, where="_index < 500", max_share=0.75).kept["train"] == 500


@pytest.mark.parametrize(
    ("output", "options", "words"),
    [
        ("in", {"drop": "duplicates"}, "would replace the input"),
        ("in/clean", {"drop": "duplicates"}, "is inside"),
        ("old", {"drop": "duplicates"}, "old-rejected already exists"),
        ("gs://bucket/out", {"drop": "duplicates"}, "a path on this machine"),
        ("out", {}, "Say what to do"),
        ("out", {"drop": "unshuffled"}, "blames no records"),
        ("out", {"drop": "non-finite:amont"}, "Did you mean 'amount'"),
    ],
)
def test_a_wrong_request_writes_nothing(tmp_path, monkeypatch, output, options, words):
    monkeypatch.chdir(tmp_path)
    saved(tmp_path / "in", table(50))
    saved(tmp_path / "old-rejected", table(5))
    before = everything_in(tmp_path)
    with pytest.raises(InspectError, match=words):
        tfx_inspect.clean("in", output, **options)
    assert everything_in(tmp_path) == before


def test_a_file_that_loses_every_record_leaves_no_gap(tmp_path, out):
    tfx_inspect.clean(
        sharded(tmp_path / "in", [table(50), table(50), table(50, 1)]), out, drop="duplicates"
    )
    assert sorted(os.listdir(out / "Split-train")) == [
        f"data_tfrecord-0000{n}-of-00002.gz" for n in (0, 1)
    ]


def test_tensorflow_reads_the_output(dirty, out):
    tf = pytest.importorskip("tensorflow")
    tfx_inspect.clean(dirty[0], out, **ASKED)
    read = tf.data.TFRecordDataset(sorted(map(str, out.glob("Split-train/*"))), "GZIP")
    assert list(read.as_numpy_iterator()) == [r for r, why in dirty[1]["train"] if not why]


def test_a_component_beside_a_dataset(tmp_path):
    data = tfx_inspect.load(write(tmp_path / "data", table(5)))
    with pytest.raises(InspectError, match="not a Dataset"):
        tfx_inspect.clean(data, drop="duplicates", dry_run=True, component="Transform")
    with pytest.warns(InspectWarning, match="does not use it"):
        tfx_inspect.verify(data, component="Transform")
