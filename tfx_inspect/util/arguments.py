"""Checks of the plain arguments that users pass."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Sequence
from numbers import Integral, Real
from typing import Any

from tfx_inspect.errors import InspectError, quoted_list


def whole_number(argument: str, value: Any, minimum: int = -(1 << 63)) -> int:
    if (
        isinstance(value, bool)
        or not isinstance(value, Integral)
        or not minimum <= int(value) < 1 << 63
    ):
        bound = f" of {minimum} or more" if minimum >= 0 else ""
        raise InspectError(f"{argument} must be a whole number{bound}, not {value!r}.")
    return int(value)


def share(argument: str, value: Any) -> float:
    if isinstance(value, bool) or not isinstance(value, Real) or not 0 <= float(value) <= 1:
        raise InspectError(f"{argument} must be a share from 0 to 1, such as 0.05, not {value!r}.")
    return float(value)


def switch(argument: str, value: Any) -> bool:
    """Text is refused, since "false" would count as true."""
    if isinstance(value, str):
        raise InspectError(f"{argument} must be true or false, with no quotes, not {value!r}.")
    return bool(value)


def one_of(argument: str, value: Any, choices: Sequence[str]) -> Any:
    if value not in choices:
        listed = f"{quoted_list(choices[:-1])} or {choices[-1]!r}"
        raise InspectError(f"{argument} must be {listed}, not {value!r}.")
    return value


def feature_name(argument: str, name: Any) -> str | None:
    if name is not None and not isinstance(name, str):
        raise InspectError(f"{argument} must be a feature's name, not {name!r}.")
    return name


def names_in(argument: str, value: Any) -> tuple[str, ...]:
    """One name or several, as a tuple."""
    single = isinstance(value, str) or not isinstance(value, Iterable)
    names = () if value is None else (value,) if single else tuple(value)
    if not all(isinstance(name, str) for name in names):
        raise InspectError(f"{argument} must be a name or a list of names, not {value!r}.")
    return tuple(dict.fromkeys(names))


def names_from(given: Iterable[str], known: Collection[str]) -> list[str]:
    """The names in flags such as `a,b`. A comma or a space that is part of a known name stays."""
    names = []
    for text in given:
        pieces = text.split(",")
        while pieces:
            runs = ((end, ",".join(pieces[:end])) for end in range(len(pieces), 0, -1))
            matches = ((end, n) for end, run in runs for n in (run, run.strip()) if n in known)
            end, name = next(matches, (1, pieces[0].strip()))
            if name or not text.strip(", "):
                names.append(name)
            del pieces[:end]
    return list(dict.fromkeys(names))
