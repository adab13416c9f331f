"""Whether a check applies to a scan, and how much of the data it covers."""

from __future__ import annotations

from typing import NamedTuple

from tfx_inspect.profile.scan import Scan
from tfx_inspect.profile.table import MAX_TABLED


class Scope(NamedTuple):
    """`reason` is a sentence on why a check is skipped, or on what it did not cover.

    It is `notable` if the data may well have the fault unseen. The verdict then repeats it.
    """

    applies: bool = True
    reason: str = ""
    notable: bool = False


def skipped(reason: str, notable: bool = False) -> Scope:
    return Scope(False, reason, notable)


def always(scan: Scan) -> Scope:
    return Scope()


def with_features(scan: Scan) -> Scope:
    if any(split.examples for split in scan.splits.values()):
        return Scope()
    return skipped("No record is an Example, so no feature was checked.", notable=True)


def with_splits(scan: Scan) -> Scope:
    if sum(bool(split.records) for split in scan.splits.values()) > 1:
        return Scope()
    return skipped("There is no second split to compare with.", notable=True)


def with_training_split(scan: Scan) -> Scope:
    scope = combined_scope(with_features(scan), with_splits(scan))
    if scope.applies and not scan.training:
        return skipped("No split is named as training, so drift was not checked.", notable=True)
    return scope


def with_label(scan: Scan) -> Scope:
    if not (scope := with_features(scan)).applies:
        return scope
    if scan.config.label is None:
        reason = "No label found, so label checks were skipped; name it with label= or --label."
        return skipped(reason, notable=True)
    if scan.label is None:
        return skipped("The label has no values, or was left out.", notable=True)
    role = scan.label.role
    if scan.label.sequence or role.is_media or not role.can_be_label:
        return skipped("The label is no class or number, so label checks were skipped.", True)
    return Scope()


def with_classes(scan: Scan) -> Scope:
    if (scope := with_label(scan)).applies and not scan.classes:
        return skipped("The label is not a class.")
    return scope


def within_feature_limit(scan: Scan) -> Scope:
    """For the checks that look at a table of the features."""
    if len(scan.features) <= MAX_TABLED:
        return Scope()
    reason = f"Only the {MAX_TABLED:,} commonest features were compared by label and by file."
    return Scope(True, reason, notable=True)


def combined_scope(*scopes: Scope) -> Scope:
    """The first scope that skips the check, or else all that limit it."""
    for scope in scopes:
        if not scope.applies:
            return scope
    reasons = dict.fromkeys(scope.reason for scope in scopes if scope.reason)
    return Scope(True, " ".join(reasons), any(scope.notable for scope in scopes))
