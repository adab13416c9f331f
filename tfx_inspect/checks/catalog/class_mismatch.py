"""Class ids and names that disagree.

Why it hurts: One of the two is wrong, so the model learns or is scored on the wrong class.

Example: `fig` is 1 and `lime` is 2 in `train`, and the other way round in `test`.

Remedy: Write every split with one label map. Dropping suits a few slips, and not a split that was
numbered differently.
"""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from tfx_inspect.checks.base import Case, Check, Problem, Scope, skipped, uncounted, with_features
from tfx_inspect.checks.common.class_pairs import ClassPairs, IdAndName, with_pairs
from tfx_inspect.checks.common.masks import among_numbers, among_strings
from tfx_inspect.checks.common.scopes import combined_scope
from tfx_inspect.errors import quoted_list
from tfx_inspect.first_look.label import DETECTION_IDS, ClassFeatures
from tfx_inspect.measures.scan import Scan
from tfx_inspect.measures.scanned_feature import ScannedFeature
from tfx_inspect.sources.class_lists import ClassList
from tfx_inspect.util.printing import quoted_value, visible

# Features are ids and names only if this share of the values follows one mapping.
_CONSISTENT = 0.75
# An id with two names, or the reverse, may be meant. It is a slip if one is this much rarer.
_SLIP = 0.1
_LISTED = 3

_DISAGREE = "{feature} and {names:q} disagree for {values:#value} in {some}{where}: {told}{more}."
SLIPS = Problem(
    "slips",
    "warning",
    "Class ids and names disagree with each other, or with a list of names in more than case.",
    _DISAGREE,
    "One of the two is wrong. Check the label map, and the spelling of the names.",
)
RENUMBERED = Problem(
    "renumbered",
    "error",
    "Splits have different label maps.",
    _DISAGREE,
    "The splits were written with different label maps, so a right answer counts as wrong. Write "
    "them all with one.",
)
UNLISTED = Problem(
    "unlisted",
    "warning",
    "A class's name is not in its list.",
    "{feature} is {names} in {some}, which {origin} lacks.",
    "A lookup gives such a name no class of its own. Correct it, or add it to the list.",
)
BACKGROUND = Problem(
    "background",
    "warning",
    f"`{DETECTION_IDS}` is 0.",
    "{feature} is 0 for {boxes:#box/boxes}, in {some}.",
    "The Object Detection API keeps 0 for the background, and will not learn those objects. Number "
    "the classes from 1, and check that the label map has every name.",
)


class LabelMap(NamedTuple):
    """The commonest id of each name and the commonest name of each id, in some records."""

    counts: Counter[IdAndName]
    ids: dict[bytes, int]
    names: dict[int, bytes]

    @classmethod
    def of(cls, counts: Counter[IdAndName]) -> LabelMap:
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


def find(scan: Scan) -> Iterator[Case]:
    wanted = {name for pair in scan.config.class_features for name in pair} | {DETECTION_IDS}
    features = {f.name: f for f in scan.features.where(scan.features.by_name(wanted.__contains__))}
    for pair in scan.config.class_features:
        found = {name: each.counts[pair] for name, each in scan.measured(ClassPairs).items()}
        counts = {name: each for name, each in found.items() if each}
        if counts and set(pair) <= features.keys():
            main = scan.main_split if scan.main_split in counts else next(iter(counts))
            yield from _disagreements(features[pair.ids], pair, counts, main)
    if (ids := features.get(DETECTION_IDS)) and (
        zeros := sum(n.zeros for n in ids.numbers().values())
    ):
        mask = among_numbers(ids.name, [0])
        yield Case(BACKGROUND, ids.name, uncounted(ids.splits), mask, {"boxes": zeros})
    yield from (case for feature in _listed(scan) for case in _unlisted_names(feature))


def _disagreements(
    feature: ScannedFeature,
    pair: ClassFeatures,
    counts: Mapping[str, Counter[IdAndName]],
    main: str,
) -> Iterator[Case]:
    known = LabelMap.of(counts[main])
    listed = _fitting_list(feature, counts[main])
    if not known.is_consistent and not listed:
        return
    odd: dict[IdAndName, int] = defaultdict(int)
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
    splits = [split for split, own in counts.items() if own.keys() & odd.keys()]
    figures = {
        "names": pair.names,
        "values": sum(odd.values()),
        "where": f" of {quoted_list(splits)}" if len(counts) > 1 else "",
        "more": f"; and {len(odd) - _LISTED:,} more" if len(odd) > _LISTED else "",
    }
    values = {"told": "; ".join(_case_text(known, listed, *each) for each in worst[:_LISTED])}
    problem, mask = RENUMBERED if renumbered else SLIPS, with_pairs(pair, odd)
    yield Case(problem, feature.name, uncounted(splits), mask, figures, values, quotes=pair)


def _fitting_list(feature: ScannedFeature, counts: Counter[IdAndName]) -> ClassList | None:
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


def _listed(scan: Scan) -> list[ScannedFeature]:
    """The features of names that a list has too."""
    return scan.features.where(
        scan.features.by_role(lambda role: role.class_list and role.name == "category")
    )


def _unlisted_names(feature: ScannedFeature) -> Iterator[Case]:
    listed = feature.role.class_list
    assert listed
    names = dict.fromkeys(
        name for each in feature.strings().values() for name in each.values.values
    )
    if unlisted := [name for name in names if name and not listed.has_name(name)]:
        hits, mask = uncounted(feature.splits), among_strings(feature.name, unlisted)
        yield Case(
            UNLISTED, feature.name, hits, mask, {"origin": listed.origin}, {"names": unlisted}
        )


def scope(scan: Scan) -> Scope:
    counts = [pair for each in scan.measured(ClassPairs).values() for pair in each.counts.items()]
    if cut := next((pair for pair, own in counts if own is None), None):
        return Scope(True, f"{quoted_list(cut)} have too many values to be compared.", notable=True)
    if counts or DETECTION_IDS in scan.features.names or _listed(scan):
        return with_features(scan)
    none = skipped("No two features are named as the ids and names of classes.")
    return combined_scope(with_features(scan), none)


_PROBLEMS = (SLIPS, RENUMBERED, UNLISTED, BACKGROUND)
CHECK = Check("class-mismatch", __doc__, _PROBLEMS, find, (ClassPairs,), scope)
