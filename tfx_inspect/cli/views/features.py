"""Features as tables, a line for each."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence

from tfx_inspect.cli.views import terminal
from tfx_inspect.cli.views.charts import sparkline, summed_bars
from tfx_inspect.cli.views.terminal import Span, TableColumn, paragraph, styled, table
from tfx_inspect.report.figures import DEVIATION, feature_figures
from tfx_inspect.report.labels import type_text
from tfx_inspect.report.redaction import REDACTED
from tfx_inspect.results.report import Contents, Feature, FeatureStats, Spread
from tfx_inspect.results.rows import Row
from tfx_inspect.sources.source import DEFAULT_SPLIT
from tfx_inspect.util.printing import between_text, counted, number_text, share_text, size_text

_NAME_WIDTH, _VALUES_WIDTH = 26, 22
_WIDE_SCREEN = 120
_UNITS = {"tokens": "{} tokens", "seconds": "{} s", "norm": "norm {}"}
_TOP, _SAMPLED = 8, 3

Pick = Callable[[Feature], list[FeatureStats]]


def overview_table(features: Sequence[Feature], sample: Sequence[Row]) -> list[str]:
    """All splits together. Where there is room, numbers get a few values from the sample."""

    def every(feature: Feature) -> list[FeatureStats]:
        return list(feature.splits.values())

    columns = [*_leading(features, every), _charts(features, every), _some_values(features, every)]
    some = [_sampled(f, sample) if _is_number(f) else "" for f in features]
    return table(
        [*columns, TableColumn("such as", some, "faint", least=15, optional=2, lists=True)]
    )


def _is_number(feature: Feature) -> bool:
    return feature.role == "number" and not feature.class_names


def _sampled(feature: Feature, sample: Sequence[Row]) -> str:
    cells = filter(None, (row.cell(feature.name, feature.sequence) for row in sample))
    values = dict.fromkeys(value for cell in cells for value in cell.values)
    return ", ".join(list(values)[:_SAMPLED]) if len(values) > 1 else ""


def statistics_view(contents: Contents) -> Iterator[str]:
    for split in contents.splits:
        if split.name != DEFAULT_SPLIT or len(contents.splits) > 1:
            yield ""
            yield f"{styled(split.name, 'strong')}  {counted(split.records or 0, 'record')}"
        if split.records:
            yield from _split_tables(
                [f for f in contents.features if split.name in f.splits], split.name
            )
    for layout in dict.fromkeys(feature.layout for feature in contents.features):
        if layout:
            names = ", ".join(f.name for f in contents.features if f.layout == layout)
            yield from ["", *paragraph(names, style="name"), *paragraph(layout, indent=2)]


def _split_tables(features: list[Feature], split: str) -> Iterator[str]:
    def own(feature: Feature) -> list[FeatureStats]:
        return [feature.splits[split]]

    numbers = [f for f in features if _is_number(f) and f.splits[split].numbers]
    others = [f for f in features if not _is_number(f) or not f.splits[split].numbers]
    if numbers:
        figures = [{line[0]: line[1] for line in feature_figures(f, [split])} for f in numbers]
        for feature, known in zip(numbers, figures, strict=True):
            spread = feature.splits[split].numbers
            if spread and abs(spread.mean) >= 1e9:  # Ids and times would crowd out the names.
                known |= {"Mean": f"{spread.mean:.4g}", DEVIATION: f"{spread.deviation:.4g}"}
        titles = {"Mean": 0, DEVIATION: 3, "Minimum": 0, "Median": 2, "Maximum": 0}
        columns = [
            TableColumn(
                title[0].lower() + title[1:],
                [f.get(title, "") for f in figures],
                right=True,
                optional=rank,
            )
            for title, rank in titles.items()
        ]
        yield from ["", *table([*_leading(numbers, own), *columns, _charts(numbers, own)])]
    if others:
        distinct = TableColumn("distinct", [_distinct(f.splits[split]) for f in others], right=True)
        values = _some_values(others, own)
        charts = _charts(others, own)
        charts.optional = 2
        yield from ["", *table([*_leading(others, own), distinct, charts, values])]


def _leading(features: Sequence[Feature], pick: Pick) -> list[TableColumn]:
    return [
        TableColumn("feature", [f.name or '""' for f in features], "name", least=_NAME_WIDTH),
        TableColumn("type", [type_text(f, pick(f)) for f in features], "faint", optional=1),
        TableColumn("missing", [_missing(pick(f)) for f in features], right=True),
    ]


def _charts(features: Sequence[Feature], pick: Pick) -> TableColumn:
    width = 21 if terminal.size().columns >= _WIDE_SCREEN else 11
    # An identifier's chart is of lengths, which would pass for one of values.
    every = [None if f.role == "identifier" else summed_bars(pick(f)) for f in features]
    # One bar says nothing, and a few out of thousands of categories would mislead.
    lines = [
        sparkline(b.counts, width) if b and len(b.counts) > 1 and sum(b.counts) > b.above else ""
        for b in every
    ]
    return TableColumn("histogram", lines, "chart")


def _some_values(features: Sequence[Feature], pick: Pick) -> TableColumn:
    texts = [_values(feature, pick(feature)) for feature in features]
    ranges = [len(text) for text, f in zip(texts, features, strict=True) if _is_number(f)]
    return TableColumn("values", texts, least=max([_VALUES_WIDTH, *ranges]), lists=True)


def _missing(splits: Sequence[FeatureStats]) -> Span:
    records = sum(stats.records for stats in splits)
    missing = sum(stats.missing for stats in splits)
    parts = [share_text(missing, records)] if missing else []
    if nan := sum(stats.nan for stats in splits):
        parts.append(f"{share_text(nan, sum(stats.values for stats in splits))} NaN")
    return Span(", ".join(parts), "caution")


def _distinct(stats: FeatureStats) -> str:
    found = stats.frequencies
    return f"{'≈' if found.approximate else ''}{found.distinct:,}" if found else ""


def _values(feature: Feature, splits: Sequence[FeatureStats]) -> str:
    images = [stats.images for stats in splits if stats.images]
    if images and (widths := _range(each.width for each in images)):
        formats = "/".join(dict.fromkeys(name for each in images for name in each.formats))
        heights = _range(each.height for each in images)
        sizes = f"{widths} × {heights}" if " to " in widths + heights else f"{widths}×{heights}"
        return f"{sizes.replace(' to ', '-')}, {formats}"
    if feature.chart and (measured := [stats.measured for stats in splits if stats.measured]):
        text = _range(measured, number_text)
        return _UNITS.get(feature.chart.measure, "{}").format(text)
    if feature.role == "text":
        return _range((s.text.tokens for s in splits if s.text), "{:,.0f}".format) + " tokens"
    if feature.redacted:
        return REDACTED
    if feature.role in ("category", "identifier") or feature.class_names:
        return _commonest(feature, splits, with_shares=feature.role != "identifier")
    if feature.role == "number" or not any(stats.lengths for stats in splits):
        return _range(stats.numbers for stats in splits)
    return _range((stats.lengths for stats in splits), size_text)


def _range(spreads: Iterable[Spread | None], text: Callable[[float], str] = str) -> str:
    known = list(filter(None, spreads))
    if not known:
        return ""
    return between_text(text(min(s.minimum for s in known)), text(max(s.maximum for s in known)))


def _commonest(feature: Feature, splits: Sequence[FeatureStats], with_shares: bool) -> str:
    known = [stats.frequencies for stats in splits if stats.frequencies]
    counts = sum((Counter(dict(each.top)) for each in known), Counter())
    total = sum(each.total for each in known)
    about = "≈" if any(each.approximate for each in known) else ""
    with_shares &= max(counts.values(), default=0) > max(1, total / 100)
    texts = [
        terminal.cut((feature.class_names or {}).get(value) or value or '""', 60)
        + (f" ({about}{share_text(count, total)})" if with_shares else "")
        for value, count in counts.most_common(_TOP)
    ]
    has_more = any(each.distinct > len(texts) for each in known)
    return ", ".join([*texts, "…"] if has_more else texts)
