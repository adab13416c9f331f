"""Damaged bytes.

Why it hurts: TensorFlow raises a DataLossError when it gets there, often hours into training.

Example: A copy of a shard has one flipped bit, so the checksum of record 5,210 fails.

Remedy: Copy or write the file again. Failing that, `tfx-inspect repair` or `clean --drop
corrupt-record` saves the intact records, which is safe if a few can be spared. The count is that of
the faults.
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

from tfx_inspect.checks.base import Case, Check
from tfx_inspect.checks.common.damage import damage_cases, damage_problem
from tfx_inspect.checks.common.scopes import always
from tfx_inspect.measures.scan import Scan
from tfx_inspect.sources.csv_files import csv_tables

DAMAGED = damage_problem(
    "damaged",
    "A checksum fails, a stream or a Parquet file is damaged, bytes trail the records, a record is "
    "over the size limit, a link is broken, or a CSV file has a run of NUL bytes.",
)
_FOR_CSV = "`tfx-inspect verify` lists every fault. Get the file again, if you can."


def find(scan: Scan) -> Iterator[Case]:
    problem = replace(DAMAGED, advice=_FOR_CSV) if csv_tables(scan.source) else DAMAGED
    return damage_cases(scan, "corrupt-record", problem)


CHECK = Check("corrupt-record", __doc__, (DAMAGED,), find, scope=always)
