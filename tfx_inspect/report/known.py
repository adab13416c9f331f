"""Marks a report's findings as known, new or worse, and says which known ones have gone."""

from __future__ import annotations

import functools
import hashlib
import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

from msgspec import UNSET

from tfx_inspect.checks.registry import all_checks
from tfx_inspect.checks.selectors import Selector
from tfx_inspect.errors import quoted_list, warn
from tfx_inspect.options.declarations import Options
from tfx_inspect.options.known import KnownFinding, KnownKey
from tfx_inspect.results.finding import SEVERITIES, Finding
from tfx_inspect.results.report import Contents, LeftOut
from tfx_inspect.util.printing import share_text

# A finding is clearly worse if its share of the records grows by this factor or by this much, and
# by more than so many of the deviations that chance gives.
_GROWTH, _GROWN_SHARE, _DEVIATIONS = 1.5, 0.15, 3

# The count of records in each split.
Sizes = Mapping[str, int]


def with_known(contents: Contents, known: Sequence[KnownFinding] | None) -> Contents:
    """The findings that still fail a gate come first."""
    if known is None:
        return contents
    found = _found(contents.findings, _sizes(contents))
    findings = marked(contents.findings, _sizes(contents), known)
    findings.sort(key=lambda f: (f.severity == "info", f.known, SEVERITIES.index(f.severity)))
    listed = {each.code for each in contents.checks} | {each.code for each in all_checks(Options())}
    if absent := {each.code for each in known} - listed:
        warn(
            f"The known findings name {quoted_list(sorted(absent))}, which did not run. Pass your "
            "own checks with checks= or --checks."
        )
    gone = [_name(e) for e in known if e.key not in found and _was_looked_for(e, contents)]
    return replace(contents, findings=findings, known_gone=gone or UNSET)


def marked(
    findings: Sequence[Finding], sizes: Sizes, known: Sequence[KnownFinding]
) -> list[Finding]:
    accepted, found = {each.key: each for each in known}, _found(findings, sizes)
    return [
        _marked(each, [found[p.key] for p in _parts(each, sizes)], accepted) for each in findings
    ]


def updated_known(contents: Contents, known: Sequence[KnownFinding]) -> list[KnownFinding]:
    """What accepts all of the report's findings.

    An entry that is not clearly better or worse keeps its figures, so that slow growth adds up.
    One that the report did not look for stays.
    """
    found = _found(contents.findings, _sizes(contents))

    def stays(each: KnownFinding) -> bool:
        now = found.get(each.key)
        return not (
            _worse(now, each) or _worse(each, now) if now else _was_looked_for(each, contents)
        )

    return list((found | {each.key: each for each in filter(stays, known)}).values())


def _sizes(contents: Contents) -> Sizes:
    return {split.name: split.records or 0 for split in contents.splits}


def _found(findings: Sequence[Finding], sizes: Sizes) -> dict[KnownKey, KnownFinding]:
    found: dict[KnownKey, KnownFinding] = {}
    for each in (part for finding in findings for part in _parts(finding, sizes)):
        if same := found.get(each.key):
            severity = min(same.severity, each.severity, key=SEVERITIES.index)
            each = replace(each, count=same.count + each.count, severity=severity)
        found[each.key] = each
    return found


def _parts(finding: Finding, sizes: Sizes) -> Iterator[KnownFinding]:
    """One for each of the finding's features, since a finding may group them differently later."""
    split = (finding.split or "") if finding.code in _judged_by_split() else ""
    records = sizes.get(split, sum(sizes.values()))
    rules = sorted(
        rule.get("name") or hashlib.sha256(ascii(rule["expression"]).encode()).hexdigest()[:8]
        for rule in finding.options.get("rules", ())
    )
    for feature in finding.features or [finding.feature or ""]:
        count = finding.counts.get(feature, finding.count)
        yield KnownFinding(
            *(finding.code, finding.severity, count, records),
            *(finding.problem, feature, split, " ".join(rules)),
        )


@functools.cache
def _judged_by_split() -> set[str]:
    return {check.code for check in all_checks(Options()) if check.per_split}


def _marked(
    finding: Finding, parts: list[KnownFinding], accepted: dict[KnownKey, KnownFinding]
) -> Finding:
    new = [part.feature for part in parts if part.key not in accepted]
    notes = [_worse(part, accepted[part.key]) for part in parts if part.key in accepted]
    if new and notes:
        notes.insert(0, f"It is known, but not for {quoted_list(new)}.")
    note = " ".join([*filter(None, notes)][:3])
    return replace(finding, known=not (new or note), since_known=note)


def _worse(now: KnownFinding, then: KnownFinding) -> str:
    """A sentence on how it has grown clearly worse, or nothing."""
    subject = f"For {quoted_list([now.feature])} it" if now.feature else "It"
    if SEVERITIES.index(now.severity) < SEVERITIES.index(then.severity):
        return f"{subject} was known as {'a note' if then.severity == 'info' else 'a warning'}."
    scale = max(now.records, 1) / max(then.records, 1)
    expected = then.count * scale
    is_large = now.count > min(_GROWTH * expected, expected + _GROWN_SHARE * now.records)
    variance = max(expected, 1) * (1 + scale) * max(1 - then.count / max(then.records, 1), 0.1)
    if not is_large or now.count - expected <= _DEVIATIONS * math.sqrt(variance):
        return ""
    if then.count > then.records or now.count > now.records:  # Such as records that are lacking.
        return f"{subject} is known, but has grown worse."
    before, after = (f"{share_text(e.count, e.records)} ({e.count:,})" for e in (then, now))
    return f"{subject} is known, but has grown from {before} to {after}."


def _was_looked_for(known: KnownFinding, contents: Contents) -> bool:
    left_out = contents.left_out or LeftOut()
    ignored = (Selector.of(text).code for text in left_out.findings)
    return (
        any(each.code == known.code and each.status != "skipped" for each in contents.checks)
        and known.code not in ignored
        and not (left_out.filters or left_out.splits)
        and not (known.feature in left_out.features or (left_out.features and not known.feature))
    )


def _name(known: KnownFinding) -> str:
    parts = known.problem, known.split, known.feature
    text = str(Selector(known.code, *(part or None for part in parts)))
    return f"{text} (rule {known.rule})" if known.rule else text
