"""What it takes to find a finding's records again: its options, and a line that mends it."""

from __future__ import annotations

import shlex
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from itertools import product
from typing import Any

import msgspec

from tfx_inspect.checks.base import Case
from tfx_inspect.checks.common.damage import DAMAGE
from tfx_inspect.checks.own import source_of
from tfx_inspect.checks.selectors import Selector
from tfx_inspect.findings.checking import Outcome
from tfx_inspect.findings.grouping import Group
from tfx_inspect.findings.wording import WITHHELD
from tfx_inspect.measures.scan import Scan
from tfx_inspect.options.declarations import OPTIONS, Options
from tfx_inspect.options.own_checks import CheckSource
from tfx_inspect.options.rules import Rule
from tfx_inspect.results.finding import Finding
from tfx_inspect.sources.csv_files import csv_arguments
from tfx_inspect.storage import files

_OUTPUT = "cleaned"
_MOST_NAMES = 30  # A line that would have to name more selectors or paths is left out.


def with_cleaning(finding: Finding, scan: Scan, group: Group, outcome: Outcome) -> Finding:
    """The finding with its `options` and its line."""
    if not (group.blames or group.has_fix or _is_damage(group)):
        return finding
    options = _options_for(group, scan.config.options)
    if scan.config.options.redact and (masked := _masked(options)) != options:
        return replace(finding, options=masked)
    arguments = _arguments(scan, group, outcome, options) if _is_cleanable(scan, group) else {}
    arguments |= csv_arguments(scan.source) if arguments else {}
    if group.has_fix:
        is_whole = all(case.fix for case in group.cases)
        finding = replace(finding, remedy=group.problem.fix if is_whole else "mend them")
    if arguments:
        call = _call(scan, arguments)
        python = call and f"import tfx_inspect; {call}"
        finding = replace(finding, clean=_line(scan, arguments) or call, python=python)
    return replace(finding, options=options)


def _options_for(group: Group, options: Options) -> dict[str, Any]:
    """Those that bear on which records are blamed, and are not at their defaults."""
    own = replace(
        options,
        checks=(),  # A report never names code to run.
        rules=tuple(case.cause for case in group.cases if isinstance(case.cause, Rule)),
        spec=tuple(each for each in options.spec if each.name in group.features)
        if group.check.code == "spec-mismatch"
        else (),
    )
    # Keys are sorted, since the component gets its options that way.
    encode = partial(msgspec.json.encode, order="deterministic")
    return {
        name: msgspec.json.decode(encode(value))
        for name, option in OPTIONS.items()
        if option.about == "records" and (value := getattr(own, name)) != getattr(Options(), name)
    }


def _masked(options: dict[str, Any]) -> dict[str, Any]:
    """The options without the values of the data that they may hold."""
    masked = dict(options)
    if options.keys() & {"where", "rules"}:
        from tfx_inspect.expressions.literals import without_literals
    if "where" in options:
        masked["where"] = without_literals(options["where"])
    if "rules" in options:
        rules = options["rules"]
        masked["rules"] = [r | {"expression": without_literals(r["expression"])} for r in rules]
    if "class_names" in options:
        lists = options["class_names"].items()
        masked["class_names"] = {name: WITHHELD if isinstance(v, dict) else v for name, v in lists}
    return masked


def _is_cleanable(scan: Scan, group: Group) -> bool:
    """Not if the records are not at fault, or `clean` would refuse, or would see other data."""
    source = scan.source
    if scan.filters or source.pooled or group.problem.remedy == "keep":
        return False
    if source.transform and any(case.fix and case.fix.changes_records for case in group.cases):
        return False  # Serving would not get the change.
    if group.severity == "info" and any(case.blames and not case.fix for case in group.cases):
        return False  # A note is no reason to lose a record.
    if source.left_out and any(split.artifacts for split in source.splits.values()):
        return False
    if group.check.code == "missing-shard":  # There is nothing to drop.
        return False
    if scan.config.options.features is not None and group.cases[0].pairs:
        return False  # What chance explains depends on the features that were left out.
    most = Counter[str]()  # Each feature may blame other records.
    for case in group.cases if group.blames else ():
        most.update({split: hits.count for split, hits in case.hits.items() if not case.fix})
    limit = Options().max_share
    return bool(scan.records) and all(most[n] <= limit * s.records for n, s in scan.splits.items())


