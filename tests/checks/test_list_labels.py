"""A one-hot label is checked as its class ids are, and a packed list as its places are."""

import random

import numpy as np
import pytest

import tfx_inspect
from tests.checks.blaming import blamed, findings, one, only, saved, table


def one_hot(records, classes=4, kind=float):
    return [r | {"label": np.eye(classes, dtype=kind)[r["label"]].tolist()} for r in records]


def packed(records, extra):
    return [
        {"features": [r["amount"], r["weight"], float(extra(r))], "label": r["label"]}
        for r in records
    ]


FAULTS = {
    None: lambda train, other: (train, other),
    "label-leak": lambda train, other: ([r | {"age": r["label"]} for r in train], None),
    "unshuffled": lambda train, other: (sorted(train, key=lambda r: r["label"]), None),
    "label-imbalance": lambda train, other: ([r | {"label": 2} for r in train], None),
    "class-missing": lambda train, other: (train, [r for r in other if r["label"] != 3]),
    "split-drift": lambda train, other: (
        train,
        [r | {"label": r["label"] if at % 2 else 1} for at, r in enumerate(other)],
    ),
}


@pytest.mark.parametrize("kind", [int, float])
@pytest.mark.parametrize("code", FAULTS)
def test_a_one_hot_label_gets_the_findings_of_its_ids(tmp_path, code, kind):
    train, other = FAULTS[code](table(classes=4), table(1000, seed=1, classes=4))
    by_ids = findings(saved(tmp_path / "ids", train, other))
    encoded = one_hot(train, kind=kind), other and one_hot(other, kind=kind)
    by_places = findings(saved(tmp_path / "hot", *encoded))
    assert [(f.code, f.severity, f.count) for f in by_places] == [
        (f.code, f.severity, f.count) for f in by_ids
    ]
    assert code in [f.code for f in by_places] if code else not by_places


def test_a_one_hot_label_of_all_zeros(tmp_path):
    records = one_hot(table(classes=4))
    for at in range(7, 2000, 10):
        records[at]["label"] = [0.0] * 4
    unlabelled = [r | {"label": [0.0] * 4} for r in table(300, seed=1)]
    folder = saved(tmp_path, records, unlabelled)
    assert "all zeros in 200 records" in one(folder, "label-out-of-range").message
    assert blamed(folder, "label-out-of-range") == {"train": list(range(7, 2000, 10))}


def test_a_list_of_labels_that_is_never_set(tmp_path):
    folder = saved(tmp_path, [r | {"label": [0, 0, 0]} for r in table()])
    assert "always 0" in only(folder, "label-imbalance").message


def test_a_multi_hot_label_may_be_all_zeros_and_says_what_was_skipped(tmp_path):
    rng = random.Random(1)
    records = [r | {"label": [int(rng.random() < 0.2) for _ in range(5)]} for r in table()]
    report = tfx_inspect.inspect(saved(tmp_path, records))
    assert report.findings == []
    assert any("leaks were not" in check.reason and check.notable for check in report.checks)


def test_the_label_in_two_encodings_is_no_leak(tmp_path):
    records = table()
    pairs = list(zip(records, one_hot(records, 2), strict=True))
    ids_first = [plain | {"label_one_hot": hot["label"]} for plain, hot in pairs]
    hot_first = [hot | {"class_id": plain["label"]} for plain, hot in pairs]
    assert findings(saved(tmp_path / "a", ids_first)) == []
    assert findings(saved(tmp_path / "b", hot_first)) == []


def test_one_place_of_a_packed_list_gives_the_label_away(tmp_path):
    folder = saved(tmp_path / "class", packed(table(), lambda r: r["label"]))
    assert "'features'[2] alone gives" in only(folder, "label-leak").message
    amounts = [r | {"label": r["weight"] * 1.2} for r in table()]
    folder = saved(tmp_path / "amount", packed(amounts, lambda r: r["age"]))
    assert "'features'[1] rises" in only(folder, "label-leak").message


def test_a_sound_packed_list_is_silent_but_says_how_drift_was_judged(tmp_path):
    splits = (packed(table(seed=seed), lambda r: r["age"]) for seed in (0, 1))
    report = tfx_inspect.inspect(saved(tmp_path, *splits))
    assert report.findings == []
    assert [check.code for check in report.checks if check.notable] == ["split-drift"]
