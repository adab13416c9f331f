"""Inspects a case, and compares the findings with what was planted."""

from __future__ import annotations

import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import tfx_inspect
from benchmarks.scorecard.planting import Planted
from benchmarks.scorecard.sets import Case
from tests.writing import write
from tfx_inspect.dataset.flagged import BlamesNoRecords

# Of the records that findings pick and those that were planted, this share must be the same.
_AGREEMENT = 0.9


@contextmanager
def inspected(case: Case) -> Iterator[tuple[tfx_inspect.Dataset, list[tfx_inspect.Finding]]]:
    """With every option at its default, but for the name of the label."""
    with tempfile.TemporaryDirectory() as folder:
        for split, files in case.splits.items():
            for number, records in enumerate(files):
                write(Path(folder, split, f"{number}.tfrecord"), records)
        data = tfx_inspect.load(folder)
        yield data, tfx_inspect.inspect(data, label=case.source.label).findings


def miss(case: Case, code: str, planted: Planted) -> str | None:
    """How the findings fall short of naming the fault, its feature and its records, if they do."""

    def record_at(file: str, index: int) -> int:
        return id(case.splits[Path(file).parent.name][int(Path(file).stem)][index])

    with inspected(case) as (data, findings):
        own = [f for f in findings if f.code == code and planted.feature in (None, *f.features)]
        if not own:
            return "not found"
        if not planted.blamed:
            return None
        addresses = []
        for finding in own:
            with suppress(BlamesNoRecords):
                addresses += [record.address for record in data.flagged(finding)]
    blamed, originals = set(map(id, planted.blamed)), set(map(id, planted.originals))
    shown = {record_at(place.file, place.index) for finding in own for place in finding.records}
    picked = {record_at(address.file, address.index) for address in addresses}
    if not picked or originals:  # Either of two twins may be the one that is blamed.
        count = max(finding.count for finding in own)
        if count == len(blamed) and shown | picked <= blamed | originals:
            return None
    if shown & blamed and len(picked & blamed) >= _AGREEMENT * len(picked | blamed):
        return None
    return f"picked {len(picked & blamed)} of {len(blamed)}, and {len(picked - blamed)} others"
