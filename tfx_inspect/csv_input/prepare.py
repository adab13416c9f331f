"""From the CSV files of a user to standard ones, for CsvExampleGen or for our own reader."""

from __future__ import annotations

import contextlib
import os
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from tfx_inspect.csv_input.conversion import losses_in_tfx, plan_conversions
from tfx_inspect.csv_input.messages import (
    Content,
    CsvProblem,
    DamagedFileError,
    Message,
    NoRowsError,
    Remarks,
    worded,
)
from tfx_inspect.csv_input.numbers import Form
from tfx_inspect.csv_input.options import CsvOptions
from tfx_inspect.csv_input.sources import (
    COMPRESSED_NAME,
    SPAN_SPEC,
    Sources,
    find_sources,
    has_pattern_syntax,
)
from tfx_inspect.csv_input.staging import StagingPlan, file_state, stage
from tfx_inspect.csv_input.table import BARED_NAMES, Table, survey_table
from tfx_inspect.errors import InspectError, quoted_list
from tfx_inspect.util.printing import counted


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
    redact: bool = False,
) -> PreparedCsv:
    """Check a CSV file, folder or glob, and stage a clean copy if TFX needs one.

    `patterns` are those of an `input_config`. Nothing is printed. What is ambiguous or damaged
    raises InspectError. With `redact`, no message holds content of the files.
    """
    options = options or CsvOptions()
    remarks = Remarks()
    sources = find_sources(path, patterns, remarks)
    states = {file: file_state(file) for file in sources.files}
    with _wording(redact):
        tables, unreadable = _survey(sources, options, remarks)
        _refuse_damage(tables, unreadable)
        plans = _plan(tables, sources, options)
    for plan in plans.values():
        for name, conversion in plan.conversions.items():
            plan.table.remarks.warnings += losses_in_tfx(name, plan.table.columns[name], conversion)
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
        remarks.note(f"TFX reads {what} in {folder}.")
        if any(map(SPAN_SPEC.search, patterns)):
            remarks.note("To take in spans that arrive later, build the component again.")
    return PreparedCsv(
        folder,
        found,
        tuple(plans),
        _worded(remarks.notes, redact),
        _worded(remarks.warnings, redact),
        max(column.longest for plan in plans.values() for column in plan.table.columns.values()),
    )


@dataclass(frozen=True)
class CleanFiles:
    """Files as standard CSV. One that has no rows is in neither `plans` nor `unreadable`."""

    plans: dict[Path, StagingPlan]
    paths: dict[Path, Path]  # The file itself, or its clean copy.
    unreadable: dict[Path, str]  # Those that are damaged as a whole, each with the cause.
    remarks: tuple[str, ...]


def clean_files(
    files: list[Path], options: CsvOptions, redact: bool, scratch: Callable[[], str]
) -> CleanFiles:
    """Surveys files that have the same columns. Any clean copies go in the folder `scratch`."""
    remarks = Remarks()
    sources = Sources(Path(os.path.commonpath([f.parent for f in files])), {("",): files}, None)
    states = {file: file_state(file) for file in files}
    with _wording(redact):
        tables, unreadable = _survey(sources, options, remarks)
        plans = _plan(tables, sources, options) if tables else {}
    _gather(plans, sources, remarks)
    paths = {file: file for file in plans}
    if copied := {f"{at}.csv": p for at, p in enumerate(plans.values()) if not p.is_clean}:
        folder = stage(copied, states, scratch())
        paths |= {plan.table.path: folder / name for name, plan in copied.items()}
    notes = [note for note in remarks.notes if BARED_NAMES not in note]
    causes = {file: worded(message, redact=True) for file, message in unreadable.items()}
    return CleanFiles(plans, paths, causes, _worded([*remarks.warnings, *notes], redact))


def _worded(messages: list[Message], redact: bool) -> tuple[str, ...]:
    return tuple(dict.fromkeys(worded(message, redact) for message in messages))


@contextlib.contextmanager
def _wording(redact: bool) -> Iterator[None]:
    try:
        yield
    except CsvProblem as problem:
        raise InspectError(worded(problem.message, redact)) from None


@contextlib.contextmanager
def _naming(file: Path) -> Iterator[None]:
    try:
        yield
    except CsvProblem as problem:
        raise CsvProblem(f"{file}: ", *problem.message) from None


def _survey(
    sources: Sources, options: CsvOptions, remarks: Remarks
) -> tuple[dict[Path, Table], dict[Path, Message]]:
    """The table of each file that has rows, and what is wrong with each that cannot be read."""
    tables: dict[Path, Table] = {}
    unreadable: dict[Path, Message] = {}
    for group in sources.groups.values():
        empty = []
        for file in group:
            with _naming(file):
                try:
                    tables[file] = tables.get(file) or survey_table(file, options)
                except DamagedFileError as error:
                    unreadable[file] = error.message
                except NoRowsError:
                    empty.append(str(file.relative_to(sources.folder)))
                    if len(empty) == len(group):
                        raise
        if empty:
            remarks.warn(f"Left out {quoted_list(empty, 5)}, for having no rows.")
    return tables, unreadable


def _refuse_damage(tables: dict[Path, Table], unreadable: dict[Path, Message]) -> None:
    """CsvExampleGen's output has no place for a fault, so none may reach it."""
    for file, message in unreadable.items():
        raise CsvProblem(f"{file}: ", *message, " Get the file again.")
    for file, table in tables.items():
        for row in table.damaged:
            raise CsvProblem(f"{file}: line {row.line} {row.cause(table.layout)} {row.remedy}")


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
                table.remarks.note(f"put the columns in the order of {group[0].path.name}")
            columns = {name: table.columns[name] for name in order}
            with _naming(table.path):
                conversions = plan_conversions(
                    columns, numeric, table.layout.delimiter, options.decimal, table.remarks
                )
            plans[table.path] = StagingPlan(table, conversions)
    return plans


def _refuse_other_columns(first: Table, other: Table) -> None:
    differences = [
        part
        for one, two in ((first, other), (other, first))
        if (extra := [name for name in one.columns if name not in two.columns])
        # In a file with no header, the names are cells.
        for part in (f" Only {one.path.name!r} has ", Content(quoted_list(extra, 5)), ".")
    ]
    if differences:
        raise CsvProblem(
            f"{first.path} and {other.path} have different columns.",
            *differences,
            " Pass one file, a glob of files that belong together, or a split for each.",
        )


def _gather(plans: dict[Path, StagingPlan], sources: Sources, remarks: Remarks) -> None:
    """Add each file's remarks, saying only once what holds for many."""
    notes: dict[Message, list[str]] = {}
    warnings: dict[Message, list[str]] = {}
    for file, plan in plans.items():
        own = plan.table.remarks
        for said, texts in ((notes, own.notes), (warnings, own.warnings)):
            for text in texts:
                said.setdefault(text, []).append(str(file.relative_to(sources.folder)))
    for said, target, end in ((notes, remarks.notes, "."), (warnings, remarks.warnings, "")):
        for text, names in said.items():
            more = f" and {counted(len(names) - 1, 'more file')}" if names[1:] else ""
            target.append((f"{names[0]}{more}: ", *text, end))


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
                    remarks.warn(
                        f"TFX will read column {name!r} as {other_kind} in {other!r} but as {kind} "
                        f"in {pattern!r}. Write its values the same way in both."
                    )
