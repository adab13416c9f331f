"""What changed between two datasets."""

from __future__ import annotations

from collections.abc import Iterator, Mapping

from tfx_inspect.cli.views.terminal import Span, TableColumn, paragraph, styled, table
from tfx_inspect.errors import quoted_list
from tfx_inspect.records.example import KIND_NAMES
from tfx_inspect.report.diff import Difference, Move, Retyped
from tfx_inspect.util.printing import counted

_NAMES = 30
_MOVES = 20


def diff_view(difference: Difference, before: str, after: str) -> Iterator[str]:
    yield f"{styled('before', 'faint')}  {styled(before, 'strong')}"
    yield f"{styled('after', 'faint')}   {styled(after, 'strong')}"
    yield from ["", *_counts(difference.records["before"], difference.records["after"]), ""]
    for verb, names in (("Added", difference.added), ("Removed", difference.removed)):
        if names:
            yield styled(f"{verb} {counted(len(names), 'feature')}", "warning")
            yield from paragraph(quoted_list(names, _NAMES), indent=2)
    if retyped := difference.retyped:
        yield styled(f"Retyped {counted(len(retyped), 'feature')}", "warning")
        features = TableColumn("", [each.feature for each in retyped], "name", least=20)
        yield from table([features, TableColumn("", [_retyping(each) for each in retyped])], 2)
    if not (difference.added or difference.removed or retyped):
        yield "The features and their types are the same."
    if difference.moved:
        yield from ["", *_moves(difference.moved)]
    elif not difference.redacted:
        yield "No distribution moved by more than chance explains."
    if difference.redacted:
        hidden = quoted_list(difference.redacted, _NAMES)
        rest = "" if difference.moved else " Nothing else moved by more than chance explains."
        yield from paragraph(f"The values of {hidden} are redacted, and were not compared.{rest}")


def _retyping(retyped: Retyped) -> str:
    """The JSON has the stored names of the kinds."""
    sides = (side.partition(" ") for side in (retyped.before, retyped.after))
    return " → ".join(KIND_NAMES.get(kind, kind) + space + rest for kind, space, rest in sides)


def _counts(before: Mapping[str, int], after: Mapping[str, int]) -> list[str]:
    rows = [(name, before.get(name), after.get(name)) for name in {**before, **after}]
    if len(rows) > 1:
        rows = rows if before.keys() & after.keys() else []
        rows.append(("total", sum(before.values()), sum(after.values())))
    changes = [
        "" if old is None or new is None or old == new else f"{new - old:+,}"
        for _, old, new in rows
    ]
    return table(
        [
            TableColumn("records", [name for name, _, _ in rows], "name", least=20),
            TableColumn("before", ["-" if n is None else f"{n:,}" for _, n, _ in rows], right=True),
            TableColumn("after", ["-" if n is None else f"{n:,}" for _, _, n in rows], right=True),
            TableColumn("change", changes, right=True),
        ]
    )


def _moves(moves: list[Move]) -> Iterator[str]:
    shown = moves[:_MOVES]
    distances = [
        Span(f"{m.distance:.2f} drift", "warning") if m.drift else Span(f"{m.distance:.2f}", "")
        for m in shown
    ]
    yield from table(
        [
            TableColumn("moved most", [move.feature for move in shown], "name", least=24),
            TableColumn("in", [move.measure for move in shown], "faint"),
            TableColumn("distance", distances),
            TableColumn("before", [move.before for move in shown], least=16),
            TableColumn("after", [move.after for move in shown], least=16),
        ]
    )
    if len(moves) > len(shown):
        yield styled(f"… and {len(moves) - len(shown):,} more, which --json lists", "faint")
    legend = "Distance runs from 0, the same, to 1, disjoint. Numbers are mean ± deviation."
    yield from ["", *paragraph(legend, style="faint")]
