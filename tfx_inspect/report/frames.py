"""A report's findings and statistics as pandas DataFrames."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Any

from tfx_inspect.results.report import Contents, Feature, FeatureStats

if TYPE_CHECKING:
    import pandas as pd

_FINDING_COLUMNS = (
    *("code", "problem", "severity", "known", "split", "feature", "features"),
    *("count", "approximate", "message", "clean"),
)
_COUNT_COLUMNS = "records", "missing", "values", "nan", "infinite", "zeros"
_NUMBER_COLUMNS = "mean", "deviation", "minimum", "median", "maximum"


def frame(rows: Sequence[Sequence[Any]], columns: Sequence[str]) -> pd.DataFrame:
    import pandas as pd

    return pd.DataFrame(rows, columns=list(columns))


def findings_frame(contents: Contents) -> pd.DataFrame:
    rows = [[getattr(each, name) for name in _FINDING_COLUMNS] for each in contents.findings]
    return frame(rows, _FINDING_COLUMNS)


def statistics_frame(contents: Contents) -> pd.DataFrame:
    rows = [
        [feature.name, split, feature.kind, feature.role, *_figures(feature, stats)]
        for feature in contents.features
        for split, stats in feature.splits.items()
    ]
    names = "feature", "split", "kind", "role", *_COUNT_COLUMNS, *_NUMBER_COLUMNS
    return frame(rows, [*names, "distinct", "commonest", "approximate"])


def _figures(feature: Feature, stats: FeatureStats) -> Iterator[Any]:
    numbers, listed = stats.numbers, stats.frequencies
    for name in _COUNT_COLUMNS:
        yield None if name == "zeros" and feature.redacted else getattr(stats, name)
    yield from (numbers and getattr(numbers, name) for name in _NUMBER_COLUMNS)
    yield listed.distinct if listed else None
    yield listed.top[0][0] if listed and listed.top else None
    yield any(each and each.approximate for each in (numbers, listed))
