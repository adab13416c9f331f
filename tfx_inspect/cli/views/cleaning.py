"""What `clean` kept and dropped."""

from __future__ import annotations

from collections.abc import Iterator

from tfx_inspect.cleaning.clean import Cleaning
from tfx_inspect.cleaning.writing import REASONS_NAME
from tfx_inspect.cli.views.terminal import TableColumn, styled, table
from tfx_inspect.util.printing import counted, share_text


def cleaning_view(result: Cleaning) -> Iterator[str]:
    kept, dropped = sum(result.kept.values()), sum(result.dropped.values())
    keeps, drops = ("Kept", "Dropped") if result.output else ("Would keep", "Would drop")
    for verb, style, count, parts, folder in (
        (keeps, "good", kept, result.kept, result.output),
        (drops, "warning" if dropped else "good", dropped, result.dropped, result.rejected),
    ):
        place = f", in {styled(folder, 'strong')}" if folder else ""
        share = share_text(count, kept + dropped)
        yield f"{styled(verb, style)} {counted(count, 'record')} ({share}){place}"
        counts = TableColumn("", [f"{each:,}" for each in parts.values()], right=True)
        yield from table([TableColumn("", list(parts), "name"), counts], indent=2)
    if result.rejected and dropped:
        yield styled(
            f"{result.rejected}/{REASONS_NAME} has each one's address and reason.", "faint"
        )
