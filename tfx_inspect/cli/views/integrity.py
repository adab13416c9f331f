"""What `verify` and `repair` found."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import groupby

from tfx_inspect.cli.views.terminal import is_terminal, paragraph, styled
from tfx_inspect.passes.verification import Verification, heading_for
from tfx_inspect.records.address import place_text
from tfx_inspect.records.faults import next_steps
from tfx_inspect.util.printing import counted

_FAULTS_ON_SCREEN = 20  # For each file.


def verification_view(verification: Verification, files: int) -> Iterator[str]:
    if verification.ok:
        what = f"{counted(verification.records, 'record')} in {counted(files, 'file')}"
        yield f"{styled('Intact:', 'good')} {what}, and no faults."
        for note in verification.notes:
            yield from paragraph(note)
        return
    yield from _faults(verification)
    readable = counted(verification.records, "readable record")
    heading = styled(f"{heading_for(verification.faults)}:", "error")
    yield f"{heading} {_fault_count(verification)}, {readable}."
    for step in next_steps(verification.faults):
        yield styled(step, "faint")


_ENDS_READING = ("bad-compression", "truncated-stream", "truncated-record", "truncated-header")


def repair_view(verification: Verification, files: int, folder: str) -> Iterator[str]:
    yield from _faults(verification)
    what = f"{counted(verification.records, 'record')} in {counted(files, 'file')}"
    yield f"{styled('Saved', 'good')} {what} to {styled(folder, 'strong')}"
    if verification.ok:
        yield "There were no faults, so nothing was lost."
    else:
        yield f"{styled('Lost', 'error')} the data listed above: {_fault_count(verification)}."
        if ended := {fault.file for fault in verification.faults if fault.kind in _ENDS_READING}:
            yield (
                f"In {counted(len(ended), 'file')}, whatever followed a cut or a damaged stream "
                "is lost too, and cannot be counted."
            )


def _fault_count(verification: Verification) -> str:
    files = len({fault.file for fault in verification.faults})
    faults = len(verification.faults) + verification.unlisted
    return f"{counted(faults, 'fault')} in {counted(files, 'file')}"


def _faults(verification: Verification) -> Iterator[str]:
    for file, group in groupby(verification.faults, lambda fault: fault.file):
        faults = list(group)
        shown = faults[:_FAULTS_ON_SCREEN] if is_terminal() else faults
        yield styled(file, "strong")
        previous = None
        for fault in shown:
            where = "" if fault.index is None else f"  record {fault.index}"
            where += place_text(fault.offset, fault.line)
            yield f"  {styled(fault.kind, 'error')}{where}"
            if fault.message != previous:
                yield from paragraph(fault.message, indent=4)
            previous = fault.message
        if len(faults) > len(shown):
            yield styled(f"  … and {len(faults) - len(shown):,} more, which --json lists", "faint")
        yield ""
