"""The two logs of a cleaning, as JSON Lines: why each record went, and what changed in the rest."""

from __future__ import annotations

import functools
import json
from collections.abc import Iterator, Mapping

import numpy as np

from tfx_inspect.cleaning.copying import FileTrace
from tfx_inspect.cleaning.plan import Plan
from tfx_inspect.passes.record_set import FileKey
from tfx_inspect.records.address import NO_PLACE, offset_and_line

REASONS_NAME = "reasons.jsonl"
CHANGES_NAME = "changes.jsonl"


def reasons(plan: Plan, traces: Mapping[FileKey, FileTrace]) -> Iterator[bytes]:
    """A line for each rejected record, in their order. Then one for each fault."""
    ending = functools.cache(lambda why, detail: json.dumps({"reason": why, "detail": detail})[1:])
    for key, trace in traces.items():
        start, places = _start(key), np.concatenate(trace.dropped).tolist()
        rows = zip(plan.all_dropped.in_file(key).tolist(), places, plan.causes(key), strict=True)
        for index, place, cause in rows:
            yield f"{start}{index}, {_place_keys(place)}, {ending(*cause)}\n".encode()
    for reason, name, fault in plan.lost:
        line = {"split": name, "file": fault.file, "index": fault.index, "offset": fault.offset}
        line |= {} if fault.line is None else {"line": fault.line}
        line |= {"reason": reason, "detail": fault.message, "lost": True}
        yield f"{json.dumps(line)}\n".encode()


def changes(traces: Mapping[FileKey, FileTrace]) -> Iterator[bytes]:
    """A line for each value that was set, and one for each file that a feature was dropped from."""
    for key, trace in traces.items():
        for name, runs in trace.changed.items():
            ending = json.dumps({"feature": name, "change": "set"})[1:]
            for indices, places in runs:
                yield from _lines(_start(key), indices, places, f", {ending}\n")
        for name, count in (+trace.counts.removed).items():
            rest = {"offset": None, "feature": name, "change": "dropped", "records": count}
            yield f"{_start(key)}null, {json.dumps(rest)[1:]}\n".encode()


def _start(key: FileKey) -> str:
    return json.dumps({"split": key[0], "file": key[1]})[:-1] + ', "index": '


def _place_keys(place: int) -> str:
    """A record's offset, which may be null, and its line if it has one."""
    offset, line = offset_and_line(place)
    return f'"offset": {"null" if offset is None else offset}' + (
        "" if line is None else f', "line": {line}'
    )


def _lines(start: str, indices: np.ndarray, places: np.ndarray, end: str) -> Iterator[bytes]:
    """The lines of records of one file, made all at once, since every record may have one."""
    if not len(indices):
        return
    import pyarrow as pa
    import pyarrow.compute as pc

    from tfx_inspect.records.columns import Strings

    numbers = places if places[0] >= 0 else NO_PLACE - places
    between = f", {_place_keys(int(places[0]))}".rstrip("0123456789")
    index, place = (pa.array(each).cast(pa.string()) for each in (indices, numbers))
    parts = start, index, between, "" if places[0] == NO_PLACE else place, end
    yield Strings.from_arrow(pc.binary_join_element_wise(*parts, "")).data
