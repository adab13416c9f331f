"""Scores the gate on daily spans of real tables. Each miss and false alarm goes to stderr."""

from __future__ import annotations

import argparse
import itertools
import sys
import tempfile
from collections import Counter, defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from benchmarks.scorecard.daily import CALENDAR, INCIDENTS, Day, drawn_spans
from benchmarks.scorecard.printing import Scores, print_table
from tfx_inspect.options.declarations import Options
from tfx_inspect.sources.resolve import resolve
from tfx_inspect.spans.comparing import compare
from tfx_inspect.spans.reading import Located, SpanReader
from tfx_inspect.spans.span import Span
from tfx_inspect.util.names import named_like_a_date

_ORDINARY, _ALL = "Ordinary spans that fail", "All incidents"
_HISTORY, _DAYS = 28, 56


class Trial(NamedTuple):
    """A span to judge on a `day`. An incident in the whole span has no `features`."""

    title: str
    day: int
    span: pd.DataFrame
    features: list[str]


def main() -> None:
    parser = argparse.ArgumentParser(
        prog="python -m benchmarks.scorecard.spans", description=__doc__
    )
    parser.add_argument(
        "tables", nargs="+", metavar="CSV:LABEL[:DATE]", help="with DATE, it is cut by that column"
    )
    parser.add_argument("--baselines", nargs="+", type=int, default=[28, 7])
    parser.add_argument("--rounds", type=int, default=3, help="of each incident in each table")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--tfdv", action="store_true", help="compare with TFDV")
    options = parser.parse_args()
    scores: Scores = defaultdict(lambda: defaultdict(Counter))
    distances = []
    for table in options.tables:
        spans, label = spans_of(table, options.seed)
        trials = list(trials_of(spans, label, options.rounds, options.seed))
        usual = list(map(summary_of, spans))
        for trial in trials:
            span = usual[trial.day] if trial.title == _ORDINARY else summary_of(trial.span)
            for count in options.baselines:
                raised = is_raised(table, trial, usual[trial.day - count : trial.day], span)
                _count(scores, f"{count} baselines", trial.title, raised)
        distances += _tfdv_distances(spans, trials) if options.tfdv else []
    tools = [f"{count} baselines" for count in options.baselines]
    if distances:
        tools += _score_tfdv(scores, distances)
    print_table("", [_ORDINARY, *INCIDENTS, _ALL], tools, scores)


def spans_of(table: str, seed: int) -> tuple[list[pd.DataFrame], str]:
    path, label, *date = table.split(":")
    frame = pd.read_csv(path)
    if date:
        return [day.reset_index(drop=True) for _, day in frame.groupby(date[0])], label
    return drawn_spans(frame, _DAYS, seed), label


def trials_of(spans: list[pd.DataFrame], label: str, rounds: int, seed: int) -> Iterator[Trial]:
    random = np.random.default_rng(seed)
    yield from (Trial(_ORDINARY, day, spans[day], []) for day in range(_HISTORY, len(spans)))
    for _, (title, plant) in itertools.product(range(rounds), INCIDENTS.items()):
        day = int(random.integers(_HISTORY, len(spans)))
        if planted := plant(Day(spans[day], spans[day - 1], label, random)):
            yield Trial(title, day, *planted)


def summary_of(span: pd.DataFrame) -> Span:
    """What a baseline keeps of the span's report. It is made once, and compared many times."""
    with tempfile.TemporaryDirectory() as folder:
        span.to_parquet(path := Path(folder, "span.parquet"), index=False)
        return SpanReader(Options(), resolve).read(Located(str(path), "a span"))


def is_raised(table: str, trial: Trial, earlier: list[Span], span: Span) -> bool:
    """Only changes count, since a real table has faults of its own in every span."""
    warnings = [each for each in compare(earlier, span).changes if each.severity != "info"]
    where = f"{Path(table).name} day {trial.day}, {len(earlier)} baselines"
    if trial.title == _ORDINARY:
        for each in warnings[:2]:
            print(f"alarm: {where}: {each.sentence}", file=sys.stderr)
        return bool(warnings)
    blamed = {each.name for each in warnings}
    if not (is_found := bool(blamed & set(trial.features or [None]))):
        print(f"miss: {where}: {trial.title} {trial.features}", file=sys.stderr)
    return is_found


def _count(scores: Scores, tool: str, title: str, raised: bool) -> None:
    for row in (title,) if title == _ORDINARY else (title, _ALL):
        scores[row][tool][raised] += 1


def _tfdv_distances(
    spans: list[pd.DataFrame], trials: list[Trial]
) -> Iterator[tuple[str, float, float]]:
    """Each trial's widest distance from the day before, and the factor between their sizes.

    TFDV is spared the calendar's features, and is credited for an alarm on any feature.
    """
    import pyarrow as pa
    import tensorflow_data_validation as tfdv
    from tensorflow_data_validation.statistics.stats_impl import generate_statistics_in_memory

    def statistics(span: pd.DataFrame) -> Any:
        days = [name for name in span if named_like_a_date(name) and span[name].nunique() == 1]
        span = span.astype(dict.fromkeys(span.select_dtypes(bool), int)).drop(columns=days)
        table = pa.Table.from_pandas(
            span.drop(columns=[*CALENDAR], errors="ignore"), preserve_index=False
        )
        lists = {
            name: pa.array([None if value is None else [value] for value in column.to_pylist()])
            for name, column in zip(table.column_names, table.columns, strict=True)
        }
        return generate_statistics_in_memory(pa.RecordBatch.from_pydict(lists))

    usual = {day: statistics(spans[day]) for day in range(_HISTORY - 1, len(spans))}
    for trial in trials:
        before = usual[trial.day - 1]
        schema = tfdv.infer_schema(before)
        for feature in schema.feature:
            comparator = feature.drift_comparator
            is_text = feature.type == 1
            (
                comparator.infinity_norm if is_text else comparator.jensen_shannon_divergence
            ).threshold = 1
        now = usual[trial.day] if trial.title == _ORDINARY else statistics(trial.span)
        found = tfdv.validate_statistics(now, schema, previous_statistics=before).drift_skew_info
        widest = max((m.value for each in found for m in each.drift_measurements), default=0)
        ratio = len(trial.span) / len(spans[trial.day - 1])
        yield trial.title, widest, max(ratio, 1 / ratio)


def _score_tfdv(scores: Scores, distances: list[tuple[str, float, float]]) -> list[str]:
    """Its thresholds are chosen with hindsight: the best overall, and the best within 2% alarms."""
    titles, widest, ratios = map(np.array, zip(*distances, strict=True))
    ordinary = titles == _ORDINARY
    settings = [
        (widest > limit) | (ratios > factor)
        for limit in np.unique(widest[ordinary])
        for factor in (1.25, 1.5, 1.75, 1.9, np.inf)
    ]
    quiet = [each for each in settings if each[ordinary].mean() <= 0.02]
    chosen = {
        "TFDV at its best": max(settings, key=lambda s: s[~ordinary].mean() - s[ordinary].mean()),
        "TFDV within 2%": max(quiet, key=lambda s: s[~ordinary].mean()),
    }
    for tool, raised in chosen.items():
        for pair in zip(titles.tolist(), raised.tolist(), strict=True):
            _count(scores, tool, *pair)
    return list(chosen)


if __name__ == "__main__":
    main()
