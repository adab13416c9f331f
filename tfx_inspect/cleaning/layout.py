"""The files that a plan makes, and which records go into each."""

from __future__ import annotations

import os
import zlib
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from tfx_inspect.cleaning.copying import Target, runs_of
from tfx_inspect.cleaning.edits import EditCounts
from tfx_inspect.cleaning.plan import Plan, intact
from tfx_inspect.cleaning.regrouping import Blocks, Shard
from tfx_inspect.errors import InspectError
from tfx_inspect.formats.base import Format, PartLog
from tfx_inspect.formats.reader import CHUNK_BYTES
from tfx_inspect.passes.record_set import FileKey
from tfx_inspect.records.batch import Origin
from tfx_inspect.sources.split_names import SPLIT_PREFIX
from tfx_inspect.storage import files
from tfx_inspect.util.progress import no_progress


class Layout(NamedTuple):
    """Each file's target, and any blocks. A split with no readable file gets one of `blanks`."""

    targets: dict[FileKey, Target]
    blocks: Blocks | None
    blanks: list[str]

    def paths(self) -> Iterator[str]:
        for target in self.targets.values():
            yield from filter(None, (target.rejected, *target.kept))
        yield from (shard.path for shard in (self.blocks.shards if self.blocks else ()))


class _Input(NamedTuple):
    """A file that can be read, and the place of its kept records among those of all files."""

    key: FileKey
    log: PartLog
    format: Format
    kept: slice
    dropped: int

    @property
    def size(self) -> int:
        return self.kept.stop - self.kept.start


def layout_of(plan: Plan, output: str, rejected: str) -> Layout:
    inputs, blanks, options = list(_inputs(plan)), list[str](), plan.options
    if options.resplit and len({each.format.tfx_payload_format for each in inputs}) > 1:
        raise InspectError("resplit would mix Parquet files with others, which no reader takes.")
    is_regrouped = bool(options.shuffle or options.shards)
    positions = np.empty(sum(each.size for each in inputs) if is_regrouped else 0, np.int64)
    written, shards = plan.written(), list[Shard]()
    direct: list[dict[FileKey, str]] = []  # For each split, the paths of the files that give to it.
    for name, giving, rows in _splits(plan, inputs):
        if is_regrouped and giving:
            columns = _shared_columns(plan, giving)
            start, size = shards[-1].stop if shards else 0, written[name]
            positions[rows] = _order(start, size, options.shuffle, options.seed, name)
            share = size / sum(each.size for each in giving)
            wanted = options.shards or max(round(len(giving) * share), 1)
            own = _shards(output, name, giving[0].format, start, size, wanted)
            shards += [shard._replace(columns=columns) for shard in own]
        else:
            direct.append(_paths(output, name, giving or _first_of(name, inputs), blanks))
    set_apart: dict[FileKey, str] = {}
    for name in plan.logs:
        losing = [each for each in inputs if each.key[0] == name and each.dropped]
        set_apart |= _paths(rejected, name, losing or _first_of(name, inputs), blanks)
    targets = {}
    for each in inputs:
        target = Target(each.format, each.size, set_apart.get(each.key))
        kept = tuple(paths.get(each.key) for paths in direct)
        if is_regrouped and each.size:
            targets[each.key] = target._replace(positions=positions[each.kept])
        elif plan.codes is not None and each.size:
            targets[each.key] = target._replace(kept=kept, codes=plan.codes[each.kept])
        elif any(kept) or target.rejected:
            targets[each.key] = target._replace(kept=tuple(filter(None, kept)))
    return Layout(targets, Blocks.of(shards, plan.record_bytes) if shards else None, blanks)


def _splits(
    plan: Plan, inputs: Sequence[_Input]
) -> Iterator[tuple[str, list[_Input], np.ndarray | slice]]:
    """Each split of the output, the files that give records to it, and which kept records."""
    for code, name in enumerate(plan.written()):
        if plan.codes is not None:
            rows = plan.codes == code
            yield name, [each for each in inputs if rows[each.kept].any()], rows
        elif giving := [each for each in inputs if each.key[0] == name and each.size]:
            yield name, giving, slice(giving[0].kept.start, giving[-1].kept.stop)
        else:
            yield name, [], slice(0)


def _inputs(plan: Plan) -> Iterator[_Input]:
    start = 0
    for split, logs in plan.logs.items():
        for log in logs:
            if log.format and (intact(log) or not log.faults):
                dropped = len(plan.all_dropped.in_file(key := (split, log.part.file.path)))
                stop = start + intact(log) - dropped
                yield _Input(key, log, log.format, slice(start, stop), dropped)
                start = stop


def _first_of(split: str, inputs: Sequence[_Input]) -> list[_Input]:
    """TFX's readers need a file in every split, even an empty one."""
    return [each for each in inputs if each.key[0] == split][:1]


def _paths(
    folder: str, split: str, giving: Sequence[_Input], blanks: list[str]
) -> dict[FileKey, str]:
    if not giving:
        blanks.append(_path(folder, split, Format.tfx_file_name, 0, 1))
    return {
        each.key: _path(folder, split, each.format.tfx_file_name, number, len(giving))
        for number, each in enumerate(giving)
    }


def _path(folder: str, split: str, pattern: str, number: int, count: int) -> str:
    name = pattern.format(f"{number:05}-of-{count:05}")
    return files.join(files.join(folder, f"{SPLIT_PREFIX}{split}"), name)


def _order(start: int, count: int, shuffle: bool, seed: int, split: str) -> np.ndarray:
    """NumPy promises that RandomState never changes what a seed gives."""
    positions = np.arange(start, start + count)
    if shuffle:
        words = [seed & 0xFFFFFFFF, seed >> 32 & 0xFFFFFFFF, zlib.crc32(os.fsencode(split))]
        np.random.RandomState(words).shuffle(positions)
    return positions


def _shards(folder: str, split: str, of: Format, start: int, size: int, wanted: int) -> list[Shard]:
    """No file is left empty."""
    count = min(wanted, size)
    bounds = [start + size * number // count for number in range(count + 1)]
    return [
        Shard(_path(folder, split, of.tfx_file_name, number, count), *ends)
        for number, ends in enumerate(pairwise(bounds))
    ]


def _shared_columns(plan: Plan, giving: Sequence[_Input]) -> tuple[str, ...]:
    """The first file's columns, once edited. The other files must have the same, in any order."""
    forms: dict[frozenset[str], str] = {}
    columns: tuple[str, ...] = ()
    for each in giving:
        part = each.log.part
        run = next(runs_of(part, each.format, no_progress, CHUNK_BYTES))
        rows = run.rows
        if plan.edits and each.format.tfx_payload_format:
            batch = replace(run.decode(()), origin=Origin(each.key[0], {}))
            rows = plan.edits.stored(rows, batch, plan.edits.changes(batch, EditCounts()))
        forms.setdefault(rows.form, part.file.path)
        columns = columns or rows.columns
    if len(forms) > 1:
        (one, first), (other, second), *_ = forms.items()
        odd, has, lacks = (
            (one - other, first, second) if one - other else (other - one, second, first)
        )
        raise InspectError(
            f"shuffle and shards put several files' rows in one, but {has} has {min(odd)}, and "
            f"{lacks} does not. Cast that column with set, or drop it."
        )
    return columns
