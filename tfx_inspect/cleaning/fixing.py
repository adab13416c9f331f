"""Turns the fixes of some cases into the arguments of `clean` that they stand for."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any

from tfx_inspect.checks.base import Case, Check
from tfx_inspect.checks.fixes import Rewrite
from tfx_inspect.checks.selectors import Selector
from tfx_inspect.errors import InspectError
from tfx_inspect.options.declarations import Options
from tfx_inspect.options.rules import Rule
from tfx_inspect.util.names import sql_name

Found = Sequence[tuple[Check, Case]]


def arguments_of(fixed: Found, dropped: Found) -> dict[str, Any]:
    """Those that mend the `fixed` cases, and drop the records of the others."""
    rewrites: dict[str, list[Rewrite]] = defaultdict(list)
    removed, others = dict[str, None](), dict[str, Any]()
    for _, case in fixed:
        assert case.fix
        rewrites[str(case.feature)] += case.fix.rewrites
        removed |= {str(case.feature): None} if case.fix.drops_feature else {}
        others |= case.fix.arguments
    rules = [case.cause for _, case in dropped if isinstance(case.cause, Rule)]
    drop = (
        str(Selector(check.code, case.problem.name, None, case.feature))
        for check, case in dropped
        if not isinstance(case.cause, Rule)
    )
    arguments = {
        "drop": list(dict.fromkeys(drop)),
        "rules": [rule.expression for rule in rules],
        "set": {n: _nested(n, own) for n, own in rewrites.items() if own and n not in removed},
        "drop_features": list(removed),
    }
    return {name: value for name, value in arguments.items() if value} | others


def _nested(name: str, rewrites: Iterable[Rewrite]) -> str:
    from tfx_inspect.expressions.text import without_needless_quotes

    expression = sql_name(name)
    for rewrite in sorted(dict.fromkeys(rewrites), key=lambda each: each.stage):
        expression = rewrite.before + expression + rewrite.after
    return without_needless_quotes(expression)


def with_arguments(options: Options, arguments: Mapping[str, Any]) -> Options:
    """The options with those of the fixes. The user's own shares and shards come first."""
    settings = {n: e for n, e in arguments.get("set", {}).items() if n not in options.drop_features}
    removed = arguments.get("drop_features", [])
    for name in options.set.keys() & {*settings, *removed}:
        raise InspectError(f"Both set and fix would change {name!r}. Leave it to one of them.")
    moves = ("resplit", "stratify", "shuffle", "shards")
    given = {n: arguments[n] for n in moves if n in arguments and not getattr(options, n)}
    return replace(
        options.updated(**given),
        set=options.set | settings,
        drop_features=tuple(dict.fromkeys([*options.drop_features, *removed])),
    )


def without_values(arguments: Mapping[str, Any], options: Options) -> dict[str, Any]:
    """The arguments as they are shown. Expressions lose their literals, if those are redacted."""
    if not options.redact:
        return dict(arguments)
    from tfx_inspect.expressions.literals import without_literals

    shown, settings = dict(arguments), arguments.get("set", {})
    if settings:
        shown["set"] = {
            name: without_literals(text) if options.hides(name) else text
            for name, text in settings.items()
        }
    if "rules" in shown:
        shown["rules"] = list(map(without_literals, shown["rules"]))
    return shown
