"""Files and folders, at local paths and URIs alike."""

from __future__ import annotations

import errno
import glob
import os
import stat
from dataclasses import dataclass, field
from typing import Any, Literal

from tfx_inspect.errors import InspectError, StorageError
from tfx_inspect.storage import remote

SPLIT_PREFIX = "Split-"  # TFX names the folder of a split so, and reads every file in it.

_NOT_THERE = (errno.ENOENT, errno.ENOTDIR, errno.ELOOP, errno.ENAMETOOLONG)


@dataclass(frozen=True, order=True)
class DataFile:
    """A file as it was when it was listed. `path` is how the user knows it."""

    path: str
    size: int
    # Where it is opened: with no relative step or linked folder, since those can change.
    real_path: str = field(default="", compare=False)
    version: str | None = field(default=None, compare=False)  # It differs once the file does.
    special: Literal["pipe", "broken link"] | None = field(default=None, compare=False)
    is_streamed: bool = field(default=False, compare=False)  # It cannot be read in ranges.
    prepared: Any = field(default=None, compare=False)  # What its format needs to know beforehand.

    @property
    def name(self) -> str:
        return base_name(self.path)

    @property
    def location(self) -> str:
        return self.real_path or self.path


def is_uri(path: str) -> bool:
    return "://" in path


def plain_path(path: str | os.PathLike[str]) -> str:
    """A path as the user gave it, with `file://` taken off and `~` expanded."""
    return os.path.expanduser(os.fsdecode(path).removeprefix("file://"))


def real_path(path: str) -> str:
    """With no relative step and no link. A URI has neither."""
    return path if is_uri(path) else os.path.realpath(path)


def base_name(path: str) -> str:
    return os.path.basename(path.rstrip("/" + os.sep))


def join(folder: str, *names: str) -> str:
    return (
        "/".join([folder.rstrip("/"), *names]) if is_uri(folder) else os.path.join(folder, *names)
    )


def is_folder(path: str) -> bool:
    if not is_uri(path):
        return os.path.isdir(path)
    entry = remote.look_up(path)
    return entry is not None and entry.is_folder


def file_at(path: str) -> DataFile | None:
    """The file at exactly this path, if there is one. A pipe is refused."""
    file = any_file_at(path)
    if file and file.special == "pipe":
        raise InspectError(f"{path} is a pipe or a device. Save its content to a file first.")
    return file


def any_file_at(path: str) -> DataFile | None:
    """Whatever is at exactly this path, unless it is a folder."""
    if is_uri(path):
        entry = remote.look_up(path)
        return None if entry is None or entry.is_folder else _remote_file(entry)
    return _local_file(path, os.path.realpath(os.path.dirname(path)))


def children(folder: str) -> tuple[list[DataFile], list[str]]:
    """The files and the folders directly inside a folder, in order of name."""
    if is_uri(folder):
        listed = remote.listing(folder)
        found = [_remote_file(entry) for entry in listed if not entry.is_folder]
        return found, [entry.uri for entry in listed if entry.is_folder]
    try:
        entries = sorted(os.scandir(folder), key=lambda entry: entry.name)
    except OSError as error:
        raise StorageError(f"Cannot list {folder}: {error.strerror}.") from error
    real_folder = os.path.realpath(folder)
    files = {entry.path: _local_file(entry.path, real_folder) for entry in entries}
    folders = [path for path, file in files.items() if not file and os.path.isdir(path)]
    return list(filter(None, files.values())), folders


def matches(pattern: str, under: str | None = None) -> list[str]:
    """Paths that match a glob. `under` is a folder whose own name is taken literally."""
    if under is not None:
        pattern = join(glob.escape(under), pattern)
    if is_uri(pattern):
        return remote.matches(pattern)
    _check_folders_of(pattern)
    return sorted(glob.glob(pattern, recursive=True))


def _check_folders_of(pattern: str) -> None:
    """`glob` passes over a folder that it cannot open, as if that were empty."""
    while glob.has_magic(pattern):
        pattern, step = os.path.split(pattern)
        for folder in glob.glob(os.path.join(pattern or os.curdir, ""), recursive=True):
            try:
                if glob.has_magic(step):
                    os.scandir(folder).close()
                os.stat(os.path.join(folder, os.curdir))
            except OSError as error:
                raise StorageError(f"Cannot list {folder}: {error.strerror}.") from error


def check_unchanged(file: DataFile) -> None:
    """Raises an error if the file is no longer as it was listed."""
    now = any_file_at(file.path) if is_uri(file.path) else _local_file(file.location, "")
    if now is None:
        raise StorageError(f"{file.path} is gone since the data was opened. Open the data again.")
    versions = {file.version, now.version} - {None}
    if now.size != file.size or len(versions) > 1:
        sizes = f" from {file.size:,} to {now.size:,} bytes" if now.size != file.size else ""
        raise StorageError(
            f"{file.path} has changed{sizes} since the data was opened. Wait for its writer to "
            "finish, and open the data again."
        )


def _remote_file(entry: remote.Entry) -> DataFile:
    return DataFile(entry.uri, entry.size, version=entry.version, is_streamed=entry.is_streamed)


def _local_file(path: str, real_folder: str) -> DataFile | None:
    real_path = os.path.join(real_folder, os.path.basename(path))
    try:
        status = os.stat(path)
    except ValueError:  # A null character.
        return None
    except OSError as error:
        if error.errno not in _NOT_THERE:
            raise StorageError(f"Cannot read {path}: {error.strerror}.") from error
        return DataFile(path, 0, real_path, special="broken link") if os.path.islink(path) else None
    if stat.S_ISDIR(status.st_mode):
        return None
    if not stat.S_ISREG(status.st_mode):
        return DataFile(path, 0, real_path, special="pipe")
    return DataFile(path, status.st_size, real_path, str(status.st_mtime_ns))
