"""Narrows a view to the records behind some findings."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import msgspec

from tfx_inspect.checks.own import source_that_found
from tfx_inspect.checks.registry import CODES
from tfx_inspect.checks.selectors import Selector
from tfx_inspect.dataset.held import selection_of
from tfx_inspect.dataset.view import View
from tfx_inspect.errors import InspectError
from tfx_inspect.findings.blaming import FLAGGED_AS, Blamed, Flagging, blaming_selectors, flagging
from tfx_inspect.findings.grouping import grouped
from tfx_inspect.findings.wording import WITHHELD
from tfx_inspect.options.codes import checked_codes
from tfx_inspect.options.declarations import Options
from tfx_inspect.passes.record_set import RecordSet
from tfx_inspect.results.finding import Finding
from tfx_inspect.util.printing import clipped


class BlamesNoRecords(InspectError):
    """The error for a finding that has no records behind it."""


def flagged_view(view: View, what: Any, given: Mapping[str, Any]) -> View:
    """Takes a Finding, or codes. `given` options come before a finding's, and then the view's."""
    finding = what if isinstance(what, Finding) else None
    items = (finding.code,) if finding else checked_codes("What is flagged", what)
    if not items:
        raise InspectError('Say what is flagged: a code such as "duplicates", or a Finding.')
    options = (
        _options_of(finding, view.options, given) if finding else view.options.updated(**given)
    )
    wanted = blaming_selectors(options, items)
    found = _found(view, options, _selectors(finding) if finding else wanted)
    if options.max_record_bytes != view.selection.max_record_bytes:
        # Reading the result would not meet the records that this limit left unchecked.
        view.damage.meet(fault for own in found.scan.faults().values() for fault in own)
    blamed, _ = found.blamed()
    if finding and not blamed:
        if found.cases or not (finding.records or finding.clean):
            raise BlamesNoRecords(f"This finding blames no records: {clipped(finding.message)}")
        raise InspectError(
            f"This data has no such {finding.code} finding. Was it found in other data?"
        )
    found.warn_of_unflagged()
    records = RecordSet.union(
        each.records for each in (_own(finding, blamed) if finding else blamed)
    )
    description = f"{FLAGGED_AS} {' or '.join(map(str, wanted))}"
    return view.filtered(records.only(found.scan.splits, description))


def _options_of(finding: Finding, base: Options, given: Mapping[str, Any]) -> Options:
    """A finding never brings code with it. A check of the user's must have run in this process."""
    own = {name: value for name, value in finding.options.items() if name != "checks"}
    for name in own.keys() & {"where", "rules", "class_names"} - given.keys():
        if WITHHELD in str(own[name]):
            raise InspectError(f"This finding's {name}= was redacted. Pass it again to flagged.")
    stored = msgspec.convert(own, Options)
    options = replace(base, **{name: getattr(stored, name) for name in own})
    if finding.code not in CODES and "checks" not in given:
        options = replace(options, checks=(source_that_found(finding.code, finding.count),))
    return options.updated(**given)


def _selectors(finding: Finding) -> list[Selector]:
    whole = Selector(finding.code, finding.problem or None, finding.split)
    return [whole._replace(feature=name) for name in finding.features] or [whole]


def _own(finding: Finding, blamed: list[Blamed]) -> list[Blamed]:
    """If the finding's key fits several new ones, as a rule's may, its count tells them apart."""
    groups = list(grouped(blamed[0].check, (each.case for each in blamed)))
    alike = [g for g in groups if set(g.features) == set(finding.features)] or groups
    alike = [g for g in alike if sum(case.count for case in g.cases) == finding.count] or alike
    return [each for each in blamed if any(each.case in group.cases for group in alike)]


def _found(view: View, options: Options, wanted: list[Selector]) -> Flagging:
    """One split alone has no overlap, so its dataset's other splits are then read too."""
    own = view.selection if view.held is None else selection_of(view.held, view.selection)
    whole = replace(view.selection, source=view.first.source)
    is_part = view.held is None and list(whole.source.splits) != list(view.source.splits)
    found = flagging(own, options, wanted)
    is_answered = (
        found.cases if wanted[0].problem else all(s.applies for s in found.scopes.values())
    )
    return flagging(whole, options, wanted) if is_part and not is_answered else found
