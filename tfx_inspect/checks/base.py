"""What a check supplies, and what it observes."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass

from tfx_inspect.model.finding import Finding, Severity
from tfx_inspect.profile.across import FeatureAcrossSplits
from tfx_inspect.profile.scan import Scan
from tfx_inspect.records.address import Location
from tfx_inspect.records.batch import RowFilter
from tfx_inspect.sketches.hits import RecordHits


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


@dataclass(frozen=True)
class Grouping:
    """How a check's observations become findings."""

    merge_from: int = 3  # This many features with the same problem become one finding.
    per_split: bool = False  # Each split gets findings of its own.
    add_features: bool = True  # The count is the sum over the features, and not the largest.
    paired_records: bool = False  # The records come in pairs, which must stay together.


Finder = Callable[[Scan], Iterable[Observation]]
FeatureFinder = Callable[[FeatureAcrossSplits], Iterable[Observation]]


@dataclass(frozen=True, eq=False)
class Check:
    """One finding code. A code never changes or goes away.

    Among findings of one severity, the lowest `rank` comes first. Where records are to blame,
    `row_mask` gives a filter that picks all those behind a finding.
    """

    code: str
    rank: int
    severity: Severity
    find: Finder
    grouping: Grouping = Grouping()
    row_mask: Callable[[Scan, Finding], RowFilter] | None = None


def each_feature(*finders: FeatureFinder) -> Finder:
    """A finder that asks these about one feature at a time."""
    return lambda scan: (seen for f in scan.features for find in finders for seen in find(f))


def each_unfiltered_feature(find: FeatureFinder) -> Finder:
    """For a lack of variety, which is the user's own doing where a filter picks by the feature."""

    def finder(scan: Scan) -> Iterator[Observation]:
        named = {name for each in scan.filters for name in each.features or ()}
        return (seen for f in scan.features if f.name not in named for seen in find(f))

    return finder


def observe(
    feature: FeatureAcrossSplits,
    cases: Mapping[str, RecordHits],
    detail: str,
    advice: str,
    severity: Severity | None = None,
) -> Iterator[Observation]:
    """An observation for each split in `cases`."""
    for split, hits in cases.items():
        yield Observation(split, feature.name, hits, detail, advice, severity)
