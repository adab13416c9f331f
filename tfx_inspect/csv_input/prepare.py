"""From a user's path to a folder and patterns that CsvExampleGen reads correctly."""

from __future__ import annotations

import contextlib
import os
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from tfx_inspect.csv_input.conversion import plan_conversions
from tfx_inspect.csv_input.numbers import Form
from tfx_inspect.csv_input.options import CsvOptions, CsvProblem, NoRowsError, Remarks
from tfx_inspect.csv_input.sources import (
    COMPRESSED_NAME,
    SPAN_SPEC,
    Sources,
    find_sources,
    has_pattern_syntax,
)
from tfx_inspect.csv_input.staging import StagingPlan, file_state, stage
from tfx_inspect.csv_input.table import Table, survey_table
from tfx_inspect.errors import InspectError, quoted_list
from tfx_inspect.util.printing import counted, visible


@dataclass(frozen=True)
class PreparedCsv:
    """CsvExampleGen's input. Notes and warnings are whole sentences, safe for a terminal."""

    folder: Path
    patterns: tuple[str, ...]  # One for each pattern given, or else just one.
    files: tuple[Path, ...]  # The originals.
    notes: tuple[str, ...]
    warnings: tuple[str, ...]
    longest_cell: int


def prepare_csv(
    path: str | os.PathLike[str],
    options: CsvOptions | None = None,
    *,
    patterns: Sequence[str] = (),
    staging_dir: str | os.PathLike[str] | None = None,
) -> PreparedCsv:
    """Check a CSV file, folder or glob, and stage a clean copy if TFX needs one.

    `patterns` are those of an `input_config`. Nothing is printed. What is ambiguous raises
    InspectError.
    """
    options = options or CsvOptions()
    remarks = Remarks()
    sources = find_sources(path, patterns, remarks)
    states = {file: file_state(file) for file in sources.files}
    plans = _plan(_survey(sources, options, remarks), sources, options)
    _gather(plans, sources, remarks)
    if len(patterns) > 1:
        _warn_of_kinds(plans, sources, remarks)

    folder, found = sources.folder, sources.patterns
    misnamed = any(COMPRESSED_NAME.search(file.name) for file in plans)
    clean = all(plan.is_clean for plan in plans.values())
    usable = clean and len(plans) == len(states) and not misnamed
    if found is None or not usable or has_pattern_syntax(str(folder)):
        if patterns:  # TFX reads spans from the paths, so they stay.
            ending = ".csv" if misnamed else ""
            names = [file.relative_to(folder).as_posix() + ending for file in plans]
            found = tuple(pattern + ending for pattern in patterns)
        else:
            names, found = [f"part-{index:05}.csv" for index in range(len(plans))], ("*.csv",)
        folder = stage(dict(zip(names, plans.values(), strict=True)), states, staging_dir)
        what = "links to the files" if clean else "a clean copy"
        remarks.notes.append(f"TFX reads {what} in {folder}.")
        if any(map(SPAN_SPEC.search, patterns)):
            remarks.notes.append("To take in spans that arrive later, build the component again.")
    return PreparedCsv(
        folder,
        found,
        tuple(plans),
        tuple(map(visible, dict.fromkeys(remarks.notes))),
        tuple(map(visible, dict.fromkeys(remarks.warnings))),
        max(column.longest for plan in plans.values() for column in plan.table.columns.values()),
    )


def clean_files(
    files: list[Path], scratch: Callable[[], str]
) -> tuple[dict[Path, tuple[Path, StagingPlan]], Remarks]:
    """Each file that has rows, as standard CSV and with its plan. Copies go in `scratch`."""
    remarks = Remarks()
    sources = Sources(Path(os.path.commonpath([f.parent for f in files])), {("",): files}, None)
    states = {file: file_state(file) for file in files}
    plans = _plan(_survey(sources, CsvOptions(), remarks), sources, CsvOptions())
    _gather(plans, sources, remarks)
    paths = {file: file for file in plans}
    if copied := {f"{at}.csv": p for at, p in enumerate(plans.values()) if not p.is_clean}:
        folder = stage(copied, states, scratch())
        paths |= {plan.table.path: folder / name for name, plan in copied.items()}
    return {file: (paths[file], plan) for file, plan in plans.items()}, remarks


