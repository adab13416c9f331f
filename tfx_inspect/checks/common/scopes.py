"""Scopes that several checks have: what the data must be like for them to apply."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace

from tfx_inspect.checks.base import Case, Scope, skipped, with_features
from tfx_inspect.errors import quoted_list
from tfx_inspect.measures.scan import Scan
from tfx_inspect.sources.csv_files import csv_tables

_NAME_IT = "name it with label= or --label."


def always(scan: Scan) -> Scope:
    return Scope()


def with_csv(scan: Scan) -> Scope:
    return Scope() if csv_tables(scan.source) else skipped("The data is not CSV.")


def with_splits(scan: Scan) -> Scope:
    if sum(bool(split.records) for split in scan.splits.values()) > 1:
        return Scope()
    return skipped("There is no second split to compare with.", notable=True)


def with_label(scan: Scan) -> Scope:
    if not (scope := with_features(scan)).applies:
        return scope
    if scan.config.label is None:
        likely = " or ".join(quoted_list([name]) for name in scan.config.label_choice.candidates)
        reason = f"No label found, so label checks were skipped; {_NAME_IT}"
        return skipped(reason + (f" It may be {likely}." if likely else ""), notable=True)
    if scan.label is None:
        return skipped("The label has no values, or was left out.", notable=True)
    role = scan.label.role
    if scan.label.sequence or role.is_media or not role.can_be_label:
        return skipped("The label is no class or number, so label checks were skipped.", True)
    if not scan.label.is_label:
        return Scope(
            True, f"The label is a weak guess, so findings about it are notes; {_NAME_IT}", True
        )
    return Scope()


def with_classes(scan: Scan) -> Scope:
    if (scope := with_label(scan)).applies and not scan.classes:
        return skipped("The label is not a class.")
    return scope


def with_role(role: str, reason: str) -> Callable[[Scan], Scope]:
    """The scope of a check that is skipped, for this `reason`, unless a feature has the role."""
    return lambda scan: Scope() if scan.with_roles(role) else skipped(reason)


def combined_scope(*scopes: Scope) -> Scope:
    """The first scope that skips the check, or else all that limit it."""
    for scope in scopes:
        if not scope.applies:
            return scope
    reasons = dict.fromkeys(scope.reason for scope in scopes if scope.reason)
    return Scope(True, " ".join(reasons), any(scope.notable for scope in scopes))


def unless_filtered(find: Callable[[Scan], Iterable[Case]]) -> Callable[[Scan], Iterator[Case]]:
    """Drops the cases of features that a `where` filter names: the filter made them uniform."""

    def find_others(scan: Scan) -> Iterator[Case]:
        named = {name for each in scan.filters for name in each.features or ()}
        return (case for case in find(scan) if case.feature not in named)

    return find_others


def resting_on_label(find: Callable[[Scan], Iterable[Case]]) -> Callable[[Scan], Iterator[Case]]:
    """Where the label is a weak guess, makes the cases notes, with no remedy."""

    def find_notes(scan: Scan) -> Iterator[Case]:
        for case in find(scan):
            if scan.config.label_choice.guess == "weak":
                advice = "That rests on a guess. If {label} is the label, " + _NAME_IT
                problem = replace(case.problem, advice=advice, remedy="none")
                case = replace(case, problem=problem, severity="info", pinned=True)
                case = replace(case, mask=None, lister=None, fix=None)
            yield case

    return find_notes
