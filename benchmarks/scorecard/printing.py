"""Prints scores as Markdown."""

from __future__ import annotations

from collections import Counter

# For each row of a table and each tool, how often the row's words were true and how often not.
Scores = dict[str, dict[str, Counter[bool]]]


def print_table(title: str, rows: list[str], tools: list[str], scores: Scores) -> None:
    def cell(counts: Counter[bool]) -> str:
        total = counts.total()
        return f"{counts[True]:,} of {total:,} ({counts[True] / total:.1%})" if total else ""

    lines = [[title, *tools], ["---", *["---:"] * len(tools)]]
    lines += [[row, *(cell(scores[row][tool]) for tool in tools)] for row in rows]
    print("".join(f"| {' | '.join(line)} |\n" for line in lines))