@contextlib.contextmanager
def _naming(file: Path) -> Iterator[None]:
    try:
        yield
    except CsvProblem as problem:
        raise InspectError(f"{visible(str(file))}: {problem}") from None


def _survey(sources: Sources, options: CsvOptions, remarks: Remarks) -> dict[Path, Table]:
    tables: dict[Path, Table] = {}
    for group in sources.groups.values():
        empty = []
        for file in group:
            with _naming(file):
                try:
                    tables[file] = tables.get(file) or survey_table(file, options)
                except NoRowsError:
                    empty.append(str(file.relative_to(sources.folder)))
                    if len(empty) == len(group):
                        raise
        if empty:
            remarks.warnings.append(f"Left out {quoted_list(empty, 5)}, for having no rows.")
    return tables


def _plan(
    tables: dict[Path, Table], sources: Sources, options: CsvOptions
) -> dict[Path, StagingPlan]:
    plans: dict[Path, StagingPlan] = {}
    for files in sources.groups.values():
        group = [tables[file] for file in files if file in tables]
        model = next((plans[file] for file in files if file in plans), None)
        order = list(model.conversions if model else group[0].columns)
        for table in group[1:]:
            _refuse_other_columns(group[0], table)
        # TFX gives a column one type for all the files that it reads together.
        numeric = {
            name
            for name in order
            if any(table.columns[name].numbers for table in group)
            and not any(Form.TEXT in table.columns[name].first for table in group)
        }
        for table in group:
            if table.path in plans:
                continue
            if list(table.columns) != order:
                table.remarks.notes.append(f"put the columns in the order of {group[0].path.name}")
            columns = {name: table.columns[name] for name in order}
            with _naming(table.path):
                conversions = plan_conversions(
                    columns, numeric, table.layout.delimiter, options.decimal, table.remarks
                )
            plans[table.path] = StagingPlan(table, conversions)
    return plans


def _refuse_other_columns(first: Table, other: Table) -> None:
    differences = [
        f"only {one.path.name!r} has {quoted_list(extra, 5)}"
        for one, two in ((first, other), (other, first))
        if (extra := [name for name in one.columns if name not in two.columns])
    ]
    if differences:
        raise InspectError(
            f"{first.path} and {other.path} have different columns: {'; '.join(differences)}. "
            "Pass one file, a glob of files that belong together, or an input_config with a "
            "split for each."
        )


def _gather(plans: dict[Path, StagingPlan], sources: Sources, remarks: Remarks) -> None:
    """Add each file's remarks, saying only once what holds for many."""
    notes: dict[str, list[str]] = {}
    warnings: dict[str, list[str]] = {}
    for file, plan in plans.items():
        own = plan.table.remarks
        for said, texts in ((notes, own.notes), (warnings, own.warnings)):
            for text in texts:
                said.setdefault(text, []).append(str(file.relative_to(sources.folder)))
    for said, target, end in ((notes, remarks.notes, "."), (warnings, remarks.warnings, "")):
        for text, names in said.items():
            more = f" and {counted(len(names) - 1, 'more file')}" if names[1:] else ""
            target.append(f"{names[0]}{more}: {text}{end}")


def _warn_of_kinds(plans: dict[Path, StagingPlan], sources: Sources, remarks: Remarks) -> None:
    """TFX infers types for each split alone, and later components fail if they differ."""
    widening = [None, "int", "float", "text"]
    seen: dict[tuple[str, ...], tuple[str, str]] = {}
    for (pattern, *span), files in sources.groups.items():
        group = [plans[file].conversions for file in files if file in plans]
        for name in group[0]:
            if kind := max((columns[name].kind for columns in group), key=widening.index):
                other_kind, other = seen.setdefault((name, *span), (kind, pattern))
                if other_kind != kind:
                    remarks.warnings.append(
                        f"TFX will read column {name!r} as {other_kind} in {other!r} but as {kind} "
                        f"in {pattern!r}. Write its values the same way in both."
                    )
