"""Beam's file systems as fsspec drivers. Pipelines on gs:// or s3:// always have the former.

Importing this module lets them serve each scheme that fsspec has no driver for.
"""

from __future__ import annotations

import glob
from typing import Any

import fsspec
from apache_beam.io.filesystem import CompressionTypes
from apache_beam.io.filesystems import FileSystems

from tfx_inspect.storage import remote

_AS_STORED = CompressionTypes.UNCOMPRESSED  # Otherwise Beam goes by the file's suffix.


def register_beam_driver(scheme: str) -> None:
    """Does nothing if Beam lacks the scheme too, so that reading says what to install."""
    try:
        FileSystems.get_filesystem(f"{scheme}://")
    except ValueError:
        return
    driver = type(f"Beam_{scheme}", (_BeamDriver,), {"protocol": scheme})
    fsspec.register_implementation(scheme, driver, clobber=True)


class _BeamDriver(fsspec.AbstractFileSystem):
    """Folders are only prefixes of file names, as in an object store."""

    def ls(self, path: str, detail: bool = True, **_: Any) -> list[Any]:
        folder = self._strip_protocol(path) + "/"
        entries = {}
        for name, size in self._matching(glob.escape(folder) + "**").items():
            first, nested, _rest = name.removeprefix(folder).partition("/")
            if first:
                kind = "directory" if nested else "file"
                entries[first] = {"name": folder + first, "size": size, "type": kind}
        if not entries:
            raise FileNotFoundError(path)
        return list(entries.values()) if detail else [e["name"] for e in entries.values()]

    def info(self, path: str, **_: Any) -> dict[str, Any]:
        path = self._strip_protocol(path)
        # The star keeps Beam from raising an error of its own for a missing file.
        found = self._matching(glob.escape(path) + "*") if "/" in path else {}
        if path in found:
            return {"name": path, "size": found[path], "type": "file"}
        if self._matching(glob.escape(path) + "/**", limit=1):
            return {"name": path, "size": 0, "type": "directory"}
        raise FileNotFoundError(path)

    def rm_file(self, path: str) -> None:
        FileSystems.delete([self._uri(path)])

    def _open(self, path: str, mode: str = "rb", **_: Any) -> Any:
        opener = FileSystems.open if mode == "rb" else FileSystems.create
        return opener(self._uri(path), compression_type=_AS_STORED)

    def _matching(self, pattern: str, limit: int | None = None) -> dict[str, int]:
        [result] = FileSystems.match([self._uri(pattern)], [limit])
        return {file.path.partition("://")[2]: file.size_in_bytes for file in result.metadata_list}

    def _uri(self, path: str) -> str:
        return f"{self.protocol}://{self._strip_protocol(path)}"


remote.driver_fallbacks.append(register_beam_driver)
