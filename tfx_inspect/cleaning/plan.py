"""Decides which records are dropped, before anything is written."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np

from tfx_inspect.checks.damage import DAMAGE, with_codes
from tfx_inspect.checks.grouping import Draft
from tfx_inspect.checks.rules import RULE_VIOLATION
from tfx_inspect.dataset.schema import FirstRecords
from tfx_inspect.engine.passes import Runner
from tfx_inspect.engine.record_set import RecordSet
from tfx_inspect.engine.selection import Filter, Selection, features_of
from tfx_inspect.errors import DamagedDataError, InspectError, quoted_list, warn
from tfx_inspect.flagging import FLAGGED_AS, picked_by, scan_for_codes
from tfx_inspect.formats.logs import PartLog, faults_of
from tfx_inspect.options.declarations import Options
from tfx_inspect.query.known import KnownShapes
from tfx_inspect.records.batch import Batch
from tfx_inspect.records.faults import Fault, is_harmless, with_next_step
from tfx_inspect.sources.source import Source
from tfx_inspect.storage.files import base_name
from tfx_inspect.util.limits import MAX_LISTED_FAULTS
from tfx_inspect.util.printing import share_text, visible

WHERE = "where"

# Copies are judged among the records that all else leaves, or a record might lose every copy.
_COPIES = ("duplicates", "split-overlap", "near-duplicates", "near-overlap")
_MAX_ROUNDS = 8
# Past any other damage, records may have been lost unseen.
_HIDE_NO_RECORDS = ("bad-crc", "oversized-record", "trailing-bytes", "not-tfrecord")


class Dropped(NamedTuple):
    """Records that go for one reason: a code, or "where". `detail` names the features or rule."""

    reason: str
    detail: str
    records: RecordSet


class Lost(NamedTuple):
    """Damage that is left out. Its bytes cannot be trusted, and stay in the input alone."""

    reason: str
    split: str | None
    fault: Fault


@dataclass
class Plan:
    """What is to be dropped from a source. No record is in two of `dropped`."""

    source: Source
    options: Options
    reasons: list[str]
    logs: dict[str, list[PartLog]] = field(default_factory=dict)
    dropped: list[Dropped] = field(default_factory=list)
    lost: list[Lost] = field(default_factory=list)
    all_dropped: RecordSet = field(default_factory=RecordSet)

    def drop(self, reason: str, detail: str, records: RecordSet) -> None:
        if len(new := records.without(self.all_dropped)):
            self.dropped.append(Dropped(reason, detail, new))
            self.all_dropped = RecordSet.union([self.all_dropped, new])

    def kept(self) -> dict[str, int]:
        gone = self.all_dropped.by_split()
        return {name: sum(map(intact, logs)) - gone[name] for name, logs in self.logs.items()}

    def counts(self) -> dict[str, int]:
        """The records that go for each reason. A fault of a whole file is no record."""
        counts = Counter(each.reason for each in self.lost if each.fault.index is not None)
        for each in self.dropped:
            counts[each.reason] += len(each.records)
        return {reason: counts[reason] for reason in self.reasons}

    def refusal(self) -> str | None:
        """Why the plan is not to be carried out, if it drops too much."""
        lost = Counter(each.split for each in self.lost if each.fault.index is not None)
        gone, limit = self.all_dropped.by_split(), self.options.max_share
        for split, kept in self.kept().items():
            count = gone[split] + lost[split]
            if not count or (kept and count / (kept + count) <= limit):
                continue
            text = (
                f"Cleaning would drop {count:,} of the {kept + count:,} records of "
                f"{split!r} ({share_text(count, kept + count)}): {self._causes(split)}."
            )
            if any(each.detail.startswith(FLAGGED_AS) for each in self.dropped):
                return (
                    f"{text} A flagged record is one that is kept. To drop it, use drop or --drop."
                )
            if not kept:
                return f"{text} That leaves the split empty. Fix its source, or drop less."
            return (
                f"{text} That is over the limit of {share_text(limit, 1)}. If it is meant, raise "
                "max_share or --max-share."
            )
        return None

    def _causes(self, split: str) -> str:
        counts = Counter(each.reason for each in self.lost if each.split == split)
        for each in self.dropped:
            counts[each.reason] += each.records.by_split()[split]
        return ", ".join(f"{count:,} for {reason}" for reason, count in (+counts).most_common())


def intact(log: PartLog) -> int:
    """The records of a part whose bytes are sound, Examples or not."""
    return log.records + log.fault_counts["bad-payload"]


def check_has_reasons(options: Options) -> None:
    if not (options.drop or options.rules or options.where):
        raise InspectError(
            "Say what to drop: give drop, where or rules (--drop, --where or --rule)."
        )


def make_plan(selection: Selection, options: Options, runner: Runner, to_the_end: bool) -> Plan:
    """Drops what fails the filters, and then what the checks blame, until they blame nothing.

    Unless it is to go on `to_the_end`, it stops as soon as the plan is sure to be refused.
    """
    items = [*([RULE_VIOLATION] if options.rules else []), *options.drop]
    given = (each.redacted() if options.redact else each for each in selection.filters)
    filters = [*given, *_where(selection, options)]
    reasons = [*([WHERE] if filters else []), *(item.partition(":")[0] for item in items)]
    if not filters:
        check_has_reasons(options)
    plan = Plan(
        selection.source, replace(options, where=None, features=None), list(dict.fromkeys(reasons))
    )
    whole = Selection(selection.source, max_record_bytes=options.max_record_bytes)
    items = [item for item in items if item not in DAMAGE or item == "not-example"]
    if filters or not items:
        [failing], logs = picked_by(whole, [_Failing(filters)], runner)
        _handle_damage(plan, logs)
        plan.drop(WHERE, " and ".join(each.description for each in filters), failing)
    for _ in range(_MAX_ROUNDS):
        is_over = not items or (not to_the_end and plan.refusal())
        if is_over or not _drop_more(plan, whole, items, runner):
            return plan
    message = f"After {_MAX_ROUNDS} rounds of dropping, the checks may still find more."
    warn(message)
    return plan


def _drop_more(plan: Plan, whole: Selection, items: Sequence[str], runner: Runner) -> bool:
    """One round. Dropping a record can lay another bare, as the largest outlier does the next."""
    found = scan_for_codes(whole, plan.options, items, runner, plan.all_dropped)
    if not plan.logs:
        _handle_damage(plan, found.scan.logs)
    drafts = [draft for draft in found.drafts if draft.blames]
    drafts = [draft for draft in drafts if draft.finding.code not in _COPIES] or drafts
    before = len(plan.all_dropped)
    for draft, records in zip(drafts, found.records(drafts), strict=True):
        plan.drop(draft.finding.code, _detail(draft, plan.options), records)
    if len(plan.all_dropped) == before:
        found.warn_of_unflagged()
    return len(plan.all_dropped) > before


def _detail(draft: Draft, options: Options) -> str:
    if draft.finding.code == RULE_VIOLATION:
        rule = options.rules[int(draft.observations[0].cause)]
        return rule.name or rule.expression
    return ", ".join(dict.fromkeys(s.feature for s in draft.observations if s.feature is not None))


def _where(selection: Selection, options: Options) -> list[Filter]:
    if options.where is None:
        return []
    from tfx_inspect.query.where import Where

    first = FirstRecords(selection.source, options)
    known = KnownShapes(replace(selection, filters=()), first.shapes, first.complete, first)
    return [Where(options.where, (), known, bool(options.redact))]


class _Failing(Filter):
    """The records that any of some filters leaves out. Each sees those that the last one kept."""

    def __init__(self, filters: Sequence[Filter]) -> None:
        # By index, so that the files are uncut, as they are when they are copied.
        super().__init__(self._mask, features=features_of(filters), by_index=True)
        self._filters = filters

    def settle(self) -> None:
        for each in self._filters:
            each.settle()
        self.features = features_of(self._filters)

    def _mask(self, batch: Batch) -> np.ndarray:
        kept = batch
        for each in self._filters:
            kept = kept.subset(each.keep(kept)) if len(kept) else kept
        return ~np.isin(batch.ids, kept.ids)


def _handle_damage(plan: Plan, logs: dict[str, list[PartLog]]) -> None:
    """Takes the logs of the first pass. It raises an error for damage whose code is not named."""
    plan.logs = logs
    foreign: dict[tuple[str, str], list[int]] = {}
    for each in _damage(plan.source, logs):
        reason, split, fault = each
        if reason not in plan.reasons and is_harmless(fault):
            warn(f"Left out {visible(with_next_step(fault))}")
        elif reason not in plan.reasons:
            advice = (
                f"Nothing was written. To leave such damage out, add {reason} to drop or --drop."
            )
            raise DamagedDataError(fault, advice)
        elif fault.kind == "bad-payload" and split is not None and fault.index is not None:
            foreign.setdefault((split, fault.file), []).append(fault.index)
        else:
            plan.lost.append(each)
    if gaps := {base_name(f.file): None for _, _, f in plan.lost if f.kind not in _HIDE_NO_RECORDS}:
        warn(
            f"Records are missing from {quoted_list(gaps, 3)}. How many is not known, so the "
            "counts leave them out."
        )
    plan.drop("not-example", "", RecordSet({key: np.array(at) for key, at in foreign.items()}))
    for log in (log for own in logs.values() for log in own):
        if log.fault_counts.total() > len(log.faults):
            raise InspectError(
                f"{log.part.file.path} has over {MAX_LISTED_FAULTS:,} faults, which are too many "
                "to list. `tfx-inspect repair` saves its intact records."
            )


def _damage(source: Source, logs: dict[str, list[PartLog]]) -> Iterator[Lost]:
    yield from (Lost(code, None, fault) for code, fault in with_codes(source.strays))
    for split, own in logs.items():
        faults = [*source.splits[split].faults, *faults_of(own)]
        yield from (Lost(code, split, fault) for code, fault in with_codes(faults))
