"""Makes the plan of a cleaning, before anything is written."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cached_property, partial

import numpy as np

from tfx_inspect.checks.common.damage import DAMAGE, with_codes
from tfx_inspect.checks.own import own_checks
from tfx_inspect.checks.registry import validate_codes
from tfx_inspect.checks.selectors import Selector
from tfx_inspect.cleaning.edits import EditCounts, Edits
from tfx_inspect.cleaning.fixing import arguments_of, with_arguments
from tfx_inspect.cleaning.plan import Lost, Plan, unlisted
from tfx_inspect.cleaning.request import check_agreement, check_request
from tfx_inspect.cleaning.resplit_keys import ResplitKeys
from tfx_inspect.cleaning.resplitting import new_splits
from tfx_inspect.cleaning.survey import surveyed, taken_keys
from tfx_inspect.dataset.schema import FirstRecords
from tfx_inspect.errors import InspectError, quoted_list, warn
from tfx_inspect.findings.blaming import (
    Blamed,
    blaming_selectors,
    fixing_selectors,
    flagging,
)
from tfx_inspect.findings.measuring import filters_for
from tfx_inspect.formats.base import PartLog
from tfx_inspect.formats.logs import faults_of
from tfx_inspect.measures.picked import Picked
from tfx_inspect.options.declarations import Options
from tfx_inspect.options.features import named_features
from tfx_inspect.options.rules import Rule
from tfx_inspect.passes.driver import Pass, Runner, run_pass
from tfx_inspect.passes.record_set import RecordSet
from tfx_inspect.passes.selection import Filter, Selection, features_of
from tfx_inspect.query.known import KnownShapes
from tfx_inspect.records.batch import Batch
from tfx_inspect.records.faults import (
    OF_ONE_RECORD,
    DamagedDataError,
    is_harmless,
    with_next_step,
)
from tfx_inspect.sources.source import Source
from tfx_inspect.storage.files import base_name
from tfx_inspect.util.limits import MAX_LISTED_FAULTS
from tfx_inspect.util.printing import visible

WHERE = "where"
_RULES = Selector("rule-violation")

# Past any other damage, records may have been lost unseen.
_HIDE_NO_RECORDS = (*OF_ONE_RECORD, "trailing-bytes", "not-tfrecord")


class _Look:
    """The first records, which are read only if something asks about them."""

    def __init__(self, selection: Selection, options: Options) -> None:
        self.first = FirstRecords(selection.source, options)
        self.whole = Selection(selection.source, max_record_bytes=options.max_record_bytes)

    @cached_property
    def known(self) -> KnownShapes:
        return KnownShapes(self.whole, self.first.shapes, self.first.complete, self.first)


def make_plan(selection: Selection, options: Options, runner: Runner) -> Plan:
    """Settles what is dropped, and what is done to the rest.

    The checks judge the input once. What mending lays bare is for the next `check` to tell.
    """
    is_filtered = bool(selection.filters or options.where)
    check_request(options, is_filtered)
    options = replace(options, features=None)
    look = _Look(selection, options)
    plan = Plan(selection.source, options, [WHERE] if is_filtered else [])
    validate_codes(options)
    if options.resplit or not (options.drop or options.fix or options.rules):
        _check_names(options, look.known)  # Otherwise the checks' scan does.
    if options.set or options.drop_features:
        plan.edits = Edits.of(options, look.known)
    _plan_drops(plan, selection, look, runner)
    if plan.fixes:
        plan.options = options = with_arguments(options, plan.fixes)
        check_agreement(options)
        plan.edits = Edits.of(options, look.known)
    keys = ResplitKeys.of(options, look.first) if options.resplit else None
    if options.shuffle or options.shards:
        sizes = np.concatenate([[0], *(batch.sizes for batch in look.first.presample.batches)])
        plan.record_bytes = float(sizes.mean())
    if keys or not plan.logs:
        survey(plan, keys, runner)
    plan.edits = plan.edits.lasting()
    if plan.edits and (log := next(_foreign_logs(plan), None)):
        raise InspectError(
            f"{log.part.file.path} holds {log.payload}, and only Examples and tables can be "
            "changed."
        )
    return plan


def survey(plan: Plan, keys: ResplitKeys | None, runner: Runner) -> None:
    """Reads the kept records, to count the edits and to give each its new split."""
    kept = Selection(plan.source, max_record_bytes=plan.options.max_record_bytes)
    summaries = surveyed(kept.filtered(plan.all_dropped.others()), plan.edits, keys, runner)
    if not plan.logs:
        _handle_damage(plan, {name: each.logs for name, each in summaries.items()})
    plan.edited = EditCounts()
    for each in summaries.values():
        plan.edited.merge(each.accumulator.counts)
    if keys and not plan.refusal():
        if not (columns := taken_keys(summaries)):
            raise InspectError("There are no records to divide.")
        plan.codes = new_splits(keys, columns, plan.options.resplit, plan.options.seed)


def _check_names(options: Options, known: KnownShapes) -> None:
    for name in filter(None, [*named_features(options), options.order_by]):
        if name not in options.set and known.shapes.names:
            known.check_name(name)


def _foreign_logs(plan: Plan) -> Iterator[PartLog]:
    return (log for own in plan.logs.values() for log in own if log.opaque)


def _plan_drops(plan: Plan, selection: Selection, look: _Look, runner: Runner) -> None:
    """Drops what fails the filters, and what the checks blame among the rest. Notes the fixes."""
    options, fixing = plan.options, fixing_selectors(plan.options)
    wanted = [_RULES] if options.rules else []
    wanted += blaming_selectors(options, options.drop, damage=True)
    wanted += [each for each in fixing if each.code in DAMAGE]
    plan.reasons += dict.fromkeys(each.code for each in wanted)
    wanted = [each for each in wanted if each.code not in DAMAGE or each.code == "not-example"]
    fixing = [each for each in fixing if each.code not in DAMAGE]
    named = {each.code for each in (*wanted, *fixing)}
    for check in own_checks(options.checks):
        if check.code not in named:
            warn(f"{check.code} was not run. To drop its records, name it in drop= or --drop.")
    blamed: list[Blamed] = []
    if wanted or fixing:
        # The files are read uncut, as they are when they are copied.
        uncut = replace(selection, filters=(RecordSet().others(), *selection.filters))
        made = {setting.name for setting in plan.edits.settings if setting.is_new}
        keys = (name for name in options.key_features if name not in made)
        found = flagging(
            uncut, replace(options, key_features=tuple(keys)), wanted, runner, True, fixing
        )
        _handle_damage(plan, found.scan.logs)
        filters = found.scan.filters[1:]
        blamed, left_out = found.blamed(_Failing(filters) if filters else None)
        found.warn_of_unflagged()
        plan.fixes = arguments_of(found.fixed, found.unfixed) if fixing else None
        plan.reasons += {c.code: None for c, _ in found.unfixed if c.code not in plan.reasons}
    elif WHERE in plan.reasons:
        filters = filters_for(options, selection.filters, look.known)
        left_out = _failing(plan, look.whole, _Failing(filters), runner)
    else:
        return
    plan.drop(WHERE, [(" and ".join(each.description for each in filters), left_out)])
    copies = {each.check.code for each in blamed if each.check.about_copies}
    for reason in sorted(plan.reasons, key=copies.__contains__):
        plan.drop(reason, ((_detail(b), b.records) for b in blamed if b.check.code == reason))


def _failing(plan: Plan, whole: Selection, failing: Filter, runner: Runner) -> RecordSet:
    """The records that fail the filters, in one pass, where no check needs a scan."""
    work = Pass(
        "Filtering", replace(whole, columns=(), masks=(failing,)), partial(_picked, failing)
    )
    summaries = run_pass(work, runner)
    _handle_damage(plan, {name: each.logs for name, each in summaries.items()})
    sets = (RecordSet.of_ids(name, s.logs, s.accumulator.ids(0)) for name, s in summaries.items())
    return RecordSet.union(sets)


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
        if log.fault_counts.total() > len(log.faults) + unlisted(log):
            raise InspectError(
                f"{log.part.file.path} has over {MAX_LISTED_FAULTS:,} faults, which are too many "
                "to list. `tfx-inspect repair` saves its intact records."
            )


def _damage(source: Source, logs: dict[str, list[PartLog]]) -> Iterator[Lost]:
    yield from (Lost(code, None, fault) for code, fault in with_codes(source.strays))
    for split, own in logs.items():
        faults = [*source.splits[split].faults, *faults_of(own)]
        yield from (Lost(code, split, fault) for code, fault in with_codes(faults))
