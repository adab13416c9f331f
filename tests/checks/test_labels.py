"""Faults of the label, each beside something like it that is no fault."""

import random

import pytest

import tfx_inspect
from tests.checks.blaming import blamed, findings, one, only, saved, sentences, sharded, table


@pytest.mark.parametrize(
    "leak",
    [
        lambda label, rng: label * 2.5 + 1,
        lambda label, rng: ["open", "shut"][label if rng.random() < 0.98 else 1 - label],
        lambda label, rng: rng.uniform(5, 90) if label else None,
        lambda label, rng: rng.uniform(5, 90) if label else 0.0,
        lambda label, rng: f"T{rng.randrange(10**6)}" if label else "",
    ],
    ids=["copy", "category with noise", "missing", "zero", "empty"],
)
def test_a_feature_that_gives_the_label_away(tmp_path, leak):
    rng = random.Random(0)
    folder = saved(tmp_path, [r | {"refund": leak(r["label"], rng)} for r in table()])
    finding = one(folder, "label-leak")
    assert (finding.severity, finding.feature) == ("warning", "refund")


def test_an_amount_that_leaks(tmp_path):
    records = [r | {"label": r["weight"] * 1.2} for r in table()]
    assert only(saved(tmp_path, records), "label-leak").feature == "weight"


def test_a_class_name_beside_its_id_is_no_leak(tmp_path):
    records = [r | {"label_name": ["cat", "dog"][r["label"]]} for r in table()]
    assert findings(saved(tmp_path, records)) == []


def test_an_easy_task_gets_a_note_at_most(tmp_path):
    rng = random.Random(0)
    records = [
        r | {name: rng.gauss(4 * r["label"], 1) for name in ("petal", "sepal")} for r in table()
    ]
    assert {finding.severity for finding in findings(saved(tmp_path, records))} <= {"info"}


def test_equal_inputs_with_another_label_in_another_split(tmp_path):
    train, held_out = table(), table(600, seed=1)
    for at in (3, 50, 400):
        held_out[at] = train[at + 1] | {"label": 1 - train[at + 1]["label"]}
    folder = saved(tmp_path, train, held_out)
    finding = only(folder, "label-conflict")
    assert (finding.severity, finding.count) == ("warning", 6)
    assert [record.index for record in finding.records] == [4, 3, 51, 50]
    assert blamed(folder, "label-conflict") == {"train": [4, 51, 401], "eval": [3, 50, 400]}


def test_one_text_with_two_labels(tmp_path):
    records = [r | {"review": text} for r, text in zip(table(500), sentences(500), strict=True)]
    records[300] |= {"review": records[7]["review"], "label": 1 - records[7]["label"]}
    folder = saved(tmp_path, records)
    assert "the same 'review'" in only(folder, "label-conflict").message
    assert blamed(folder, "label-conflict") == {"train": [7, 300]}


def test_coarse_features_explain_conflicts(tmp_path):
    records = [{name: r[name] for name in ("age", "city", "label")} for r in table()]
    assert "label-conflict" not in [finding.code for finding in findings(saved(tmp_path, records))]


@pytest.mark.parametrize("odd", [-1, 255])
def test_labels_outside_the_class_ids(tmp_path, odd):
    records = table(classes=10)
    for at in range(100, 800, 100):
        records[at]["label"] = odd
    folder = saved(tmp_path, records)
    finding = one(folder, "label-out-of-range")
    assert f"runs from 0 to 9, but is {odd} in 7 records" in finding.message
    assert blamed(folder, "label-out-of-range") == {"train": list(range(100, 800, 100))}


@pytest.mark.parametrize(
    "draw", [lambda rng: rng.choice([-1, 1]), lambda rng: int(rng.expovariate(0.3))]
)
def test_signs_and_counts_are_in_range(tmp_path, draw):
    rng = random.Random(0)
    found = findings(saved(tmp_path, [r | {"label": draw(rng)} for r in table()]))
    assert {f.problem for f in found if f.code == "label-out-of-range"} <= {"signed"}


def test_an_evaluation_split_with_no_positives(tmp_path):
    train = [r | {"label": int(r["label"] == 0)} for r in table(classes=5)]
    folder = saved(tmp_path, train, [r | {"label": 0} for r in table(300, seed=1)])
    finding = one(folder, "class-missing")
    assert (finding.split, finding.count, finding.severity) == ("eval", 1, "warning")
    assert tfx_inspect.load(folder).at(finding.records[0])["label"] == 1


