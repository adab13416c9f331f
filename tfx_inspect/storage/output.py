"""Outputs that appear whole or not at all."""

from __future__ import annotations

import contextlib
import os
import shutil
import uuid
from collections.abc import Callable, Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any, BinaryIO

from tfx_inspect.errors import InspectError, StorageError
from tfx_inspect.storage import files, remote
from tfx_inspect.storage.files import SPLIT_PREFIX

_DRAFT = ".partial"


def local_path(path: str | os.PathLike[str]) -> Path:
    """An output's path, with `~` expanded. A URI is refused: it would make a folder named `gs:`."""
    if files.is_uri(plain := files.plain_path(path)):
        raise InspectError(f"Cannot write {plain}. Give a path on this machine.")
    return Path(plain)


def check_output(
    path: str | os.PathLike[str], inputs: Iterable[str] = (), overwrite: bool = False
) -> None:
    """Refuse an output that is or holds an input, or that exists and may not be replaced."""
    target = local_path(path).resolve()
    for name in inputs:
        if not files.is_uri(name) and Path(name).resolve().is_relative_to(target):
            raise InspectError(
                f"The output {path} would replace the input {name}. Choose another path."
            )
    if not overwrite and target.exists() and (target.is_file() or any(target.iterdir())):
        raise already_exists(path)


def check_outside_splits(path: str) -> None:
    """Refuses a place in a split's folder, for a file that holds no records."""
    folder = os.path.dirname(files.real_path(files.plain_path(path)))
    if files.base_name(folder).startswith(SPLIT_PREFIX):
        raise InspectError(
            f"The output {path} would become input, since TFX reads every file in a split's "
            "folder. Choose another place."
        )


def already_exists(path: str | os.PathLike[str]) -> InspectError:
    return InspectError(
        f"{path} already exists. Choose another path, or allow replacing it "
        "(--force, or overwrite=True)."
    )


@contextlib.contextmanager
def atomic_output(path: str | os.PathLike[str]) -> Iterator[Path]:
    """A hidden path to write a file or folder at, which becomes `path` if the block succeeds.

    A file replaces an existing one. A folder takes the place of an empty folder only.
    """
    target = local_path(path).resolve()
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        draft = _drafts_for(target) / f".{target.name[:100]}.{uuid.uuid4().hex[:8]}{_DRAFT}"
        try:
            yield draft
            os.replace(draft, target)
        except InspectError as error:
            if isinstance(error.__cause__, OSError) and str(draft) in str(error):
                raise error.__cause__ from None  # The user knows no file within the draft.
            raise
        finally:
            _discard(draft)
    except OSError as error:
        raise StorageError(f"Cannot write {path}: {error.strerror or error}.") from error


def _drafts_for(target: Path) -> Path:
    """A killed writer leaves its draft, and TFX reads a split's hidden files too."""
    folder = target.parent
    can_leave = not os.path.ismount(folder) and os.access(folder.parent, os.W_OK)
    return folder.parent if folder.name.startswith(SPLIT_PREFIX) and can_leave else folder


def _discard(draft: Path) -> None:
    if draft.is_dir():
        shutil.rmtree(draft, ignore_errors=True)
    else:
        with contextlib.suppress(OSError):
            draft.unlink()


def write_file(path: str, data: bytes) -> None:
    """Writes a whole file, at a local path or a URI."""
    if files.is_uri(path):
        # An object store shows a file only once it is whole.
        _change(path, "write", lambda filesystem, inner: filesystem.pipe_file(inner, data))
    else:
        with atomic_output(path) as draft:
            draft.write_bytes(data)


@contextlib.contextmanager
def new_file(path: str) -> Iterator[BinaryIO]:
    """As `write_file`, for content that comes in pieces. For a URI they wait in a local file."""
    if not files.is_uri(path):
        with atomic_output(path) as draft, open(draft, "wb") as stream:
            yield stream
        return
    import tempfile

    with tempfile.TemporaryDirectory() as folder:
        with new_file(local := os.path.join(folder, "file")) as stream:
            yield stream
        _change(path, "write", lambda filesystem, inner: filesystem.put_file(local, inner))


@contextlib.contextmanager
def new_folder(folder: str) -> Iterator[str]:
    """Where to write a folder's files. If it is local and empty, all appear at once or none does.

    One that holds files, as an earlier try of a pipeline's step leaves it, is written in place.
    """
    if files.is_uri(folder := files.plain_path(folder)):
        yield folder
        return
    is_filled = os.path.isdir(folder) and os.listdir(folder)
    with contextlib.nullcontext(Path(folder)) if is_filled else atomic_output(folder) as place:
        place.mkdir(exist_ok=True)
        yield str(place)
        for draft in place.glob(f".*{_DRAFT}"):  # Those of workers that were killed.
            _discard(draft)


def write_folder(folder: str, contents: Mapping[str, bytes]) -> None:
    """Fills a `new_folder` with files."""
    with new_folder(folder) as place:
        for name, data in contents.items():
            write_file(files.join(place, name), data)


def remove_file(path: str) -> None:
    if files.is_uri(path):
        _change(path, "remove", lambda filesystem, inner: filesystem.rm_file(inner))
    else:
        os.remove(path)


@contextlib.contextmanager
def scratch_folder(beside: str) -> Iterator[str]:
    """A hidden folder for temporary files, which is removed afterwards.

    It lies beside the given folder and not in it, so that a kill leaves nothing there.
    """
    beside = files.plain_path(beside).rstrip("/")
    parent, name = os.path.split(beside if files.is_uri(beside) else os.path.abspath(beside))
    path = files.join(parent, f".{name[:100]}.{uuid.uuid4().hex[:8]}.scratch")
    try:
        yield path
    finally:
        if not files.is_uri(path):
            shutil.rmtree(path, ignore_errors=True)
        else:
            with contextlib.suppress(StorageError):  # It must not hide the job's own error.
                for file in files.children(path)[0]:
                    remove_file(file.path)


def _change(uri: str, action: str, call: Callable[[Any, str], object]) -> None:
    try:
        remote.request(uri, call, action)
    except FileNotFoundError as error:
        raise StorageError(f"Cannot {action} {uri}: there is no such bucket or folder.") from error


def check_new_folder(folder: str | os.PathLike[str]) -> None:
    """Raises an error unless the folder is empty, or does not exist."""
    if os.path.lexists(folder) and (not os.path.isdir(folder) or os.listdir(folder)):
        raise InspectError(f"{folder} already exists. Give a new or empty folder.")
