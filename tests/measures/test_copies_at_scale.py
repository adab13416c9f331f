"""Copies are counted exactly, whether a scan holds the hashes or a shuffle sorts them."""

import os
import tempfile
from collections import Counter

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import tfx_inspect
from tests.writing import example, frame, write
from tfx_inspect.accumulators.repeats import HashRun, Listing, Repeats, repeats_in
from tfx_inspect.measures import repeats
from tfx_inspect.passes import shuffle, units

VALUES = st.lists(st.sampled_from([0, 1, 2**64 - 1]) | st.integers(0, 40), max_size=60)


def runs_of(values, group, groups, folded):
    """One group's share of the records, in runs of 17."""
    hashes = np.array(values, np.uint64)
    for ids in np.split(np.arange(len(values)), range(17, len(values), 17)):
        if len(ids := ids[hashes[ids] % np.uint64(groups) == group]):
            run = HashRun.of(hashes[ids], ids)
            yield run.folded() if folded else run


@given(VALUES, VALUES, st.integers(1, 3), st.booleans(), st.sets(st.integers(0, 60)))
def test_repeats_agree_with_pandas(train, other, groups, listed, gone):
    found = {"other": Repeats(), "train": Repeats()}
    for group in range(groups):
        runs = {
            name: list(runs_of(values, group, groups, not listed))
            for name, values in (("train", train), ("other", other))
        }
        for name, each in repeats_in(runs, "train", Listing(listed, listed)).items():
            found[name].merge(each)
    ours, theirs = pd.Series(train, dtype="uint64"), pd.Series(other, dtype="uint64")
    assert found["train"].multiplicities == Counter(ours.value_counts().tolist())
    assert found["train"].copies.count == ours.duplicated().sum()
    pairs = sorted(list(each.index[:2]) for _, each in ours.groupby(ours) if len(each) > 1)
    assert found["train"].pairs == pairs[:2]
    shared = theirs[theirs.isin(ours)]
    assert found["other"].shared.count == len(shared)
    assert found["other"].twins == {at: train.index(other[at]) for at in shared.index[:5]}
    if listed:
        but_for = np.array(sorted(gone), np.int64)
        left = ours.drop(but_for, errors="ignore")
        assert list(found["train"].all_copies(but_for)) == list(left.index[left.duplicated()])
        overlap = found["other"].all_shared(found["train"], but_for)
        assert list(overlap) == list(theirs.index[theirs.isin(left)])


def test_a_common_hash_fills_no_group():
    run = HashRun.of(np.full(100_000, 7, np.uint64), np.arange(100_000)).folded()
    assert len(run.hashes) == 5
    assert repeats_in({"all": [run]}, "all", Listing())["all"].copies.count == 99_999


@pytest.fixture
def outgrown(monkeypatch, tmp_path):
    def outgrow():
        monkeypatch.setattr(repeats, "MAX_HELD", 500)
        monkeypatch.setattr(shuffle, "GROUP_BYTES", 4000)
        (folder := tmp_path / "temporary").mkdir()
        monkeypatch.setattr(tempfile, "tempdir", str(folder))
        return folder

    monkeypatch.setattr(units, "UNIT_FILES", 1)
    monkeypatch.setattr(units, "PART_BYTES", 20_000)
    monkeypatch.setattr(units, "LARGE_FILE_BYTES", 40_000)
    return outgrow


@pytest.mark.parametrize("where", [None, "x > -1", "_index % 3 > 0"])
def test_a_report_is_the_same_past_what_a_scan_holds(tmp_path, outgrown, where):
    random = np.random.default_rng(0)
    table = pd.DataFrame({"x": random.normal(size=3000), "user": random.integers(900, size=3000)})
    train = pd.concat([table[:2500], table[40:340], *[table[7:8]] * 50])
    for shard, part in enumerate((train[:2000], train[2000:])):
        write(tmp_path / f"in/Split-train/{shard}", part.to_dict("records"))
    write(tmp_path / "in/Split-eval/0.gz", table[2400:].to_dict("records"), "gzip")
    options = {"key_features": ["user"], "where": where}
    held = tfx_inspect.inspect(tmp_path / "in", **options)
    temporary = outgrown()
    report = tfx_inspect.inspect(tmp_path / "in", **options)
    assert report.to_json() == held.to_json()
    assert os.listdir(temporary) == []
    if where is None:
        counts = {(f.code, f.feature): f.count for f in report.findings if not f.approximate}
        assert counts["duplicates", None] == train.duplicated().sum() == 350
        assert counts["split-overlap", None] == 100
        assert counts["split-overlap", "user"] == table[2400:].user.isin(train.user).sum()


def test_a_file_that_is_cut_inside_a_record_gives_the_same_copies(tmp_path, outgrown):
    nested = frame(example({"inner": 1})) * 1000
    records = [{"n": n**0.5, "file": nested if n % 100 == 0 else b""} for n in range(700)]
    path = write(tmp_path / "data", [*records, records[650]])
    outgrown()
    [copy] = tfx_inspect.load(path).flagged("duplicates")
    assert copy["n"] == pytest.approx(650**0.5)
    [finding] = [f for f in tfx_inspect.inspect(path).findings if f.code == "duplicates"]
    assert [each.index for each in finding.records] == [650, 700]


@pytest.mark.parametrize("start", ["long" * 30, os.fsdecode(b"tr\xe9in")], ids=["long", "latin"])
def test_splits_with_awkward_names_keep_their_own_records(tmp_path, outgrown, start):
    random = np.random.default_rng(0)
    splits = {start + end: random.normal(size=600).astype("f4").tolist() for end in "ab"}
    for name, values in splits.items():
        write(tmp_path / f"in/Split-{name}/data", [{"x": x} for x in values + values[:9]])
    outgrown()
    tfx_inspect.clean(tmp_path / "in", tmp_path / "out", drop="duplicates", shuffle=True)
    for name, values in splits.items():
        kept = tfx_inspect.load(tmp_path / f"out/Split-{name}")
        assert sorted(record["x"] for record in kept) == pytest.approx(sorted(values))
