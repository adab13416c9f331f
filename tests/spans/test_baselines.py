"""A span against those before it."""

import re
import shutil
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import tfx_inspect
from tests.spans.days import changes, day, saved
from tests.writing import write
from tfx_inspect import InspectError
from tfx_inspect.spans.bands import Observed, quantile, usual_bands

FIXTURES = Path(__file__).parents[1] / "fixtures"


def part(frame, share):
    return np.arange(len(frame)) % round(1 / share) == 0


def changed(name, share, value):
    def change(frame):
        new = value(frame[name]) if callable(value) else value
        return frame.assign(**{name: frame[name].mask(part(frame, share), new)})

    return change


@pytest.mark.parametrize(
    ("change", "feature", "problem", "words", "is_to_blame"),
    [
        (lambda f: f[::2], None, "fewer", "records, where", None),
        (lambda f: pd.concat([f, f]), None, "more", "records, where", None),
        (lambda f: day(17)[::-1].assign(stamp="x"), None, "repeat", "as 'span-17'", None),
        (changed("fare", 0.1, lambda c: c * 100), "fare", "higher", "is above", lambda v: v > 100),
        (changed("miles", 0.1, lambda c: c / 1000), "miles", "lower", "at most", lambda v: v < 1),
        (changed("city", 0.1, None), "city", "gaps", "missing from 10", pd.isna),
        (changed("miles", 0.2, 0.0), "miles", "values", "is 0 in 20", lambda v: v == 0),
        (changed("miles", 0.2, 33.5), "miles", "values", "is 33.5 in 20", lambda v: v == 33.5),
        (changed("label", 0.2, 1), "label", "higher", "has mean 0.3", lambda v: v == 1),
        (lambda f: f.replace("Pune", "Poona"), "city", "values", "'Pune' in 0%", "Poona".__eq__),
        (lambda f: f.drop(columns="city"), "city", "gone", "against 100%", None),
        (lambda f: f.astype({"label": float}), "label", "kind", "against int64", None),
        (lambda f: f.assign(tick=f.tick * 1000), "tick", "range", "reaches 32,", None),
    ],
)
def test_an_incident_is_found(month, tmp_path, change, feature, problem, words, is_to_blame):
    frame = change(day(21))
    found = changes(saved(frame, tmp_path / "today.parquet"), month / "reports")
    assert list(found) == [feature]
    finding = found[feature]
    assert (finding.severity, finding.problem) == ("warning", problem)
    assert words in finding.message
    if is_to_blame:
        values = [frame[feature].iloc[record.index] for record in finding.records]
        assert values and all(map(is_to_blame, values))


def test_the_finding_has_todays_figure_and_a_range_that_holds_the_earlier_ones(month, tmp_path):
    frame = day(21).assign(miles=lambda f: f.miles * 2)
    report = tfx_inspect.inspect(saved(frame, tmp_path / "a.parquet"), baseline=month / "reports")
    figures = re.search(r"mean (\S+), where (\S+) to (\S+) is", report.findings[0].message)
    mean, low, high = map(float, figures.groups())
    earlier = [day(number).miles.mean() for number in range(21)]
    assert mean == pytest.approx(frame.miles.mean(), rel=1e-3)
    assert 25 < low < min(earlier) < max(earlier) < high < 55
    report.save(tmp_path / "r.json")
    [trend] = tfx_inspect.inspect(tmp_path / "r.json").contents.baselines.trends
    assert trend.values == pytest.approx([*earlier, frame.miles.mean()])


def test_swapped_columns_are_named_as_such(month, tmp_path):
    frame = day(21).rename(columns={"fare": "miles", "miles": "fare"})
    found = changes(saved(frame, tmp_path / "a.parquet"), month / "reports")
    assert set(found) == {"fare", "miles"}
    assert "usual values of 'miles'" in found["fare"].message


def test_rhythm_growth_dates_and_counters_pass_from_the_second_week(month):
    spans = tfx_inspect.history(month / "reports").timeline.spans
    assert [span.changes for span in spans[7:]] == [[]] * 14
    told = " ".join(text for span in spans[2:] for _, text in span.changes)
    assert not re.search("'tick'|'weekday'|'stamp'", told)


@pytest.mark.parametrize("number", [7, 9, 12, 13])
def test_one_week_is_enough_to_judge_the_volume(month, tmp_path, number):
    week = [month / f"reports/span-{n}.json" for n in range(number - 7, number)]
    for frame, problem in ((day(number)[::2], "fewer"), (day(number, 2400), "more")):
        assert changes(saved(frame, tmp_path / "a.parquet"), week)[None].problem == problem


def test_a_lost_day_keeps_the_rhythm_and_a_weekend_on_a_monday_is_found(month, tmp_path):
    reports = [month / f"reports/span-{n}.json" for n in range(21) if n not in (3, 16)]
    assert not changes(saved(day(26), tmp_path / "span-26.parquet"), reports)
    assert set(changes(saved(day(26), tmp_path / "span-21.parquet"), reports)) == {None, "fare"}


