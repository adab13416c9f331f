"""`report.json`: writing it, finding it, and opening every version of it."""

from __future__ import annotations

import glob
import json
import math
import os
from typing import Any

import msgspec

from tfx_inspect.errors import InspectError
from tfx_inspect.results.migrations import format_version, migrated
from tfx_inspect.results.report import Contents
from tfx_inspect.sources.artifacts import artifacts_of, is_tfx_object, type_names_of
from tfx_inspect.sources.discovery import holds_record_files
from tfx_inspect.sources.metadata import REPORT_TYPE
from tfx_inspect.storage import files
from tfx_inspect.storage.reading import open_binary, read_file

JSON_NAME, HTML_NAME = "report.json", "report.html"
# What our own files have at their start.
JSON_MARK, PAGE_MARK = b'{"format_version":', b'<meta name="generator" content="tfx-inspect'


def to_json(contents: Contents) -> str:
    plain = msgspec.to_builtins(contents)
    # The version comes first, so that a glance at the file tells what it is.
    ordered = {"format_version": plain.pop("format_version"), **plain}
    return json.dumps(ordered, allow_nan=False, separators=(",", ":"))


def from_json(text: str | bytes, name: str) -> Contents:
    try:
        plain = json.loads(text, parse_int=_whole, parse_float=_real, parse_constant=_real)
        version = plain.get("format_version") if isinstance(plain, dict) else None
        if isinstance(version, int) and version > format_version():
            raise InspectError(
                f"{name} has format version {version}, and this tfx-inspect reads up to "
                f"{format_version()}. Upgrade tfx-inspect."
            )
        if not isinstance(version, int) or version < 1:
            raise ValueError("it has no format_version")
        return msgspec.convert(migrated(plain), Contents, str_keys=True)  # JSON's keys are text.
    except InspectError:
        raise
    except (ValueError, LookupError, TypeError, RecursionError, msgspec.ValidationError) as error:
        raise InspectError(f"{name} is not a whole tfx-inspect report: {error}.") from error


def read_stored(path: str) -> Contents:
    if not files.file_at(path):
        raise InspectError(f"There is no report at {path}. Its run may have failed.")
    return from_json(read_file(path), path)


def stored_report_path(source: Any) -> str | None:
    """Where the JSON is, if `source` is a stored report, its artifact or its component."""
    if is_tfx_object(source):
        if REPORT_TYPE not in type_names_of(source):
            return None
        return files.join(artifacts_of(source, REPORT_TYPE)[-1].uri, JSON_NAME)
    if not isinstance(source, (str, os.PathLike)):
        return None
    path = files.plain_path(source)
    if files.is_uri(path) and glob.has_magic(path):
        return None
    if files.is_folder(path):
        inside = files.join(path, JSON_NAME)
        is_report = files.file_at(inside) and _starts_like_a_report(inside)
        # A report may have been saved among the records, and must not stand in for them.
        return inside if is_report and not holds_record_files(path) else None
    if not path.lower().endswith((".json", ".html", ".htm")) or not files.file_at(path):
        return None
    if not path.lower().endswith(".json"):
        return _json_of_page(path)
    return path if files.base_name(path) == JSON_NAME or _starts_like_a_report(path) else None


def _json_of_page(path: str) -> str | None:
    """The component writes the JSON beside its page. None if the page is not a report."""
    with open_binary(path) as stream:
        if PAGE_MARK not in stream.read(1024):
            return None
    beside = path.removesuffix(HTML_NAME) + JSON_NAME
    if files.base_name(path) == HTML_NAME and files.file_at(beside):
        return beside
    raise InspectError(
        f"{path} is a report's page, for a browser. Give the data, or a report saved as .json."
    )


def _starts_like_a_report(path: str) -> bool:
    """It may have been reformatted, so the key is looked for at both ends."""
    with open_binary(path) as stream:
        start = stream.read(1 << 16)
        stream.seek(max(0, stream.seek(0, os.SEEK_END) - 256))
        return b'"format_version"' in start + stream.read()


def _whole(text: str) -> int:
    if len(text) > 100:
        raise ValueError(f"it holds a number of {len(text):,} digits")
    return int(text)


def _real(text: str) -> float:
    if not math.isfinite(number := float(text)):
        raise ValueError(f"it holds {text[:30]}")
    return number
