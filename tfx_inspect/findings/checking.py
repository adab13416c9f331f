"""Runs checks over a finished scan, and goes back once for the records that they need."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import chain

from tfx_inspect.checks.base import Case, Check, Scope, skipped
from tfx_inspect.checks.common.traced import unless_tied_by_transform
from tfx_inspect.checks.registry import selectors
from tfx_inspect.checks.selectors import Selector, in_splits
from tfx_inspect.errors import suggestion, warn
from tfx_inspect.findings.grouping import Group, grouped
from tfx_inspect.measures.picked import Picked
from tfx_inspect.measures.revisit import revisit
from tfx_inspect.measures.scan import RecordKey, Scan
from tfx_inspect.options.declarations import Options
from tfx_inspect.records.stored import StoredRecord
from tfx_inspect.results.finding import SEVERITIES, CheckResult, Status

IGNORED = "It was ignored."

Cases = dict[Check, list[Case]]


@dataclass(frozen=True)
class Outcome:
    """What the checks found, worst first, and how each went.

    `cases` has the ignored ones too, and `records` those that the groups show. `raw_records` has
    those that they show from before Transform.
    """

    groups: list[Group]
    results: list[CheckResult]
    cases: Cases
    records: dict[RecordKey, StoredRecord]
    raw_records: dict[RecordKey, StoredRecord]


def run_checks(scan: Scan, checks: Sequence[Check], wanted: Iterable[RecordKey] = ()) -> Outcome:
    """Other records that are `wanted` are fetched in the same pass as those of the findings."""
    scopes, cases = found_cases(scan, checks)
    known = _groups(scan, {c: [k for k in own if not k.is_uncounted] for c, own in cases.items()})
    shown = (key for group in known for key in chain(group.shown(), *group.pairs()))
    pending = [case for own in cases.values() for case in own if case.is_uncounted]
    again = revisit(scan, [case.mask for case in pending if case.mask], chain(shown, wanted))
    counted = {case: with_hits(case, again.picked, at) for at, case in enumerate(pending)}
    cases = {c: list(filter(None, (counted.get(k, k) for k in own))) for c, own in cases.items()}
    groups = _groups(scan, cases)
    codes = {group.check.code for group in groups}
    results = [result_of(check, scope, check.code in codes) for check, scope in scopes.items()]
    raw = {key for group in groups for key in group.raw()}
    raw_records = scan.lineage.records(raw) if scan.lineage else {}
    return Outcome(groups, results, cases, again.records, raw_records)


def found_cases(scan: Scan, checks: Sequence[Check]) -> tuple[dict[Check, Scope], Cases]:
    """Each check's scope, and the cases of those that apply. It reads nothing."""
    ignored = selectors(scan.config.options, scan.config.options.ignore)
    scopes = {
        check: skipped(IGNORED) if Selector(check.code) in ignored else check.scope(scan)
        for check in checks
    }
    is_converted = any(log.opaque for logs in scan.logs.values() for log in logs)

    def usable(case: Case) -> Case:
        """Only Examples and tables can be changed."""
        is_barred = is_converted and case.fix and case.fix.changes_records
        return replace(case, fix=None) if is_barred else case

    cases = {
        check: [usable(case) for case in check.find(scan) if case.hits]
        for check, scope in scopes.items()
        if scope.applies
    }
    return scopes, _after_transform(scan, cases) if scan.lineage else cases


def _after_transform(scan: Scan, cases: Cases) -> Cases:
    """Without those that a case of Transform explains, and with its own ties as notes."""
    explained = {(code, k.feature) for own in cases.values() for k in own for code in k.explains}
    return {
        check: [
            unless_tied_by_transform(scan, k)
            for k in own
            if (check.code, k.feature) not in explained
        ]
        for check, own in cases.items()
    }


def with_hits(case: Case, picked: Mapping[str, Picked], position: int) -> Case | None:
    """The case with the records that its mask picked, or None if there were none."""
    hits = {split: found for split in case.hits if (found := picked[split].hits[position])}
    return replace(case, hits=hits) if hits else None


def not_ignored(scan: Scan, check: Check, cases: Iterable[Case]) -> Iterator[Case]:
    options = scan.config.options
    ignored = [each for each in selectors(options, options.ignore) if each.code == check.code]
    if not ignored:
        yield from cases
        return
    for case in cases:
        splits = [
            split
            for split in case.hits
            if not any(each.takes(case.problem.name, split, case.feature) for each in ignored)
        ]
        yield from filter(None, [in_splits(case, splits)])


def matched_ignores(
    options: Options, features: Sequence[str], splits: Sequence[str], more_codes: Sequence[str] = ()
) -> tuple[list[str], list[str]]:
    """The items of `ignore` that name something in the data, and a note on each that does not.

    That is no error, since one config file may serve several datasets. It is a warning.
    """
    matched, notes = [], []
    for each in selectors(options, options.ignore, more_codes):
        parts = ("feature", each.feature, features), ("split", each.split, splits)
        lacks = [
            f"the data has no {what} {name!r}.{suggestion(name, known)}"
            for what, name, known in parts
            if name is not None and name not in known
        ]
        matched += [] if lacks else [str(each)]
        notes += [f"Ignoring {each} matched nothing: {lacks[0]}"] if lacks else []
    for note in notes:
        warn(note)
    return matched, notes


def result_of(check: Check, scope: Scope, found: bool) -> CheckResult:
    status: Status = "found" if found else "passed" if scope.applies else "skipped"
    status = "partial" if status == "passed" and scope.notable else status
    return CheckResult(check.code, status, check.about, scope.reason, scope.notable)


def _groups(scan: Scan, cases: Cases) -> list[Group]:
    groups = [
        group
        for check, own in cases.items()
        if own
        for group in grouped(check, _with_severity(scan, check, not_ignored(scan, check, own)))
    ]
    return sorted(groups, key=lambda g: (SEVERITIES.index(g.severity), not g.cases[0].urgent))


def _with_severity(scan: Scan, check: Check, cases: Iterable[Case]) -> Iterable[Case]:
    """The user's severity for the code, unless the user gave the case one of its own."""
    if not (severity := scan.config.options.severity.get(check.code)):
        return cases
    return (case if case.pinned else replace(case, severity=severity) for case in cases)
