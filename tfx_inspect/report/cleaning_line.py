"""What it takes to find a finding's records again: its options, and a line that drops them."""

from __future__ import annotations

import shlex
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import msgspec

from tfx_inspect.checks.damage import DAMAGE
from tfx_inspect.checks.grouping import Draft
from tfx_inspect.checks.redaction import without_literals
from tfx_inspect.checks.rules import RULE_VIOLATION
from tfx_inspect.model.finding import Finding
from tfx_inspect.options.declarations import OPTIONS, Options
from tfx_inspect.profile.scan import Scan

_OUTPUT = "cleaned"
_NAMED_FEATURES = 30  # A line that would have to name more is left out.
# These bear on one code alone.
_OWN_OPTIONS = {"rules": RULE_VIOLATION, "spec": "spec-mismatch"}
# A line names these, and does not spell them out.
_UNSPELLED = ("spec", "images")


def with_cleaning(scan: Scan, draft: Draft, drafts: Sequence[Draft]) -> Finding:
    """The draft's finding, with its `options` and its line."""
    finding = draft.finding
    if not draft.blames and not _is_damage(finding):
        return finding
    options = _options_for(finding.code, scan.config.options)
    if scan.config.options.redact and (masked := _masked(options)) != options:
        return replace(finding, options=masked)
    arguments = _arguments(draft, drafts, options) if _is_cleanable(scan, draft) else {}
    line = _line(scan, arguments) if arguments else None
    return replace(finding, clean=line, options=options)


def _options_for(code: str, options: Options) -> dict[str, Any]:
    """Those that bear on which records are blamed, and are not at their defaults."""
    values = {
        name: getattr(options, name)
        for name, option in OPTIONS.items()
        if option.about == "records" and _OWN_OPTIONS.get(name, code) == code
        if getattr(options, name) != getattr(Options(), name)
    }
    # Keys are sorted, since the component gets its options that way.
    encode = partial(msgspec.json.encode, order="deterministic")
    return {name: msgspec.json.decode(encode(value)) for name, value in values.items()}


def _masked(options: dict[str, Any]) -> dict[str, Any]:
    """An expression may hold a value of the data."""
    masked = dict(options)
    if "where" in options:
        masked["where"] = without_literals(options["where"])
    if "rules" in options:
        rules = options["rules"]
        masked["rules"] = [r | {"expression": without_literals(r["expression"])} for r in rules]
    return masked


def _is_cleanable(scan: Scan, draft: Draft) -> bool:
    """Not if `clean` would refuse, or would see other records than the scan did."""
    if scan.filters or scan.source.pooled or any(seen.harmless for seen in draft.observations):
        return False
    if scan.source.left_out and any(split.artifacts for split in scan.source.splits.values()):
        return False
    if draft.finding.code == "missing-shard":  # There is nothing to drop.
        return False
    most = Counter[str | None]()  # Each feature may blame other records.
    for seen in draft.observations if draft.blames else ():
        most[seen.split] += seen.hits.count
    limit = Options().max_share
    return any(split.records for split in scan.splits.values()) and all(
        most[name] <= limit * split.records for name, split in scan.splits.items()
    )


def _arguments(draft: Draft, drafts: Sequence[Draft], options: dict[str, Any]) -> dict[str, Any]:
    """Empty if no line of a fair length drops just these records."""
    code, features = draft.finding.code, draft.finding.features
    given = {k: v for k, v in options.items() if k not in ("ignore", "features", "redact")}
    # Any damage stops a run, unless its code is named.
    damage = [each.finding.code for each in drafts if _is_damage(each.finding)]
    if code == RULE_VIOLATION:
        rule = options["rules"][int(draft.observations[0].cause)]["expression"]
        return ({"drop": list(dict.fromkeys(damage))} if damage else {}) | {"rules": [rule]}
    is_alone = sum(other.finding.code == code for other in drafts) == 1
    is_narrowed = "ignore" in options or "features" in options
    by_feature = is_narrowed or not is_alone
    if by_feature and len(features) > _NAMED_FEATURES:
        return {}
    items = [f"{code}:{name}" for name in features] if features and by_feature else [code]
    return {"drop": list(dict.fromkeys([*items, *damage])), **given}


def _is_damage(finding: Finding) -> bool:
    return finding.code in DAMAGE and finding.severity == "error"


def _line(scan: Scan, arguments: dict[str, Any]) -> str:
    """For an artifact it is the component, for one path the command, and otherwise the library."""
    keywords = ", ".join(f"{k}={k if k in _UNSPELLED else repr(v)}" for k, v in arguments.items())
    if any(split.artifacts for split in scan.source.splits.values()):
        return f"tfx_inspect.ExampleCleaner(examples, {keywords})"
    path = scan.source.description
    words = ["tfx-inspect", "clean", f"./{path}" if path.startswith("-") else path, "-o", _OUTPUT]
    for split in scan.splits if scan.source.left_out else ():
        words += ["--split", split]
    for name, value in arguments.items():
        if (flag := OPTIONS[name].flag) and name not in _UNSPELLED:
            items = value if isinstance(value, list) else [value]
            if isinstance(value, dict):
                items = [f"{feature}={path}".removeprefix("=") for feature, path in value.items()]
            words += (
                [flag.name] if value is True else [w for v in items for w in (flag.name, str(v))]
            )
    is_named = scan.source.is_one_path and not arguments.keys() & set(_UNSPELLED)
    by_feature = (v for each in arguments.values() if isinstance(each, dict) for v in each.values())
    if (
        is_named
        and all(isinstance(each, str) for each in by_feature)
        and all(map(str.isprintable, words))
    ):
        return shlex.join(words)
    return f"tfx_inspect.clean(data, {_OUTPUT!r}, {keywords})"
