"""The options that name findings. The checks settle later whether their codes exist."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from typing import Any

from tfx_inspect.errors import InspectError
from tfx_inspect.options.rules import SEVERITIES
from tfx_inspect.util.arguments import names_in, one_of


def checked_codes(argument: str, given: Any) -> tuple[str, ...]:
    """Takes selectors such as "code:feature", or (code, feature) items, or {code: features}."""
    if isinstance(given, Mapping):
        given = [
            (code, name) for code, names in given.items() for name in names_in(argument, names)
        ]
    if isinstance(given, Iterable) and not isinstance(given, str):
        given = [":".join(item) if isinstance(item, (tuple, list)) else item for item in given]
    return names_in(argument, given)


def checked_severities(argument: str, given: Any) -> dict[str, Any]:
    if not isinstance(given, Mapping | None):
        raise InspectError(
            f'{argument} must give a severity for each code, as in {{"duplicates": "error"}}, '
            f"not {given!r}."
        )
    return {
        str(code): one_of(f"The severity of {code}", severity, SEVERITIES)
        for code, severity in (given or {}).items()
    }