def test_one_bad_day_in_the_history_does_not_blind_it(month, tmp_path):
    def broken(number):
        return changed("fare", 0.1, lambda column: column * 100)(day(number))[::2]

    reports = shutil.copytree(month / "reports", tmp_path / "reports")
    tfx_inspect.inspect(saved(broken(14), tmp_path / "bad.parquet")).save(reports / "span-14.json")
    assert set(changes(saved(broken(21), tmp_path / "a.parquet"), reports)) == {None, "fare"}
    assert not changes(saved(day(21), tmp_path / "b.parquet"), reports)


def test_one_outlier_is_only_a_note(month, tmp_path):
    frame = day(21)
    frame.loc[7, "miles"] = 1e9
    [finding] = changes(saved(frame, tmp_path / "a.parquet"), month / "reports").values()
    assert (finding.problem, finding.severity, finding.records[0].index) == ("range", "info", 7)


def test_with_few_baselines_it_is_cautious_and_says_so(month, tmp_path):
    three = [month / f"reports/span-{n}.json" for n in (0, 1, 2)]
    slightly = saved(changed("label", 0.2, 1)(day(3)), tmp_path / "a.parquet")
    assert not changes(slightly, three)
    words = repr(tfx_inspect.inspect(slightly, baseline=three)).split()
    assert "With 3 baselines, only large" in " ".join(words)
    half = saved(day(3)[::2], tmp_path / "b.parquet")
    assert changes(half, three)[None].severity == "warning"
    assert changes(half, three[0])[None].severity == "info"


def test_data_reports_and_folders_give_the_same(month, tmp_path):
    today = saved(day(4).assign(miles=lambda f: f.miles * 3), tmp_path / "a.parquet")
    data = [month / f"spans/span-{n}" for n in (2, 0, 3, 1)]
    forms = [
        data,
        [tfx_inspect.inspect(path) for path in data],
        str(month / "reports/span-[0-3].*"),
    ]
    forms += [str(month / "spans/span-[0-3]"), [tfx_inspect.load(path) for path in data]]
    assert len({changes(today, baseline)["miles"].message for baseline in forms}) == 1


@pytest.mark.parametrize("folder", ["spans", "reports"])
def test_only_earlier_spans_count_where_the_folder_has_this_one_too(month, folder):
    report = tfx_inspect.inspect(month / "spans/span-3", baseline=month / folder)
    assert report.contents.baselines.spans == ["span-0", "span-1", "span-2", "this span"]
    first = tfx_inspect.inspect(month / "spans/span-0", baseline=month / "spans")
    assert "no earlier records to compare" in repr(first)


@pytest.mark.parametrize(
    "names",
    [
        ("Split-train/a", "Split-eval/a"),
        ("part-20240101-00000", "part-20240101-00001"),
        ("year=2020/a", "year=2021/a"),
        ("0", "1"),
    ],
)
def test_the_parts_of_one_dataset_are_one_baseline(tmp_path, names):
    for name in names:
        write(tmp_path / "old" / name, [{"x": 1}] * 5)
    report = tfx_inspect.inspect(write(tmp_path / "new", [{"x": 1}]), baseline=tmp_path / "old")
    assert len(report.contents.baselines.spans) == 2


DAYS = [(1, 30), (1, 31), (2, 1), (2, 2), (2, 10)]


@pytest.mark.parametrize(
    "layout",
    [
        ["2024/{:02}/{:02}/a"],
        ["year=2024/month={}/day={}/a"],
        ["date=2024-{:02}-{:02}/train/a", "date=2024-{:02}-{:02}/eval/a"],
        ["part-2024{:02}{:02}-0", "part-2024{:02}{:02}-1"],
    ],
)
def test_dated_layouts(tmp_path, layout):
    for name, (size, date) in product(layout, enumerate(DAYS, 1)):
        write(tmp_path / name.format(*date), [{"x": 1}] * size)
    spans = tfx_inspect.history(tmp_path).timeline.spans
    assert [span.name for span in spans] == [f"2024-{m:02}-{d:02}" for m, d in DAYS]
    assert [span.records for span in spans] == [len(layout) * size for size in range(1, 6)]
    report = tfx_inspect.inspect([tmp_path / n.format(2, 1) for n in layout], baseline=tmp_path)
    assert report.contents.baselines.spans == ["2024-01-30", "2024-01-31", "this span"]


