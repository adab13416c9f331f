"""Groups many cases into a short list of findings."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from itertools import chain, islice, zip_longest

import numpy as np

from tfx_inspect.accumulators.hits import MAX_HIT_IDS
from tfx_inspect.checks.base import Case, Check, Pair, Problem
from tfx_inspect.errors import quoted_list
from tfx_inspect.findings.wording import advice, statement
from tfx_inspect.measures.scan import RecordKey, Scan
from tfx_inspect.records.stored import StoredRecord
from tfx_inspect.results.finding import Detail, Finding, Severity
from tfx_inspect.util.printing import counted

_TOLD_CASES = 2
_NAMED_FEATURES = 12

Records = Mapping[RecordKey, StoredRecord]


@dataclass(frozen=True)
class Group:
    """The cases of one problem that make one finding, the worst feature's first."""

    check: Check
    cases: list[Case]

    @property
    def problem(self) -> Problem:
        return self.cases[0].problem

    @property
    def severity(self) -> Severity:
        return self.cases[0].severity or self.problem.severity

    @property
    def features(self) -> list[str]:
        return list(dict.fromkeys(c.feature for c in self.cases if c.feature is not None))

    @property
    def splits(self) -> list[str | None]:
        return list(dict.fromkeys(split for case in self.cases for split in case.hits))

    @property
    def blames(self) -> bool:
        return any(case.blames for case in self.cases)

    @property
    def has_fix(self) -> bool:
        return any(case.fix for case in self.cases)

    @property
    def stops_reading(self) -> bool:
        return any(case.problem.stops_reading for case in self.cases)

    def shown(self) -> list[RecordKey]:
        """A few records, taken from each case and split in turn. Twins stay together."""
        if chosen := list(dict.fromkeys(key for case in self.cases for key in case.shown)):
            return chosen[: MAX_HIT_IDS - 1 if self.cases[0].pairs else MAX_HIT_IDS]
        lists = [
            [(split, identifier) for identifier in hits.ids]
            for case in self.cases[: 20 * MAX_HIT_IDS]
            for split, hits in case.hits.items()
            if split is not None
        ]
        turns = dict.fromkeys(chain.from_iterable(zip_longest(*lists)))
        return list(islice(filter(None, turns), MAX_HIT_IDS))

    def raw(self) -> list[RecordKey]:
        return list(dict.fromkeys(key for case in self.cases for key in case.raw))[:MAX_HIT_IDS]

    def pairs(self) -> list[Pair]:
        shown = self.shown()
        return [pair for case in self.cases for pair in case.pairs if pair[1] in shown]


def grouped(check: Check, cases: Iterable[Case]) -> Iterator[Group]:
    alike: dict[tuple[object, ...], dict[str | None, list[Case]]] = defaultdict(dict)
    for case in cases:
        severity, split = case.severity or case.problem.severity, check.per_split and (*case.hits,)
        by_feature = alike[case.problem.name, severity, case.cause, split]
        by_feature.setdefault(case.feature, []).append(case)
    for by_feature in alike.values():
        is_joint = next(iter(by_feature.values()))[0].problem.joint
        if len(by_feature) < check.merge_from and not is_joint:
            yield from (Group(check, own) for own in by_feature.values())
        else:
            worst = sorted(by_feature.values(), key=lambda own: -sum(case.count for case in own))
            yield Group(check, list(chain.from_iterable(worst)))


def finding_of(scan: Scan, group: Group, records: Records, raw_records: Records) -> Finding:
    """The group in words, with the addresses of those of its records that are at hand."""
    check, cases, features, splits = group.check, group.cases, group.features, group.splits
    counts = Counter[str | None]()
    for case in cases:
        counts[case.feature] += case.count
    places = [place for case in cases for place in case.damaged][:MAX_HIT_IDS]
    places += [records[key].address.location for key in group.shown() if key in records]
    places += [raw_records[key].address.location for key in group.raw() if key in raw_records]
    is_told = len(cases) <= _TOLD_CASES or group.problem.joint
    return Finding(
        check.code,
        group.severity,
        splits[0] if len(splits) == 1 else None,
        features[0] if len(features) == 1 else None,
        counts.total() if check.adds_counts else max(counts.values()),
        f"{_told(scan, group)} {advice(scan, check, cases[0])}".strip(),
        records=places,
        features=features,
        approximate=any(case.approximate for case in cases),
        details=[] if is_told else [_detail(scan, check, case) for case in cases],
        pairs=[
            (records[first].address.location, records[twin].address.location)
            for first, twin in group.pairs()
            if first in records and twin in records
        ],
        problem=group.problem.name,
        counts={name: counts[name] for name in features if len(features) > 1},
        blamed=_blamed(scan, [case for case in cases if case.blames]),
    )


def _blamed(scan: Scan, cases: list[Case]) -> tuple[int, int] | None:
    """The least and the most records that the cases blame. Several may blame the same one.

    Only another pass could tell that for certain, so it is made only of data that is in memory.
    """
    least = most = 0
    for split, summary in scan.splits.items():
        own = [case for case in cases if split in case.hits]
        counts = [case.hits[split].count for case in own]
        low, high = max(counts, default=0), min(sum(counts), summary.records)
        masks = [case.mask for case in own if case.mask and not case.approximate]
        if low < high and scan.held is not None and len(masks) == len(own):
            batches = (scan.selection.narrowed(b) for b in scan.held if b.origin.split == split)
            marks = (np.any([mask.keep(b) for mask in masks], axis=0) for b in batches if len(b))
            low = high = int(sum(map(np.count_nonzero, marks)))
        least, most = least + low, most + high
    return (least, most) if most else None


def _detail(scan: Scan, check: Check, case: Case) -> Detail:
    split = next(iter(case.hits)) if len(case.hits) == 1 else None
    return Detail(case.feature, split, case.count, statement(scan, check, case))


def _told(scan: Scan, group: Group) -> str:
    """The first few cases in full, and the others by name or by number."""
    if group.problem.joint:
        return statement(scan, group.check, group.cases[0])
    told = group.cases[:_TOLD_CASES]
    sentences = []
    for case in told:
        places = {(*other.hits,) for other in group.cases if other.feature == case.feature}
        must_say_where = len(places) > 1 and "{split}" not in case.problem.says
        where = f"In {quoted_list(case.hits)}: " if must_say_where else ""
        sentences.append(where + statement(scan, group.check, case))
    if others := [name for name in group.features if all(case.feature != name for case in told)]:
        sentences.append(f"Also affected: {quoted_list(others, _NAMED_FEATURES)}.")
    elif more := len(group.cases) - len(told):
        sentences.append(f"And {counted(more, 'more such case')}.")
    return " ".join(sentences)
