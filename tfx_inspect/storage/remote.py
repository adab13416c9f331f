"""Requests to storage at a URI, through fsspec. A fault is retried, and never taken for an answer.

fsspec's own `exists`, `isfile`, `isdir` and `glob` answer "nothing there" to any error, so none of
them is used.
"""

from __future__ import annotations

import errno
import fnmatch
import glob
import time
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple, TypeVar

from tfx_inspect.errors import InspectError, StorageError

T = TypeVar("T")

# The pauses between tries. Most drivers have retried by themselves before we hear of a fault.
RETRY_SECONDS = (0.5, 1.0, 2.0)

_EXTRAS = {"gs": "gcs", "gcs": "gcs", "s3": "s3", "s3a": "s3"}
_TRY_AGAIN = (408, 429)
_WRONG_PLACE = (errno.ENOENT, errno.ENOTDIR, errno.EISDIR, errno.EROFS, errno.ENAMETOOLONG)

# Each is given a scheme that fsspec has no driver for, and may register one.
driver_fallbacks: list[Callable[[str], None]] = []
# Arguments for a scheme's driver, such as an endpoint.
driver_options: dict[str, dict[str, Any]] = {}


class Entry(NamedTuple):
    """A file or folder in remote storage."""

    uri: str
    is_folder: bool
    size: int = 0
    version: str | None = None
    # The server inflates it on the way, or states no size, so it cannot be read in ranges.
    is_streamed: bool = False


def request(uri: str, call: Callable[[Any, str], T], action: str = "read") -> T:
    """Calls with the URI's file system and its path there, again after each passing fault.

    It raises FileNotFoundError if the storage says so, and otherwise a StorageError.
    """
    filesystem, path = _file_system(uri, action)
    pauses = list(RETRY_SECONDS)
    while True:
        try:
            return call(filesystem, path)
        except InspectError:
            raise
        except Exception as error:  # Each cloud client has error types of its own.
            if _says_missing(error):
                raise FileNotFoundError(2, "There is no such file", uri) from error
            if not pauses or not _may_pass(error):
                raise StorageError(_failure(uri, action, error)) from error
        time.sleep(pauses.pop(0))


def look_up(uri: str) -> Entry | None:
    """What is at exactly this URI, if anything."""
    try:
        entry = _entry(uri, request(uri, lambda filesystem, path: filesystem.info(path)))
    except FileNotFoundError:
        return None
    except StorageError as error:
        # A policy may allow listing `folder/`, and refuse a look-up of `folder`.
        if _may_pass(error.__cause__) or not _has_children(uri):
            raise
        return Entry(uri, is_folder=True)
    # Some writers mark a folder with an empty object, which some drivers report as a file.
    if not entry.is_folder and not entry.size and not _is_http(uri) and listing(uri):
        return Entry(uri, is_folder=True)
    return entry


def listing(folder: str) -> list[Entry]:
    """What is directly inside a folder, in order of name. Nothing, if there is no such folder."""
    folder = folder.rstrip("/")

    def infos(filesystem: Any, path: str) -> list[dict[str, Any]]:
        start = path.rstrip("/") + "/"
        found = filesystem.ls(start if _is_http(folder) else path, detail=True)
        return [info for info in found if info["name"].rstrip("/") != path.rstrip("/")]

    try:
        listed = request(folder, infos)
    except FileNotFoundError:
        return []
    entries: dict[str, Entry] = {}
    for info in listed:
        uri = f"{folder}/{info['name'].rstrip('/').rpartition('/')[2]}"
        entry = _entry(uri, info)
        if entry.is_streamed and _is_http(uri):  # An index page has no sizes.
            entry = look_up(uri) or entry
        if uri not in entries or not entries[uri].size and not entries[uri].is_folder:
            entries[uri] = entry
    return sorted(entries.values())


def matches(pattern: str) -> list[str]:
    """The URIs that match a glob."""
    scheme, _, rest = pattern.partition("://")
    host, *steps = rest.rstrip("/").split("/")
    root = f"{scheme}://{host}"
    found = sorted(set(_matches_below(root, steps)))
    if not found and scheme in _EXTRAS and not _has_bucket(root):
        raise InspectError(f"There is no bucket {root}, or you may not see it.")
    return found


