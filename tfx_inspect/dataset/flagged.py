"""Narrows a view to the records behind some findings."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import msgspec

from tfx_inspect.checks.redaction import REDACTION_MARK
from tfx_inspect.dataset.held import selection_of
from tfx_inspect.dataset.view import View
from tfx_inspect.engine.record_set import RecordSet
from tfx_inspect.errors import InspectError
from tfx_inspect.flagging import FLAGGED_AS, FlaggedScan, drafts_like, scan_for_codes
from tfx_inspect.model.finding import Finding
from tfx_inspect.options.codes import check_blames, checked_codes
from tfx_inspect.options.declarations import Options
from tfx_inspect.util.printing import clipped


class BlamesNoRecords(InspectError):
    """The error for a finding that has no records behind it."""


def flagged_view(view: View, what: Any, given: Mapping[str, Any]) -> View:
    """Takes a Finding, or codes. `given` options come before a finding's, and then the view's."""
    finding = what if isinstance(what, Finding) else None
    items = (finding.code,) if finding else checked_codes("What is flagged", what)
    if not items:
        raise InspectError('Say what is flagged: a code such as "duplicates", or a Finding.')
    for item in items:
        check_blames(item)
    own = finding.options if finding else {}
    for name in own.keys() & {"where", "rules"} - given.keys():
        if REDACTION_MARK in str(own[name]):
            raise InspectError(f"This finding's {name}= was redacted. Pass it again to flagged.")
    stored = msgspec.convert(own, Options)
    options = replace(view.options, **{name: getattr(stored, name) for name in own})
    found = _found(view, options.updated(**given), items, finding)
    if finding and not any(draft.blames for draft in found.drafts):
        if found.drafts or not (finding.records or finding.clean):
            raise BlamesNoRecords(f"This finding blames no records: {clipped(finding.message)}")
        raise InspectError(
            f"This data has no such {finding.code} finding. Was it found in other data?"
        )
    found.warn_of_unflagged()
    records = RecordSet.union(found.records(found.drafts))
    return view.filtered(records.only(found.scan.splits, f"{FLAGGED_AS} {' or '.join(items)}"))


def _found(
    view: View, options: Options, items: tuple[str, ...], finding: Finding | None
) -> FlaggedScan:
    """One split alone has no overlap, so its dataset's other splits are then read too."""
    own = view.selection if view.held is None else selection_of(view.held, view.selection)
    whole = replace(view.selection, source=view.first.source)
    is_part = view.held is None and list(whole.source.splits) != list(view.source.splits)
    for selection in (own, whole) if is_part else (own,):
        found = scan_for_codes(selection, options, items)
        if finding:
            found = replace(found, drafts=drafts_like(finding, found.drafts))
        if found.drafts if finding else not found.skipped:
            break
    return found
