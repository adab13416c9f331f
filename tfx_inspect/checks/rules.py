"""Checks of the user's own rules."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

from tfx_inspect.checks.base import Check, Grouping, Observation
from tfx_inspect.checks.redaction import without_literals
from tfx_inspect.checks.scope import Scope, skipped
from tfx_inspect.profile.across import total
from tfx_inspect.profile.scan import Scan
from tfx_inspect.sketches.hits import RecordHits
from tfx_inspect.util.printing import clipped, counted, share_text

if TYPE_CHECKING:
    from tfx_inspect.options.rules import Rule

RULE_VIOLATION = "rule-violation"


def _violations(scan: Scan) -> Iterator[Observation]:
    names = {feature.name for feature in scan.features}
    for at, rule in enumerate(scan.config.options.rules):
        cases, mask = _cases(scan, at), scan.selection.masks[at]
        if _is_tolerated(scan, rule, cases):
            continue
        named = names & set(mask.features or ())
        limit = f", and tolerates {share_text(rule.tolerance, 1)}" if rule.tolerance else ""
        detail = f"{_outcome(scan, rule, cases)}{limit}."
        for split, hits in cases.items():
            yield Observation(
                split,
                next(iter(named)) if len(named) == 1 else None,
                hits,
                detail,
                "Fix their source, or drop them.",
                rule.severity,
                cause=str(at),
                mask=mask,
            )


def _cases(scan: Scan, at: int) -> dict[str, RecordHits]:
    return {name: hits for name, split in scan.splits.items() if (hits := split.broken.hits[at])}


def _is_tolerated(scan: Scan, rule: Rule, cases: dict[str, RecordHits]) -> bool:
    return not cases or total(cases) / scan.records <= rule.tolerance


def _outcome(scan: Scan, rule: Rule, cases: dict[str, RecordHits]) -> str:
    text = without_literals(rule.expression) if scan.config.options.redact else rule.expression
    title = f"`{clipped(' '.join(map(str.strip, text.strip().splitlines())))}`"
    title = f"{rule.name!r}, {title}," if rule.name else title
    count = total(cases)
    return (
        f"The rule {title} is false for {counted(count, 'record')} "
        f"({share_text(count, scan.records)})"
    )


def _with_rules(scan: Scan) -> Scope:
    if not (rules := scan.config.options.rules):
        return skipped("No rule was given.")
    found = ((rule, _cases(scan, at)) for at, rule in enumerate(rules))
    tolerated = [_outcome(scan, r, c) for r, c in found if c and _is_tolerated(scan, r, c)]
    return Scope(True, " ".join(f"{outcome}, which it tolerates." for outcome in tolerated))


CHECKS = (
    Check(
        RULE_VIOLATION,
        115,
        "error",
        "Records that break your rules",
        _violations,
        Grouping(merge_from=1),
        _with_rules,
    ),
)
