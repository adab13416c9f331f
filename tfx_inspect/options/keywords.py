"""Lets a function take the options as `**options`, and still list them in `help`."""

from __future__ import annotations

import inspect
from collections.abc import Callable, Collection, Iterable, Mapping
from typing import Any, TypeVar

from tfx_inspect.csv_input.options import CsvReading
from tfx_inspect.errors import suggestion
from tfx_inspect.options.config_file import read_config, with_config
from tfx_inspect.options.csv import csv_reading
from tfx_inspect.options.declarations import FOR_CSV, OPTIONS, About, Options

T = TypeVar("T")

_CONFIG = "A TOML file with any of the options. Those that are passed here come first."


def takes_options(abouts: Collection[About]) -> Callable[[T], T]:
    """Adds these options to a signature, and to the docstring's last section, which is `Args`."""

    def decorate(target: T) -> T:
        function: Any = target.__init__ if isinstance(target, type) else target  # type: ignore[misc]
        signature = inspect.signature(function)
        parameters = [p for p in signature.parameters.values() if p.kind is not p.VAR_KEYWORD]
        docs = _keywords(abouts)
        for name in (name for name in docs if name not in signature.parameters):
            default = getattr(Options(), name, None)
            default = None if default in ((), {}) else default
            parameters.append(
                inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=default)
            )
        function.__signature__ = signature.replace(parameters=parameters)
        lines = "".join(f"\n    {name}: {doc}" for name, doc in docs.items())
        target.__doc__ = inspect.cleandoc(target.__doc__ or "") + lines
        return target

    return decorate


def check_keywords(caller: str, given: Iterable[str], abouts: Collection[About]) -> None:
    """Raises Python's usual TypeError for a keyword that is no option, and suggests the nearest."""
    for name in given:
        if name not in _keywords(abouts):
            hint = suggestion(name, _keywords(abouts))
            raise TypeError(f"{caller}() got an unexpected keyword argument {name!r}.{hint}")


def keyword_values(
    caller: str, keywords: Mapping[str, Any], abouts: Collection[About]
) -> dict[str, Any]:
    """The options among a call's keywords, with those of its `config`.

    The config file's CSV options are left to `csv_keywords`, since they need not apply.
    """
    check_keywords(caller, keywords, abouts)
    given = {name: value for name, value in keywords.items() if name != "config"}
    return with_config(read_config(keywords.get("config")), given, set(abouts) - {"csv"})


def csv_keywords(keywords: Mapping[str, Any]) -> CsvReading:
    """How a call's keywords, and its `config`, say that CSV files are read."""
    return csv_reading(keywords, read_config(keywords.get("config")))


def _keywords(abouts: Collection[About]) -> dict[str, str]:
    docs = {name: o.doc for name, o in OPTIONS.items() if o.doc and o.about in abouts}
    # `load` takes only the CSV options, and would have to ignore the rest of a file.
    return docs if tuple(abouts) == FOR_CSV else docs | {"config": _CONFIG}
