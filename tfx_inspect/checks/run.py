"""Runs checks over a finished scan."""

from __future__ import annotations

from collections.abc import Collection, Iterable

from tfx_inspect.checks.base import Check
from tfx_inspect.checks.grouping import Draft, grouped
from tfx_inspect.model.finding import SEVERITIES
from tfx_inspect.profile.scan import Scan


def run_checks(scan: Scan, checks: Iterable[Check]) -> list[Draft]:
    """The findings, worst first."""
    ignore = scan.config.options.ignore
    drafts: list[Draft] = []
    for check in sorted(checks, key=lambda check: check.rank):
        if not is_ignored(ignore, check.code):
            seen = (o for o in check.find(scan) if not is_ignored(ignore, check.code, o.feature))
            drafts += grouped(check, seen)
    return sorted(drafts, key=lambda draft: SEVERITIES.index(draft.finding.severity))


def is_ignored(ignore: Collection[str], code: str, feature: str | None = None) -> bool:
    return code in ignore or (feature is not None and f"{code}:{feature}" in ignore)
