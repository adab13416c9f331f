"""Copies every recoverable record into new files."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator
from itertools import chain, islice
from pathlib import Path

from tfx_inspect.engine.selection import Selection
from tfx_inspect.engine.stream import Stream
from tfx_inspect.engine.verification import Verification, verification_of
from tfx_inspect.errors import warn
from tfx_inspect.formats.logs import PartLog
from tfx_inspect.records.batch import Batch
from tfx_inspect.sources.source import Source
from tfx_inspect.sources.split_names import SPLIT_PREFIX
from tfx_inspect.storage import files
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
    given = Path(source.description)
    if os.path.isdir(given) and target.resolve().is_relative_to(given.resolve()):
        warn(
            f"{folder} is inside {given}, so reading that folder will now give every record "
            "twice. Move one of them."
        )
    names = _relative_names([file.path for file in source.files], source.description)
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


def _relative_names(paths: list[str], asked_for: str) -> dict[str, Path]:
    """Each path below the folder that holds them all. A lone split keeps its folder."""
    plain = {
        path: Path("/", *(step for step in re.split("[/:]", path) if step not in ("", ".", "..")))
        if files.is_uri(path)
        else Path(os.path.abspath(path))
        for path in paths
    }
    if not plain:
        return {}
    root = Path(os.path.commonpath([path.parent for path in plain.values()]))
    if root.name.startswith(SPLIT_PREFIX) and paths != [asked_for]:
        root = root.parent
    return {path: full.relative_to(root) for path, full in plain.items()}


def _copy(log: PartLog, batches: Iterator[Batch], path: Path) -> bool:
    first = list(islice(batches, 1))  # The file's format is known once reading has begun.
    if log.format is None:
        return False
    path.parent.mkdir(parents=True, exist_ok=True)
    with open(path, "wb") as stream, log.format.writer(stream, log) as write:
        for batch in chain(first, batches):
            for row in range(len(batch)):
                write(batch.payload(row))
    return True
