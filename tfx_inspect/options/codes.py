"""Checks of the options that name finding codes."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from typing import Any

from tfx_inspect.errors import InspectError, unknown_name
from tfx_inspect.options.rules import SEVERITIES
from tfx_inspect.util.arguments import names_in, one_of


def checked_codes(argument: str, given: Any) -> tuple[str, ...]:
    """Takes "code", "code:feature" and (code, feature) items, or {code: features}."""
    if isinstance(given, Mapping):
        given = [
            (code, name) for code, names in given.items() for name in names_in(argument, names)
        ]
    if isinstance(given, str):
        given = code_flags([given])
    if isinstance(given, Iterable):
        given = [":".join(item) if isinstance(item, (tuple, list)) else item for item in given]
    items = names_in(argument, given)
    for item in items:
        _check_of(item.partition(":")[0])
    return items


def code_flags(values: Iterable[str]) -> list[str]:
    """Commas part the items. After a colon, one is part of the name unless a code follows it."""
    items: list[str] = []
    for value in values:
        for at, part in enumerate(value.split(",")):
            if at and ":" in items[-1] and part.partition(":")[0] not in _checks():
                items[-1] += f",{part}"
            else:
                items.append(part)
    return items


def droppable_codes(argument: str, given: Any) -> tuple[str, ...]:
    """As `checked_codes`, for those that blame records or report damage."""
    from tfx_inspect.checks.damage import DAMAGE

    items = checked_codes(argument, given)
    for item in items:
        if item not in DAMAGE:
            check_blames(item)
    return items


def check_blames(item: str) -> None:
    """Raises an error unless a "code" or "code:feature" can have records behind it."""
    from tfx_inspect.checks.damage import DAMAGE

    code, _, feature = item.partition(":")
    if feature and code == "duplicates":
        raise InspectError(
            "duplicates are of whole records, and take no feature. To compare records by "
            f"{feature!r} alone, name it in identity= or --identity."
        )
    if _check_of(code).blames:
        return
    if code in DAMAGE:
        raise InspectError(
            f"{code} blames no records that can be read. `tfx-inspect verify` lists the damage, "
            f"and `tfx-inspect clean --drop {code}` leaves it out."
        )
    raise InspectError(
        f"{code} blames no records: it is about a feature, a split or the data as a whole. Its "
        "findings say what to do."
    )


def checked_severities(argument: str, given: Any) -> dict[str, Any]:
    if not isinstance(given, Mapping | None):
        raise InspectError(
            f'{argument} must give a severity for each code, as in {{"duplicates": "error"}}, '
            f"not {given!r}."
        )
    return {
        _check_of(code).code: one_of(f"The severity of {code}", severity, SEVERITIES)
        for code, severity in (given or {}).items()
    }


def _check_of(code: str) -> Any:
    if code not in (checks := _checks()):
        raise unknown_name("finding code", code, checks)
    return checks[code]


def _checks() -> dict[str, Any]:
    from tfx_inspect.kinds.registry import all_checks

    return {check.code: check for check in all_checks()}
