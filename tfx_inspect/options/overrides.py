"""Checks of the options that say what a feature holds, and the forms of their flags."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any

from tfx_inspect.errors import InspectError
from tfx_inspect.storage.files import plain_path
from tfx_inspect.util.arguments import one_of, whole_number


def checked_tokens(argument: str, given: Any) -> dict[str, Any]:
    def check(name: str, value: Any) -> Any:
        if isinstance(value, str | os.PathLike):
            return plain_path(value)
        if not isinstance(value, bool):
            raise InspectError(
                f"For {name!r}, give a vocabulary's path, True or None, not {value!r:.60}."
            )
        return value or None

    return _by_feature(argument, given, "{'input_ids': 'vocab.txt'}", check)


def checked_waveforms(argument: str, given: Any) -> dict[str, Any]:
    def check(name: str, value: Any) -> Any:
        from tfx_inspect.options.layouts import PCM_DTYPES

        if isinstance(value, bool):
            return {} if value else None
        own = dict(value) if isinstance(value, Mapping) else {"rate": value}
        for key, item in own.items():
            one_of(f"A key for {name!r}", key, ("rate", "dtype", "channels"))
            what = f"The {key} of {name!r}"
            own[key] = (
                one_of(what, item, PCM_DTYPES)
                if key == "dtype"
                else whole_number(what, item, minimum=1)
            )
        return own

    return _by_feature(argument, given, "{'audio': 16000}", check)


def checked_arrays(argument: str, given: Any) -> dict[str, Any]:
    def check(name: str, value: Any) -> Any:
        from tfx_inspect.options.layouts import parse_overrides

        layout = value if isinstance(value, Mapping) else {"dtype": value}
        return None if value is False else parse_overrides({name: layout})[name]

    return _by_feature(argument, given, "{'vector': 'float32'}", check)


def checked_class_names(argument: str, given: Any) -> dict[str, Any]:
    """The label's are under the name "". Ids become text, as in JSON."""

    def check(name: str, value: Any) -> Any:
        if isinstance(value, str | os.PathLike):
            return plain_path(value)
        is_listed = isinstance(value, Iterable)
        pairs = list(
            value.items() if isinstance(value, Mapping) else enumerate(value if is_listed else ())
        )
        if not pairs or not all(
            str(id_).isdecimal() and isinstance(text, str) for id_, text in pairs
        ):
            raise InspectError(
                f"{argument} takes a path, a list of names or names by id, not {value!r:.60}."
            )
        return {str(id_): str(text) for id_, text in pairs}

    by_feature = isinstance(given, Mapping) and not all(str(key).isdecimal() for key in given)
    is_none = given is None or (isinstance(given, Mapping) and not given)
    return _by_feature(argument, given if by_feature or is_none else {"": given}, "", check)


def _by_feature(
    argument: str, given: Any, example: str, check: Callable[[str, Any], Any]
) -> dict[str, Any]:
    """None for a feature means that it holds no such thing."""
    if not isinstance(given, Mapping | None) or not all(
        isinstance(name, str) for name in given or ()
    ):
        raise InspectError(
            f"{argument} must be a dict by feature, as in {example}, not {given!r:.60}."
        )
    return {name: None if v is None else check(name, v) for name, v in (given or {}).items()}


def token_flags(values: Sequence[str]) -> dict[str, Any]:
    """FEATURE=FILE, FEATURE=none or FEATURE."""
    parts = (value.partition("=") for value in values)
    return {name: None if path == "none" else path or True for name, _, path in parts}


def waveform_flags(values: Sequence[str]) -> dict[str, Any]:
    """FEATURE=RATE:DTYPE:CHANNELS with any part left out, or FEATURE=none."""
    given: dict[str, Any] = {}
    for name, _, text in (value.partition("=") for value in values):
        parts = zip(("rate", "dtype", "channels"), text.split(":", 2), strict=False)
        own = {key: int(part) if part.isdecimal() else part for key, part in parts if part}
        given[name] = None if text == "none" else own
    return given


def class_name_flags(values: Sequence[str]) -> dict[str, Any]:
    """FILE, FEATURE=FILE or FEATURE=none."""
    parts = (
        ("", "", value) if os.path.exists(value) else value.rpartition("=") for value in values
    )
    return {name: None if path == "none" else path for name, _, path in parts}
