"""Carries out a plan: the kept records in one folder, and the rest with the logs in another."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import replace

from tfx_inspect.cleaning import logs
from tfx_inspect.cleaning.copying import Copying, Trace
from tfx_inspect.cleaning.edits import EditCounts
from tfx_inspect.cleaning.layout import layout_of
from tfx_inspect.cleaning.plan import Plan
from tfx_inspect.cleaning.regrouping import Gathering
from tfx_inspect.errors import InspectError
from tfx_inspect.formats.tfrecord.writer import record_writer
from tfx_inspect.passes.driver import Runner, run_pass
from tfx_inspect.passes.record_set import RecordSet
from tfx_inspect.passes.selection import Selection
from tfx_inspect.passes.units import Unit
from tfx_inspect.records.rounding import warn_of_rounding
from tfx_inspect.sources.outputs import check_artifact_apart
from tfx_inspect.sources.source import Source
from tfx_inspect.storage import files
from tfx_inspect.storage.output import new_file, new_folder, scratch_folder
from tfx_inspect.util.progress import no_progress


def check_split_names(source: Source) -> None:
    for name in source.splits:
        if any(mark in name for mark in "/\\\0"):
            raise InspectError(f"The split {name!r} cannot be a folder's name. Give it another.")


def write_plan(plan: Plan, output: str, rejected: str, runner: Runner) -> EditCounts:
    """On a local disk, each folder appears whole or not at all, and `output` last."""
    with (
        new_folder(output) as kept_folder,
        new_folder(rejected) as rejected_folder,
        scratch_folder(output) as scratch,
    ):
        layout = layout_of(plan, kept_folder, rejected_folder)
        for folder, draft in ((output, kept_folder), (rejected, rejected_folder)):
            inside = (path for path in layout.paths() if path.startswith(f"{draft.rstrip('/')}/"))
            names = (path.removeprefix(draft).lstrip("/") for path in inside)
            check_artifact_apart(plan.source, folder, names)
        for path in layout.blanks:
            with new_file(path) as stream, record_writer(stream, "gzip"):
                pass
        selection = Selection(plan.source, max_record_bytes=plan.options.max_record_bytes)
        uncut = replace(selection, masks=plan.edits.settings).filtered(RecordSet().others())
        work = Copying(
            "Writing",
            uncut,
            Trace,
            targets=layout.targets,
            dropped=plan.all_dropped,
            edits=plan.edits,
            blocks=layout.blocks,
            scratch=scratch,
        )
        trace = Trace("")
        for summary in run_pass(work, runner).values():
            trace.merge(summary.accumulator)
        if blocks := layout.blocks:
            places = work.places(trace)
            gathering = Gathering("Writing shards", selection, Trace, blocks=blocks, places=places)
            runner(gathering, [Unit("", at, ()) for at in range(len(blocks.shards))], no_progress)
        _write(rejected_folder, logs.REASONS_NAME, logs.reasons(plan, trace.by_file))
        if plan.edits:
            _write(rejected_folder, logs.CHANGES_NAME, logs.changes(trace.by_file))
    warn_of_rounding(trace.rounded)
    counts = EditCounts()
    for each in trace.by_file.values():
        counts.merge(each.counts)
    return counts


def _write(folder: str, name: str, lines: Iterable[bytes]) -> None:
    with new_file(files.join(folder, name)) as stream:
        stream.writelines(lines)
