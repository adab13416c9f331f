"""Opens the record at an address."""

from __future__ import annotations

import os
import re
from dataclasses import replace
from typing import Any

import numpy as np

from tfx_inspect.dataset.view import View
from tfx_inspect.errors import InspectError, quoted_list, suggestion
from tfx_inspect.formats.base import Part, PartLog
from tfx_inspect.formats.reader import read_part
from tfx_inspect.passes.units import parts_of
from tfx_inspect.records.address import Address
from tfx_inspect.records.batch import INDEX_MASK
from tfx_inspect.records.chunks import Chunk, decode_chunk
from tfx_inspect.records.faults import OF_ONE_RECORD, DamagedDataError
from tfx_inspect.records.stored import StoredRecord
from tfx_inspect.storage.files import plain_path
from tfx_inspect.util.arguments import whole_number
from tfx_inspect.util.limits import MAX_LISTED_FAULTS
from tfx_inspect.util.printing import counted

_CHUNK_BYTES = 1 << 20


def parse_address(text: str) -> tuple[str, int]:
    if not (found := re.fullmatch(r"(.+)#([0-9]{1,18})", text, re.DOTALL)):
        raise InspectError(f"An address is FILE#INDEX, such as data.tfrecord#12, not {text!r}.")
    return found[1], int(found[2])


def record_at(view: View, address: Any) -> StoredRecord:
    """It counts records from the start of the file, since an offset cannot be checked."""
    if isinstance(address, str):
        path, index = parse_address(address)
    elif isinstance(getattr(address, "file", None), str):
        path, index = address.file, whole_number("The address's index", address.index, minimum=0)
    else:
        raise InspectError(
            'An address is text such as "data.tfrecord#12", a record\'s `address`, or one of a '
            f"finding's `records`, not {address!r:.60}."
        )
    split, part = _part_named(view, path, getattr(address, "split", None))
    log = PartLog.of(replace(part, last_index=index), MAX_LISTED_FAULTS)
    for item in read_part(log, chunk_bytes=_CHUNK_BYTES):
        for row in np.flatnonzero(item.ids & INDEX_MASK == index).tolist():
            is_foreign = isinstance(item, Chunk) and len(
                decode_chunk(item.take(slice(row, row + 1)))[1]
            )
            found = Address.at(split, part.file.path, index, int(item.offsets[row]))
            example = None if is_foreign else item.example(row)
            return StoredRecord(found, item.payload(row), example, log.opaque)
    faults = [fault for fault in log.faults if (fault.index or 0) <= index]
    if faults and (faults[-1].index in (None, index) or faults[-1].kind not in OF_ONE_RECORD):
        raise DamagedDataError(faults[-1])
    raise InspectError(
        f"There is no record {index:,} in {part.file.path}: it has {counted(log.indices, 'record')}"
        ", which count from 0."
    )


def _part_named(view: View, path: str, preferred: str | None) -> tuple[str, Part]:
    """The file with this path, or the only one whose path ends so."""
    limit, location = view.selection.max_record_bytes, os.path.realpath(plain_path(path))
    splits = sorted(view.source.splits.items(), key=lambda pair: pair[0] != preferred)
    parts = [(name, part) for name, split in splits for part in parts_of(split, limit)]
    for split, part in parts:
        if part.file.path == path or part.file.location == location:
            return split, part
    ending = [(split, part) for split, part in parts if part.file.path.endswith(f"/{path}")]
    if len(ending) == 1:
        return ending[0]
    if ending:
        paths = quoted_list((part.file.path[-80:] for _, part in ending), 4)
        raise InspectError(f"Several files are named {path!r}. Give more of the path: {paths}.")
    if view.source.left_out:
        raise InspectError(
            f"{path!r} is not among the files of {quoted_list(view.source.splits)}. It may be in "
            f"a split that was left out: {quoted_list(view.source.left_out)}."
        )
    hint = suggestion(os.path.basename(path), (part.file.name for _, part in parts))
    raise InspectError(f"{path!r} is not among the files of {view.source.description}.{hint}")
