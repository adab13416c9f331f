"""Outputs that appear whole or not at all."""

from __future__ import annotations

import contextlib
import os
import shutil
import uuid
from collections.abc import Iterable, Iterator
from pathlib import Path

from tfx_inspect.errors import InspectError


def check_output(
    path: str | os.PathLike[str], inputs: Iterable[str] = (), overwrite: bool = False
) -> None:
    """Refuse an output that is or holds an input, or that exists and may not be replaced."""
    target = Path(path).resolve()
    for name in inputs:
        if "://" not in name and Path(name).resolve().is_relative_to(target):
            raise InspectError(
                f"The output {path} would replace the input {name}. Choose another path."
            )
    if not overwrite and target.exists() and (target.is_file() or any(target.iterdir())):
        raise InspectError(
            f"{path} already exists. Choose another path, or allow replacing it "
            "(--force, or overwrite=True)."
        )


@contextlib.contextmanager
def atomic_output(path: str | os.PathLike[str]) -> Iterator[Path]:
    """A hidden path to write a file or folder at, which becomes `path` if the block succeeds.

    A file replaces an existing one. A folder takes the place of an empty folder only.
    """
    target = Path(path).resolve()
    draft = target.with_name(f".{target.name[:100]}.{uuid.uuid4().hex[:8]}.partial")
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        yield draft
        os.replace(draft, target)
    except OSError as error:
        raise InspectError(f"Cannot write {path}: {error.strerror or error}.") from error
    finally:
        if draft.is_dir():
            shutil.rmtree(draft, ignore_errors=True)
        else:
            with contextlib.suppress(OSError):
                draft.unlink()
