"""CSV rows with too few or too many cells.

Why it hurts: CsvExampleGen fails on such a row, and nothing tells which of its cells is which.

Example: An address has a comma and no quotes, so its row has 9 cells for 8 columns.

Remedy: Mend the row, or say with `ragged_rows` what to do with it. `clean --drop ragged-row` leaves
it out. The count is that of the rows.
"""

from __future__ import annotations

from collections.abc import Iterator

from tfx_inspect.checks.base import Case, Check
from tfx_inspect.checks.common.damage import damage_cases, damage_problem
from tfx_inspect.checks.common.scopes import with_csv
from tfx_inspect.measures.scan import Scan

RAGGED = damage_problem(
    "ragged",
    "A row has another count of cells than the header.",
    "Such rows are not read. `tfx-inspect verify` lists every fault.",
)


def find(scan: Scan) -> Iterator[Case]:
    return damage_cases(scan, "ragged-row", RAGGED)


CHECK = Check("ragged-row", __doc__, (RAGGED,), find, scope=with_csv)