def _matches_below(folder: str, steps: list[str]) -> Iterator[str]:
    while steps and not glob.has_magic(steps[0]):
        folder, steps = f"{folder}/{steps[0]}", steps[1:]
    if not steps:
        yield from [folder] if look_up(folder) else []
        return
    step, rest = steps[0], steps[1:]
    if step == "**" and rest:
        yield from _matches_below(folder, rest)
    for entry in listing(folder):
        is_match = fnmatch.fnmatchcase(entry.uri.rpartition("/")[2], step)
        if is_match and not rest:
            yield entry.uri
        if is_match and entry.is_folder and (rest or step == "**"):
            for_children = steps if step == "**" else rest
            yield from _matches_below(entry.uri, for_children)


def _has_bucket(root: str) -> bool:
    try:
        return request(root, lambda filesystem, path: filesystem.exists(path))
    except FileNotFoundError:
        return False


def _has_children(uri: str) -> bool:
    try:
        return not _is_http(uri) and bool(listing(uri))
    except StorageError:
        return False


def _entry(uri: str, info: dict[str, Any]) -> Entry:
    if info["type"] == "directory" or info["name"].endswith("/"):
        return Entry(uri, is_folder=True)
    version = info.get("generation") or info.get("ETag")
    is_streamed = info.get("size") is None or info.get("contentEncoding") == "gzip"
    return Entry(uri, False, info.get("size") or 0, version and str(version), is_streamed)


def _is_http(uri: str) -> bool:
    return uri.startswith(("http://", "https://"))


def _file_system(uri: str, action: str) -> tuple[Any, str]:
    import fsspec

    scheme, _, rest = uri.partition("://")
    host, _, path = rest.partition("/")
    # Listings are not cached, since pipelines add files while a notebook is open.
    options = {"use_listings_cache": False, **driver_options.get(scheme, {})}
    try:
        _find_driver(scheme)
        # The driver sees the host, but not the path, in which it would take `#` or `::` for syntax.
        filesystem, probe = fsspec.core.url_to_fs(f"{scheme}://{host}/x", **options)
    except ImportError as error:
        fix = f"Install tfx-inspect's `{_EXTRAS[scheme]}` extra." if scheme in _EXTRAS else error
        raise InspectError(f"Reading {uri} needs a driver that is not installed. {fix}") from error
    except Exception as error:  # Some drivers connect at once.
        raise StorageError(f"Cannot {action} {uri}: {error}.") from error
    return filesystem, uri if _is_http(uri) else (probe[:-1] + path).rstrip("/")


def _find_driver(scheme: str) -> None:
    import fsspec

    for fallback in driver_fallbacks:
        try:
            fsspec.get_filesystem_class(scheme)
        except (ImportError, ValueError):
            fallback(scheme)


def _http_status(error: BaseException | None) -> int | None:
    """The status behind an error of aiohttp, gcsfs or botocore, or behind its cause."""
    while error is not None:
        response = getattr(error, "response", None)
        metadata = response.get("ResponseMetadata", {}) if isinstance(response, dict) else {}
        known = (getattr(error, "status", None), metadata.get("HTTPStatusCode"))
        for status in (*known, vars(error).get("code")):
            if isinstance(status, int) and status >= 400:
                return status
        error = error.__cause__
    return None


def _says_missing(error: BaseException) -> bool:
    """fsspec's HTTP driver raises FileNotFoundError from any error, so its cause decides."""
    if not isinstance(error, FileNotFoundError):
        return False
    cause = error.__cause__
    return cause is None or _http_status(error) == 404 or _says_missing(cause)


def is_outage(cause: BaseException | None) -> bool:
    """Whether the cause of a StorageError, at a URI or on a disk, may be gone at the next try."""
    return bool(cause) and getattr(cause, "errno", None) not in _WRONG_PLACE and _may_pass(cause)


def _may_pass(error: BaseException | None) -> bool:
    if (status := _http_status(error)) is not None:
        return status >= 500 or status in _TRY_AGAIN
    is_refusal = isinstance(error, PermissionError) or str(error).startswith("Forbidden")
    return not is_refusal and not isinstance(error, (ValueError, NotImplementedError))


def _failure(uri: str, action: str, error: BaseException) -> str:
    cause = error.__cause__ if isinstance(error, FileNotFoundError) and error.__cause__ else error
    text = " ".join(f"{type(cause).__name__}: {cause}".split())[:300].rstrip(".: ")
    if _may_pass(error):
        return f"Cannot {action} {uri}, after several tries: {text}. Try again later."
    return f"Cannot {action} {uri}: {text}. Check the address and your access to it."
