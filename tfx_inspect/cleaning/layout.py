"""The files that a plan makes, and which records go into each."""

from __future__ import annotations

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


def layout_of(plan: Plan, output: str, rejected: str) -> Layout:
    inputs, blanks = list(_inputs(plan)), list[str]()
    names, options = list(plan.written()), plan.options
    if options.resplit and len({each.format.tfx_payload_format for each in inputs}) > 1:
        raise InspectError("resplit would mix Parquet files with others, which no reader takes.")
    by_input = [names.index(each.key[0]) if plan.codes is None else 0 for each in inputs]
    sizes = [each.kept.stop - each.kept.start for each in inputs]
    codes = np.repeat(np.array(by_input, np.uint16), sizes) if plan.codes is None else plan.codes
    counts = [np.bincount(codes[each.kept], minlength=len(names)) for each in inputs]
    is_regrouped = bool(options.shuffle or options.shards)
    positions = np.empty(len(codes), np.int64) if is_regrouped else None
    shards, direct = list[Shard](), list[dict[FileKey, str]]()
    for code, name in enumerate(names):
        giving = [each for each, own in zip(inputs, counts, strict=True) if own[code]]
        if positions is None or not giving:
            direct.append(_paths(output, name, giving or _first_of(name, inputs), blanks))
            continue
        _check_one_form(plan, giving)
        start, rows = shards[-1].stop if shards else 0, codes == code
        order = _order(int(rows.sum()), options.shuffle, options.seed, name)
        order += start
        positions[rows] = order
        pooled = sum(each.kept.stop - each.kept.start for each in giving)
        wanted = options.shards or max(round(len(giving) * len(order) / pooled), 1)
        shards += _shards(output, name, giving[0].format, start, len(order), wanted)
        direct.append({})
    set_apart: dict[FileKey, str] = {}
    for name in plan.logs:
        losing = [each for each in inputs if each.key[0] == name and each.dropped]
        set_apart |= _paths(rejected, name, losing or _first_of(name, inputs), blanks)
    targets = {}
    for each, size in zip(inputs, sizes, strict=True):
        kept = tuple(paths.get(each.key) for paths in direct)
        if size or any(kept) or each.key in set_apart:
            target = Target(each.format, size, set_apart.get(each.key))
            if positions is not None and size:
                targets[each.key] = target._replace(positions=positions[each.kept])
            elif plan.codes is None:
                targets[each.key] = target._replace(kept=tuple(filter(None, kept)))
            else:
                targets[each.key] = target._replace(kept=kept, codes=codes[each.kept])
    return Layout(targets, Blocks.of(shards, plan.record_bytes) if shards else None, blanks)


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


def _order(count: int, shuffle: bool, seed: int, split: str) -> np.ndarray:
    """NumPy promises that RandomState never changes what a seed gives."""
    if not shuffle:
        return np.arange(count)
    words = [seed & 0xFFFFFFFF, seed >> 32 & 0xFFFFFFFF, zlib.crc32(split.encode(errors="replace"))]
    return np.random.RandomState(words).permutation(count)


def _shards(folder: str, split: str, of: Format, start: int, size: int, wanted: int) -> list[Shard]:
    """No file is left empty."""
    count = min(wanted, size)
    bounds = [start + size * number // count for number in range(count + 1)]
    return [
        Shard(_path(folder, split, of.tfx_file_name, number, count), *ends)
        for number, ends in enumerate(pairwise(bounds))
    ]


def _check_one_form(plan: Plan, giving: Sequence[_Input]) -> None:
    forms: dict[frozenset[str], str] = {}
    for each in giving:
        part = each.log.part
        run = next(runs_of(part, each.format, no_progress, CHUNK_BYTES))
        rows = run.rows
        if plan.edits and each.format.tfx_payload_format:
            batch = replace(run.decode(()), origin=Origin(each.key[0], {}))
            rows = plan.edits.stored(rows, batch, plan.edits.changes(batch, EditCounts()))
        forms.setdefault(rows.form, part.file.path)
    if len(forms) > 1:
        (one, first), (other, second), *_ = forms.items()
        odd, has, lacks = (
            (one - other, first, second) if one - other else (other - one, second, first)
        )
        raise InspectError(
            f"shuffle and shards put several files' rows in one, but {has} has {min(odd)}, and "
            f"{lacks} does not. Cast that column with set, or drop it."
        )
