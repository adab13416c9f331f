"""Options that are applied to a report that was made earlier."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import TypeVar

from msgspec import UNSET

from tfx_inspect.checks.catalog.baseline_drift import CHECK as DRIFT
from tfx_inspect.checks.registry import selectors, validate_codes
from tfx_inspect.checks.selectors import Selector
from tfx_inspect.errors import unknown_name
from tfx_inspect.findings.checking import IGNORED, matched_ignores
from tfx_inspect.options.declarations import OPTIONS, Options
from tfx_inspect.report.known import with_known
from tfx_inspect.results.finding import SEVERITIES, CheckResult, Finding
from tfx_inspect.results.report import Contents, Feature, LeftOut, Transformation
from tfx_inspect.results.rows import Row
from tfx_inspect.results.trend import Baselines
from tfx_inspect.sources.source import DEFAULT_SPLIT
from tfx_inspect.util.arguments import names_from

T = TypeVar("T")


def narrowed(contents: Contents, options: Options, only_splits: Sequence[str] = ()) -> Contents:
    """The report without some splits, features or findings. All else would take a new scan."""
    all_splits = [split.name for split in contents.splits]
    if DEFAULT_SPLIT not in all_splits and DEFAULT_SPLIT in names_from(only_splits, all_splits):
        only_splits = ()
    splits = _chosen("split", only_splits, all_splits)
    all_features = list(dict.fromkeys(feature.name for feature in contents.features))
    features = _chosen("feature", options.features or (), all_features)
    own = [check.code for check in contents.checks]
    validate_codes(options, own)
    ignores = selectors(options, options.ignore, own)
    ignored, unmatched = matched_ignores(options, all_features, all_splits, own)
    before = contents.left_out or LeftOut()
    left_out = LeftOut(
        [*before.splits, *(name for name in all_splits if name not in splits)],
        [*before.features, *(name for name in all_features if name not in features)],
        list(dict.fromkeys([*before.findings, *ignored])),
        before.pooled,
        before.filters,
        before.keys,
        before.files,
        before.spans,
    )
    groups = contents.groups
    if groups:  # They are of all splits together.
        kept = [feature for feature in groups.features if feature.name in features]
        groups = replace(groups, features=kept) if len(splits) == len(all_splits) else UNSET

    def is_wanted(finding: Finding) -> bool:
        about: list[str | None] = [*finding.features] or [finding.feature]
        silencing = [each for each in ignores if each.code == finding.code]
        if finding.split is not None and only_splits and finding.split not in splits:
            return False
        return any(
            (name is None or not options.features or name in features)
            and not any(each.takes(finding.problem, finding.split, name) for each in silencing)
            for name in about
        )

    findings = [
        replace(finding, severity=options.severity.get(finding.code, finding.severity))
        for finding in filter(is_wanted, contents.findings)
    ]
    findings.sort(key=lambda finding: SEVERITIES.index(finding.severity))
    within = replace(
        contents,
        splits=[split for split in contents.splits if split.name in splits],
        features=_features_within(contents.features, splits, features),
        rows=[_row_within(row, features) for row in contents.rows if row.address.split in splits],
        findings=findings,
        checks=[_narrowed_check(check, findings, ignores) for check in contents.checks],
        notes=[*contents.notes, *unmatched],
        label=contents.label if contents.label in features else None,
        left_out=left_out or UNSET,
        groups=groups,
        transform=contents.transform and _narrowed_transform(contents.transform, splits, features),
        baselines=contents.baselines and _narrowed_baselines(contents.baselines, findings),
    )
    return with_known(within, options.known)


def _narrowed_baselines(whole: Baselines, findings: list[Finding]) -> Baselines:
    names = {
        n for each in findings if each.code == DRIFT.code for n in (each.feature, *each.features)
    }
    return replace(whole, trends=[trend for trend in whole.trends if trend.feature in names])


def _narrowed_transform(whole: Transformation, splits: set[str], names: set[str]) -> Transformation:
    derivations = [each for each in whole.derivations if each.name in names]
    raw = {name for each in derivations for name in each.sources}
    return replace(
        whole,
        derivations=derivations,
        raw_features=_features_within(whole.raw_features, splits, raw),
        raw_records={name: count for name, count in whole.raw_records.items() if name in splits},
        rows=[
            replace(each, raw=_row_within(each.raw, raw), cells=_within(each.cells, names))
            for each in whole.rows
            if each.raw.address.split in splits
        ],
    )


def _features_within(features: list[Feature], splits: set[str], names: set[str]) -> list[Feature]:
    return [replace(f, splits=_within(f.splits, splits)) for f in features if f.name in names]


def _row_within(row: Row, names: set[str]) -> Row:
    return replace(row, cells=_within(row.cells, names), namesakes=_within(row.namesakes, names))


def _within(by_name: dict[str, T], names: set[str]) -> dict[str, T]:
    return {name: each for name, each in by_name.items() if name in names}


def _narrowed_check(
    check: CheckResult, findings: list[Finding], ignores: list[Selector]
) -> CheckResult:
    if Selector(check.code) in ignores:
        return CheckResult(check.code, "skipped", check.about, IGNORED)
    if check.status == "found" and all(finding.code != check.code for finding in findings):
        return replace(check, status="partial" if check.notable else "passed")
    return check


def only_features(reports: list[Contents], given: Sequence[str]) -> list[Contents]:
    """The reports with only the named features, each of which some report must have."""
    known = list(dict.fromkeys(f.name for contents in reports for f in contents.features))
    names = _chosen("feature", given, known)
    return [replace(c, features=[f for f in c.features if f.name in names]) for c in reports]


def _chosen(what: str, given: Sequence[str], known: list[str]) -> set[str]:
    names = names_from(given, known)
    for name in names:
        if name not in known:
            raise unknown_name(what, name, known)
    return set(names or known)


def options_needing_a_scan(contents: Contents, options: Options, given: Iterable[str]) -> list[str]:
    """Those of the given options that the report does not meet, and cannot be made to."""
    made_with = Options(
        label=None if contents.label_guess == "weak" else contents.label, seed=contents.seed
    )
    is_met = {name: getattr(options, name) == getattr(made_with, name) for name in OPTIONS}
    is_met["label"] |= options.label is None
    is_met["by"] |= bool(contents.groups and contents.groups.by == options.by)
    is_met["deep"] |= contents.deep
    hidden = {feature.name for feature in contents.features if options.hides(feature.name)}
    named = () if isinstance(options.redact, bool) else options.redact
    is_met["redact"] |= contents.redacted is not UNSET and {*hidden, *named} <= {*contents.redacted}
    is_met["sample_size"] = all(
        split.sampled == min(options.sample_size, split.records or 0) for split in contents.splits
    )
    # A rule's own severity comes first, and a finding does not say whose it has.
    rules = (rule for finding in contents.findings for rule in finding.options.get("rules", ()))
    is_met["severity"] = "rule-violation" not in options.severity or not any(
        rule.get("severity") for rule in rules
    )
    return [n for n in given if (OPTIONS[n].changes_scan or n == "severity") and not is_met[n]]
