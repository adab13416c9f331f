"""Writes the folder that TFX reads in place of the input, under a name made from its content."""

from __future__ import annotations

import hashlib
import os
import shutil
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from tfx_inspect._version import __version__
from tfx_inspect.csv_input.conversion import Conversion
from tfx_inspect.csv_input.rows import row_text
from tfx_inspect.csv_input.sources import has_pattern_syntax
from tfx_inspect.csv_input.table import Table
from tfx_inspect.errors import InspectError, StorageError
from tfx_inspect.storage.output import atomic_output


@dataclass(frozen=True)
class StagingPlan:
    """A file, with its columns in the order that they are to be written."""

    table: Table
    conversions: dict[str, Conversion]

    @property
    def is_clean(self) -> bool:
        return not (self.table.remarks.notes or self.table.damaged)


def file_state(path: Path) -> tuple[int, int] | None:
    """Something that changes when the file does."""
    try:
        status = path.stat()
    except OSError:
        return None
    return status.st_size, status.st_mtime_ns


def stage(
    plans: Mapping[str, StagingPlan],
    states: Mapping[Path, tuple[int, int] | None],
    staging_dir: str | os.PathLike[str] | None,
) -> Path:
    """A folder with each planned file under its name. One that exists is left as it is.

    TFX's cache goes by the folder's name and its files' times, so both must stay the same for the
    same content, and the name must change when the content does.
    """
    folder = _root(staging_dir) / f"clean-{_key(plans)}"
    _refuse_changed(states)
    if _is_complete(folder, plans):
        return folder
    try:
        with atomic_output(folder) as draft:
            for name, plan in plans.items():
                (draft / name).parent.mkdir(parents=True, exist_ok=True)
                (_link if plan.is_clean else _write)(plan, draft / name)
            _refuse_changed(states)
            if not _is_complete(folder, plans):  # Part of it may have been deleted.
                shutil.rmtree(folder, ignore_errors=True)
    except StorageError as error:
        if not _is_complete(folder, plans):  # Otherwise another process was quicker.
            raise InspectError(f"{error} Pass another staging_dir.") from error
    return folder


def _root(staging_dir: str | os.PathLike[str] | None) -> Path:
    if staging_dir is None:
        staging_dir = Path(os.environ.get("XDG_CACHE_HOME") or "~/.cache", "tfx-inspect", "csv")
    root = Path(os.path.abspath(os.path.expanduser(staging_dir)))
    if "://" in os.fspath(staging_dir) or has_pattern_syntax(str(root)):
        raise InspectError(
            f"Cannot stage a clean copy in {staging_dir}. Pass a local staging_dir whose path has "
            "none of [ ] { } * ? ^ $ |, which TFX reads as a pattern."
        )
    return root


def _key(plans: Mapping[str, StagingPlan]) -> str:
    key = hashlib.sha256(__version__.encode())
    for name, plan in plans.items():
        table = plan.table
        content = hashlib.sha256()
        with table.path.open("rb") as stream:
            while chunk := stream.read(1 << 20):
                content.update(chunk)
        # A link is right only for the file that it points to.
        how = (table.encoding, table.layout, table.ragged_rows, table.positions, plan.conversions)
        key.update(ascii((name, content.digest(), table.path if plan.is_clean else how)).encode())
    return key.hexdigest()[:24]


def _is_complete(folder: Path, plans: Mapping[str, StagingPlan]) -> bool:
    return all(os.path.isfile(folder / name) for name in plans)


def _refuse_changed(states: Mapping[Path, tuple[int, int] | None]) -> None:
    for path, state in states.items():
        if file_state(path) != state:
            raise InspectError(f"{path} changed while it was read. Try again once it is complete.")


def _link(plan: StagingPlan, target: Path) -> None:
    try:
        target.symlink_to(plan.table.path)
    except OSError:  # Some file systems have no links.
        shutil.copyfile(plan.table.path, target)


def _write(plan: StagingPlan, target: Path) -> None:
    positions = [plan.table.positions[name] for name in plan.conversions]
    rewrites = [(at, how.apply) for at, how in enumerate(plan.conversions.values()) if how.decimal]
    with target.open("w", encoding="utf-8", newline="") as output:
        output.write(",".join(plan.conversions) + "\n")  # TFX does not unquote names.
        for row in plan.table.rows():
            cells = [row.cells[position] for position in positions]
            for at, rewrite in rewrites:
                cells[at] = rewrite(cells[at])
            output.write(row_text(cells))
