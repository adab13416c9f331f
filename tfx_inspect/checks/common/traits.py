"""Cases from the traits that a role notes of each record, such as a sound's rate."""

from __future__ import annotations

from functools import partial
from typing import Any

import numpy as np

from tfx_inspect.checks.base import Case, Problem
from tfx_inspect.measures.scanned_feature import ScannedFeature
from tfx_inspect.passes.selection import Filter
from tfx_inspect.records.batch import Batch
from tfx_inspect.roles.examined import ExaminedRole, Trait, trait_hits


def trait_case(problem: Problem, feature: ScannedFeature, trait: Trait, **more: Any) -> Case:
    """The records that have a trait, if any do. `more` has other fields of the case."""
    role, hits = feature.role, trait_hits(feature, trait[0]).get(trait[1], {})
    assert isinstance(role, ExaminedRole)
    needed = [feature.name, *role.examined_features]
    mask = Filter(partial(_has_trait, role, feature.name, trait), features=needed)
    return Case(problem, feature.name, hits, mask, **more)


def measured_range(feature: ScannedFeature, measure: str) -> tuple[Any, Any] | None:
    """The lowest and the highest of the numbers that the feature's role has noted, if any."""
    found = [n for each in feature.accumulators.values() if (n := each.numbers[measure]).count]
    return (min(n.minimum for n in found), max(n.maximum for n in found)) if found else None


def _has_trait(role: ExaminedRole, name: str, trait: Trait, batch: Batch) -> np.ndarray:
    mask = np.zeros(len(batch), bool)
    mask[batch.shared(("traits", name), lambda: role.examine(name, batch)).rows.get(trait, [])] = (
        True
    )
    return mask