def test_chance_may_leave_a_rare_class_out(tmp_path):
    train = table()
    train[5]["label"] = train[900]["label"] = 2
    found = findings(saved(tmp_path, train, table(300, seed=1)))
    assert "class-missing" not in [finding.code for finding in found]


def test_the_label_drifts_sooner_than_other_features(tmp_path):
    def split(share, seed):
        rng = random.Random(seed + 10)
        return [
            r | {name: int(rng.random() < share) for name in ("label", "member")}
            for r in table(seed=seed)
        ]

    folder = saved(tmp_path, split(0.14, 0), split(0.02, 1))
    assert one(folder, "split-drift").features == ["label"]


def test_a_name_that_disagrees_with_its_id(tmp_path):
    records = [r | {"label_name": "abc"[r["label"]] * 3} for r in table(classes=3)]
    records[77] |= {"label": 0, "label_name": "bbb"}
    folder = saved(tmp_path, records)
    assert only(folder, "class-mismatch").count == 1
    assert blamed(folder, "class-mismatch") == {"train": [77]}


def test_splits_with_different_label_maps(tmp_path):
    train = [r | {"label_name": ["cat", "dog"][r["label"]]} for r in table()]
    held_out = [r | {"label_name": ["dog", "cat"][r["label"]]} for r in table(300, seed=1)]
    folder = saved(tmp_path, train, held_out)
    assert only(folder, "class-mismatch").severity == "error"
    assert blamed(folder, "class-mismatch") == {"eval": list(range(300))}


def test_data_that_is_sorted_by_class(tmp_path):
    records = sorted(table(classes=4), key=lambda record: record["label"])
    assert only(saved(tmp_path / "one", records), "unshuffled").severity == "warning"
    shards = [[r for r in records if r["label"] == label] for label in range(4)]
    assert only(sharded(tmp_path / "many", shards), "unshuffled").severity == "warning"


def test_only_training_data_needs_shuffling(tmp_path):
    held_out = sorted(table(600, seed=1), key=lambda record: record["label"])
    assert findings(saved(tmp_path, table(), held_out)) == []


def test_classes_that_take_turns_are_well_mixed(tmp_path):
    records = [record | {"label": at % 3} for at, record in enumerate(table())]
    assert findings(saved(tmp_path, records)) == []


@pytest.mark.parametrize(
    ("name", "is_label"),
    [("isSepsis", True), ("is_sarcastic", True), ("label_ids", True), ("is_weekend", False)],
)
def test_the_verdict_says_which_label_was_taken(tmp_path, name, is_label):
    records = [{name if key == "label" else key: v for key, v in r.items()} for r in table(200)]
    report = tfx_inspect.inspect(saved(tmp_path, records))
    assert report.contents.label == (name if is_label else None)
    assert (repr(name) if is_label else "No label found") in str(report)
    statuses = {check.code: check.status for check in report.checks}
    assert statuses["label-leak"] == ("passed" if is_label else "skipped")


@pytest.mark.parametrize(("classes", "marker", "step"), [(10, 255, 4), (2, 99, 10)])
def test_a_far_marker_is_no_class_however_common(tmp_path, classes, marker, step):
    records = [
        r if at % step else r | {"label": marker} for at, r in enumerate(table(classes=classes))
    ]
    assert one(saved(tmp_path, records), "label-out-of-range").count == 2000 // step


def test_a_whole_amount_that_looks_like_class_ids_is_seen_to_be_sorted(tmp_path):
    rng = random.Random(0)
    amounts = sorted(rng.randrange(25, 300) for _ in range(300))
    records = [{"target": amount, "x": rng.random()} for amount in amounts]
    findings = tfx_inspect.inspect(saved(tmp_path, records)).findings
    assert [(f.code, f.severity) for f in findings] == [("unshuffled", "warning")]


def test_an_empty_string_is_no_class(tmp_path):
    records = [r | {"label": ["cat", "dog"][r["label"]]} for r in table()]
    records[5]["label"] = records[900]["label"] = ""
    folder = saved(tmp_path, records)
    assert only(folder, "missing-values").severity == "warning"
    assert blamed(folder, "missing-values") == {"train": [5, 900]}
