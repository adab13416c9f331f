"""The list of feature kinds."""

from __future__ import annotations

from typing import TYPE_CHECKING

from tfx_inspect.checks.base import Check
from tfx_inspect.checks.registry import CHECKS
from tfx_inspect.kinds.base import FeatureKind
from tfx_inspect.kinds.image.kind import Images
from tfx_inspect.kinds.plain import PLAIN_KINDS
from tfx_inspect.kinds.text.kind import Text
from tfx_inspect.profile.presample import Presample

if TYPE_CHECKING:
    from tfx_inspect.options.declarations import Options

# The first that recognises a feature has it.
KINDS: list[type[FeatureKind]] = [Images, Text]


def recognise(presample: Presample, options: Options) -> dict[str, FeatureKind]:
    """The kind of each feature that one recognises, in the order of KINDS and then of names."""
    found: dict[str, FeatureKind] = {}
    for kind in KINDS:
        for name, instance in sorted(kind.recognise(presample, options).items()):
            found.setdefault(name, instance)
    return found


def is_categorical(role: str) -> bool:
    """Whether a stored feature's role has its strings compared value by value."""
    return any(kind.role == role and kind.is_categorical for kind in (*PLAIN_KINDS, *KINDS))


def all_checks() -> list[Check]:
    """The general checks and those of every kind."""
    checks = [*CHECKS, *(check for kind in KINDS for check in kind.checks)]
    return sorted(checks, key=lambda check: check.rank)