def _arguments(
    scan: Scan, group: Group, outcome: Outcome, options: dict[str, Any]
) -> dict[str, Any]:
    """Empty if no line of a fair length mends just these cases."""
    given = {k: v for k, v in options.items() if k not in ("ignore", "features", "redact")}
    # Any damage stops a run, unless its code is named.
    drop = [each.check.code for each in outcome.groups if _is_damage(each)]
    fix: list[str] = []
    if "rules" in given:
        given["rules"] = [rule["expression"] for rule in given["rules"]]
        fix = [group.check.code] if group.has_fix else []
    elif not _is_damage(group):
        if not (own := next(_selections(scan, group, outcome), None)):
            return {}
        (fix if group.has_fix else drop)[:0] = map(str, own)
    if source := source_of(group.check.code, scan.config.options.checks):
        given["checks"] = [source.path or source]
    lists = {"fix": fix, "drop": list(dict.fromkeys(drop))}
    return {name: codes for name, codes in lists.items() if codes} | given


def _selections(scan: Scan, group: Group, outcome: Outcome) -> Iterator[list[Selector]]:
    """Each list of selectors that takes the group's cases and no others, the simplest first."""
    code, every = group.check.code, outcome.cases[group.check]
    own = {_key(case, split) for case in group.cases for split in case.hits}
    # `clean` looks at every feature and record, and may then meet cases that this scan did not.
    has_seen_all = not any(r.reason for r in outcome.results if r.code == code)
    has_all_features = scan.config.options.features is None
    for by_split, by_problem, by_feature in product((False, True), repeat=3):
        if not (has_seen_all or by_problem) or not (
            has_seen_all and has_all_features or by_feature
        ):
            continue
        found = {
            Selector(
                code, p if by_problem else None, s if by_split else None, f if by_feature else None
            )
            for p, s, f in own
        }
        if len(found) <= _MOST_NAMES and own == {
            _key(case, split)
            for case in every
            for split in case.hits
            if (case.has_remedy if group.has_fix else case.blames)
            and any(each.drops(case, split) for each in found)
        }:
            yield sorted(found, key=str)


def _key(case: Case, split: str | None) -> tuple[str, str | None, str | None]:
    return case.problem.name, split, case.feature


def _is_damage(group: Group) -> bool:
    return group.check.code in DAMAGE and group.severity == "error"


def _line(scan: Scan, arguments: dict[str, Any]) -> str | None:
    """For an artifact it is the component, and for paths the command, if that has the flags."""
    source = scan.source
    if any(split.artifacts for split in source.splits.values()):
        return f"tfx_inspect.ExampleCleaner(examples, {_keywords(arguments)})"
    paths = source.opened_as if isinstance(source.opened_as, list) else []
    splits = [word for name in scan.splits if source.left_out for word in ("--split", name)]
    if not 0 < len(paths) <= _MOST_NAMES or (flags := _flags(arguments)) is None:
        return None
    safe = [f"./{path}" if path.startswith("-") else path for path in paths]
    words = ["tfx-inspect", "clean", *safe, "-o", _OUTPUT, *splits, *flags]
    return shlex.join(words) if all(map(str.isprintable, words)) else None


def _call(scan: Scan, arguments: dict[str, Any]) -> str | None:
    """The library's `clean`, on the paths of the data."""
    source = scan.source
    data: Any = source.opened_as
    if not data or source.left_out:
        data = {name: [file.path for file in split.files] for name, split in source.splits.items()}
        folders = {name: files.join(source.description, files.SPLIT_PREFIX + name) for name in data}
        is_inside = (path.startswith(f"{folders[name]}/") for name in data for path in data[name])
        if not source.left_out and all(is_inside):  # As in an artifact.
            data = [source.description]
    if (sum(map(len, data.values())) if isinstance(data, dict) else len(data)) > _MOST_NAMES:
        return None
    data = data[0] if isinstance(data, list) and len(data) == 1 else data
    return f"tfx_inspect.clean({data!r}, {_OUTPUT!r}, {_keywords(arguments)})"


def _keywords(arguments: dict[str, Any]) -> str:
    return ", ".join(f"{name}={_python(value)}" for name, value in arguments.items())


def _python(value: Any) -> str:
    """A check of the user's goes by its function's name."""
    if isinstance(value, list) and value and isinstance(value[0], CheckSource):
        return f"[{value[0].function.function.__name__}]"
    return repr(value)


def _flags(arguments: dict[str, Any]) -> list[str] | None:
    """None if an argument has no form as a flag."""
    words = []
    for name, value in arguments.items():
        flag = OPTIONS[name].flag
        items = [*value.values()] if isinstance(value, dict) else value
        if not flag or (isinstance(items, list) and not all(isinstance(v, str) for v in items)):
            return None
        if isinstance(value, dict):
            items = [f"{feature}={path}".removeprefix("=") for feature, path in value.items()]
        items = items if isinstance(items, list) else [items]
        words += [flag.name] if value is True else [w for v in items for w in (flag.name, str(v))]
    return words
