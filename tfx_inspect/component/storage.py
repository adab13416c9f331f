"""Reads and writes in artifact folders, on a local disk or at a URI."""

from __future__ import annotations

import contextlib
import os
import shutil
import uuid
from collections.abc import Iterable, Iterator, Mapping

import fsspec

from tfx_inspect.errors import InspectError
from tfx_inspect.storage import files
from tfx_inspect.storage.output import atomic_output


def ensure_drivers(paths: Iterable[str]) -> None:
    """Lets Beam's file system serve each scheme that fsspec has no driver for."""
    for scheme in {path.partition("://")[0] for path in paths if files.is_uri(path)}:
        try:
            fsspec.get_filesystem_class(scheme)
        except (ImportError, ValueError):
            from tfx_inspect.component.beam_files import register_beam_driver

            register_beam_driver(scheme)


def write_folder(folder: str, contents: Mapping[str, bytes]) -> None:
    """Fills an artifact's folder. On a local disk, all files appear at once or none does."""
    folder = _plain(folder)
    if files.is_uri(folder) or (os.path.isdir(folder) and os.listdir(folder)):
        for name, data in contents.items():
            write_file(files.join(folder, name), data)
        return
    with atomic_output(folder) as draft:
        for name, data in contents.items():
            (draft / name).parent.mkdir(parents=True, exist_ok=True)
            (draft / name).write_bytes(data)


def write_file(path: str, data: bytes) -> None:
    if not files.is_uri(path):
        with atomic_output(path) as draft:
            draft.write_bytes(data)
        return
    ensure_drivers([path])
    try:
        filesystem, inner = fsspec.core.url_to_fs(path)
        filesystem.pipe_file(inner, data)  # An object store shows a file only once it is whole.
    except Exception as error:  # Each cloud client has error types of its own.
        raise InspectError(f"Cannot write {path}: {type(error).__name__}: {error}") from error


def read_file(path: str) -> bytes:
    with files.open_binary(_plain(path)) as stream:
        return stream.read()


@contextlib.contextmanager
def scratch(folder: str) -> Iterator[str]:
    """A folder for workers to leave their results in, which is removed afterwards."""
    folder = _plain(folder)
    folder = folder if files.is_uri(folder) else os.path.abspath(folder)
    path = files.join(folder, f".scratch-{uuid.uuid4().hex}")
    try:
        yield path
    finally:
        if not files.is_uri(path):
            shutil.rmtree(path, ignore_errors=True)
        elif files.is_folder(path):
            filesystem, inner = fsspec.core.url_to_fs(path)
            for file in files.children(path)[0]:
                filesystem.rm_file(f"{inner}/{file.name}")


def read_results(folder: str, count: int) -> Iterator[bytes]:
    """The files 0, 1 and so on, which a finished job has left in a scratch folder."""
    for number in range(count):
        path = files.join(folder, str(number))
        if not files.file_at(path):
            raise InspectError(
                f"The Beam job ended, but its result is not at {path}. Check the job's log, and "
                "put the pipeline root on storage that the workers share with this machine."
            )
        yield read_file(path)


def _plain(path: str) -> str:
    return path.removeprefix("file://")
