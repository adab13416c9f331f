"""A check's documentation, as `tfx-inspect explain` and the manual's list of findings give it."""

from __future__ import annotations

import inspect
import textwrap
from collections.abc import Iterable

from tfx_inspect.checks.base import Check, Problem

TITLES = ("Why it hurts", "Example", "Remedy")

_REMEDIES = {"drop": "drop the records", "keep": "none; `drop` takes it by name", "none": "none"}


def sections(check: Check) -> list[tuple[str, str]]:
    """The title and the text of each paragraph after the first line. With no title it is advice."""
    found = []
    for paragraph in filter(None, inspect.cleandoc(check.doc or "").split("\n\n")[1:]):
        title, _, text = " ".join(paragraph.split()).partition(": ")
        found.append(
            (title, text) if title in TITLES else (TITLES[-1], " ".join(paragraph.split()))
        )
    return found


def problems_of(check: Check) -> list[Problem]:
    """One for each name."""
    firsts: dict[str, Problem] = {}
    return [
        firsts.setdefault(each.name, each) for each in check.problems if each.name not in firsts
    ]


def manual_page(checks: Iterable[Check]) -> str:
    """The whole of docs/checks.md."""
    checks = sorted(checks, key=lambda check: check.code)
    lines = [
        "# The checks",
        "",
        "`tfx-inspect explain CODE` prints any section of this page. [Findings](findings.md) says",
        "how to read a finding, and [Methods](methods.md) how the harder checks decide. Each "
        "problem",
        "can be [named](findings.md#naming-findings) as `code/problem`, and "
        "[`fix`](mending.md#fix)",
        "applies its remedy.",
        "",
        "| Code | It finds |",
        "|---|---|",
        *(f"| [`{check.code}`](#{check.code}) | {check.about} |" for check in checks),
        "",
    ]
    return "\n".join([*lines, *map(_markdown, checks)])


def _row(problem: Problem) -> str:
    return f"| `{problem.name}` | {problem.severity} | {problem.when} | {remedy_of(problem)} |"


def remedy_of(problem: Problem) -> str:
    """What `fix` does about it."""
    if problem.fix:
        return problem.fix + (", if named" if problem.remedy == "keep" else "")
    return _REMEDIES[problem.remedy]


def _markdown(check: Check) -> str:
    paragraphs = [
        textwrap.fill(f"**{title}.** {text}", 100, break_on_hyphens=False)
        for title, text in sections(check)
    ]
    rows = map(_row, problems_of(check))
    table = "\n".join(["| Problem | Severity | When | Remedy |", "|---|---|---|---|", *rows])
    return "\n\n".join([f"## {check.code}", f"{check.about}.", *paragraphs, table]) + "\n"
