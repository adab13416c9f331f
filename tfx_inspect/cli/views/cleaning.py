"""What `clean` kept, dropped and changed."""

from __future__ import annotations

from collections.abc import Iterator

from tfx_inspect.cleaning.logs import CHANGES_NAME, REASONS_NAME
from tfx_inspect.cleaning.result import FIXES_ARE, Cleaning
from tfx_inspect.cli.views.terminal import TableColumn, styled, table
from tfx_inspect.util.printing import counted, share_text


def cleaning_view(result: Cleaning) -> Iterator[str]:
    kept, dropped = sum(result.kept.values()), sum(result.dropped.values())
    keeps, drops = ("Kept", "Dropped") if result.output else ("Would keep", "Would drop")
    for verb, style, count, parts, folder in (
        (keeps, "good", kept, result.kept, result.output),
        (drops, "warning" if dropped else "good", dropped, result.dropped, result.rejected),
    ):
        if parts:
            place = f", in {styled(folder, 'strong')}" if folder else ""
            share = share_text(count, kept + dropped)
            yield f"{styled(verb, style)} {counted(count, 'record')} ({share}){place}"
            yield from _counts(parts)
    for verb, what, parts in result.steps():
        yield f"{styled(verb, 'info')} {what}"
        yield from _counts(parts)
    if result.fixes == {}:
        yield "There is nothing to fix."
    elif result.fixes and not result.output:
        yield from ["", styled(FIXES_ARE, "faint"), *map(styled, result.fix_lines())]
    if result.rejected and dropped:
        told = f"{result.rejected}/{REASONS_NAME} has each dropped record's address and reason."
        yield styled(told, "faint")
    if result.rejected and any((*result.changed.values(), *result.removed.values())):
        yield styled(f"{result.rejected}/{CHANGES_NAME} has each change's address.", "faint")


def _counts(parts: dict[str, int]) -> list[str]:
    counts = TableColumn("", [f"{each:,}" for each in parts.values()], right=True)
    return table([TableColumn("", list(parts), "name"), counts], indent=2)
