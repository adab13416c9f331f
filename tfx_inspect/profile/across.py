"""One feature, seen across all splits. Judging them together keeps small splits from misleading."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass

from tfx_inspect.checks.observation import Observation
from tfx_inspect.errors import quoted_list
from tfx_inspect.model.finding import Severity
from tfx_inspect.profile.feature import FeatureProfile
from tfx_inspect.profile.numbers import NumberProfile
from tfx_inspect.profile.scan import Scan
from tfx_inspect.profile.shapes import feature_order
from tfx_inspect.profile.strings import StringProfile
from tfx_inspect.sketches.hits import RecordHits
from tfx_inspect.util.printing import counted, share_text

_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+")
_ID_WORDS = {"id", "ids", "uid", "uuid", "guid", "key", "index", "idx", "row", "unnamed", "serial"}
_TIME_WORDS = {"time", "timestamp", "ts", "date", "datetime", "epoch", "unix", "created", "updated"}


@dataclass(frozen=True)
class FeatureAcrossSplits:
    """`splits` has the feature's profile in each split that has Examples, even if it lacks it."""

    scan: Scan
    name: str
    sequence: bool
    splits: dict[str, FeatureProfile]

    @property
    def records(self) -> int:
        return sum(self.scan.splits[split].examples.count for split in self.splits)

    @property
    def quoted(self) -> str:
        return quoted_list([self.name])

    @property
    def is_label(self) -> bool:
        return self.name == self.scan.plan.recipe.label

    @property
    def is_list(self) -> bool:
        return any(profile.shape.is_list for profile in self.splits.values())

    @property
    def is_media(self) -> bool:
        return self.name in self.scan.plan.recipe.layouts

    @property
    def words(self) -> set[str]:
        return {word.lower() for word in _WORD.findall(self.name)}

    @property
    def named_like_an_id(self) -> bool:
        return bool(self.words & _ID_WORDS) or self.name.lower().endswith(("userid", "itemid"))

    @property
    def named_like_a_time(self) -> bool:
        return bool(self.words & _TIME_WORDS)

    def numbers(self) -> dict[str, NumberProfile]:
        found = {split: profile.main_numbers for split, profile in self.splits.items()}
        return {split: numbers for split, numbers in found.items() if numbers is not None}

    def strings(self) -> dict[str, StringProfile]:
        found = {split: profile.main_strings for split, profile in self.splits.items()}
        return {split: strings for split, strings in found.items() if strings is not None}

    def gather(self, pick: Callable[[FeatureProfile], RecordHits | None]) -> dict[str, RecordHits]:
        """The hits of something, in each split that has any."""
        found = {split: pick(profile) for split, profile in self.splits.items()}
        return {split: hits for split, hits in found.items() if hits}

    def how_many(self, cases: Mapping[str, RecordHits]) -> str:
        """Such as `12 records (0.4%)`."""
        return f"{counted(total(cases), 'record')} ({share_text(total(cases), self.records)})"

    def observe(
        self,
        code: str,
        severity: Severity,
        cases: Mapping[str, RecordHits],
        detail: str,
        advice: str,
    ) -> Iterator[Observation]:
        for split, hits in cases.items():
            yield Observation(code, severity, split, self.name, hits, detail, advice)


def total(cases: Mapping[str, RecordHits]) -> int:
    return sum(hits.count for hits in cases.values())


def features_across(scan: Scan) -> list[FeatureAcrossSplits]:
    splits = {name: split for name, split in scan.splits.items() if split.examples}
    keys = sorted({key for split in splits.values() for key in split.features}, key=feature_order)
    return [
        FeatureAcrossSplits(
            scan,
            *key,
            {
                name: split.features.get(key) or FeatureProfile(*key, 0, absent=split.examples)
                for name, split in splits.items()
            },
        )
        for key in keys
    ]


def shown(value: bytes) -> str:
    """A value as it reads inside a message."""
    return quoted_list([value.decode(errors="replace")])
