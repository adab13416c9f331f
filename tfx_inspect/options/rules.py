"""The user's rules, from any of the forms that they are given in."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, fields
from typing import Any, Literal

from tfx_inspect.errors import InspectError, unknown_name
from tfx_inspect.util.arguments import one_of, share

# As in the report's model, which is too slow to import for every command.
Severity = Literal["error", "warning", "info"]
SEVERITIES = ("error", "warning", "info")


@dataclass(frozen=True)
class Rule:
    """An expression that is to be false for no more than the share `tolerance` of the records."""

    expression: str
    name: str | None = None
    severity: Severity | None = None
    tolerance: float = 0.0


def checked_rules(argument: str, rules: Any) -> tuple[Rule, ...]:
    """Takes expressions or dicts of a Rule's fields: one, a list of them, or a dict by name."""
    if isinstance(rules, Mapping) and "expression" not in rules:
        return tuple(_rule(rule, name) for name, rule in rules.items())
    is_one = isinstance(rules, (str, Mapping)) or not isinstance(rules, Iterable)
    return tuple(dict.fromkeys(map(_rule, () if rules is None else [rules] if is_one else rules)))


def _rule(given: Any, name: Any = None) -> Rule:
    from tfx_inspect.expressions.validation import checked_expression

    if isinstance(given, Rule):
        return given
    values = {"name": name, **(given if isinstance(given, Mapping) else {"expression": given})}
    keys = [each.name for each in fields(Rule)]
    for key in values.keys() - set(keys):
        raise InspectError(f"In a rule: {unknown_name('key', key, keys)}")
    if "expression" not in values:
        raise InspectError(
            f'A rule needs an expression, such as "age >= 0". This has none: {given}'
        )
    if not isinstance(name := values["name"], str | None):
        raise InspectError(f"A rule's name must be text, not {name!r}.")
    severity = values.get("severity")
    return Rule(
        checked_expression(values["expression"], what="rule").text,
        name,
        None if severity is None else one_of("A rule's severity", severity, SEVERITIES),
        share("A rule's tolerance", values.get("tolerance", 0)),
    )
