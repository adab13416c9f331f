"""The statistics of groups, side by side."""

from __future__ import annotations

from collections.abc import Iterator

from tfx_inspect.cli.views.charts import sparkline
from tfx_inspect.cli.views.terminal import Span, TableColumn, paragraph, styled, tables_in_blocks
from tfx_inspect.report.figures import feature_figures, headline_figures
from tfx_inspect.report.labels import group_titles, groups_text, type_text
from tfx_inspect.results.report import Feature, Groups
from tfx_inspect.util.printing import share_text

_NAME_WIDTH, _CELL_WIDTH, _TITLE_WIDTH, _CHART_WIDTH = 26, 20, 44, 11


def groups_view(groups: Groups, splits: int, in_full: bool) -> Iterator[str]:
    """A figure or two for each feature, or with `in_full` all of them."""
    names = list(groups.records)
    titles, sizes = group_titles(groups, names), [f"{n:,}" for n in groups.records.values()]
    yield from paragraph(groups_text(groups, splits), style="strong")
    if not names:
        return
    if not in_full:
        lines = [("records", "", [Span(size, "strong") for size in sizes])]
        for feature in (feature for feature in groups.features if feature.name != groups.by):
            for at, (label, *texts) in enumerate(headline_figures(feature, names)):
                style = "caution" if label == "missing" else ""
                cells = [Span(text, "" if text == "0%" else style) for text in texts]
                lines.append(("" if at else feature.name or '""', label, cells))
        yield from ["", *_tables(titles, lines)]
        return
    for feature in groups.features:
        kind = type_text(feature, feature.splits.values())
        yield from ["", f"{styled(feature.name, 'name')}  {styled(kind, 'faint')}"]
        lines = [("", "Records", list(map(Span, sizes)))]
        lines += [("", label, list(map(Span, texts))) for label, *texts in _in_full(feature, names)]
        yield from _tables(titles, lines)


def _in_full(feature: Feature, names: list[str]) -> Iterator[list[str]]:
    yield from feature_figures(feature, names)
    every = [feature.splits[name].bars if name in feature.splits else None for name in names]
    if feature.chart and feature.chart.categories:
        totals = [sum(bars.counts) + bars.above if bars else 0 for bars in every]
        for at, category in enumerate(feature.chart.categories):
            yield [
                f"= {category}",
                *(
                    share_text(bars.counts[at], total) if bars and total else ""
                    for bars, total in zip(every, totals, strict=True)
                ),
            ]
    elif feature.chart and len(feature.chart.edges) > 2:
        span = f"{feature.chart.edges[0]:.6g} to {feature.chart.edges[-1]:.6g}"
        yield [span, *(sparkline(bars.counts, _CHART_WIDTH) if bars else "" for bars in every)]


def _tables(titles: list[str], lines: list[tuple[str, str, list[Span]]]) -> list[str]:
    """Each line has a feature's name, a label, and a cell for each group."""
    leading = [
        TableColumn("", [name for name, _, _ in lines], "name", least=_NAME_WIDTH),
        TableColumn("", [label for _, label, _ in lines], "faint", least=_NAME_WIDTH),
    ]
    columns = [
        TableColumn(
            title,
            [cells[at] for _, _, cells in lines],
            right=True,
            least=max(_CELL_WIDTH, min(len(title), _TITLE_WIDTH)),
        )
        for at, title in enumerate(titles)
    ]
    return tables_in_blocks(leading, columns)