def test_a_broken_day_or_a_stray_copy_does_not_stop_the_gate(tmp_path):
    for name in ("span-1", "span-2", "span-2.bak", "span-4"):
        write(tmp_path / name / "a", [{"x": 1}] * 9)
    (tmp_path / "span-3").mkdir()
    with pytest.warns(tfx_inspect.InspectWarning) as caught:
        report = tfx_inspect.inspect(tmp_path / "span-4", baseline=tmp_path)
        spans = tfx_inspect.history(tmp_path).timeline.spans
    assert "'span-2.bak'" in str(caught[0].message) and "'span-3'" in str(caught[1].message)
    assert report.contents.baselines.spans == ["span-1", "span-2", "this span"]
    assert [span.level for span in spans] == ["ok", "ok", "error", "ok"]
    assert "no earlier" in repr(
        tfx_inspect.inspect(tmp_path / "span-1", baseline=tmp_path / "span-3")
    )


def test_a_baseline_that_would_pool_this_span_with_others_is_refused(tmp_path):
    for name in ("02-03-2024", "02-04-2024"):
        write(tmp_path / name / "a", [{"x": 1}] * 9)
    with pytest.raises(InspectError, match="holds this span too"):
        tfx_inspect.inspect(tmp_path / "02-04-2024", baseline=tmp_path)


def test_texts_of_very_uneven_length_raise_no_alarm(tmp_path):
    random = np.random.default_rng(0)
    for number in range(12):
        lengths = random.lognormal(3, 0.8, 100).astype(int) + 2
        texts = [" ".join(f"w{n}" for n in random.integers(5000, size=each)) for each in lengths]
        write(tmp_path / f"span-{number}", [{"text": text} for text in texts])
    assert not any(span.has_changed for span in tfx_inspect.history(tmp_path).timeline.spans)


def test_a_known_change_does_not_accept_its_opposite(cli, month, tmp_path):
    gate = "--baseline", month / "reports", "--known", "k.json", "--fail-on", "warning"
    frame = day(21, 2400)
    cli(
        "check",
        saved(frame.assign(fare=frame.fare * 9), tmp_path / "a.parquet"),
        *gate,
        "--update-known",
    )
    for other in (frame.assign(fare=frame.fare / 9), day(21, 700)):
        assert cli("check", saved(other, tmp_path / "b.parquet"), *gate).status == 1


def test_data_that_never_changes_is_no_repeat(month):
    report = tfx_inspect.inspect(month / "reports/span-1.json")
    assert not changes(month / "spans/span-1", [report] * 8)


def test_an_empty_span_fails(month, tmp_path):
    assert changes(write(tmp_path / "empty", []), month / "reports")[None].problem == "fewer"


def test_redacted_values_stay_out(month, tmp_path):
    today = saved(day(21).replace("Pune", "Poona"), tmp_path / "a.parquet")
    report = tfx_inspect.inspect(today, baseline=month / "reports", redact="city")
    assert "values of 'city' were not compared" in repr(report)
    history = tfx_inspect.history([month / "reports", tfx_inspect.inspect(today)], redact="city")
    assert not re.search("Pune|Poona|Oslo", report.to_json() + history.to_html())


def test_what_is_left_out_has_not_gone(month, tmp_path):
    today = tfx_inspect.load(saved(day(21), tmp_path / "a.parquet")).select("fare")
    assert not changes(today, month / "reports")


@pytest.mark.parametrize("name", ["report-v1.json", "report-v2.json", "statistics-v1"])
def test_what_earlier_releases_stored_is_a_baseline(name, tmp_path):
    if name.startswith("statistics"):
        pytest.importorskip("tensorflow_metadata")
    found = changes(write(tmp_path / "new", [{"other": 1}] * 200), FIXTURES / name)
    assert {"gone", "new"} <= {finding.problem for finding in found.values()}


def test_a_bad_baseline_is_refused(month, tmp_path):
    (tmp_path / "cut.json").write_text((month / "reports/span-1.json").read_text()[:500])
    for name, words in (("cut.json", "not a whole tfx-inspect report"), ("none", "none")):
        with pytest.raises(InspectError, match=words):
            changes(month / "spans/span-2", tmp_path / name)
    with pytest.raises(InspectError, match="`history` compares stored reports"):
        changes(month / "reports/span-2.json", month / "reports")


def test_the_quantile_is_numpys():
    values = np.random.default_rng(0).normal(size=(9, 50))
    values[1:][values[1:] > 1] = np.nan
    assert quantile(values, 0.8) == pytest.approx(np.nanquantile(values, 0.8, axis=0))


@pytest.mark.parametrize("figures", [10, 1000])
def test_false_alarms_do_not_grow_with_the_number_of_figures(figures):
    random, alarms = np.random.default_rng(figures), 0
    for _ in range(100):
        values, noise = random.normal(size=(29, figures)), np.ones((29, figures))
        observed = Observed(values, noise, 0 * noise, np.zeros(figures), np.arange(figures))
        bands = usual_bands(observed, np.arange(29))
        alarms += ((values < bands.low) | (values > bands.high))[-1].any()
    assert alarms <= 2
