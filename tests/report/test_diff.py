import numpy as np
import pytest

import tfx_inspect
from tests.writing import write
from tfx_inspect.report.diff import compare


@pytest.fixture
def contents(tmp_path_factory):
    def make(**splits):
        """Each split is a dict of columns."""
        folder = tmp_path_factory.mktemp("data")
        for split, columns in splits.items():
            rows = zip(*(np.asarray(column).tolist() for column in columns.values()), strict=True)
            write(folder / split / "a", (dict(zip(columns, row, strict=True)) for row in rows))
        return tfx_inspect.inspect(folder, sample_size=0).contents

    return make


def moves(before, after):
    return {(move.feature, move.measure): move for move in compare(before, after).moved}


def columns(seed, size):
    random = np.random.default_rng(seed)
    return {
        "normal": random.normal(size=size),
        "counts": random.poisson(3, size),
        "mostly zero": random.exponential(size=size) * (random.random(size) < 0.3),
        "few": random.choice(list("abc"), size),
        "many": random.integers(0, 120, size).astype(str),
        "id": [f"{seed}-{number:06}" for number in range(size)],
    }


@pytest.mark.parametrize("size", [15, 300, 8000])
def test_samples_of_one_source_have_not_moved(contents, size):
    before = contents(train=columns(1, 8000), test=columns(2, 500))
    assert moves(before, contents(train=columns(3, size))) == {}


def test_numeric_distance_is_that_of_the_pooled_values(contents):
    random = np.random.default_rng(0)
    train, test, new = (
        random.normal(0, 1, 3000),
        random.normal(2, 1, 1000),
        random.normal(1, 1, 3000),
    )
    old = np.sort([*train, *test])
    gap = np.abs(np.searchsorted(np.sort(new), old) / len(new) - np.arange(len(old)) / len(old))

    move = moves(contents(train={"x": train}, test={"x": test}), contents(train={"x": new}))[
        "x", "values"
    ]

    assert move.drift
    assert move.distance == pytest.approx(gap.max(), abs=0.02)
    assert move.before == f"{old.mean():.4g} ± {old.std():.4g}"


def test_a_shift_counts_only_with_enough_records(contents):
    def pay(cash, card):
        return contents(train={"pay": ["cash"] * cash + ["card"] * card})

    assert moves(pay(14, 6), pay(8, 12)) == {}
    move = moves(pay(1400, 600), pay(800, 1200))["pay", "values"]
    assert (move.distance, move.drift) == (0.3, True)
    assert (move.before, move.after) == ("'card' 30%", "'card' 60%")


def test_gaps_and_text_lengths_move_too(contents):
    words = [f"the words of sentence number {n} go on for a while" for n in range(1000)]
    before = contents(train={"x": [1.0] * 1000, "y": [1.0] * 1000, "text": words})
    after = contents(
        train={"x": [1.0, None] * 500, "y": [1.0, np.nan] * 500, "text": [w * 2 for w in words]}
    )
    distances = {key: move.distance for key, move in moves(before, after).items()}
    assert distances == {("text", "bytes"): 1, ("x", "missing"): 0.5, ("y", "NaN"): 0.5}


def drawn(seed, **changes):
    random = np.random.default_rng(seed)
    size = 1500
    return {
        "x": random.normal(size=size),
        "pay": random.choice(["cash", "card"], size),
        "row_id": np.arange(size) + seed * size,
        "name": [f"{seed * 10**seed}/{number}" for number in range(size)],
        **{name: make(random, size) for name, make in changes.items()},
    }


@pytest.mark.parametrize(
    ("changes", "drifted"),
    [
        ({}, set()),
        ({"x": lambda r, n: r.normal(1, size=n)}, {"x"}),
        ({"x": lambda r, n: np.where(r.random(n) < 0.8, None, r.normal(size=n))}, {"x"}),
        ({"x": lambda r, n: np.where(r.random(n) < 0.5, np.nan, r.normal(size=n))}, {"x"}),
        ({"pay": lambda r, n: r.choice(["cash", "card"], n, p=[0.9, 0.1])}, {"pay"}),
        ({"row_id": lambda r, n: np.where(r.random(n) < 0.5, None, np.arange(n))}, {"row_id"}),
    ],
)
def test_diff_and_check_agree_on_what_has_drifted(contents, changes, drifted):
    train, test = drawn(1), drawn(2, **changes)
    findings = contents(train=train, test=test).findings
    assert {f.feature for f in findings if f.code == "split-drift"} == drifted
    found = moves(contents(train=train), contents(test=test))
    assert {feature for (feature, _), move in found.items() if move.drift} == drifted


def test_drift_in_gaps_points_to_the_records_that_lack_a_value(contents):
    train, test = {"x": [1.0, 2.0] * 200}, {"x": [1.0, 2.0, *[None] * 8] * 20}
    [found] = [f for f in contents(train=train, test=test).findings if f.code == "split-drift"]
    assert (found.severity, found.count) == ("warning", 160)
    assert [record.index for record in found.records] == [2, 3, 4, 5, 6]
    assert "'x' is in 20% of 'test', against 100% in 'train'." in found.message


@pytest.mark.parametrize("name", ["input_ids", "tokens"])
def test_the_length_of_token_ids_can_drift_whatever_their_name(tmp_path, name):
    rng = np.random.default_rng(0)
    for split, lengths in (("train", (8, 13)), ("test", (80, 121))):
        rows = [{name: rng.integers(5, 900, rng.integers(*lengths)).tolist()} for _ in range(300)]
        write(tmp_path / split / "a", rows)
    assert [f.code for f in tfx_inspect.inspect(tmp_path).findings] == ["split-drift"]
    found = moves(*(tfx_inspect.inspect(tmp_path / split).contents for split in ("train", "test")))
    assert [(key, move.distance) for key, move in found.items()] == [((name, "tokens"), 1)]
