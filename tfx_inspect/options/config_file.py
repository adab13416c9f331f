"""Options from a TOML file."""

from __future__ import annotations

import os
from collections.abc import Collection, Mapping
from typing import Any

from tfx_inspect.errors import InspectError, unknown_name
from tfx_inspect.options.declarations import OPTIONS, About
from tfx_inspect.options.rules import SEVERITIES
from tfx_inspect.storage import files
from tfx_inspect.storage.reading import read_file
from tfx_inspect.util.arguments import one_of

FAIL_ON = (*SEVERITIES, "never")

_MAX_BYTES = 1 << 20
_KEYS = sorted({*OPTIONS, "fail_on"} - {"spec", "checks"})


def read_config(path: Any) -> dict[str, Any]:
    """The file's keys and values, all of them checked. With no path there are none."""
    if path is None:
        return {}
    import msgspec

    if not isinstance(path, str | os.PathLike):
        raise InspectError(f"config must be the path of a TOML file, not {path!r:.60}.")
    file = files.file_at(path := files.plain_path(path))
    if file is None:
        raise InspectError(f"There is no config file at {path}.")
    if file.size > _MAX_BYTES:
        raise InspectError(f"{path} is over 1 MiB, which is too large for a config file.")
    try:
        values = msgspec.toml.decode(read_file(path).decode("utf-8-sig"))
    except UnicodeDecodeError:
        raise InspectError(f"{path} is not UTF-8, as TOML must be. Save it so.") from None
    except (msgspec.DecodeError, RecursionError) as error:
        raise InspectError(f"{path} is not valid TOML: {error}.") from None
    try:
        for key, value in values.items():
            _check(key, value)
    except InspectError as error:
        raise InspectError(f"In {path}: {error}") from None
    return values


def _check(key: str, value: Any) -> None:
    if key == "spec":
        raise InspectError("A feature spec is made of TensorFlow objects. Pass it as spec=.")
    if key == "checks":
        raise InspectError("A config file never names code to run. Pass it as checks= or --checks.")
    if key not in _KEYS:
        raise unknown_name("option", key, _KEYS)
    if key == "known" and isinstance(value, str):
        return  # The file is read by the work that takes it, and may not be written yet.
    if key == "fail_on":
        one_of(key, value, FAIL_ON)
        return
    if key in ("rules", "severity", "resplit") and isinstance(value, Mapping):
        _check_placement(key, value)
    OPTIONS[key].check(key, value)


def _check_placement(table: str, values: Mapping[str, Any]) -> None:
    """In TOML, a key that follows a table's heading belongs to that table."""
    for key in values.keys() & set(_KEYS):
        if table != "rules" or not isinstance(values[key], Mapping):
            raise InspectError(
                f"{key} stands under [{table}], and so is no option. Move it above the first table."
            )


def with_config(
    config: Mapping[str, Any], given: Mapping[str, Any], abouts: Collection[About]
) -> dict[str, Any]:
    """The file's options that this work takes, under the given ones.

    Given rules, settings, severities and names to ignore or redact add to the file's. Others
    replace them.
    """
    values = {k: v for k, v in config.items() if k in OPTIONS and OPTIONS[k].about in abouts}
    if "cleaning" in abouts and not (given.get("resplit") or values.get("resplit")):
        values.pop("stratify", None)  # It is then the sample's.
        if not any({**values, **given}.get(name) for name in ("shuffle", "fix")):
            values.pop("seed", None)
    for name, value in given.items():
        if name not in values:
            values[name] = value
        elif value is not None:
            values[name] = _combined(name, values[name], value)
    return values


def _combined(name: str, stored: Any, given: Any) -> Any:
    if name not in ("rules", "set", "ignore", "severity", "redact") or given is False:
        return given
    first, second = (OPTIONS[name].check(name, value) for value in (stored, given))
    if isinstance(first, bool) or isinstance(second, bool):
        return True if True in (first, second) else first or second
    return first | second if isinstance(first, dict) else (*first, *second)
