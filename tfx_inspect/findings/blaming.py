"""Finds every record behind some findings, for `flagged` and `clean`. It reads the data twice."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from tfx_inspect.checks.base import Case, Check, Scope
from tfx_inspect.checks.common.damage import DAMAGE
from tfx_inspect.checks.registry import all_checks, check_named, selectors
from tfx_inspect.checks.selectors import Selector, in_splits
from tfx_inspect.errors import InspectError, unknown_name, warn
from tfx_inspect.findings.checking import found_cases, matched_ignores, not_ignored, with_hits
from tfx_inspect.findings.measuring import scan_source
from tfx_inspect.findings.wording import statement
from tfx_inspect.measures.revisit import revisit
from tfx_inspect.measures.scan import Scan
from tfx_inspect.options.declarations import Options
from tfx_inspect.options.rules import Rule
from tfx_inspect.passes.driver import Runner, run_on_threads
from tfx_inspect.passes.record_set import RecordSet
from tfx_inspect.passes.selection import Filter, Selection
from tfx_inspect.util.printing import clipped, counted

FLAGGED_AS = "flagged as"  # How the description of a filter for such records starts.

_Ids = dict[str, np.ndarray]


class Blamed(NamedTuple):
    """A case, and all its records."""

    check: Check
    case: Case
    records: RecordSet


@dataclass(frozen=True)
class Flagging:
    """An exact scan, with the cases that some selectors name, in the order of the checks.

    `spared` are those of the same codes whose records are not at fault, and were not named. Of the
    cases that are to be fixed, `fixed` have a fix, and `unfixed` are among the `cases` instead.
    """

    scan: Scan
    scopes: dict[Check, Scope]
    cases: list[tuple[Check, Case]]
    spared: list[tuple[Check, Case]]
    to_drop: bool
    fixed: list[tuple[Check, Case]]
    unfixed: list[tuple[Check, Case]]

    def blamed(self, failing: Filter | None = None) -> tuple[list[Blamed], RecordSet]:
        """Each case's records, and those that `failing` picks among the unfiltered records.

        If they are `to_drop`, they go together, so a copy is judged among the rest.
        """
        scan = self.scan
        masked = [case for _, case in self.cases if case.mask]
        masks = [*(case.mask for case in masked if case.mask), *filter(None, [failing])]
        picked = revisit(scan, masks, unfiltered=failing is not None).picked if masks else {}
        left_out = {name: each.ids(-1) for name, each in picked.items()} if failing else {}
        positions = {case: at for at, case in enumerate(masked)}
        found, gone = [], _Ids()
        for check, case in sorted(self.cases, key=lambda pair: pair[0].about_copies):
            if case.lister:
                ids = {split: case.lister(split, gone) for split in case.hits}
            elif case.mask and (case := with_hits(case, picked, at := positions[case])):  # type: ignore[assignment]
                ids = {split: picked[split].ids(at) for split in case.hits}
            else:
                continue
            found.append(Blamed(check, case, self._records(ids)))
            if self.to_drop:
                gone |= {s: np.append(gone.get(s, own[:0]), own) for s, own in ids.items()}
        return found, self._records(left_out)

    def warn_of_unflagged(self) -> None:
        """Warns of each check that did not run, and of each case whose records are not taken."""
        for check, scope in self.scopes.items():
            if not scope.applies:
                warn(f"{check.code} was not checked. {scope.reason}")
        unblamed = [(check, case) for check, case in self.cases if not case.blames]
        for check, case in {(c, k.problem.name): (c, k) for c, k in unblamed[::-1]}.values():
            if check.code != "not-example":
                told = clipped(statement(self.scan, check, case))
                warn(f"A {check.code} finding blames no records: {told}")
        kept = Counter(Selector(check.code, case.problem.name) for check, case in self.spared)
        for selector, cases in kept.items():
            warn(
                f"Kept the records behind {counted(cases, 'note')} of {selector.code}, since they "
                f"are not at fault. To drop them too, name {selector}."
            )

    def _records(self, ids: _Ids) -> RecordSet:
        logs = self.scan.logs
        return RecordSet.union(RecordSet.of_ids(name, logs[name], own) for name, own in ids.items())


def flagging(
    selection: Selection,
    options: Options,
    wanted: Sequence[Selector],
    runner: Runner = run_on_threads,
    to_drop: bool = False,
    to_fix: Sequence[Selector] = (),
) -> Flagging:
    """Scans for the checks that are named. A bare code takes only faults `to_drop`."""
    checks = [c for c in all_checks(options) if c.code in {s.code for s in (*wanted, *to_fix)}]
    options = replace(options, sample_size=0, by=None, stratify=None)
    scan = scan_source(selection.source, options, runner, selection.filters, checks, (), exact=True)
    _check_names(scan, [*wanted, *to_fix])
    matched_ignores(options, scan.names, [*scan.splits, *scan.source.left_out])
    scopes, found = found_cases(scan, checks)
    result = Flagging(scan, scopes, [], [], to_drop, [], [])
    for check, every in found.items():
        own, fixing = ([s for s in each if s.code == check.code] for each in (wanted, to_fix))
        for case in not_ignored(scan, check, every):
            named = [
                s
                for s in case.hits
                if any(e.takes(case.problem.name, s, case.feature) for e in own)
            ]
            taken = [s for s in named if not to_drop or any(e.drops(case, s) for e in own)]
            result.spared.extend([(check, case)] if taken != named else [])
            mended = [s for s in case.hits if any(e.drops(case, s) for e in fixing)]
            if mended and case.fix:
                _check_whole(check, case, mended)
                result.fixed.append((check, case))
                taken = [] if isinstance(case.cause, Rule) else taken  # A rule drops by default.
            elif mended and case.blames and case.problem.remedy == "drop":
                result.unfixed.append((check, case))
                taken = [s for s in case.hits if s in taken or s in mended]
            elif mended:
                told = clipped(statement(scan, check, case))
                warn(f"A {check.code} finding has no remedy that clean can apply: {told}")
            result.cases.extend((check, part) for part in filter(None, [in_splits(case, taken)]))
    return result


def _check_whole(check: Check, case: Case, splits: Sequence[str]) -> None:
    if case.fix and case.fix.changes_records and len(splits) < len(case.hits):
        raise InspectError(
            f"The fix of {check.code} changes {case.feature!r} alike in every split, so that they "
            "still agree. Name no split."
        )


def fixing_selectors(options: Options) -> list[Selector]:
    """Parses the option `fix`, and refuses a selector that has no remedy."""
    found = selectors(options, options.fix)
    for each in found:
        problems = check_named(each.code, options).problems
        if not any(p.fix for p in problems if each.problem in (None, p.name)):
            blaming_selectors(options, [str(each)], damage=True)
    return found


def blaming_selectors(
    options: Options, items: Sequence[str], damage: bool = False
) -> list[Selector]:
    """Parses selectors, and refuses any that can have no records, unless it names `damage`."""
    found = selectors(options, items)
    for each in found:
        for reason in (
            () if damage and each.is_whole_code and each.code in DAMAGE else _flaws(each, options)
        ):
            raise InspectError(reason)
    return found


def _flaws(selector: Selector, options: Options) -> Iterator[str]:
    code, problems = selector.code, check_named(selector.code, options).problems
    if selector.feature and code == "duplicates":
        yield (
            "duplicates are of whole records, and take no feature. To compare records by "
            f"{selector.feature!r} alone, name it in identity= or --identity."
        )
    if any(p.remedy != "none" and selector.problem in (None, p.name) for p in problems):
        return
    if code in DAMAGE:
        yield (
            f"{code} blames no records that can be read. `tfx-inspect verify` lists the damage, "
            f"and `tfx-inspect clean --drop {code}` leaves it out."
        )
    fix = next((p.fix for p in problems if p.fix and selector.problem in (None, p.name)), None)
    advice = f"To {fix}, name it in fix= or --fix." if fix else "Its findings say what to do."
    yield (
        f"{Selector(code, selector.problem)} blames no records: it is about a feature, a split or "
        f"the data as a whole. {advice}"
    )


def _check_names(scan: Scan, wanted: Sequence[Selector]) -> None:
    splits, features = [*scan.splits, *scan.source.left_out], scan.names
    for each in wanted:
        if each.split is not None and each.split not in splits:
            raise unknown_name("split", each.split, splits)
        if each.feature is not None and features and each.feature not in features:
            raise unknown_name("feature", each.feature, features)
