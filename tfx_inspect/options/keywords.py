"""Lets a function take the options as `**options`, and still list them in `help`."""

from __future__ import annotations

import inspect
import textwrap
from collections.abc import Iterable
from typing import Any, TypeVar

from tfx_inspect.errors import nearest
from tfx_inspect.options.declarations import OPTIONS, Options

T = TypeVar("T")


def takes_options(target: T) -> T:
    """Adds each option to the signature, and to the docstring's last section, which is `Args`."""
    function: Any = target.__init__ if isinstance(target, type) else target  # type: ignore[misc]
    signature = inspect.signature(function)
    parameters = [p for p in signature.parameters.values() if p.kind is not p.VAR_KEYWORD]
    lines = []
    for name in _keywords():
        lines.append(f"{name}: {OPTIONS[name].doc}")
        if name not in signature.parameters:
            default = getattr(Options(), name)
            default = None if default in ((), {}) else default
            parameters.append(
                inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=default)
            )
    function.__signature__ = signature.replace(parameters=parameters)
    target.__doc__ = inspect.cleandoc(target.__doc__ or "") + textwrap.indent(
        "\n".join(["", *lines]), "    "
    )
    return target


def check_keywords(caller: str, given: Iterable[str]) -> None:
    """Raises Python's usual TypeError for a keyword that is no option, and suggests the nearest."""
    for name in given:
        if name not in _keywords():
            match = nearest(name, _keywords())
            hint = f" Did you mean {match!r}?" if match else ""
            raise TypeError(f"{caller}() got an unexpected keyword argument {name!r}.{hint}")


def _keywords() -> list[str]:
    return [name for name, option in OPTIONS.items() if option.doc]
