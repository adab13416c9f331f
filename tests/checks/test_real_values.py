"""Sentinels, spikes and caps, as real tables have them, and their innocent lookalikes."""

import numpy as np
import pandas as pd
import pytest

import tfx_inspect
from tests.checks.blaming import blamed, findings, one, only, saved

COUNT = 1500


def column(name, values, tmp_path, **more):
    """A table of these columns, beside one that keeps its records distinct."""
    other = np.random.default_rng(99).normal(size=len(values))
    frame = pd.DataFrame({name: values, "other": other, **more})
    return saved(tmp_path, frame.to_dict("records"))


def smooth(mean=70, deviation=12, seed=0, digits=0):
    return np.random.default_rng(seed).normal(mean, deviation, COUNT).round(digits)


def with_spike(values, value, count, start=0):
    values[start : start + count] = value
    return values


def warnings_of(folder, **options):
    return [f.message for f in findings(folder, **options) if f.at_least("warning")]


@pytest.mark.parametrize(
    ("values", "marker"),
    [
        (smooth(), -200),
        (smooth(), -1),
        (smooth(30, 5), 99),
        (smooth(30, 5), 998),
        (smooth(0, 1, digits=2), -77),
        (smooth(30, 5), 12345),
    ],
)
def test_a_sentinel_is_found_with_its_records(tmp_path, values, marker):
    folder = column("reading", with_spike(values.copy(), marker, 60), tmp_path)
    finding = only(folder, "missing-marker")
    assert f"is {marker} in" in finding.message
    assert blamed(folder, "missing-marker") == {"train": list(range(60))}


def test_a_sentinel_in_one_feature_gives_away_a_lone_one_in_another(tmp_path):
    lone = with_spike(smooth(900, 200, seed=1), -200, 1)
    folder = column("reading", with_spike(smooth(), -200, 60), tmp_path, sensor=lone)
    found = [f for f in findings(folder) if f.code == "missing-marker"]
    assert {name for f in found for name in f.features} == {"reading", "sensor"}


@pytest.mark.parametrize(
    "values",
    [
        np.random.default_rng(0).integers(-1, 2, COUNT),
        np.random.default_rng(0).integers(0, 100, COUNT),
        smooth(0, 5),
        np.random.default_rng(0).choice([0, 9, 19, 49, 99], COUNT),
    ],
)
def test_minus_one_and_99_may_be_values(tmp_path, values):
    assert warnings_of(column("reading", values, tmp_path)) == []


@pytest.mark.parametrize("name", ["reading", "BloodPressure"])
@pytest.mark.parametrize("count", [2, 200])
def test_zeros_that_stand_apart_become_gaps(tmp_path, name, count):
    folder = column(name, with_spike(smooth(), 0, count), tmp_path / "in")
    assert only(folder, "missing-marker").problem == "zero"
    result = tfx_inspect.clean(folder, tmp_path / "out", fix="missing-marker")
    assert (result.changed, result.dropped) == ({name: count}, {})


@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("Balance", with_spike(smooth(120_000, 20_000), 0, 300)),
        ("tip", with_spike(smooth(3, 0.6, digits=2), 0, 300)),
        ("visits", np.random.default_rng(0).poisson(6, COUNT)),
        ("rain", with_spike(np.random.default_rng(0).exponential(5, COUNT).round(1), 0, 600)),
    ],
)
def test_true_zeros_stay_quiet(tmp_path, name, values):
    assert warnings_of(column(name, values, tmp_path)) == []


@pytest.mark.parametrize("figure", ["mean", "median"])
def test_gaps_that_pandas_filled(tmp_path, figure):
    values = pd.Series(with_spike(np.exp(smooth(4, 0.4, digits=3)).round(), np.nan, 200))
    filled = values.fillna(getattr(values, figure)())
    finding = only(column("reading", filled, tmp_path), "missing-marker")
    assert f"the {figure} of its other values" in finding.message
    assert finding.count == (filled == filled[0]).sum()
    # Some of the records at the median were never gaps, and a fix would wipe them.
    assert (finding.clean is None) == (figure == "median")


def test_a_customary_round_figure_fills_no_gaps(tmp_path):
    hours = smooth(40, 12)
    hours[:600], hours[600:1200] = 40, (hours[600:1200] / 5).round() * 5
    assert warnings_of(column("hours-per-week", hours, tmp_path)) == []


def test_a_cap_is_a_warning_in_the_label_and_a_note_elsewhere(tmp_path):
    values = np.minimum(smooth(300_000, 90_000, digits=-2), 450_001)
    folder, capped = column("worth", values, tmp_path), np.flatnonzero(values == 450_001)
    in_label, in_input = (one(folder, "capped", label=name) for name in ("worth", "other"))
    assert (in_label.severity, in_input.severity) == ("warning", "info")
    assert (in_label.count, in_label.clean) == (len(capped), None)
    assert blamed(folder, "capped", label="worth") == {"train": capped.tolist()}


@pytest.mark.parametrize(
    "values", [np.minimum(smooth(80), 100), np.minimum(smooth(0.8, 0.2, 0, 3), 1)]
)
def test_the_top_of_a_scale_is_no_cap(tmp_path, values):
    assert findings(column("mark", values, tmp_path), label="mark") == []


def test_a_feature_that_is_all_nan_costs_no_record(tmp_path):
    finding = only(column("scaled", np.full(COUNT, np.nan), tmp_path), "non-finite")
    assert finding.remedy == "drop the feature"


def test_a_tie_beside_the_median_does_not_make_half_the_values_outliers(tmp_path):
    rng = np.random.default_rng(0)
    values = np.r_[rng.uniform(-1, 0, 749), 0, 1e-7, rng.uniform(0.001, 1, 749)]
    assert warnings_of(column("hue", rng.permutation(values), tmp_path)) == []


@pytest.mark.parametrize("word", ["?", "NA", " "])
def test_a_word_among_the_numbers_of_a_csv_file(tmp_path, word):
    cells = [word if n in (4, 9) else str(value) for n, value in enumerate(smooth(digits=3))]
    pd.DataFrame({"power": cells, "row": smooth(seed=1, digits=3)}).to_csv(
        path := tmp_path / "cars.csv", index=False
    )
    with pytest.warns(tfx_inspect.InspectWarning):
        finding = one(path, "lost-by-tfx")
    assert (finding.severity, finding.count, finding.clean) == ("warning", 2, None)
    assert [record.line for record in finding.records] == [6, 11]


@pytest.mark.parametrize(("names", "is_found"), [(400, False), (5, True)])
def test_surnames_may_differ_in_case(tmp_path, names, is_found):
    values = [f"Name{'abcdefghij'[n % 10]}{n % names}x" for n in range(COUNT - 3)]
    folder = column("surname", [*values, "MacDonald", "MacDonald", "Macdonald"], tmp_path)
    assert ("category-variants" in {finding.code for finding in findings(folder)}) == is_found


@pytest.mark.parametrize(("form", "is_amount"), [("${:,}", True), ("{} kg", True), ("{}A", False)])
def test_amounts_among_numbers_are_found_however_many_differ(tmp_path, form, is_amount):
    numbers = smooth(50_000, 9000).astype(int).tolist()
    values = [(form if at % 25 == 0 else "{}").format(n) for at, n in enumerate(numbers)]
    found = findings(column("income", values, tmp_path))
    assert [(f.problem, f.count) for f in found] == [("with-units", COUNT // 25)] * is_amount
