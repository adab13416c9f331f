"""How the label is guessed, and that no warning rests on a weak guess."""

import numpy as np
import pandas as pd
import pytest

import tfx_inspect
from tests.checks.blaming import saved


def frame(count=400, seed=0, **names):
    """Three inputs, and under each name a class that depends on them, or one that does not."""
    rng = np.random.default_rng(seed)
    inputs = pd.DataFrame(rng.normal(size=(count, 3)).round(3), columns=["u", "v", "w"])
    kinds = {
        "label": lambda: (inputs.sum(axis=1) + rng.normal(size=count) > 0).astype(int),
        "noise": lambda: rng.integers(0, 3, count),
        "amount": lambda: rng.normal(size=count).round(3),
    }
    return inputs.assign(**{name: kinds[kind]() for name, kind in names.items()})


def inspected(tmp_path, table, **options):
    table.to_csv(tmp_path / "table.csv", index=False)
    return tfx_inspect.inspect(tmp_path / "table.csv", **options)


@pytest.mark.parametrize(
    ("names", "label", "guess"),
    [
        ({"TARGET": "label", "z": "amount"}, "TARGET", None),
        ({"Outcome": "label"}, "Outcome", "strong"),
        ({"Class": "label"}, "Class", "strong"),
        ({"survived": "label", "class": "noise", "z": "amount"}, "survived", "weak"),
        ({"bloomed": "label"}, "bloomed", "weak"),
        ({"gender": "label"}, None, None),
    ],
)
def test_guesses(tmp_path, names, label, guess):
    contents = inspected(tmp_path, frame(**names)).contents
    assert (contents.label, contents.label_guess or None) == (label, guess)


def test_with_no_guess_the_candidates_are_named(tmp_path):
    report = inspected(tmp_path, frame(price="amount", rating="noise", day="noise"))
    assert report.contents.label is None
    assert "--label. It may be 'price' or 'rating'." in repr(report).replace("\n", " ")


def test_the_column_that_only_the_test_split_lacks(tmp_path):
    train, test = frame(bloomed="label", z="amount"), frame(100, 1, z="amount")
    saved(tmp_path, train.to_dict("records"), test.to_dict("records"))
    (tmp_path / "eval").rename(tmp_path / "test")
    report = tfx_inspect.inspect(tmp_path)
    assert (report.contents.label, report.contents.label_guess) == ("bloomed", "strong")
    assert "with 'bloomed' guessed as the label" in repr(report)


def test_what_rests_on_a_weak_guess_is_a_note_with_no_remedy(tmp_path):
    table = frame(bloomed="label").sort_values("bloomed")
    table.insert(0, "petals", table.bloomed * 5)
    guessed = inspected(tmp_path, table, severity={"label-leak": "error"}).findings
    named = inspected(tmp_path, table, label="bloomed").findings
    assert {f.code for f in guessed} == {f.code for f in named} == {"label-leak", "unshuffled"}
    assert {(f.severity, f.clean) for f in guessed} == {("info", None)}
    assert {f.severity for f in named} == {"warning"}


def test_a_weak_guess_costs_no_record(tmp_path):
    table = frame(bloomed="label").astype({"bloomed": "Int64"})
    table.loc[:9, "bloomed"] = None
    report = inspected(tmp_path, table)
    assert report.contents.label_guess == "weak"
    assert [(f.severity, f.clean) for f in report.findings] == [("info", None)]
