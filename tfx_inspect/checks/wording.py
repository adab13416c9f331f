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

import string
from typing import Any

from tfx_inspect.checks.base import Case, Check
from tfx_inspect.errors import quoted_list
from tfx_inspect.profile.scan import Scan
from tfx_inspect.util.printing import counted, number_text, quoted_value, share_text, visible

WITHHELD = "…"

_LISTED_VALUES = 5


def statement(scan: Scan, check: Check, case: Case) -> str:
    """What was seen. A value that is redacted never reaches the template."""
    is_hidden = _is_hidden(scan, case)
    values = {name: _Value(None if is_hidden else value) for name, value in case.values.items()}
    text = _FORMATTER.vformat(case.problem.says, (), _figures(scan, check, case) | values)
    return text[0].upper() + text[1:] if case.problem.says.startswith("{about}") else text


def advice(scan: Scan, check: Check, case: Case) -> str:
    """The likely cause and the fix. It is given no values."""
    return _FORMATTER.vformat(case.problem.advice, (), _figures(scan, check, case))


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


def _figures(scan: Scan, check: Check, case: Case) -> dict[str, Any]:
    splits = [split for split in case.hits if split is not None]
    among = scan.records if case.feature is None else scan.examples
    among = sum(scan.splits[split].records for split in splits) if check.per_split else among
    records = counted(case.count, "record")
    return {
        "feature": quoted_list([case.feature or ""]),
        "split": quoted_list(splits),
        "label": quoted_list([scan.config.label or ""]),
        "training": quoted_list([scan.main_split] if scan.splits else []),
        "count": case.count,
        "records": records,
        "some": f"{records} ({share_text(case.count, among)})",
        "about": "about " if case.approximate else "",
        **case.figures,
    }


class _Value:
    def __init__(self, value: Any) -> None:
        self._text = WITHHELD if value is None else value_text(value)

    def __format__(self, _: str) -> str:
        return self._text


class _Formatter(string.Formatter):
    def format_field(self, value: Any, spec: str) -> str:
        if spec.startswith("#"):
            return counted(value, *spec[1:].split("/"))
        if "|" in spec:
            return spec.split("|")[value != 1]
        if spec == "%":
            return share_text(value, 1)
        if spec.startswith("q"):
            return quoted_list([value] if isinstance(value, str) else value, int(spec[1:] or 8))
        if isinstance(value, str):
            return visible(value)
        return format(value, spec or ("," if isinstance(value, int) else ""))


_FORMATTER = _Formatter()
