"""Checks that class ids and class names agree."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from functools import partial
from typing import NamedTuple

import numpy as np

from tfx_inspect.checks.base import Check, Observation, Recount, observe
from tfx_inspect.checks.masks import among_numbers
from tfx_inspect.checks.scope import Scope, combined_scope, skipped, with_features
from tfx_inspect.engine.selection import Filter
from tfx_inspect.errors import quoted_list
from tfx_inspect.profile.across import FeatureAcrossSplits
from tfx_inspect.profile.class_names import Pairs, pairs_in
from tfx_inspect.profile.label import DETECTION_IDS, ClassFeatures
from tfx_inspect.profile.scan import Scan
from tfx_inspect.records.batch import Batch
from tfx_inspect.records.columns import Strings
from tfx_inspect.sketches.hits import RecordHits
from tfx_inspect.sources.class_lists import ClassList
from tfx_inspect.util.printing import counted, quoted_value, visible

# Features are ids and names only if this share of the values follows one mapping.
_CONSISTENT = 0.75
# An id with two names, or the reverse, may be meant. It is a slip if one is this much rarer.
_SLIP = 0.1
_LISTED = 3

Pair = tuple[int, bytes]


class LabelMap(NamedTuple):
    """The commonest id of each name and the commonest name of each id, in some records."""

    counts: Counter[Pair]
    ids: dict[bytes, int]
    names: dict[int, bytes]

    @classmethod
    def of(cls, counts: Counter[Pair]) -> LabelMap:
        rising = counts.most_common()[::-1]
        return cls(
            counts, {name: id_ for (id_, name), _ in rising}, dict(pair for pair, _ in rising)
        )

    @property
    def is_consistent(self) -> bool:
        both = sum(n for (id_, name), n in self.counts.items() if self._agreement(id_, name) == 2)
        return len(self.ids) > 1 and both >= _CONSISTENT * self.counts.total()

    def contradicts(self, id_: int, name: bytes) -> bool:
        """Whether the id belongs to another name, and the name to another id."""
        return self.ids.get(name, id_) != id_ and self.names.get(id_, name) != name

    def is_slip(self, id_: int, name: bytes) -> bool:
        rivals = (self.ids.get(name, id_), name), (id_, self.names.get(id_, name))
        return self.counts[id_, name] < _SLIP * max(self.counts[rival] for rival in rivals)

    def _agreement(self, id_: int, name: bytes) -> int:
        return (self.ids[name] == id_) + (self.names[id_] == name)


def _mismatches(scan: Scan) -> Iterator[Observation | Recount]:
    features = {feature.name: feature for feature in scan.features}
    for pair in scan.config.class_features:
        found = {name: split.class_names[pair].counts for name, split in scan.splits.items()}
        counts = {name: each for name, each in found.items() if each}
        if counts and set(pair) <= features.keys():
            main = scan.main_split if scan.main_split in counts else next(iter(counts))
            yield from _disagreements(features[pair.ids], pair, counts, main)
    if detected := features.get(DETECTION_IDS):
        yield from _background_ids(detected)


def _disagreements(
    feature: FeatureAcrossSplits,
    pair: ClassFeatures,
    counts: Mapping[str, Counter[Pair]],
    main: str,
) -> Iterator[Recount]:
    known = LabelMap.of(counts[main])
    listed = _fitting_list(feature, counts[main])
    if not known.is_consistent and not listed:
        return
    odd: dict[Pair, int] = defaultdict(int)
    renumbered = []
    for split, own in counts.items():
        for (id_, name), count in own.items():
            if listed and listed.names.get(id_):
                is_odd = not listed.has_name(name, id_)
            else:
                is_odd = known.contradicts(id_, name) or known.is_slip(id_, name)
            if is_odd:
                odd[id_, name] += count
        usual = LabelMap.of(own).ids
        if any(known.contradicts(id_, name) and own[id_, name] > 1 for name, id_ in usual.items()):
            renumbered.append(split)
    if not odd:
        return
    worst = sorted(odd, key=lambda each: -odd[each])
    told = "; ".join(_case_text(known, listed, *each) for each in worst[:_LISTED])
    more = f"; and {len(odd) - _LISTED:,} more" if len(odd) > _LISTED else ""

    def observations(cases: dict[str, RecordHits]) -> Iterator[Observation]:
        where = f" of {quoted_list(cases)}" if len(counts) > 1 else ""
        detail = (
            f"{feature.quoted} and {quoted_list([pair.names])} disagree for "
            f"{counted(sum(odd.values()), 'value')} in {feature.how_many(cases)}{where}: "
            f"{told}{more}."
        )
        if renumbered:
            advice = (
                "The splits were written with different label maps, so a right answer counts as "
                "wrong. Write them all with one."
            )
            return observe(feature, cases, detail, advice, "error")
        advice = "One of the two is wrong. Check the label map, and the spelling of the names."
        return observe(feature, cases, detail, advice)

    ids, names = np.array([id_ for id_, _ in odd]), Strings.of([name for _, name in odd])
    mask = Filter(partial(_has_pair, pair, Pairs(ids, ids, names).hashes()), features=pair)
    yield Recount(feature.name, mask, observations)


def _fitting_list(feature: FeatureAcrossSplits, counts: Counter[Pair]) -> ClassList | None:
    """The feature's list of classes, unless the names are of another sort, such as synsets."""
    listed, names = feature.role.class_list, {name for _, name in counts}
    return listed if listed and 2 * sum(map(listed.has_name, names)) >= len(names) else None


def _case_text(known: LabelMap, listed: ClassList | None, id_: int, name: bytes) -> str:
    if listed and (own := listed.names.get(id_)):
        origin = visible(listed.origin)
        return f"{id_} is {quoted_value(name)} there, but {quoted_list([own])} in {origin}"
    if known.ids.get(name, id_) != id_:
        return f"{quoted_value(name)} is {id_} there, but otherwise {known.ids[name]}"
    return f"{id_} is {quoted_value(name)} there, but otherwise {quoted_value(known.names[id_])}"


def _has_pair(features: ClassFeatures, hashes: np.ndarray, batch: Batch) -> np.ndarray:
    pairs = pairs_in(batch, features)
    mask = np.zeros(len(batch), bool)
    if pairs:
        mask[pairs.rows[np.isin(pairs.hashes(), hashes)]] = True
    return mask


def _background_ids(feature: FeatureAcrossSplits) -> Iterator[Recount]:
    numbers = feature.numbers().values()
    zeros = sum(each.zeros for each in numbers)

    def observations(cases: dict[str, RecordHits]) -> Iterator[Observation]:
        boxes = counted(zeros, "box", "boxes")
        advice = (
            "The Object Detection API keeps 0 for the background, and will not learn those "
            "objects. Number the classes from 1, and check that the label map has every name."
        )
        detail = f"{feature.quoted} is 0 for {boxes}, in {feature.how_many(cases)}."
        return observe(feature, cases, detail, advice)

    if zeros:
        yield Recount(feature.name, among_numbers(feature.name, [0]), observations)


def _with_class_names(scan: Scan) -> Scope:
    found = scan.config.class_features or any(f.name == DETECTION_IDS for f in scan.features)
    none = skipped("No two features are named as the ids and names of classes.")
    return combined_scope(with_features(scan), Scope() if found else none)


CHECKS = (
    Check(
        "class-mismatch",
        135,
        "warning",
        "Class ids and names that disagree",
        _mismatches,
        scope=_with_class_names,
    ),
)
