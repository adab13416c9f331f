"""Carries out a plan: the kept records in one folder, and the rest with reasons in another."""

from __future__ import annotations

import functools
import json
from collections.abc import Callable, Iterator, Mapping

import numpy as np

from tfx_inspect.cleaning.copying import Copying, Offsets, Target
from tfx_inspect.cleaning.plan import Plan, intact
from tfx_inspect.errors import InspectError
from tfx_inspect.formats.base import Format, PartLog
from tfx_inspect.formats.tfrecord.writer import record_writer
from tfx_inspect.passes.driver import Runner, run_pass
from tfx_inspect.passes.record_set import FileKey, RecordSet
from tfx_inspect.passes.selection import Selection
from tfx_inspect.records.address import offset_and_line
from tfx_inspect.records.rounding import warn_of_rounding
from tfx_inspect.sources.outputs import check_artifact_apart
from tfx_inspect.sources.source import Source
from tfx_inspect.sources.split_names import SPLIT_PREFIX
from tfx_inspect.storage import files
from tfx_inspect.storage.output import new_file, new_folder

REASONS_NAME = "reasons.jsonl"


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
    warn_of_rounding(name for each in summaries for name in each.accumulator.rounded)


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


def _place_keys(place: int) -> str:
    """A record's offset, which may be null, and its line if it has one."""
    if place >= 0:
        return f'"offset": {place}'
    _, line = offset_and_line(place)
    return '"offset": null' if line is None else f'"offset": null, "line": {line}'


def _reasons(plan: Plan, offsets: Mapping[FileKey, np.ndarray]) -> Iterator[str]:
    """A line of JSON for each rejected record, in their order. Then one for each fault."""
    ending = functools.cache(lambda why, detail: json.dumps({"reason": why, "detail": detail})[1:])
    for key, places in offsets.items():
        start = json.dumps({"split": key[0], "file": key[1]})[:-1]
        rows = zip(
            plan.all_dropped.in_file(key).tolist(), places.tolist(), plan.causes(key), strict=True
        )
        for index, place, cause in rows:
            yield f'{start}, "index": {index}, {_place_keys(place)}, {ending(*cause)}\n'
    for reason, name, fault in plan.lost:
        place = {"split": name, "file": fault.file, "index": fault.index, "offset": fault.offset}
        place |= {} if fault.line is None else {"line": fault.line}
        yield json.dumps(place | {"reason": reason, "detail": fault.message, "lost": True}) + "\n"
