"""What a check is made of: the problems that it knows, and the cases of them that it finds."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple

import numpy as np

from tfx_inspect.accumulators.hits import RecordHits
from tfx_inspect.checks.fixes import Fix
from tfx_inspect.measures.needs import Need
from tfx_inspect.measures.scan import RecordKey, Scan
from tfx_inspect.passes.selection import Filter
from tfx_inspect.records.address import Location
from tfx_inspect.results.finding import Severity

# A record, and a later twin of it.
Pair = tuple[RecordKey, RecordKey]

# What `clean` does about a problem's records. With "keep" they are not at fault, and are dropped
# only if the problem or its feature is named. With "none" the problem is not that of any records.
Remedy = Literal["drop", "keep", "none"]

# Gives the ids of all of a case's records in one split of an exact scan. It also gets the ids that
# are dropped for other reasons, by split, so that a record does not lose its last copy.
Lister = Callable[[str, Mapping[str, np.ndarray]], np.ndarray]


@dataclass(frozen=True)
class Problem:
    """One thing that a check can find. With the check's code, its `name` is a stable key.

    `when` defines it in the manual. `says` is the template of a sentence about one case, and
    `advice` that of the likely cause and the cure. `findings/wording.py` lists what they may use.
    If its cases can have a `Fix`, `fix` says what that does, in words that follow "To".
    """

    name: str
    severity: Severity
    when: str
    says: str
    advice: str
    remedy: Remedy = "drop"
    stops_reading: bool = False  # TensorFlow code that reads and decodes the records fails on it.
    fix: str = ""
    joint: bool = False  # Its features are at fault together, and so make one finding.


@dataclass(frozen=True, eq=False)
class Case:
    """One problem of one feature, as data. `hits` has its records in each split.

    A case whose records are to blame has a `mask` that picks them all, or else a `lister`.
    `figures` and `values` fill its problem's templates. `values` holds whatever was taken from the
    content of records or companion files, which redaction withholds; `figures` holds only names,
    counts and sizes.
    """

    problem: Problem
    feature: str | None
    hits: Mapping[Any, RecordHits]  # Damage outside any split is under None.
    mask: Filter | None = None
    figures: Mapping[str, Any] = field(default_factory=dict)
    values: Mapping[str, Any] = field(default_factory=dict)
    quotes: Collection[str] = ()  # Other features that the `values` come from.
    severity: Severity | None = None  # None means the problem's own.
    approximate: bool = False
    lister: Lister | None = None
    cause: object = None  # Cases with different causes are never grouped.
    shown: tuple[RecordKey, ...] = ()  # Records of any split, to show in place of the hits.
    pairs: tuple[Pair, ...] = ()
    damaged: tuple[Location, ...] = ()  # Records that have no id, since they cannot be read.
    raw: tuple[RecordKey, ...] = ()  # Records from before Transform, to show in place of the hits.
    explains: Collection[str] = ()  # Codes whose cases of the same feature it stands in for.
    urgent: bool = False  # It comes before all else of its severity.
    pinned: bool = False  # The option that sets its code's severity leaves its own.
    fix: Fix | None = None  # How to mend it. With none, its remedy is to drop its records.

    @property
    def count(self) -> int:
        return sum(hits.count for hits in self.hits.values())

    @property
    def blames(self) -> bool:
        return bool(self.mask or self.lister)

    @property
    def has_remedy(self) -> bool:
        return bool(self.fix) or (self.blames and self.problem.remedy == "drop")

    @property
    def is_uncounted(self) -> bool:
        return self.mask is not None and not self.count


def uncounted(splits: Iterable[str]) -> dict[str, RecordHits]:
    """The `hits` of a case that the measures show, though not which records have it.

    A second pass counts what its mask picks in these splits. With none, there is no case.
    """
    return {split: RecordHits() for split in splits}


class Scope(NamedTuple):
    """Whether a check applies. `reason` says why it is skipped, or what it does not cover.

    That is `notable` if the data may well have the fault unseen. The verdict then repeats it.
    """

    applies: bool = True
    reason: str = ""
    notable: bool = False


def skipped(reason: str, notable: bool = False) -> Scope:
    return Scope(False, reason, notable)


def with_features(scan: Scan) -> Scope:
    if scan.examples:
        return Scope()
    return skipped("No record is an Example, so no feature was checked.", notable=True)


@dataclass(frozen=True, eq=False)
class Check:
    """A test for one kind of data problem, reported under a stable `code`.

    `doc` is its module's docstring: a line on what it finds, and then the paragraphs that
    `explain` prints. `needs` is what must be measured besides the features' usual statistics.
    `find` is called only if the `scope` applies.
    """

    code: str
    doc: str | None
    problems: tuple[Problem, ...]
    find: Callable[[Scan], Iterable[Case]]
    needs: tuple[Need, ...] = ()
    scope: Callable[[Scan], Scope] = with_features
    merge_from: int = 3  # This many features with one problem become one finding.
    per_split: bool = False  # Each split gets findings of its own.
    adds_counts: bool = True  # A finding's count is the sum over its features, and not the largest.
    about_copies: bool = False  # `clean` judges it last, among the records that all else leaves.

    @property
    def about(self) -> str:
        return (self.doc or self.code).strip().partition("\n")[0].removesuffix(".")

    @property
    def blames(self) -> bool:
        """Whether `flagged` and `clean` can take its code."""
        return any(problem.remedy != "none" for problem in self.problems)
