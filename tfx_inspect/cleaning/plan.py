"""Decides which records are dropped, before anything is written."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import NamedTuple

import numpy as np

from tfx_inspect.checks.common.damage import DAMAGE, with_codes
from tfx_inspect.checks.selectors import Selector
from tfx_inspect.dataset.schema import FirstRecords
from tfx_inspect.errors import InspectError, quoted_list, warn
from tfx_inspect.findings.blaming import FLAGGED_AS, Blamed, blaming_selectors, flagging
from tfx_inspect.findings.measuring import filters_for
from tfx_inspect.formats.base import PartLog
from tfx_inspect.formats.logs import faults_of
from tfx_inspect.measures.picked import Picked
from tfx_inspect.options.declarations import Options
from tfx_inspect.options.rules import Rule
from tfx_inspect.passes.driver import Pass, Runner, run_pass
from tfx_inspect.passes.record_set import FileKey, RecordSet
from tfx_inspect.passes.selection import Filter, Selection, features_of
from tfx_inspect.query.known import KnownShapes
from tfx_inspect.records.batch import Batch
from tfx_inspect.records.faults import (
    OF_ONE_RECORD,
    DamagedDataError,
    Fault,
    is_harmless,
    with_next_step,
)
from tfx_inspect.sources.source import Source
from tfx_inspect.storage.files import base_name
from tfx_inspect.util.limits import MAX_LISTED_FAULTS
from tfx_inspect.util.printing import share_text, visible

WHERE = "where"

# Past any other damage, records may have been lost unseen.
_HIDE_NO_RECORDS = (*OF_ONE_RECORD, "trailing-bytes", "not-tfrecord")


class Dropped(NamedTuple):
    """Records that go for one reason: a code, or "where". `detail` names a feature or a rule."""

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
    """What is to be dropped from a source.

    A record goes under the first of `reasons` that has it, which may have it in several `dropped`.
    """

    source: Source
    options: Options
    reasons: list[str]
    logs: dict[str, list[PartLog]] = field(default_factory=dict)
    dropped: list[Dropped] = field(default_factory=list)
    lost: list[Lost] = field(default_factory=list)
    by_reason: dict[str, RecordSet] = field(default_factory=dict)
    all_dropped: RecordSet = field(default_factory=RecordSet)

    def drop(self, reason: str, found: Iterable[tuple[str, RecordSet]]) -> None:
        """Takes all of one reason's records at once, each set with its detail."""
        new = [Dropped(reason, detail, each.without(self.all_dropped)) for detail, each in found]
        self.dropped += [each for each in new if len(each.records)]
        earlier = self.by_reason.get(reason, RecordSet())
        self.by_reason[reason] = RecordSet.union([earlier, *(each.records for each in new)])
        self.all_dropped = RecordSet.union([self.all_dropped, self.by_reason[reason]])

    def causes(self, key: FileKey) -> list[tuple[str, str]]:
        """The reason and the detail of each record that is dropped from a file, in order."""
        indices = self.all_dropped.in_file(key)
        reasons, details = [""] * len(indices), [dict[str, None]() for _ in indices]
        for reason, detail, records in self.dropped:
            for at in np.searchsorted(indices, records.in_file(key)).tolist():
                reasons[at], details[at][detail] = reason, None
        return list(zip(reasons, (", ".join(filter(None, own)) for own in details), strict=True))

    def kept(self) -> dict[str, int]:
        gone = self.all_dropped.by_split()
        return {name: sum(map(intact, logs)) - gone[name] for name, logs in self.logs.items()}

    def counts(self) -> dict[str, int]:
        """The records that go for each reason. A fault of a whole file is no record."""
        counts = Counter(each.reason for each in self.lost if each.fault.index is not None)
        counts["corrupt-record"] += sum(_unlisted(log) for own in self.logs.values() for log in own)
        counts.update({reason: len(records) for reason, records in self.by_reason.items()})
        return {reason: counts[reason] for reason in self.reasons}

    def refusal(self) -> str | None:
        """Why the plan is not to be carried out, if it drops too much."""
        lost = Counter(each.split for each in self.lost if each.fault.index is not None)
        gone, limit = self.all_dropped.by_split(), self.options.max_share
        for split, kept in self.kept().items():
            count = gone[split] + lost[split] + sum(map(_unlisted, self.logs[split]))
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
        counts["corrupt-record"] += sum(map(_unlisted, self.logs[split]))
        counts.update({reason: own.by_split()[split] for reason, own in self.by_reason.items()})
        return ", ".join(f"{count:,} for {reason}" for reason, count in (+counts).most_common())


