"""A check's documentation, as `tfx-inspect explain` and the manual's list of findings give it."""

from __future__ import annotations

import inspect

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


def remedy_of(problem: Problem) -> str:
    """What `fix` does about it."""
    if problem.fix:
        return problem.fix + (", if named" if problem.remedy == "keep" else "")
    return _REMEDIES[problem.remedy]
