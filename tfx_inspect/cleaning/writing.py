"""Carries out a plan: the kept records in one folder, and the rest with reasons in another."""

from __future__ import annotations

import json
from collections.abc import Callable, Iterator, Mapping

import numpy as np

from tfx_inspect.cleaning.copying import Copying, Offsets, Target
from tfx_inspect.cleaning.plan import Plan, intact
from tfx_inspect.engine.passes import Runner, run_pass
from tfx_inspect.engine.record_set import FileKey, RecordSet
from tfx_inspect.engine.selection import Selection
from tfx_inspect.errors import InspectError
from tfx_inspect.formats.base import Format
from tfx_inspect.formats.logs import PartLog
from tfx_inspect.formats.tfrecord.writer import record_writer
from tfx_inspect.sources.outputs import check_artifact_apart
from tfx_inspect.sources.source import Source
from tfx_inspect.sources.split_names import SPLIT_PREFIX
from tfx_inspect.storage import files
from tfx_inspect.storage.output import new_file, new_folder

REASONS_NAME = "reasons.jsonl"

_LINES_AT_ONCE = 1 << 14


def check_split_names(source: Source) -> None:
    for name in source.splits:
        if any(mark in name for mark in "/\\\0"):
            raise InspectError(f"The split {name!r} cannot be a folder's name. Give it another.")


def write_plan(plan: Plan, output: str, rejected: str, runner: Runner) -> None:
    """On a local disk, each folder appears whole or not at all, and `output` last."""
    dropped = plan.all_dropped

    def dropped_from(split: str, log: PartLog) -> int:
        return len(dropped.in_file((split, log.part.file.path)))

    with new_folder(output) as kept_folder, new_folder(rejected) as rejected_folder:
        kept = _shards(plan, kept_folder, lambda s, log: intact(log) - dropped_from(s, log))
        set_apart = _shards(plan, rejected_folder, dropped_from)
        for folder, draft, paths in (
            (output, kept_folder, kept),
            (rejected, rejected_folder, set_apart),
        ):
            names = (path.removeprefix(draft).lstrip("/") for path in paths.values())
            check_artifact_apart(plan.source, folder, names)
        targets = {
            key: Target(log.format, kept.get(key), set_apart.get(key))
            for split, logs in plan.logs.items()
            for log in logs
            if log.format and ((key := (split, log.part.file.path)) in kept or key in set_apart)
        }
        selection = Selection(plan.source, max_record_bytes=plan.options.max_record_bytes)
        uncut = selection.filtered(RecordSet().others())
        work = Copying("Writing", uncut, Offsets, targets=targets, dropped=dropped)
        summaries = run_pass(work, runner).values()
        offsets = {key: at for each in summaries for key, at in each.accumulator.by_file.items()}
        with new_file(files.join(rejected_folder, REASONS_NAME)) as stream:
            stream.writelines(text.encode() for text in _reasons(plan, offsets))


def _shards(plan: Plan, folder: str, count: Callable[[str, PartLog], int]) -> dict[FileKey, str]:
    """A path for each file that has records to give. TFX's readers need one in every split."""
    paths = {}
    for split, logs in plan.logs.items():
        own = files.join(folder, f"{SPLIT_PREFIX}{split}")
        read = [log for log in logs if log.format and not _is_unreadable(log)]
        giving = [log for log in read if count(split, log)] or read[:1]
        for number, log in enumerate(giving):
            name = (log.format or Format).tfx_file_name.format(f"{number:05}-of-{len(giving):05}")
            paths[split, log.part.file.path] = files.join(own, name)
        if not giving:
            path = files.join(own, Format.tfx_file_name.format("00000-of-00001"))
            with new_file(path) as stream, record_writer(stream, "gzip"):
                pass
    return paths


def _is_unreadable(log: PartLog) -> bool:
    return not intact(log) and bool(log.faults)


def _reasons(plan: Plan, offsets: Mapping[FileKey, np.ndarray]) -> Iterator[str]:
    """A line of JSON for each rejected record, in their order. Then one for each fault."""
    ends = [json.dumps({"reason": d.reason, "detail": d.detail})[1:] + "\n" for d in plan.dropped]
    for (split, path), places in offsets.items():
        indices = plan.all_dropped.in_file((split, path))
        causes = np.zeros(len(indices), np.int64)
        for at, each in enumerate(plan.dropped):
            causes[np.searchsorted(indices, each.records.in_file((split, path)))] = at
        start, table = (
            json.dumps({"split": split, "file": path})[:-1],
            np.c_[indices, places, causes],
        )
        for first in range(0, len(table), _LINES_AT_ONCE):
            yield "".join(
                f'{start}, "index": {index}, "offset": {offset}, {ends[cause]}'
                for index, offset, cause in table[first : first + _LINES_AT_ONCE].tolist()
            )
    for reason, name, fault in plan.lost:
        place = {"split": name, "file": fault.file, "index": fault.index, "offset": fault.offset}
        yield json.dumps(place | {"reason": reason, "detail": fault.message, "lost": True}) + "\n"
