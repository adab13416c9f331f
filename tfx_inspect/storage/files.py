"""Files and folders, at local paths and URIs alike."""

from __future__ import annotations

import contextlib
import glob
import os
import stat
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any, BinaryIO

from tfx_inspect.errors import InspectError

_EXTRAS = {"gs": "gcs", "gcs": "gcs", "s3": "s3", "s3a": "s3"}

# Each is given a scheme that fsspec has no driver for, and may register one.
driver_fallbacks: list[Callable[[str], None]] = []


@dataclass(frozen=True, order=True)
class DataFile:
    path: str
    size: int

    @property
    def name(self) -> str:
        return base_name(self.path)


def is_uri(path: str) -> bool:
    return "://" in path


def plain_path(path: str | os.PathLike[str]) -> str:
    """A path as the user gave it, with `file://` taken off and `~` expanded."""
    return os.path.expanduser(os.fsdecode(path).removeprefix("file://"))


def base_name(path: str) -> str:
    return os.path.basename(path.rstrip("/" + os.sep))


def join(folder: str, *names: str) -> str:
    return (
        "/".join([folder.rstrip("/"), *names]) if is_uri(folder) else os.path.join(folder, *names)
    )


def open_binary(path: str) -> BinaryIO:
    if not is_uri(path):
        return open(path, "rb")
    with remote(path) as (filesystem, inner):
        return filesystem.open(inner, "rb")


def read_file(path: str) -> bytes:
    try:
        with open_binary(plain_path(path)) as stream:
            return stream.read()
    except OSError as error:
        raise InspectError(f"Cannot read {path}: {error.strerror or error}.") from error


def is_folder(path: str) -> bool:
    if not is_uri(path):
        return os.path.isdir(path)
    with remote(path) as (filesystem, inner):
        return bool(filesystem.isdir(inner))


def file_at(path: str) -> DataFile | None:
    """The file at exactly this path, if there is one."""
    if is_uri(path):
        with remote(path) as (filesystem, inner):
            return DataFile(path, filesystem.size(inner)) if filesystem.isfile(inner) else None
    if not os.path.lexists(path) or os.path.isdir(path):
        return None
    try:
        status = os.stat(path)
    except OSError:
        return DataFile(path, 0)  # A broken link, which reading will report.
    if not stat.S_ISREG(status.st_mode):
        raise InspectError(f"{path} is a pipe or a device. Save the records to a file first.")
    return DataFile(path, status.st_size)


def children(folder: str) -> tuple[list[DataFile], list[str]]:
    """The files and the folders directly inside a folder, in order of name."""
    if is_uri(folder):
        with remote(folder) as (filesystem, inner):
            listed = [
                e for e in filesystem.ls(inner, detail=True) if e["name"].rstrip("/") != inner
            ]
        paths = [(join(folder, base_name(entry["name"])), entry) for entry in listed]
        return (
            sorted(DataFile(path, e["size"]) for path, e in paths if e["type"] != "directory"),
            sorted(path for path, entry in paths if entry["type"] == "directory"),
        )
    try:
        entries = sorted(os.scandir(folder), key=lambda entry: entry.name)
    except OSError as error:
        raise InspectError(f"Cannot list {folder}: {error.strerror}.") from error
    plain = (e.path for e in entries if e.is_file() or not os.path.exists(e.path))
    files = [file for file in map(file_at, plain) if file]
    return files, [entry.path for entry in entries if entry.is_dir()]


def matches(pattern: str, under: str | None = None) -> list[str]:
    """Paths that match a glob. `under` is a folder whose own name is taken literally."""
    if under is not None:
        pattern = join(glob.escape(under), pattern)
    if not is_uri(pattern):
        return sorted(glob.glob(pattern, recursive=True))
    scheme = pattern.partition("://")[0]
    with remote(pattern) as (filesystem, inner):
        found = []
        with contextlib.suppress(FileNotFoundError):
            found = sorted(f"{scheme}://{path}" for path in filesystem.glob(inner))
        if found or scheme not in _EXTRAS:
            return found
        # The drivers answer "nothing there" to a refused or failed request too. `info` raises.
        with contextlib.suppress(FileNotFoundError):
            filesystem.info(inner)
        if filesystem.exists(bucket := inner.partition("/")[0]):
            return []
    raise InspectError(f"There is no bucket {scheme}://{bucket}, or you may not see it.")


@contextlib.contextmanager
def remote(uri: str, action: str = "read") -> Iterator[tuple[Any, str]]:
    """The fsspec file system of a URI and the path in it. Its errors become InspectErrors."""
    import fsspec

    scheme, _, inner = uri.partition("://")
    try:
        _find_driver(scheme)
        # Listings are not cached, since pipelines add files while a notebook is open.
        filesystem = fsspec.filesystem(scheme, use_listings_cache=False)
    except ImportError as error:
        fix = f"Install tfx-inspect's `{_EXTRAS[scheme]}` extra." if scheme in _EXTRAS else error
        raise InspectError(f"Reading {uri} needs a driver that is not installed. {fix}") from error
    except ValueError as error:
        raise InspectError(f"Cannot {action} {uri}: {error}.") from error
    try:
        yield filesystem, uri if scheme in ("http", "https") else inner.rstrip("/")
    except Exception as error:  # Each cloud client has error types of its own.
        raise InspectError(f"Cannot {action} {uri}: {type(error).__name__}: {error}") from error


def _find_driver(scheme: str) -> None:
    import fsspec

    for fallback in driver_fallbacks:
        try:
            fsspec.get_filesystem_class(scheme)
        except (ImportError, ValueError):
            fallback(scheme)