def intact(log: PartLog) -> int:
    """The records of a part whose bytes are sound, Examples or not."""
    return log.records + log.fault_counts["bad-payload"]


def _unlisted(log: PartLog) -> int:
    """Records that fail their checksum, past those that are listed. One row group can hold many."""
    return log.fault_counts["bad-crc"] - sum(fault.kind == "bad-crc" for fault in log.faults)


def check_has_reasons(options: Options) -> None:
    if not (options.drop or options.rules or options.where):
        raise InspectError(
            "Say what to drop: give drop, where or rules (--drop, --where or --rule)."
        )


def make_plan(selection: Selection, options: Options, runner: Runner) -> Plan:
    """Drops what fails the filters, and what the checks blame among the rest, in two passes.

    The checks judge the input once. What dropping lays bare is for the next `check` to tell.
    """
    rules = [Selector("rule-violation")] if options.rules else []
    wanted = [*rules, *blaming_selectors(options, options.drop, damage=True)]
    is_filtered = bool(selection.filters or options.where)
    if not is_filtered:
        check_has_reasons(options)
    reasons = dict.fromkeys([*([WHERE] if is_filtered else []), *(each.code for each in wanted)])
    options = replace(options, features=None)
    plan = Plan(selection.source, options, list(reasons))
    # The files are read uncut, as they are when they are copied.
    uncut = replace(selection, filters=(RecordSet().others(), *selection.filters))
    wanted = [each for each in wanted if each.code not in DAMAGE or each.code == "not-example"]
    blamed: list[Blamed] = []
    if wanted:
        found = flagging(uncut, options, wanted, runner, to_drop=True)
        _handle_damage(plan, found.scan.logs)
        filters = found.scan.filters[1:]
        blamed, left_out = found.blamed(_Failing(filters) if filters else None)
        found.warn_of_unflagged()
    else:
        filters, left_out = _filter_alone(plan, selection, runner)
    plan.drop(WHERE, [(" and ".join(each.description for each in filters), left_out)])
    copies = {each.check.code for each in blamed if each.check.about_copies}
    for reason in sorted(reasons, key=copies.__contains__):
        plan.drop(reason, ((_detail(b), b.records) for b in blamed if b.check.code == reason))
    return plan


def _filter_alone(
    plan: Plan, selection: Selection, runner: Runner
) -> tuple[tuple[Filter, ...], RecordSet]:
    """The filters and the records that fail them, in one pass, where no check needs a scan."""
    whole = Selection(plan.source, max_record_bytes=plan.options.max_record_bytes)
    first = FirstRecords(plan.source, plan.options)
    known = KnownShapes(whole, first.shapes, first.complete, first)
    failing = _Failing(filters := filters_for(plan.options, selection.filters, known))
    work = Pass(
        "Filtering", replace(whole, columns=(), masks=(failing,)), partial(_picked, failing)
    )
    summaries = run_pass(work, runner)
    _handle_damage(plan, {name: each.logs for name, each in summaries.items()})
    sets = (RecordSet.of_ids(name, s.logs, s.accumulator.ids(0)) for name, s in summaries.items())
    return filters, RecordSet.union(sets)


def _picked(mask: Filter, split: str) -> Picked:
    return Picked([mask], every=True)


def _detail(blamed: Blamed) -> str:
    if isinstance(rule := blamed.case.cause, Rule):
        return rule.name or rule.expression
    return blamed.case.feature or ""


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
        for each in self._filters[1:]:
            each.check_types(batch)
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
    plan.drop("not-example", [("", RecordSet({k: np.array(at) for k, at in foreign.items()}))])
    for log in (log for own in logs.values() for log in own):
        if log.fault_counts.total() > len(log.faults) + _unlisted(log):
            raise InspectError(
                f"{log.part.file.path} has over {MAX_LISTED_FAULTS:,} faults, which are too many "
                "to list. `tfx-inspect repair` saves its intact records."
            )


def _damage(source: Source, logs: dict[str, list[PartLog]]) -> Iterator[Lost]:
    yield from (Lost(code, None, fault) for code, fault in with_codes(source.strays))
    for split, own in logs.items():
        faults = [*source.splits[split].faults, *faults_of(own)]
        yield from (Lost(code, split, fault) for code, fault in with_codes(faults))
