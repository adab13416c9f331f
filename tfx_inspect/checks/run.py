"""Runs checks over a finished scan."""

from __future__ import annotations

from collections.abc import Collection, Iterable
from dataclasses import replace

from tfx_inspect.checks.base import Check, Observation, Recount
from tfx_inspect.checks.grouping import Draft, grouped
from tfx_inspect.checks.recount import recounted
from tfx_inspect.checks.redaction import redacted
from tfx_inspect.checks.rules import RULE_VIOLATION
from tfx_inspect.checks.scope import Scope, skipped
from tfx_inspect.model.finding import SEVERITIES, CheckResult, Status
from tfx_inspect.profile.scan import Scan

IGNORED = "It was ignored."


def run_checks(scan: Scan, checks: Iterable[Check]) -> tuple[list[Draft], list[CheckResult]]:
    """The findings, worst first, and how each check went."""
    ignore = scan.config.options.ignore
    scopes = {
        check: skipped(IGNORED) if is_ignored(ignore, check.code) else check.scope(scan)
        for check in sorted(checks, key=lambda check: check.rank)
    }
    found = {
        check: [
            seen for seen in check.find(scan) if not is_ignored(ignore, check.code, seen.feature)
        ]
        for check, scope in scopes.items()
        if scope.applies
    }
    located = recounted(
        scan, [s for seen in found.values() for s in seen if isinstance(s, Recount)]
    )
    drafts: list[Draft] = []
    for check, seen in found.items():
        observations = (o for s in seen for o in (located[s] if isinstance(s, Recount) else [s]))
        drafts += grouped(check, (_as_asked(scan, check, each) for each in observations))
    drafts.sort(key=lambda draft: (SEVERITIES.index(draft.finding.severity), draft.rank))
    codes = {draft.finding.code for draft in drafts}
    return drafts, [_result(check, scope, check.code in codes) for check, scope in scopes.items()]


def _as_asked(scan: Scan, check: Check, seen: Observation) -> Observation:
    """With the user's severity for the code, unless a rule has its own, and redacted."""
    severity = scan.config.options.severity.get(check.code)
    if severity and not (check.code == RULE_VIOLATION and seen.severity):
        seen = replace(seen, severity=severity)
    return redacted(scan, check, seen)


def is_ignored(ignore: Collection[str], code: str, feature: str | None = None) -> bool:
    return code in ignore or (feature is not None and f"{code}:{feature}" in ignore)


def _result(check: Check, scope: Scope, found: bool) -> CheckResult:
    status: Status = "found" if found else "passed" if scope.applies else "skipped"
    return CheckResult(check.code, status, check.about, scope.reason, scope.notable)
