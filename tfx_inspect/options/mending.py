"""The options that change records or move them: their checks, and their form as flags."""

from __future__ import annotations

import math
import re
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from tfx_inspect.errors import InspectError
from tfx_inspect.util.arguments import share, whole_number

# The splits' names and shares, in the order that `order_by` fills them.
Shares = tuple[tuple[str, float], ...]

# The names that TFX's ExampleGen allows.
_SPLIT_NAME = re.compile(r"[A-Za-z0-9][A-Za-z0-9_-]*")
_ROUNDING = 0.0015  # Thirds may be written as 0.333.
_MAX_SHARDS = 99_999  # A file's name has five digits for them.
_ASSIGNMENT = re.compile(r'\s*(?:"((?:[^"]|"")*)"\s*|([^=]+?)\s*)=(.*)', re.DOTALL)


def checked_settings(argument: str, given: Any) -> dict[str, str]:
    if not isinstance(given, Mapping | None) or not all(
        n and isinstance(n, str) for n in given or ()
    ):
        raise InspectError(
            f'{argument} must give an expression for each feature, as in {{"miles": "nullif(miles, '
            f'-999)"}}, not {given!r:.60}.'
        )
    for expression in (given or {}).values():
        from tfx_inspect.expressions.validation import checked_expression

        checked_expression(expression, what="expression")
    return dict(given or {})


def checked_shares(argument: str, given: Any) -> Shares:
    if given is None or given == ():
        return ()
    if not isinstance(given, Mapping) or not given:
        raise InspectError(
            f'{argument} must give a share for each split, as in {{"train": 0.8, "eval": 0.2}}, '
            f"not {given!r:.60}."
        )
    for name, own in given.items():
        if not isinstance(name, str) or not _SPLIT_NAME.fullmatch(name):
            raise InspectError(f"A split's name takes letters, digits, - and _, and not {name!r}.")
        if not share(f"The share of {name!r}", own):
            raise InspectError(f"The share of {name!r} is 0. Leave that split out.")
    if abs((total := math.fsum(given.values())) - 1) > _ROUNDING:
        raise InspectError(f"The shares of {argument} add up to {total:g}, and must add up to 1.")
    return tuple((name, float(own)) for name, own in given.items())


def checked_shards(argument: str, given: Any) -> int | None:
    if given is not None and whole_number(argument, given, minimum=1) > _MAX_SHARDS:
        raise InspectError(f"{argument} can be {_MAX_SHARDS:,} at most, not {given:,}.")
    return given and int(given)


def setting_flags(values: Sequence[str]) -> dict[str, str]:
    """A name with an equals sign, or with a space at either end, goes in double quotes."""
    return _assignments("--set", values, "'miles=nullif(miles, -999)'", str)


def share_flags(values: Sequence[str]) -> dict[str, float]:
    parts = [part for value in values for part in value.split(",")]
    return _assignments("--resplit", parts, "train=0.8,eval=0.2", float)


def _assignments(
    flag: str, texts: Sequence[str], example: str, read: Callable[[str], Any]
) -> dict[str, Any]:
    found = {}
    for text in texts:
        wrong = InspectError(f"{flag} must be written as in {example}, not {text!r}.")
        if not (match := _ASSIGNMENT.fullmatch(text)):
            raise wrong
        name = match[2] or match[1].replace('""', '"')
        if name in found:
            raise InspectError(f"{flag} gives {name!r} twice.")
        try:
            found[name] = read(match[3])
        except ValueError:
            raise wrong from None
    return found
