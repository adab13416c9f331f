"""Copies every recoverable record into new files."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from itertools import chain, islice
from pathlib import Path
from urllib.parse import unquote

import numpy as np

from tfx_inspect.formats.base import PartLog
from tfx_inspect.formats.parquet.shared import SharedColumns
from tfx_inspect.passes.selection import Selection
from tfx_inspect.passes.stream import Stream
from tfx_inspect.passes.verification import Verification, verification_of
from tfx_inspect.records.batch import INDEX_MASK, Batch
from tfx_inspect.sources.outputs import check_folder_apart
from tfx_inspect.sources.source import Source
from tfx_inspect.sources.split_names import SPLIT_PREFIX
from tfx_inspect.storage import files
from tfx_inspect.storage.files import DataFile
from tfx_inspect.storage.output import atomic_output, check_new_folder, check_output
from tfx_inspect.util.limits import MAX_RECORD_BYTES
from tfx_inspect.util.progress import progress_bar


def repair(
    source: Source, folder: str | os.PathLike[str], max_record_bytes: int = MAX_RECORD_BYTES
) -> tuple[Verification, list[Path]]:
    """Writes each file again under `folder`, with the same name, layout and compression.

    Returns what was kept and lost, and the new files. The folder must be new or empty.
    """
    target = Path(folder)
    check_output(target, (file.path for file in source.files), overwrite=True)
    check_new_folder(folder)
    names = _relative_names(source.files, source.description)
    check_folder_apart(source, folder, (name.as_posix() for name in names.values()))
    written = []
    selection = Selection(source, max_record_bytes=max_record_bytes)
    with atomic_output(target) as draft, progress_bar("Repairing", selection.size) as progress:
        draft.mkdir()
        stream = Stream(selection, progress=progress)
        for log, batches in stream.by_file():
            name = names[log.part.file.path]
            if _copy(log, batches, draft / name):
                written.append(target / name)
    return verification_of(source, stream.logs), written


def _relative_names(found: list[DataFile], asked_for: str) -> dict[str, Path]:
    """Each path below the folder that holds them all. A lone split or partition keeps its own."""
    paths = [file.path for file in found]
    plain = {
        path: Path("/", *(step for step in re.split("[/:]", path) if step not in ("", ".", "..")))
        if files.is_uri(path)
        else Path(os.path.abspath(path))
        for path in paths
    }
    if not plain:
        return {}
    root = Path(os.path.commonpath([path.parent for path in plain.values()]))
    partitions = {each.name for file in found for each in SharedColumns.of(file).partitions}
    while "=" in root.name and unquote(root.name.partition("=")[0]) in partitions:
        root = root.parent
    if root.name.startswith(SPLIT_PREFIX) and paths != [asked_for]:
        root = root.parent
    return {path: full.relative_to(root) for path, full in plain.items()}


def _copy(log: PartLog, batches: Iterator[Batch], path: Path) -> bool:
    first = list(islice(batches, 1))  # The file's format is known once reading has begun.
    if log.format is None or (not first and log.fault_counts["unreadable-file"]):
        return False
    path.parent.mkdir(parents=True, exist_ok=True)
    if log.format.tfx_payload_format:
        ids = [np.empty(0, np.int64), *(batch.ids for batch in chain(first, batches))]
        intact = partial(np.isin, test_elements=np.concatenate(ids) & INDEX_MASK)
        as_stored = replace(log.part.file, prepared=None)  # Its partitions stay in the folders.
        with open(path, "wb") as stream:
            log.format.copy_rows(as_stored, stream, intact)
        return True
    with open(path, "wb") as stream, log.format.writer(stream, log) as write:
        for batch in chain(first, batches):
            for row in range(len(batch)):
                write(batch.payload(row))
    return True
