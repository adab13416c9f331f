"""The top line of a report: its title, its verdict, and the size of the data."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, replace

from tfx_inspect.report.text import ONLY_STATISTICS, all_clear, checked_text, left_out_text
from tfx_inspect.results.report import Contents
from tfx_inspect.util.printing import clipped, counted, size_text

_TITLE_CHARACTERS = 60


@dataclass(frozen=True)
class Verdict:
    """The badge at the top of a report."""

    level: str
    text: str
    left_out: str = ""
    checked: str = ""


@dataclass(frozen=True)
class Heading:
    """The top line of a report.

    A fact is a figure, which may be blank, and the words after it.
    """

    title: str
    verdict: Verdict
    facts: list[tuple[str, str]]


def heading_of(contents: Contents) -> Heading:
    verdict = replace(
        _verdict(contents),
        left_out=left_out_text(contents),
        checked=clipped(checked_text(contents), 1000),
    )
    return Heading(short_path(contents.source), verdict, _facts(contents))


def short_path(path: str) -> str:
    """The last folders of a long path, since the end of an artifact's says the most."""
    if len(path) > _TITLE_CHARACTERS:
        tail = path[-_TITLE_CHARACTERS:]
        start = re.search(r"[/\\](?=.)", tail)
        path = "…" + (tail[start.start() :] if start else tail)
    return clipped(path)


def _verdict(contents: Contents) -> Verdict:
    if contents.cleaning:
        return Verdict("info", contents.cleaning)
    counts = Counter(finding.severity for finding in contents.findings if not finding.known)
    known = sum(finding.known and finding.at_least("warning") for finding in contents.findings)
    problems = [counted(counts[level], level) for level in ("error", "warning") if counts[level]]
    if problems:
        return Verdict("error" if counts["error"] else "warning", ", ".join(problems))
    if known:
        return Verdict("info", f"{counted(known, 'known problem')}, and no new one")
    if contents.faults:
        return Verdict("error", f"{counted(len(contents.faults), 'fault')} in the files")
    if contents.only_statistics:
        return Verdict("info", ONLY_STATISTICS)
    if contents.preview:
        return Verdict("info", "Not checked")
    if contents.left_out:
        only_notes = "No errors or warnings in what was checked"
        return Verdict("info", only_notes if counts else all_clear(contents))
    return Verdict("ok", "No errors or warnings" if counts else all_clear(contents))


def _facts(contents: Contents) -> list[tuple[str, str]]:
    def fact(count: int, noun: str) -> tuple[str, str]:
        figure, words = counted(count, noun).split(" ", 1)
        return figure, words

    splits = contents.splits
    facts = []
    if all(split.records is not None for split in splits):
        facts.append(fact(contents.records, "record"))
    if contents.features:
        facts.append(fact(len(contents.features), "feature"))
    if contents.only_statistics:
        return facts
    facts.append(fact(sum(split.files for split in splits), "file"))
    figure, unit = size_text(sum(split.size for split in splits)).split(" ")
    facts.append((figure, unit))
    payloads = _distinct(split.payload for split in splits if split.records != 0)
    compressions = _distinct(name for split in splits for name in split.compression)
    stored = ", ".join(name for name in payloads + compressions if name and name != "none")
    return [*facts, ("", clipped(stored))] if stored else facts


def _distinct(names: Iterable[str]) -> list[str]:
    return list(dict.fromkeys(names))
