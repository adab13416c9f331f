"""Labels that are formulas, amounts that conflict, multi-hot labels, and repeats by chance."""

import numpy as np
import pandas as pd
import pytest

import tfx_inspect
from tests.checks.blaming import blamed, findings, one, only, saved, sentences


def rows(frame):
    return frame.to_dict("records")


@pytest.fixture
def inputs():
    values = np.random.default_rng(0).lognormal(4, 0.5, (800, 5)).round(1)
    return pd.DataFrame(values, columns=list("abcde"))


@pytest.mark.parametrize(
    ("formula", "words"),
    [
        ("a + b", ("'a' + 'b'", "'b' + 'a'")),
        ("2 * a - b + 10", ("10 + 2 × 'a' - 'b'",)),
        ("a / b ** 2", ("'a' / 'b'^2",)),
    ],
)
def test_a_label_that_is_a_formula(tmp_path, inputs, formula, words):
    folder = saved(tmp_path / "in", rows(inputs.assign(label=inputs.eval(formula))))
    finding = one(folder, "label-leak")
    assert (finding.severity, sorted(finding.features)) == ("warning", ["a", "b"])
    assert any(f"is {each} in 100%" in finding.message for each in words)
    result = tfx_inspect.clean(folder, tmp_path / "out", fix="label-leak")
    assert (set(result.removed), result.dropped) == ({"a", "b"}, {})


def test_a_label_that_is_only_well_predicted(tmp_path, inputs):
    noise = np.random.default_rng(1).normal(0, 6, len(inputs))
    assert findings(saved(tmp_path, rows(inputs.assign(label=inputs.a + inputs.b + noise)))) == []


@pytest.mark.parametrize(("step", "expected"), [(40, {"train": [7, 800]}), (0.5, None)])
def test_equal_inputs_conflict_only_with_very_different_amounts(tmp_path, inputs, step, expected):
    records = rows(inputs.assign(label=np.random.default_rng(1).normal(50, 10, len(inputs))))
    folder = saved(tmp_path, [*records, records[7] | {"label": records[7]["label"] + step}])
    if expected:
        assert only(folder, "label-conflict").clean is None
        assert blamed(folder, "label-conflict/amounts") == expected
    else:
        assert findings(folder) == []


def passengers(count):
    """Features that go together, so that whole rows recur far more than independent ones would."""
    rng = np.random.default_rng(0)
    deck, family = rng.choice(3, count, p=[0.2, 0.2, 0.6]), rng.geometric(0.6, count)
    fare = np.array([80, 20, 8])[deck] * family + rng.geometric(0.04, count) * (3 - deck) / 4
    age = np.where(rng.random(count) < 0.2, 0, rng.normal(40 - 7 * deck, 9).round())
    columns = {"deck": deck, "family": family, "fare": fare, "years": age, "alone": family == 1}
    words = {"cabin": np.array(["first", "second", "third"])[deck], "port": deck // 2}
    return pd.DataFrame(columns | words).astype({"alone": int})


def voters(count):
    rng = np.random.default_rng(0)
    party, loyalty = rng.integers(0, 2, (count, 1)), rng.beta(8, 1, (count, 1))
    return pd.DataFrame((rng.random((count, 20)) < loyalty) ^ party).add_prefix("vote")


@pytest.mark.parametrize("frame", [passengers(900), voters(450)])
def test_different_events_with_equal_values_are_a_note(tmp_path, frame):
    finding = one(saved(tmp_path, rows(frame)), "duplicates")
    assert (finding.severity, finding.clean) == ("info", None)
    assert finding.count == frame.duplicated().sum()


@pytest.mark.parametrize("frame", [passengers(900), voters(450)])
def test_copies_among_such_events_are_a_warning(tmp_path, frame):
    copied = pd.concat([frame, frame.sample(frac=0.4, random_state=0)])
    assert one(saved(tmp_path, rows(copied)), "duplicates").severity == "warning"


def test_copies_of_texts_under_new_ids_are_no_coincidence(tmp_path):
    texts = [text[:100] for text in sentences(70)]
    records = [{"id": n, "text": text} for n, text in enumerate([*texts, *texts[:14]])]
    assert one(saved(tmp_path, records), "duplicates").count == 14


def multi_hot(count, seed, never=None):
    rng = np.random.default_rng(seed)
    labels = (rng.random((count, 8)) < 0.2) & (np.arange(8) != never)
    return [{"x": rng.normal(), "labels": each} for each in labels.astype(int).tolist()]


def test_a_multi_hot_label_has_figures_and_checks_for_each_class(tmp_path):
    train = multi_hot(600, 0)
    report = tfx_inspect.inspect(saved(tmp_path, train, multi_hot(150, 1, never=5)))
    [finding] = report.findings
    assert (finding.code, finding.severity) == ("class-missing", "warning")
    assert "class 5" in finding.message
    [label] = (feature for feature in report.contents.features if feature.name == "labels")
    counts = [int(figure.split()[0]) for figure in label.splits["train"].figures.values()]
    assert counts == np.sum([record["labels"] for record in train], axis=0).tolist()


def test_a_sound_multi_hot_label(tmp_path):
    assert findings(saved(tmp_path, multi_hot(600, 0), multi_hot(150, 1))) == []


def test_a_multi_hot_class_that_never_occurs(tmp_path):
    finding = only(saved(tmp_path, multi_hot(600, 0, never=2)), "label-imbalance")
    assert finding.problem == "constant-class" and "class 2" in finding.message


@pytest.mark.parametrize(("noise", "found"), [(0.03, {"fee", "refund"}), (0.1, {"fee"})])
def test_a_second_leak_does_not_hide_the_first(inputs, tmp_path, noise, found):
    rng = np.random.default_rng(1)
    label = rng.integers(0, 2, len(inputs))
    noises = {"fee": 0.03, "refund": noise}
    leaks = {n: (label ^ (rng.random(len(label)) < p)) * inputs.a for n, p in noises.items()}
    every = findings(saved(tmp_path, rows(inputs.assign(label=label, **leaks))))
    assert {f.feature for f in every if (f.code, f.severity) == ("label-leak", "warning")} == found
