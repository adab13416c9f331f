"""Chooses and fetches the records that a report shows besides the sample."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np

from tfx_inspect.measures.classes import FEW_CLASSES
from tfx_inspect.measures.notable import MAX_CHARTS_WITH_CELLS, NotableRecord
from tfx_inspect.measures.scan import RecordKey, Scan
from tfx_inspect.measures.scanned_feature import ScannedFeature
from tfx_inspect.records.batch import Batch
from tfx_inspect.records.columns import Strings
from tfx_inspect.records.decode_python import batch_of
from tfx_inspect.records.example import Example
from tfx_inspect.records.stored import StoredRecord
from tfx_inspect.records.summaries import AT_HIGHEST, AT_LOWEST, HIT_IDS, NO_ID
from tfx_inspect.report.binning import bar_counts, is_of_strings, measuring_role
from tfx_inspect.results.report import Feature
from tfx_inspect.results.rows import Reason
from tfx_inspect.roles.charts import bin_of_each

_RARE_CLASSES = 10
_NONE = (np.nan,) * 4
_SURELY = 8  # A sample that should hold so many of something hardly ever lacks it.
# The extras are this many records, or fewer if they have many features, or hold media or steps.
_MOST, _CELLS, _FEWEST = 500, 12_000, 24
# A record that the pass did not keep is fetched only where reading again costs nothing.
_FETCHED_UP_TO_BYTES = 64 << 20


class Extras:
    """Records that a uniform sample would miss: of rare classes, extremes and thin bars."""

    def __init__(self, scan: Scan, features: Sequence[Feature], are_wanted: bool) -> None:
        self._scan = scan
        self._table, self._features = scan.features, features
        self._shown: dict[str, dict[RecordKey, StoredRecord]] = defaultdict(dict)
        for key, record in scan.shown.items():
            self._shown[key[0]][key] = record
        self._kept = {name: split.notable.records() for name, split in scan.splits.items()}
        self._is_small = sum(s.stream_bytes for s in scan.splits.values()) <= _FETCHED_UP_TO_BYTES
        # The id of a record with the minimum and with the maximum, by feature and split.
        self._ends = np.full((len(features), len(self._table.splits), 2), NO_ID)
        self.reasons: dict[RecordKey, Reason] = {}
        if are_wanted and scan.config.options.sample_size:
            self._choose()

    def with_extremes(self, records: dict[RecordKey, StoredRecord]) -> list[Feature]:
        """The features, with the places of their extremes, where those are among `records`."""
        features = list(self._features)
        ids: dict[str, list[int]] = defaultdict(list)
        for split, identifier in records:
            ids[split].append(identifier)
        for column, split in enumerate(self._table.splits):
            for at in np.flatnonzero(np.isin(self._ends[:, column], ids[split]).any(axis=1)):
                found = (records.get((split, id_)) for id_ in self._ends[at, column].tolist())
                low, high = (record and record.address.location for record in found)
                stats = replace(features[at].splits[split], extremes=(low, high))
                features[at] = replace(features[at], splits=features[at].splits | {split: stats})
        return features

    def _choose(self) -> None:
        scan, table = self._scan, self._table
        has_media = (table.has_role("image", "audio") | table.sequence).any()
        limit = _FEWEST if has_media else min(_MOST, max(_FEWEST, _CELLS // (len(table) + 1)))
        turns: list[tuple[Iterable[RecordKey], Reason]] = [
            (list(self._rare_classes())[:_RARE_CLASSES], "rare"),
            (self._extremes(), "extreme"),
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

    def _extremes(self) -> Iterator[RecordKey]:
        """Notes the record at each end of each feature, and gives the most extreme first."""
        table = self._table
        spreads = [stats.numbers for each in self._features for stats in each.splits.values()]
        lines = [(s.minimum, s.maximum, s.mean, s.deviation or 1) if s else _NONE for s in spreads]
        figures = np.array(lines, float).reshape(*self._ends.shape[:2], 4)
        hits = table.numbers.figures["hits"][..., [AT_LOWEST, AT_HIGHEST], :]
        has_spread = ~np.isnan(figures[..., :2])
        self._ends[has_spread] = hits[..., 1][has_spread]
        marked = {name for split in self._scan.splits.values() for name, _ in split.notable.found}
        has_choice = table.by_name(marked.__contains__)[:, None, None] | (hits[..., 0] > HIT_IDS)
        for at, column, end in np.argwhere(has_spread & has_choice).tolist():
            if (better := self._holder(at, column, end)) is not None:
                self._ends[at, column, end] = better
        with np.errstate(over="ignore", invalid="ignore"):
            distances = np.abs(figures[..., :2] - figures[..., 2:3]) / figures[..., 3:]
        held = self._ends != NO_ID
        splits, ids = np.array(table.splits, object)[held.nonzero()[1]], self._ends[held]
        ranks = np.argsort(np.argsort(table.splits))[held.nonzero()[1]]
        return ((splits[at], ids.item(at)) for at in np.lexsort((ids, ranks, -distances[held])))

    def _holder(self, at: int, column: int, end: int) -> int | None:
        """A record with the lowest or the highest number that is sampled, or else that was kept."""
        table, figures = self._table, self._table.numbers.figures[at, column]
        name, split, has_numbers = table.names[at], table.splits[column], figures["count"] > 0
        if figures["hits"][(AT_LOWEST, AT_HIGHEST)[end], 0] > HIT_IDS:
            number, whole, is_whole = figures[("lowest", "highest")[end]].item()
            for (_, id_), record in self._shown[split].items():
                if record.example and (whole if is_whole else number) in record.example.items_of(
                    name
                ):
                    return id_
        marks = self._scan.splits[split].notable.found.get(
            (name, "value" if has_numbers else "own")
        )
        mark = marks and (marks.lowest, marks.highest)[end]
        is_of_values = has_numbers or table.roles[at].measure == "value"
        return mark.record.id if mark and is_of_values else None

    def _thin_bars(self) -> Iterator[RecordKey]:
        """A record for each bar that the sample lacks, the thinnest first."""
        found = []
        is_few = len(self._table) * len(self._scan.splits) <= MAX_CHARTS_WITH_CELLS
        for across, feature in zip(self._table, self._features, strict=True) if is_few else ():
            for split, stats in feature.splits.items():
                if not (feature.chart and stats.bars and split in self._samples):
                    continue
                counts = np.array([stats.bars.below, *stats.bars.counts, stats.bars.above])
                sample = self._samples[split]
                if feature.sequence:  # Steps are slow to bin, so this goes by what is likely.
                    sampled = counts * len(sample) // (_SURELY * self._scan.splits[split].records)
                else:
                    sampled = bar_counts(sample, feature, self._scan.config.roles)
                if not (lacking := (counts > 0) & (sampled == 0)).any():
                    continue
                values, ids = self._candidates(across, feature, split)
                for slot, id_ in zip(bin_of_each(values, feature.chart) + 1, ids, strict=True):
                    if slot >= 0 and lacking[slot]:
                        lacking[slot] = False
                        found.append((counts[slot], (split, id_)))
        return (key for _, key in sorted(found))

    def _candidates(
        self, across: ScannedFeature, feature: Feature, split: str
    ) -> tuple[Any, list[int]]:
        """Some of the chart's values, each with the id of a record that holds it."""
        assert feature.chart is not None
        measure, strings = feature.chart.measure, is_of_strings(feature)
        if measuring_role(feature, self._scan.config.roles) or measure == "characters":
            measure, strings = "own", False
        elif not strings:
            measure = "value"
        found = self._scan.splits[split].notable.found
        marks: list[NotableRecord] = list(found.get((feature.name, measure), ()))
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
