"""Copies against coincidence. pandas gives the counts."""

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from tests.checks.blaming import one, saved
from tests.writing import example, write
from tfx_inspect import inspect


def coarse(count, seed):
    """Seven features, in which about a tenth of 12,000 rows coincide."""
    random = np.random.default_rng(seed)
    sizes = {"a": 2, "b": 3, "c": 4, "d": 5, "e": 6, "f": 8, "g": 11}
    return pd.DataFrame({name: random.integers(size, size=count) for name, size in sizes.items()})


def repeats(folder, **splits):
    for name, frame in splits.items():
        write(folder / name / "data", frame.to_dict("records"))
    codes = ("duplicates", "split-overlap")
    return {f.code: f for f in inspect(folder).findings if f.code in codes}


@pytest.fixture(scope="module")
def train():
    return coarse(12_000, 1)


def test_rows_that_coincide_by_chance_are_only_noted(tmp_path, train):
    found = repeats(tmp_path, train=train, eval=coarse(4000, 2))
    assert {finding.severity for finding in found.values()} == {"info"}


@pytest.mark.parametrize("times", [2, 3])
def test_a_split_that_was_written_again(tmp_path, train, times):
    written = pd.concat([train] * times)
    finding = repeats(tmp_path, train=written)["duplicates"]
    assert (finding.severity, finding.count) == ("warning", written.duplicated().sum())


@pytest.mark.parametrize("leaked", [3000, 600])
def test_training_rows_that_were_added_to_eval(tmp_path, train, leaked):
    held_out = pd.concat([coarse(4000, 2), train[:leaked]])
    finding = repeats(tmp_path, train=train, eval=held_out)["split-overlap"]
    assert finding.severity == "warning"
    assert finding.count == len(held_out.merge(train.drop_duplicates()))


def test_three_equal_blobs(tmp_path):
    blob = np.random.default_rng(0).bytes(1500)
    finding = repeats(tmp_path, all=pd.DataFrame({"value": [blob] * 3}))["duplicates"]
    assert (finding.severity, finding.count) == ("warning", 2)


def test_the_order_of_steps_with_no_kind_counts(tmp_path):
    steps = [[None, [1]], [[1], None], [], [None], [None, None], [[1], 2.0], [2.0, [1]]]
    records = [example({"id": 1}, {"x": each}) for each in steps] + [example({"id": 1}, {})]
    assert "duplicates" not in [f.code for f in inspect(write(tmp_path / "a", records)).findings]
    findings = inspect(write(tmp_path / "b", [*records, records[1]])).findings
    assert [f.count for f in findings if f.code == "duplicates"] == [1]


def test_a_null_inside_a_parquet_list_changes_no_kind(tmp_path):
    (tmp_path / "Split-train").mkdir()
    table = pa.table({"ints": [[1, 2], [3, None]], "words": [["a", None], ["b", "c"]]})
    for name, part in (("a", table[:1]), ("b", table[1:])):
        pq.write_table(part, tmp_path / f"Split-train/{name}.parquet")
    report = inspect(tmp_path)
    assert [feature.kind for feature in report.contents.features] == ["int", "bytes"]
    assert [finding.code for finding in report.findings] == ["unreadable-by-tfx"]


def test_labels_that_differ_do_not_make_copies_of_one_file_a_coincidence(tmp_path):
    content = np.random.default_rng(0).bytes(1000)
    folder = saved(tmp_path, [{"file": content, "label": at % 2} for at in range(100)])
    assert one(folder, "duplicates").severity == "warning"
