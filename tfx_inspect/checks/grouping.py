"""Turns many observations into a short list of findings."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, zip_longest

from tfx_inspect.checks.base import Check, Observation, Pair
from tfx_inspect.checks.masks import any_of
from tfx_inspect.engine.selection import Filter
from tfx_inspect.errors import quoted_list
from tfx_inspect.model.finding import Detail, Finding
from tfx_inspect.profile.scan import RecordKey
from tfx_inspect.sketches.hits import MAX_HIT_IDS
from tfx_inspect.util.printing import counted

_DETAILS = 2
_NAMES = 12


@dataclass(frozen=True)
class Draft:
    """A finding whose records are still a split and an id each."""

    finding: Finding
    ids: list[RecordKey]
    rank: int
    stops_reading: bool = False
    observations: Sequence[Observation] = ()
    pairs: Sequence[Pair] = ()

    @property
    def mask(self) -> Filter | None:
        """It picks the records behind the finding, but for those that only `all_ids` gives."""
        by_split: dict[str | None, list[Filter]] = defaultdict(list)
        for seen in self.observations:
            if seen.mask is not None:
                by_split[seen.split].append(seen.mask)
        return any_of(dict(by_split)) if by_split else None

    @property
    def blames(self) -> bool:
        return any(seen.mask or seen.all_ids for seen in self.observations)


def grouped(check: Check, observations: Iterable[Observation]) -> Iterator[Draft]:
    alike: dict[tuple[str | None, ...], list[Observation]] = defaultdict(list)
    for seen in observations:
        split = seen.split if check.grouping.per_split else None
        alike[seen.severity or check.severity, seen.cause, seen.advice, split].append(seen)
    for group in alike.values():
        by_feature: dict[str | None, list[Observation]] = defaultdict(list)
        for seen in group:
            by_feature[seen.feature].append(seen)
        merged = len(by_feature) >= check.grouping.merge_from
        yield from (_draft(check, each) for each in ([group] if merged else by_feature.values()))


def _draft(check: Check, group: list[Observation]) -> Draft:
    counts: Counter[str | None] = Counter()
    for seen in group:
        counts[seen.feature] += seen.hits.count
    group = sorted(group, key=lambda seen: -counts[seen.feature])
    first, splits = group[0], {seen.split for seen in group}
    features = [name for name, _ in counts.most_common() if name is not None]
    finding = Finding(
        check.code,
        first.severity or check.severity,
        splits.pop() if len(splits) == 1 else None,
        features[0] if len(features) == 1 else None,
        counts.total() if check.grouping.add_features else max(counts.values()),
        f"{_details(group, features)} {first.advice}",
        records=[place for seen in group for place in seen.damaged][:MAX_HIT_IDS],
        features=features,
        approximate=any(seen.approximate for seen in group),
        details=_every_detail(group),
    )
    ids = _ids(group, check.grouping.paired_records)
    pairs = zip(ids[::2], ids[1::2], strict=False) if check.grouping.paired_records else ()
    return Draft(
        finding,
        ids,
        min(check.rank if seen.rank is None else seen.rank for seen in group),
        any(seen.stops_reading for seen in group),
        group,
        [*pairs, *(pair for seen in group for pair in seen.twins if pair[1] in ids)],
    )


def _every_detail(group: list[Observation]) -> list[Detail]:
    """Each case's own figures, where there are more than the message tells."""
    alike: dict[tuple[str | None, str], list[Observation]] = defaultdict(list)
    for seen in group:
        alike[seen.feature, seen.detail].append(seen)
    if len(alike) <= _DETAILS:
        return []
    return [
        Detail(
            feature, own[0].split if len(own) == 1 else None, sum(s.hits.count for s in own), text
        )
        for (feature, text), own in alike.items()
    ]


def _ids(group: list[Observation], paired: bool) -> list[RecordKey]:
    """A few records, taken from each observation in turn."""
    lists = [s.shown or [(s.split, i) for i in s.hits.ids] for s in group if s.split is not None]
    if paired:
        pairs = dict.fromkeys(
            pair for ids in lists for pair in zip(ids[::2], ids[1::2], strict=False)
        )
        return list(chain.from_iterable(pairs))[: MAX_HIT_IDS - MAX_HIT_IDS % 2]
    turns = chain.from_iterable(zip_longest(*lists))
    return [pair for pair in dict.fromkeys(turns) if pair is not None][:MAX_HIT_IDS]


def _details(group: list[Observation], features: list[str]) -> str:
    distinct = _firsts(group)
    told = distinct[:_DETAILS]
    # Details that are each about one split say which.
    repeated = Counter(feature for feature, _ in {(s.feature, s.split) for s in distinct})
    text = " ".join(
        f"In {quoted_list([seen.split])}: {seen.detail}"
        if repeated[seen.feature] > 1 and seen.split and repr(seen.split) not in seen.detail
        else seen.detail
        for seen in told
    )
    others = [name for name in features if all(seen.feature != name for seen in told)]
    if others:
        return f"{text} Also affected: {quoted_list(others, _NAMES)}."
    more = len(distinct) - len(told)
    return f"{text} And {counted(more, 'more such case')}." if more else text


def _firsts(group: list[Observation]) -> list[Observation]:
    """The first observation with each detail."""
    firsts: dict[str, Observation] = {}
    for seen in group:
        firsts.setdefault(seen.detail, seen)
    return list(firsts.values())
