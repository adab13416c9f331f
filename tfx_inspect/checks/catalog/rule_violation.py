"""Records that break your rules.

Why it hurts: A rule says what must hold in your domain, which no other check can know.

Example: With `rules=["fare >= 0"]`, 5 refunds with a negative fare are found.

Remedy: Fix their source. `clean` drops what breaks its `rules`, with no need to name this code.
With `fix`, a rule on one feature other than the label costs only that cell.
"""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from typing import Any

import numpy as np

from tfx_inspect.accumulators.hits import RecordHits
from tfx_inspect.checks.base import Case, Check, Problem, Scope, skipped
from tfx_inspect.checks.fixes import Fix, gap_where
from tfx_inspect.measures.needs import FirstLook, Start
from tfx_inspect.measures.picked import Picked
from tfx_inspect.measures.scan import Scan
from tfx_inspect.measures.scanned_feature import ScannedFeature
from tfx_inspect.options.rules import Rule
from tfx_inspect.passes.selection import Filter
from tfx_inspect.statistics.across import total
from tfx_inspect.util.printing import clipped, counted, share_text

_ABOUT_GAPS = re.compile(r"null|coalesce|distinct|\b(is|case|if|concat\w*)\b", re.IGNORECASE)

_SAYS = "The rule {rule} is false for {some}{limit}."
BROKEN = Problem(
    "broken",
    "error",
    "A rule is false for more records than it tolerates. It may have a severity of its own.",
    _SAYS,
    "Fix their source, or leave those values out.",
    fix="make those cells gaps",
)


class RuleHits(Picked):
    """The records that break each rule."""

    def __init__(self, masks: Sequence[Filter], every: bool) -> None:
        super().__init__(masks, every)
        self.features = [set(mask.features or ()) for mask in masks]

    @classmethod
    def planned(cls, look: FirstLook) -> Start | None:
        options = look.config.options
        if not options.rules:
            return None
        from tfx_inspect.query.where import Breaks

        masks = [Breaks(r.expression, (), look.known, bool(options.redact)) for r in options.rules]
        return partial(cls, masks, look.config.exact)


def find(scan: Scan) -> Iterator[Case]:
    """A case's cause is its rule."""
    measured = scan.measured(RuleHits)
    names = set(scan.features.names)
    for at, rule, hits in _broken(scan):
        if total(hits) / scan.records > rule.tolerance:
            named = names & next(iter(measured.values())).features[at]
            limit = f", and tolerates {share_text(rule.tolerance, 1)}" if rule.tolerance else ""
            name = named.pop() if len(named) == 1 else None
            yield Case(
                BROKEN,
                name,
                hits,
                figures={"rule": _title(scan, rule), "limit": limit},
                severity=rule.severity,
                pinned=rule.severity is not None,
                lister=partial(_ids, measured, at),
                cause=rule,
                fix=_gaps(scan.features.named(name), rule),
            )


def _gaps(feature: ScannedFeature | None, rule: Rule) -> Fix | None:
    """Only if a gap would pass the rule, as it does unless the rule speaks of gaps."""
    if not feature or _ABOUT_GAPS.search(rule.expression):
        return None
    end = "\n" if "--" in rule.expression else ""
    return gap_where(feature, f"({rule.expression}{end}) is false")


def scope(scan: Scan) -> Scope:
    if not scan.config.options.rules:
        return skipped("No rule was given.")
    tolerated = [
        f"The rule {_title(scan, rule)} is false for {counted(total(hits), 'record')} "
        f"({share_text(total(hits), scan.records)}), which it tolerates."
        for _, rule, hits in _broken(scan)
        if total(hits) / scan.records <= rule.tolerance
    ]
    return Scope(True, " ".join(tolerated))


def _broken(scan: Scan) -> Iterator[tuple[int, Rule, dict[str, RecordHits]]]:
    measured = scan.measured(RuleHits).items()
    for at, rule in enumerate(scan.config.options.rules):
        if hits := {split: each.hits[at] for split, each in measured if each.hits[at]}:
            yield at, rule, hits


def _ids(measured: Mapping[str, RuleHits], at: int, split: str, _: Any) -> np.ndarray:
    return measured[split].ids(at)


def _title(scan: Scan, rule: Rule) -> str:
    from tfx_inspect.expressions.literals import without_literals

    text = without_literals(rule.expression) if scan.config.options.redact else rule.expression
    title = f"`{clipped(' '.join(map(str.strip, text.strip().splitlines())))}`"
    return f"{rule.name!r}, {title}," if rule.name else title


CHECK = Check("rule-violation", __doc__, (BROKEN,), find, (RuleHits,), scope, merge_from=1)
