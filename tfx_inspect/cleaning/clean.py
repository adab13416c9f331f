"""The entry point `clean`."""

from __future__ import annotations

import os
from typing import Any

from tfx_inspect.cleaning.edits import EditCounts
from tfx_inspect.cleaning.fixing import without_values
from tfx_inspect.cleaning.layout import layout_of
from tfx_inspect.cleaning.plan import Plan
from tfx_inspect.cleaning.planning import make_plan, survey
from tfx_inspect.cleaning.result import Cleaning
from tfx_inspect.cleaning.writing import check_split_names, write_plan
from tfx_inspect.dataset.dataset import Dataset, view_of
from tfx_inspect.dataset.loading import load, source_of
from tfx_inspect.errors import InspectError, warn
from tfx_inspect.options.declarations import FOR_CLEANING, FOR_CSV, Options
from tfx_inspect.options.keywords import csv_keywords, keyword_values, takes_options
from tfx_inspect.passes.driver import Runner, run_on_threads
from tfx_inspect.passes.selection import Selection
from tfx_inspect.sources.outputs import check_folder_apart
from tfx_inspect.sources.source import Source
from tfx_inspect.storage.output import check_new_folder, check_output, local_path


@takes_options(FOR_CLEANING + FOR_CSV)
def clean(
    source: Any,
    output: str | os.PathLike[str] | None = None,
    *,
    dry_run: bool = False,
    component: str | None = None,
    **options: Any,
) -> Cleaning:
    """Writes the records again, mended, and with the bad ones set apart.

    `clean` first drops the records that fail `where`, break one of the `rules`, or are behind a
    code in `drop`. It then applies `set` and `drop_features`, and last `resplit`, `shuffle` and
    `shards`. `fix` stands for any of those. A record that nothing changes keeps its bytes.
    Parquet stays Parquet, and all else becomes gzipped TFRecord files.

    Args:
        source: Anything that `load` takes, or a Dataset, whose filters then count as `where`.
        output: A new folder for the kept records. The rest go beside it, in `OUTPUT-rejected`.
        dry_run: Only count, and write nothing.
        component: As for `load`.
    """
    given = keyword_values("clean", options, FOR_CLEANING + FOR_CSV)
    if isinstance(source, Dataset) and component is not None:
        raise InspectError("component= goes with ML Metadata or a pipeline root, not a Dataset.")
    # For a Dataset, this refuses CSV options other than those that it was loaded with.
    files = view_of(source).source if isinstance(source, Dataset) else source
    files = source_of(files, component, csv_keywords(options))
    view = view_of(source if isinstance(source, Dataset) else load(files))
    if view.held is not None or view.selection.columns is not None:
        raise InspectError(
            "clean copies whole records from whole files, so it takes no head, slice, sample or "
            "choice of features. Pass the dataset or the split that it came from."
        )
    if output is None and not dry_run:
        raise InspectError("clean needs a folder to write to. To only count, pass dry_run=True.")
    return clean_selection(view.selection, view.options.updated(**given), output, dry_run)


def clean_selection(
    selection: Selection, options: Options, output: str | os.PathLike[str] | None, dry_run: bool
) -> Cleaning:
    """As `clean`, with checked options."""
    folders = None if output is None else _folders(output, selection.source)
    if dry_run or folders is None:
        plan = make_plan(selection, options, run_on_threads)
        if refusal := plan.refusal() or _refusal_of_layout(plan):
            warn(f"A real run would be refused. {refusal}")
        if plan.edits and plan.edited is None:
            survey(plan, None, run_on_threads)
        return _result(plan, plan.edited or EditCounts())
    _, result = clean_into(selection, options, *folders, run_on_threads)
    if options.redact:
        warn("The new files hold whole records. Redaction applies to reports and messages alone.")
    return result


def clean_into(
    selection: Selection, options: Options, output: str, rejected: str, runner: Runner
) -> tuple[Plan, Cleaning]:
    """Plans and writes, on threads or on Beam."""
    check_split_names(selection.source)
    plan = make_plan(selection, options, runner)
    if refusal := plan.refusal():
        raise InspectError(f"{refusal} Nothing was written.")
    counts = write_plan(plan, output, rejected, runner)
    return plan, _result(plan, counts, output, rejected)


def _refusal_of_layout(plan: Plan) -> str | None:
    try:
        layout_of(plan, "kept", "rejected")
    except InspectError as error:
        return str(error)
    return None


def _result(
    plan: Plan, counts: EditCounts, output: str | None = None, rejected: str | None = None
) -> Cleaning:
    settings, options = plan.edits.settings, plan.options
    return Cleaning(
        plan.written(),
        plan.counts(),
        output,
        rejected,
        changed={each.name: counts.changed[each.name] for each in settings},
        removed={name: counts.removed[name] for name in plan.edits.removed},
        moved=plan.moved() if options.resplit else None,
        fixes=None if plan.fixes is None else without_values(plan.fixes, options),
        emptied=dict(+counts.emptied),
        filled={
            each.name: n for each in settings if (n := counts.filled[each.name]) and not each.is_new
        },
        added=tuple(each.name for each in settings if each.is_new),
    )


def _folders(output: str | os.PathLike[str], source: Source) -> tuple[str, str]:
    """The output and its sibling. Each must be new or empty, and apart from the input."""
    target = local_path(output)
    target = target.resolve() if target.name in ("", "..") else target
    folders = str(target), f"{target}-rejected"
    for folder in folders:
        check_output(folder, (file.path for file in source.files), overwrite=True)
        check_new_folder(folder)
        check_folder_apart(source, folder)
    return folders
