"""Opens files for reading. A failure to read is a StorageError, and never passes for damage."""

from __future__ import annotations

import contextlib
import io
import os
import tempfile
from collections.abc import Iterator
from typing import Any, BinaryIO, cast

from tfx_inspect.errors import StorageError
from tfx_inspect.storage import files, remote
from tfx_inspect.storage.files import DataFile


@contextlib.contextmanager
def open_data(file: DataFile) -> Iterator[BinaryIO]:
    """A seekable stream. It raises an error if the file changes before reading has ended."""
    files.check_unchanged(file)
    with _opened(file) as stream:
        yield stream
    if not files.is_uri(file.path):  # An object is replaced whole, and never grows while open.
        files.check_unchanged(file)


def open_binary(path: str) -> BinaryIO:
    file = files.file_at(path)
    if file is None:
        cause = "It is a folder" if files.is_folder(path) else "No such file or directory"
        raise StorageError(f"Cannot read {path}: {cause}.")
    return _opened(file)


def read_file(path: str) -> bytes:
    with open_binary(files.plain_path(path)) as stream:
        return stream.read()


def _opened(file: DataFile) -> BinaryIO:
    try:
        if not files.is_uri(file.path):
            stream: Any = open(file.location, "rb")  # noqa: SIM115
        else:
            stream = _downloaded(file) if file.is_streamed else _RemoteStream(file)
    except OSError as error:
        raise _cannot_read(file, error) from error
    return cast(BinaryIO, _Reader(file, stream))


def _cannot_read(file: DataFile, error: OSError) -> StorageError:
    return StorageError(f"Cannot read {file.path}: {error.strerror or error}.")


class _Reader(io.RawIOBase):
    """A stream that raises no OSError, since decompressors raise that for damage."""

    def __init__(self, file: DataFile, stream: Any) -> None:
        self._file, self._stream = file, stream

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def read(self, size: int = -1) -> bytes:
        try:
            return self._stream.read(size)
        except OSError as error:
            raise _cannot_read(self._file, error) from error

    def readinto(self, buffer: Any) -> int:
        data = self.read(len(buffer))
        memoryview(buffer).cast("B")[: len(data)] = data
        return len(data)

    def seek(self, offset: int, whence: int = os.SEEK_SET) -> int:
        return self._stream.seek(offset, whence)

    def close(self) -> None:
        self._stream.close()
        super().close()


class _RemoteStream:
    """A remote file that is opened again, at the same place, after a fault."""

    def __init__(self, file: DataFile) -> None:
        self._file, self._position = file, 0
        self._open: Any = None

    def read(self, size: int) -> bytes:
        data = remote.request(self._file.path, lambda system, path: self._read(system, path, size))
        self._position += len(data)
        return data

    def seek(self, offset: int, whence: int) -> int:
        self._position = offset + (0, self._position, self._file.size)[whence]
        return self._position

    def close(self) -> None:
        stream, self._open = self._open, None
        if stream is not None:
            with contextlib.suppress(Exception):  # It may be closing a connection that has failed.
                stream.close()

    def _read(self, filesystem: Any, path: str, size: int) -> bytes:
        left = max(self._file.size - self._position, 0)
        try:
            if self._open is None:
                self._open = filesystem.open(path, "rb")
            self._open.seek(self._position)
            data = self._open.read(size)
            if len(data) < (left if size < 0 else min(size, left)):
                files.check_unchanged(self._file)
                raise ConnectionError("the answer ended before the file does")
        except Exception:
            self.close()
            raise
        return data


def _downloaded(file: DataFile) -> Any:
    copy = tempfile.NamedTemporaryFile()  # noqa: SIM115
    remote.request(file.path, lambda filesystem, path: filesystem.get_file(path, copy.name))
    return copy
