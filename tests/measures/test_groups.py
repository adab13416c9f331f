"""Statistics by group, and the sample that keeps every class."""

from collections import Counter

import numpy as np
import pandas as pd
import pytest

import tfx_inspect
from tests.writing import write
from tfx_inspect import InspectError, InspectWarning, load
from tfx_inspect.passes import units


@pytest.fixture(autouse=True)
def a_unit_for_each_file(monkeypatch):
    monkeypatch.setattr(units, "UNIT_FILES", 1)


@pytest.fixture(scope="module")
def table(tmp_path_factory):
    """A folder of two splits, and its records as a DataFrame."""
    random, root = np.random.default_rng(0), tmp_path_factory.mktemp("groups")
    frame = pd.DataFrame(
        {
            "fare": random.normal(10, 3, 3000).astype(np.float32).astype(float),
            "payment": random.choice(
                ["cash", "card", "other", None], 3000, p=[0.6, 0.3, 0.05, 0.05]
            ),
            "company": [f"c{n}" for n in random.geometric(0.03, 3000)],
            "label": [7 if n == 2500 else int(n % 10 == 0) for n in range(3000)],
        }
    )
    records = frame.astype(object).where(frame.notna(), None).to_dict("records")
    for number, split in enumerate(["train", "train", "eval"]):
        write(root / f"Split-{split}/{number}", records[1000 * number : 1000 * (number + 1)])
    return root, frame


def assert_as_pandas(groups, frame, keys):
    fares = next(feature for feature in groups.features if feature.name == "fare").splits
    expected = frame.groupby(keys)["fare"]
    assert groups.records == expected.size().to_dict()
    for name, values in expected:
        numbers = fares[name].numbers
        assert (numbers.mean, numbers.deviation) == pytest.approx(
            (values.mean(), values.std(ddof=0))
        )


def test_groups_of_strings_numbers_and_places(table, tmp_path):
    root, frame = table
    places = np.repeat(["Split-train/0", "Split-train/1", "Split-eval/2"], 1000)
    for by, keys in {
        "payment": frame["payment"].fillna("(missing)"),
        "label": frame["label"].astype(str),
        "_file": [str(root / place) for place in places],
    }.items():
        report = tfx_inspect.inspect(root, by=by)
        assert_as_pandas(report.contents.groups, frame, pd.Series(keys))
        report.save(tmp_path / "report.json")
        assert (
            tfx_inspect.inspect(tmp_path / "report.json").contents.groups == report.contents.groups
        )


def test_grouping_changes_nothing_else(table):
    plain, grouped = (tfx_inspect.inspect(table[0], by=by).contents for by in (None, "payment"))
    assert (plain.features, plain.findings) == (grouped.features, grouped.findings)


def test_past_the_limit_the_rarer_values_are_pooled(table):
    root, frame = table
    groups, counts = (
        tfx_inspect.inspect(root, by="company").contents.groups,
        frame["company"].value_counts(),
    )
    kept = set(groups.records) - {"other"}
    assert groups.pooled and sorted(counts[list(kept)], reverse=True) == counts.tolist()[:32]
    assert_as_pandas(groups, frame, frame["company"].where(frame["company"].isin(kept), "other"))


def test_with_a_filter_and_a_projection(table):
    root, frame = table
    data, kept = load(root).where("fare > 12").select("fare"), frame[frame["fare"] > 12]
    groups = tfx_inspect.inspect(data, by="label").contents.groups
    assert_as_pandas(groups, kept, kept["label"].astype(str))


def test_a_record_is_in_the_group_of_each_of_its_values(tmp_path):
    records = [{"tags": ["a", "b", "a"], "x": 1}, {"tags": ["b"], "x": 3}, {"tags": bytes, "x": 5}]
    groups = tfx_inspect.inspect(write(tmp_path / "data", records), by="tags").groups
    assert groups == {"b": 2, "a": 1, "(missing)": 1}


def test_a_wrong_name(table):
    with pytest.raises(InspectError, match="Did you mean 'payment'"):
        tfx_inspect.inspect(table[0], by="payments")
    with pytest.raises(InspectError, match="Did you mean 'label'"):
        load(table[0]).sample(5, stratify="labels")


@pytest.mark.parametrize("seed", range(3))
def test_a_stratified_sample_keeps_every_class_in_proportion(table, seed):
    for data in (load(table[0]), load(table[0]).head(3000)):
        sample = data.sample(51, seed, stratify="label")
        counts = Counter(record["label"] for record in sample)
        assert len(sample) == 51 and counts[7] == 1 and counts[1] in (5, 6)
        assert len({record.address for record in sample}) == 51
        assert list(sample) == list(data.sample(51, seed, stratify="label"))
        assert list(sample) != list(data.sample(51, seed + 1, stratify="label"))


def test_more_classes_than_room(table):
    with pytest.warns(InspectWarning, match="every value of 'company'"):
        sample = load(table[0]).sample(5, stratify="company")
    assert sorted(record["company"] for record in sample) == sorted(set(table[1]["company"]))


def test_too_many_classes(tmp_path):
    data = load(write(tmp_path / "data", [{"id": n} for n in range(5000)]))
    with pytest.raises(InspectError, match="more than 4,096 values"):
        data.sample(5, stratify="id")
