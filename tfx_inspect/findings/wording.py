"""Turns a case into words. That is the last step, and nothing reads the words again.

A template is a format string. It may use the case's figures and values, and these:

    {feature} {split} {label} {training}   Quoted names. `split` lists all of the case's splits.
    {count} {records} {some}               `12`, `12 records` and `12 records (0.4%)`.
    {about}                                `about ` if the count is an estimate.

    {n:#box/boxes}   `1 box` or `2 boxes`. The plural can be left out.
    {n:is|are}       The first word if n is 1.
    {share:%}        A percentage.
    {names:q}        A name or a list of names, quoted. `q3` lists at most three.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

from tfx_inspect.checks.base import Case, Check
from tfx_inspect.errors import quoted_list
from tfx_inspect.measures.scan import Scan
from tfx_inspect.util.printing import counted, number_text, quoted_value, share_text, visible

WITHHELD = "…"

_LISTED_VALUES = 5


def statement(scan: Scan, check: Check, case: Case) -> str:
    """What was seen. A value that is redacted never reaches the template."""
    is_hidden = case.values and _is_hidden(scan, case)
    values = {
        name: WITHHELD if is_hidden else value_text(each) for name, each in case.values.items()
    }
    text = case.problem.says.format_map(_Fields(scan, check, case, values))
    return text[0].upper() + text[1:] if case.problem.says.startswith("{about}") else text


def advice(scan: Scan, check: Check, case: Case) -> str:
    """The likely cause and the fix. It is given no values."""
    return case.problem.advice.format_map(_Fields(scan, check, case, {}))


def value_text(value: Any) -> str:
    """A string, a number or a list of them, as it reads in a message. A `str` is ready to print."""
    if isinstance(value, list):
        more = " and more" if len(value) > _LISTED_VALUES else ""
        return " or ".join(map(value_text, value[:_LISTED_VALUES])) + more
    if isinstance(value, bytes):
        return quoted_value(value)
    return number_text(value) if isinstance(value, float) else visible(str(value))


def _is_hidden(scan: Scan, case: Case) -> bool:
    options = scan.config.options
    if case.feature is None:
        return bool(options.redact)
    return any(map(options.hides, (case.feature, *case.quotes)))


def _some(scan: Scan, check: Check, case: Case) -> str:
    among = scan.records if case.feature is None else scan.examples
    among = sum(scan.splits[split].records for split in case.hits) if check.per_split else among
    return f"{counted(case.count, 'record')} ({share_text(case.count, among)})"


_STANDARD: dict[str, Callable[[Scan, Check, Case], Any]] = {
    "feature": lambda scan, check, case: quoted_list([case.feature or ""]),
    "split": lambda scan, check, case: quoted_list(filter(None, case.hits)),
    "label": lambda scan, check, case: quoted_list([scan.config.label or ""]),
    "training": lambda scan, check, case: quoted_list([scan.main_split]),
    "count": lambda scan, check, case: case.count,
    "records": lambda scan, check, case: counted(case.count, "record"),
    "some": _some,
    "about": lambda scan, check, case: "about " if case.approximate else "",
}


@dataclass(slots=True)
class _Fields:
    """What a template may use. Each is worked out only if it does."""

    scan: Scan
    check: Check
    case: Case
    values: Mapping[str, str]

    def __getitem__(self, name: str) -> Any:
        if name in self.values:
            return self.values[name]
        if name in self.case.figures:
            return _Figure(self.case.figures[name])
        return _Figure(_STANDARD[name](self.scan, self.check, self.case))


@dataclass(slots=True)
class _Figure:
    value: Any

    def __format__(self, spec: str) -> str:
        value = self.value
        if not spec:
            return visible(value) if isinstance(value, str) else f"{value:,}"
        if spec.startswith("#"):
            return counted(value, *spec[1:].split("/"))
        if "|" in spec:
            return spec.split("|")[value != 1]
        if spec.startswith("q"):
            return quoted_list([value] if isinstance(value, str) else value, int(spec[1:] or 8))
        return share_text(value, 1) if spec == "%" else format(value, spec)
