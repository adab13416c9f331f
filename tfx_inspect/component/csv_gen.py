"""A CsvExampleGen for any ordinary CSV."""

from __future__ import annotations

import csv
import os
import sys
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from tfx_inspect.csv_input.prepare import PreparedCsv, prepare_csv
from tfx_inspect.errors import INSTALL_TFX, InspectError, warn
from tfx_inspect.options.config_file import read_config
from tfx_inspect.options.csv import csv_reading
from tfx_inspect.options.declarations import CSV_OPTIONS

if TYPE_CHECKING:
    from tfx.components import CsvExampleGen


def csv_example_gen(
    path: str | os.PathLike[str],
    *,
    delimiter: str | None = None,
    decimal: str | None = None,
    encoding: str | None = None,
    header_line: int | None = None,
    column_names: Sequence[str] | None = None,
    ragged_rows: str | None = None,
    config: str | os.PathLike[str] | None = None,
    staging_dir: str | os.PathLike[str] | None = None,
    input_config: Any = None,
    **arguments: Any,
) -> CsvExampleGen:
    """TFX's CsvExampleGen for a CSV file, a folder or a glob.

    Input that TFX would misread is cleaned into a staging folder, and each change is printed.
    The original is never touched. The options are needed only where a message asks for one.

    Args:
        path: A local file, folder or glob. With `input_config`, the folder of its patterns.
        delimiter: The character between cells.
        decimal: The decimal mark, '.' or ','. The other may then separate thousands.
        encoding: The encoding of a file with no byte-order mark. The default is UTF-8.
        header_line: The line with the column names, from 1. Use 0 if there is none.
        column_names: Names for all the columns, in place of the header's.
        ragged_rows: For a row with too few or too many cells: 'error', 'skip', or 'pad' to fill
            short rows with missing values.
        config: A TOML file with any of these options. Those that are passed here come first. If
            it redacts anything, no message holds content of the files.
        staging_dir: Where clean copies go. The default is ~/.cache/tfx-inspect/csv.
        input_config: An example_gen_pb2.Input with split and span patterns, as for CsvExampleGen.
        **arguments: Passed on to CsvExampleGen: `output_config` and `range_config`.

    Raises:
        InspectError: The input is missing, damaged or no CSV, or can be read in several ways.
    """
    if input_config is not None and not hasattr(input_config, "splits"):
        raise InspectError(
            "input_config must be an example_gen_pb2.Input, since the files are checked now. "
            "For patterns that are known only at run time, use TFX's CsvExampleGen."
        )
    given = (delimiter, decimal, encoding, header_line, column_names, ragged_rows)
    reading = csv_reading(dict(zip(CSV_OPTIONS, given, strict=True)), read_config(config))
    patterns = [split.pattern for split in input_config.splits] if input_config else []
    prepared = prepare_csv(
        path, reading.options, patterns=patterns, staging_dir=staging_dir, redact=reading.redact
    )
    for note in prepared.notes:
        print(note, file=sys.stderr)
    for warning in prepared.warnings:
        warn(warning)
    return example_gen_for(prepared, input_config, **arguments)


def example_gen_for(
    prepared: PreparedCsv, input_config: Any = None, **arguments: Any
) -> CsvExampleGen:
    """The component for prepared input. `input_config` gives the splits their names."""
    try:
        from tfx.components import CsvExampleGen
        from tfx.proto import example_gen_pb2
    except ModuleNotFoundError as error:
        raise InspectError(f"Running CsvExampleGen needs TFX ({error}). {INSTALL_TFX}") from error

    if prepared.longest_cell > csv.field_size_limit():
        warn(
            f"A cell has {prepared.longest_cell:,} characters, and TFX's parser stops at "
            f"{csv.field_size_limit():,}. csv.field_size_limit was raised for this process, but "
            "Beam workers in other processes will still fail."
        )
        csv.field_size_limit(prepared.longest_cell)
    names = [split.name for split in input_config.splits] if input_config else []
    config = example_gen_pb2.Input()  # type: ignore[attr-defined]
    for name, pattern in zip(names or ["single_split"], prepared.patterns, strict=True):
        config.splits.add(name=name, pattern=pattern)
    return CsvExampleGen(input_base=str(prepared.folder), input_config=config, **arguments)
