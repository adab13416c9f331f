"""A step of a time series that occurs twice.

Why it hurts: Windows and lags slip by a step, and the series gives two answers for one time.

Example: An hourly load has 02:00 twice each autumn, when the clocks go back.

Remedy: Keep one record of each step, so that the series has no hole. The first stays, and the count
is that of the others. Times that are not evenly spaced are those of events, and may well coincide.
"""

from __future__ import annotations

import re
from collections.abc import Iterator
from functools import partial

import numpy as np

from tfx_inspect.accumulators.hashes import EVERYTHING, content_hashes
from tfx_inspect.accumulators.repeats import Listing
from tfx_inspect.checks.base import Case, Check, Problem, Scope, skipped
from tfx_inspect.checks.common.copies import Copies
from tfx_inspect.measures.needs import FirstLook, Start
from tfx_inspect.measures.repeats import Fingerprints
from tfx_inspect.measures.scan import Scan
from tfx_inspect.records.batch import Batch
from tfx_inspect.records.columns import Column
from tfx_inspect.util.names import named_like_a_time

_LOOKED_AT, _MIN_RECORDS = 2000, 50
# In a series, this share of the records come one usual step after the one before, and this share of
# all times are distinct. With two rows for each time, as for two stores, only half would be.
_REGULAR, _DISTINCT = 0.7, 0.7
_ISO_TIME = re.compile(rb"\d{4}-\d\d-\d\d([T ]\d\d:\d\d(:\d\d)?)?")

REPEATED = Problem(
    "repeated",
    "warning",
    "The records are evenly spaced in time, and some times recur with other values.",
    "{feature} steps evenly, but repeats an earlier time in {some}.",
    "A change of the clocks, or two readings at once, is the usual cause. Keep one of each, or "
    "their mean.",
)


class SeriesTimes(Fingerprints):
    """The fingerprints of the feature that makes the records a time series."""

    def __init__(self, name: str, exact: bool) -> None:
        super().__init__({name: Listing(copies=exact)})
        self.name = name

    @classmethod
    def planned(cls, look: FirstLook) -> Start | None:
        for batch in look.presample.batches[:1]:
            table = batch.table
            names = [name for name in table.names.tolist() if named_like_a_time(name)]
            for column in batch.columns_where(table.single & ~table.sequence & table.named(names)):
                if _steps_evenly(column):
                    return partial(cls, column.name, look.config.exact)
        return None

    def hashes(self, batch: Batch) -> Iterator[tuple[str, np.ndarray, np.ndarray]]:
        hashes = content_hashes(batch, self.name)
        yield self.name, hashes[hashes != 0], batch.ids[hashes != 0]


def _steps_evenly(column: Column) -> bool:
    values = column.values.take(np.arange(min(len(column.values), _LOOKED_AT)))
    if len(values) < _MIN_RECORDS or column.kind == "float":  # A float32 blurs times together.
        return False
    if column.kind == "bytes":
        found = list(map(_ISO_TIME.match, values))
        try:
            times = [match[0].decode() if match else "no time" for match in found]
            values = np.array(times, "datetime64[s]").astype(np.int64)
        except ValueError:
            return False
    steps, counts = np.unique(np.diff(values), return_counts=True)
    return bool(steps[counts.argmax()] and counts.max() >= _REGULAR * len(values))


def find(scan: Scan) -> Iterator[Case]:
    measured, copies = scan.measured(SeriesTimes), scan.measured(Copies)
    name = next(iter(measured.values())).name
    times = {split: each.by[name] for split, each in measured.items()}
    found = {
        split: own.copies
        for split, own in times.items()
        if copies[split].by[EVERYTHING].copies.count < own.copies.count
        if own.copies.count <= (1 - _DISTINCT) * own.total
    }
    yield Case(
        REPEATED, name, found, lister=lambda split, gone: times[split].all_copies(gone.get(split))
    )


def scope(scan: Scan) -> Scope:
    return Scope() if scan.measured(SeriesTimes) else skipped("No feature steps evenly in time.")


_NEEDS = (SeriesTimes, Copies)
CHECK = Check("repeated-time", __doc__, (REPEATED,), find, _NEEDS, scope, about_copies=True)
