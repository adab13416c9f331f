"""The one way to go back for records after a scan, which reads the data at most once more."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from tfx_inspect.accumulators.sample import Sampled, sampled
from tfx_inspect.measures.picked import Picked
from tfx_inspect.measures.scan import RecordKey, Scan, scan_pass
from tfx_inspect.passes.driver import run_pass
from tfx_inspect.passes.fetch import Locator
from tfx_inspect.passes.selection import Filter, Selection
from tfx_inspect.records.batch import Batch
from tfx_inspect.records.stored import StoredRecord


@dataclass(frozen=True)
class Revisited:
    """What the masks picked in each split, and the records that were asked for."""

    picked: Mapping[str, Picked]
    records: dict[RecordKey, StoredRecord]


def revisit(
    scan: Scan,
    masks: Sequence[Filter] = (),
    wanted: Iterable[RecordKey] = (),
    unfiltered: bool = False,
) -> Revisited:
    """Applies masks to the scan's records, or to all if `unfiltered`, and fetches some records.

    An exact scan gets the id of every record that a mask picks, and any other the first records.
    Nothing is read that the scan still holds, and with no masks only the files with the records.
    """
    kept = {name: split.notable.records() for name, split in scan.splits.items()}
    lacking: dict[str, set[int]] = {name: set() for name in scan.splits}
    for split, identifier in (wanted := set(wanted) - scan.shown.keys()):
        if identifier not in kept[split]:
            lacking[split].add(identifier)
    selection = replace(scan.selection, filters=()) if unfiltered else scan.selection
    start = partial(_Visitor, masks, scan.config.exact, lacking)
    visitors: dict[str, _Visitor] = {}
    if scan.held is not None:
        visitors = {name: start(name) for name in scan.splits}
        for batch in filter(len, map(selection.narrowed, scan.held)):
            visitors[batch.origin.split].add(batch)
    elif masks:
        work = scan_pass("Finding records", _for_masks(scan, selection, masks), scan.config, start)
        visitors = {name: each.accumulator for name, each in run_pass(work, scan.runner).items()}
    locators = {name: Locator(name, logs) for name, logs in scan.logs.items()}
    records = dict(scan.shown)
    records |= {(s, i): kept[s][i].stored(locators[s]) for s, i in wanted if i in kept[s]}
    for name, locator in locators.items():
        if visitors:
            records |= {(name, each.id): each.stored(locator) for each in visitors[name].records}
        else:
            records |= {(name, id_): record for id_, record in locator.fetch(lacking[name])}
    return Revisited(visitors, records)


def _for_masks(scan: Scan, selection: Selection, masks: Sequence[Filter]) -> Selection:
    """Only the masks' features are decoded, unless records are to be made from their columns.

    The scan's own filters stay among the masks, so that the files are cut as they were.
    """
    is_whole = scan.config.exact or all(split.serialized for split in scan.splits.values())
    by_index = [each for each in (*scan.filters, *scan.selection.masks) if each.by_index]
    return replace(selection, columns=() if is_whole else None, masks=(*masks, *by_index))


class _Visitor(Picked):
    """It also keeps the wanted records, and the first that each mask picks."""

    def __init__(
        self,
        masks: Sequence[Filter],
        every: bool,
        wanted: Mapping[str, Collection[int]],
        split: str,
    ) -> None:
        super().__init__(masks, every)
        self._wanted = set(wanted[split])
        self.records: list[Sampled] = []

    def add(self, batch: Batch) -> None:
        super().add(batch)
        if ids := self._kept_ids():
            rows = np.flatnonzero(np.isin(batch.ids, list(ids)))
            self.records += [sampled(batch, row, 0) for row in rows.tolist()]

    def merge(self, other: _Visitor) -> None:  # type: ignore[override]
        super().merge(other)
        ids = self._kept_ids()
        self.records = [each for each in (*self.records, *other.records) if each.id in ids]

    def _kept_ids(self) -> set[int]:
        return self._wanted.union(*(() if self._every else (hits.ids for hits in self.hits)))
