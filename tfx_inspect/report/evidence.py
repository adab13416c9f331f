"""Chooses and fetches the records that a report shows besides the sample."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np

from tfx_inspect.kinds.charts import bin_of_each
from tfx_inspect.model.report import Feature
from tfx_inspect.model.rows import Reason
from tfx_inspect.profile.across import FeatureAcrossSplits
from tfx_inspect.profile.classes import FEW_CLASSES
from tfx_inspect.profile.landmarks import MAX_LANDMARK_FEATURES, Landmark
from tfx_inspect.profile.scan import RecordKey, Scan
from tfx_inspect.records.batch import Batch
from tfx_inspect.records.columns import Strings
from tfx_inspect.records.decode_python import batch_of
from tfx_inspect.records.example import Example
from tfx_inspect.records.stored import StoredRecord
from tfx_inspect.report.binning import bar_counts, is_of_strings, measuring_kind
from tfx_inspect.sketches.numbers import Extreme, NumberProfile

_RARE_CLASSES = 10
_SURELY = 8  # A sample that should hold so many of something hardly ever lacks it.
# The extras are this many records, or fewer if they have many features, or hold media or steps.
_MOST, _CELLS, _FEWEST = 500, 12_000, 24
# A record that the pass did not keep is fetched only where reading again costs nothing.
_FETCHED_UP_TO_BYTES = 64 << 20


class Extras:
    """Records that a uniform sample would miss: of rare classes, extremes and thin bars."""

    def __init__(self, scan: Scan, features: Sequence[Feature], are_wanted: bool) -> None:
        self._scan = scan
        self._pairs = list(zip(scan.features, features, strict=True))
        self._shown: dict[str, dict[RecordKey, StoredRecord]] = defaultdict(dict)
        for key, record in scan.shown.items():
            self._shown[key[0]][key] = record
        self._kept = {name: split.landmarks.records() for name, split in scan.splits.items()}
        self._is_small = sum(s.stream_bytes for s in scan.splits.values()) <= _FETCHED_UP_TO_BYTES
        # The records with the minimum and the maximum, by the feature's position and the split.
        self._ends: dict[tuple[int, str], list[RecordKey | None]] = defaultdict(lambda: [None] * 2)
        self.reasons: dict[RecordKey, Reason] = {}
        if are_wanted and scan.config.options.sample_size:
            self._choose()

    def with_extremes(self, records: dict[RecordKey, StoredRecord]) -> list[Feature]:
        """The features, with the places of their extremes, where those are among `records`."""
        features = [feature for _, feature in self._pairs]
        for (at, split), keys in self._ends.items():
            low, high = (records[key].address.location if key in records else None for key in keys)
            if low or high:
                stats = replace(features[at].splits[split], extremes=(low, high))
                features[at] = replace(features[at], splits=features[at].splits | {split: stats})
        return features

    def _choose(self) -> None:
        scan = self._scan
        has_media = any(f.role.role in ("image", "audio") or f.sequence for f in scan.features)
        limit = _FEWEST if has_media else min(_MOST, max(_FEWEST, _CELLS // (len(self._pairs) + 1)))
        extremes = [key for _, key in sorted(self._extremes())]
        turns: list[tuple[Iterable[RecordKey], Reason]] = [
            (list(self._rare_classes())[:_RARE_CLASSES], "rare"),
            (extremes, "extreme"),
            (self._thin_bars(), "rare"),
        ]
        for keys, reason in turns:
            for key in keys:
                if len(self.reasons) == limit:
                    return
                if key not in scan.shown and (self._is_small or key[1] in self._kept[key[0]]):
                    self.reasons.setdefault(key, reason)

    def _rare_classes(self) -> Iterator[RecordKey]:
        scan = self._scan
        for split, classes in scan.classes.splits.items() if scan.classes else ():
            sampled, records = len(scan.splits[split].sample.items), scan.splits[split].records
            for hits in reversed(classes.values()) if len(classes) <= FEW_CLASSES else ():
                if hits.count * sampled < 2 * records:
                    yield split, hits.ids[0]

    def _extremes(self) -> Iterator[tuple[float, RecordKey]]:
        """Each with its distance from the mean, negated so that the furthest sort first."""
        for at, (across, feature) in enumerate(self._pairs):
            for split, stats in feature.splits.items():
                if not (spread := stats.numbers):
                    continue
                numbers = across.splits[split].main_numbers or NumberProfile()
                for end, value in enumerate((spread.minimum, spread.maximum)):
                    if key := self._holder(
                        across, split, end, (numbers.lowest, numbers.highest)[end]
                    ):
                        self._ends[at, split][end] = key
                        yield -abs(value - spread.mean) / (spread.deviation or 1), key

    def _holder(
        self, feature: FeatureAcrossSplits, split: str, end: int, extreme: Extreme | None
    ) -> RecordKey | None:
        """A record with the lowest or the highest number, and a sampled one if there is any."""
        if extreme and len(extreme.records.ids) < extreme.records.count:
            for key, record in self._shown[split].items():
                if record.example and extreme.value in record.example.items_of(feature.name):
                    return key
        marks = self._scan.splits[split].landmarks.found.get(
            (feature.name, "value" if extreme else "own")
        )
        mark = marks and (marks.lowest, marks.highest)[end]
        if mark and (extreme or feature.role.measure == "value"):
            return split, mark.record.id
        return (split, extreme.records.ids[0]) if extreme and extreme.records.ids else None

    def _thin_bars(self) -> Iterator[RecordKey]:
        """A record for each bar that the sample lacks, the thinnest first."""
        found = []
        is_few = len(self._pairs) * len(self._scan.splits) <= 8 * MAX_LANDMARK_FEATURES
        for across, feature in self._pairs if is_few else ():
            for split, stats in feature.splits.items():
                if not (feature.chart and stats.bars and split in self._samples):
                    continue
                counts = np.array([stats.bars.below, *stats.bars.counts, stats.bars.above])
                sample = self._samples[split]
                if feature.sequence:  # Steps are slow to bin, so this goes by what is likely.
                    sampled = counts * len(sample) // (_SURELY * self._scan.splits[split].records)
                else:
                    sampled = bar_counts(sample, feature, self._scan.config.kinds)
                if not (lacking := (counts > 0) & (sampled == 0)).any():
                    continue
                values, ids = self._candidates(across, feature, split)
                for slot, id_ in zip(bin_of_each(values, feature.chart) + 1, ids, strict=True):
                    if slot >= 0 and lacking[slot]:
                        lacking[slot] = False
                        found.append((counts[slot], (split, id_)))
        return (key for _, key in sorted(found))

    def _candidates(
        self, across: FeatureAcrossSplits, feature: Feature, split: str
    ) -> tuple[Any, list[int]]:
        """Some of the chart's values, each with the id of a record that holds it."""
        assert feature.chart is not None
        measure, strings = feature.chart.measure, is_of_strings(feature)
        if measuring_kind(feature, self._scan.config.kinds) or measure == "characters":
            measure, strings = "own", False
        elif not strings:
            measure = "value"
        found = self._scan.splits[split].landmarks.found
        marks: list[Landmark] = list(found.get((feature.name, measure), ()))
        values, ids = [mark.value for mark in marks], [mark.record.id for mark in marks]
        if measure != "category":
            return np.array(values), ids
        top = across.strings()[split].values.top(_FEWEST)
        return Strings.of([*values, *(r.value for r in top)]), [*ids, *(r.first_id for r in top)]

    @cached_property
    def _samples(self) -> dict[str, Batch]:
        """The sampled Examples of each split that has others too."""
        records: dict[str, list[StoredRecord]] = defaultdict(list)
        for (split, _), record in self._scan.shown.items():
            if record.example is not None:
                records[split].append(replace(record, example=Example(record.example.features)))
        splits = self._scan.splits
        return {n: batch_of(own) for n, own in records.items() if len(own) < splits[n].records}
