"""What a check supplies, and what it observes."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from tfx_inspect.checks.scope import Scope, skipped, with_features
from tfx_inspect.engine.selection import Filter
from tfx_inspect.model.finding import Severity
from tfx_inspect.profile.across import FeatureAcrossSplits
from tfx_inspect.profile.scan import RecordKey, Scan
from tfx_inspect.records.address import Location
from tfx_inspect.sketches.hits import RecordHits

# Copies or conflicts in a smaller share of the records move no metric, and are only a note.
HARMLESS_SHARE = 0.001

Pair = tuple[RecordKey, RecordKey]


@dataclass(frozen=True)
class Observation:
    """What one check saw in one split, before like cases are grouped into a finding.

    Observations with the same severity, `cause` and `advice` become one finding, whose message is
    the `detail` of the worst few and then the advice. So `detail` is a whole sentence that names
    the feature and gives figures, and `advice` gives the likely cause and the fix with neither.
    """

    split: str | None
    feature: str | None
    hits: RecordHits
    detail: str
    advice: str
    severity: Severity | None = None  # None means the check's own.
    approximate: bool = False
    damaged: tuple[Location, ...] = ()  # Records that have no id, since they cannot be read.
    cause: str = ""  # Tells apart problems that get the same advice.
    stops_reading: bool = False  # TensorFlow code that reads and decodes the records fails here.
    mask: Filter | None = None  # Where records are to blame, it picks all those of the split.
    # In place of a mask where a record alone does not tell, as for a copy: gives all their ids.
    # It is called only for a scan that is `exact` for the code.
    all_ids: Callable[[], np.ndarray] | None = None
    harmless: bool = False  # Its records are not to be dropped, so no line says how.
    shown: tuple[RecordKey, ...] = ()  # Records of any split, to show in place of the hits.
    twins: tuple[Pair, ...] = ()  # For the hits, each after the record that it is a copy of.
    rank: int | None = None  # For a case that does more harm than the check's usual.


@dataclass(frozen=True)
class Recount:
    """A fault that the summaries show, though not which records have it.

    One more pass applies the masks of all recounts. `observe` then gets the records by split.
    """

    feature: str
    mask: Filter
    observe: Callable[[dict[str, RecordHits]], Iterable[Observation]]


@dataclass(frozen=True)
class Grouping:
    """How a check's observations become findings."""

    merge_from: int = 3  # This many features with the same problem become one finding.
    per_split: bool = False  # Each split gets findings of its own.
    add_features: bool = True  # The count is the sum over the features, and not the largest.
    paired_records: bool = False  # The records come in pairs, which must stay together.


Finder = Callable[[Scan], Iterable[Observation | Recount]]
FeatureTest = Callable[[FeatureAcrossSplits], bool]
FeatureFinder = Callable[[FeatureAcrossSplits], Iterable[Observation | Recount]]


@dataclass(frozen=True, eq=False)
class Check:
    """One finding code. A code never changes or goes away.

    Among findings of one severity, the lowest `rank` comes first. `about` says in a few words what
    it looks for. `scope` says whether it applies to a scan, and `find` is called only if it does.
    If it `blames` records, `flagged` and `clean` take its code. They decode every image for one
    that `needs_pixels`.
    """

    code: str
    rank: int
    severity: Severity
    about: str
    find: Finder
    grouping: Grouping = Grouping()
    scope: Callable[[Scan], Scope] = with_features
    blames: bool = True
    needs_pixels: bool = False


@dataclass(frozen=True)
class Widening:
    """A feature kind's addition to a general check: `find` judges each feature that it `takes`."""

    code: str
    takes: FeatureTest
    find: FeatureFinder


def widened(check: Check, widenings: Sequence[Widening]) -> Check:
    """The check then applies to the features that a widening takes, even where it was skipped."""

    def taken(scan: Scan) -> list[tuple[Widening, FeatureAcrossSplits]]:
        return [(each, f) for each in widenings for f in scan.features if each.takes(f)]

    def find(scan: Scan) -> Iterator[Observation | Recount]:
        yield from check.find(scan) if check.scope(scan).applies else ()
        yield from (seen for each, feature in taken(scan) for seen in each.find(feature))

    def scope(scan: Scan) -> Scope:
        return own if (own := check.scope(scan)).applies or not taken(scan) else Scope()

    return replace(check, find=find, scope=scope) if widenings else check


def each_where(test: FeatureTest, *finders: FeatureFinder) -> Finder:
    """A finder that asks these about each feature that passes the test."""
    return lambda scan: (
        seen for f in filter(test, scan.features) for find in finders for seen in find(f)
    )


def each_feature(*finders: FeatureFinder) -> Finder:
    return each_where(lambda feature: True, *finders)


def each_plain_feature(*finders: FeatureFinder) -> Finder:
    """It passes over encoded content, such as images."""
    return each_where(lambda feature: not feature.role.is_media, *finders)


def has_role(*roles: str) -> FeatureTest:
    return lambda feature: feature.role.role in roles


def with_any(test: FeatureTest, reason: str) -> Callable[[Scan], Scope]:
    """The scope of a check that is skipped, for this `reason`, unless a feature passes the test."""
    return lambda scan: Scope() if any(map(test, scan.features)) else skipped(reason)


def unless_filtered(find: Finder) -> Finder:
    """For a lack of variety, which is the user's own doing where a filter picks by the feature."""

    def finder(scan: Scan) -> Iterator[Observation | Recount]:
        named = {name for each in scan.filters for name in each.features or ()}
        return (seen for seen in find(scan) if seen.feature not in named)

    return finder


def observe(
    feature: FeatureAcrossSplits,
    cases: Mapping[str, RecordHits],
    detail: str,
    advice: str,
    severity: Severity | None = None,
    mask: Filter | None = None,
) -> Iterator[Observation]:
    """An observation for each split in `cases`."""
    for split, hits in cases.items():
        yield Observation(split, feature.name, hits, detail, advice, severity, mask=mask)
