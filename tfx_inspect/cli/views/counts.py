"""Counts of records, by split and by group."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Mapping

from tfx_inspect.cli.views.charts import bar
from tfx_inspect.cli.views.terminal import Span, TableColumn, is_terminal, styled, table
from tfx_inspect.report.labels import group_labels
from tfx_inspect.sources.class_lists import ClassList
from tfx_inspect.util.printing import counted, share_text

_GROUPS_ON_SCREEN = 200
_BAR_WIDTH = 24


def counts_view(counts: Mapping[str, int]) -> list[str]:
    if len(counts) == 1:
        return [counted(sum(counts.values()), "record")]
    numbers = [*(f"{count:,}" for count in counts.values())]
    return table(
        [
            TableColumn("", [*counts, Span("total", "strong")], "name"),
            TableColumn("", [*numbers, Span(f"{sum(counts.values()):,}", "strong")], right=True),
        ]
    )


def group_counts_view(
    splits: Mapping[str, Mapping[str, int]], by: str, classes: ClassList | None = None
) -> Iterator[str]:
    """A line for each group, with a column for each split. A file lies in one, so needs none."""
    totals: Counter[str] = Counter()
    for counts in (
        sorted(splits.values(), key=len, reverse=True) if by != "_file" else splits.values()
    ):
        totals.update(counts)
    if not totals:
        yield counted(0, "record")
        return
    groups = list(totals)[:_GROUPS_ON_SCREEN] if is_terminal() else list(totals)
    labels = [classes.text(each) if classes else each for each in group_labels(groups, by)]
    columns = [TableColumn(by, labels, "name", least=24)]
    if len(splits) > 1 and by != "_file":
        columns += [
            TableColumn(split, [f"{counts.get(group, 0):,}" for group in groups], right=True)
            for split, counts in splits.items()
        ]
    numbers, whole, most = [totals[group] for group in groups], totals.total(), max(totals.values())
    yield from table(
        [
            *columns,
            TableColumn("records", [f"{number:,}" for number in numbers], right=True),
            TableColumn(
                "", [share_text(n, whole) for n in numbers], "faint", right=True, optional=1
            ),
            TableColumn("", [bar(n, most or 1, _BAR_WIDTH) for n in numbers], "chart", optional=2),
        ]
    )
    if more := len(totals) - len(groups):
        yield styled(f"… and {counted(more, 'more value')}, which --json lists", "faint")
