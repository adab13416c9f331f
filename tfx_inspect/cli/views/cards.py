"""One feature in full: its figures in each split, and its chart with every bin named."""

from __future__ import annotations

from collections.abc import Iterator

from tfx_inspect.cli.views.charts import bar, summed_bars
from tfx_inspect.cli.views.terminal import TableColumn, paragraph, styled, table
from tfx_inspect.report.figures import feature_figures, text_figures
from tfx_inspect.report.labels import class_text, type_text
from tfx_inspect.results.report import Bars, Chart, Feature
from tfx_inspect.util.printing import share_text

_BAR_WIDTH = 30
_TOKENS = 12


def card(feature: Feature) -> Iterator[str]:
    splits, every = list(feature.splits), list(feature.splits.values())
    yield f"{styled(feature.name, 'name')}  {styled(type_text(feature, every), 'faint')}"
    yield from paragraph(feature.layout, indent=2) if feature.layout else ()
    lines = feature_figures(feature, splits)
    lines += [line for line in text_figures(feature, splits)["vocabulary"] if line[0] != "Distinct"]
    columns = [
        TableColumn(name, [line[at] for line in lines], right=True)
        for at, name in enumerate(splits, 1)
    ]
    yield from table([TableColumn("", [line[0] for line in lines], "faint"), *columns], indent=2)
    if feature.chart and (bars := summed_bars(every)):
        yield from ["", *_chart(feature, feature.chart, bars)]
    if text := next((stats.text for stats in every if stats.text), None):
        tokens = ", ".join(token for token, _ in text.vocabulary.top[:_TOKENS])
        yield from ["", *paragraph(f"Commonest tokens: {tokens}", indent=2)]


def _chart(feature: Feature, chart: Chart, bars: Bars) -> list[str]:
    edges = [f"{edge:.12g}" for edge in chart.edges]
    names = [class_text(feature, name) or '""' for name in chart.categories]
    names += [f"{low} to {high}" for low, high in zip(edges, edges[1:], strict=False)]
    rows = list(zip(names, bars.counts, strict=False))
    if bars.below and edges:
        rows.insert(0, (f"below {edges[0]}", bars.below))
    if bars.above:
        rows.append((f"above {edges[-1]}" if edges else "all others", bars.above))
    counts = [count for _, count in rows]
    return table(
        [
            TableColumn(chart.measure, [name for name, _ in rows], right=bool(edges), least=24),
            TableColumn(
                "count", [f"≈{n:,}" if bars.approximate else f"{n:,}" for n in counts], right=True
            ),
            TableColumn(
                "", [share_text(count, sum(counts)) for count in counts], "faint", right=True
            ),
            TableColumn("", [bar(count, max(counts), _BAR_WIDTH) for count in counts], "chart"),
        ],
        indent=2,
    )
