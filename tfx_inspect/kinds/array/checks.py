"""Checks of arrays. All but the one for zero vectors widen a general check to numbers in bytes."""

from __future__ import annotations

from collections.abc import Iterator

from tfx_inspect.checks.base import Check, Observation, Widening, each_where, has_role, with_any
from tfx_inspect.checks.values import NON_FINITE_ADVICE
from tfx_inspect.kinds.examined import observe_trait, trait_cases
from tfx_inspect.model.finding import Severity
from tfx_inspect.profile.across import FeatureAcrossSplits, total

# Zero vectors in more records than this stand for a missing value, on purpose.
_FEW = 0.2
# Arrays of other lengths are odd up to this share, among at least so many records.
_ODD_SHARE, _MIN_RECORDS = 0.05, 20


def _non_finite(feature: FeatureAcrossSplits) -> Iterator[Observation]:
    severity: Severity | None = "error" if feature.is_label else None
    return observe_trait(
        feature, ("non-finite", None), "holds NaN or an infinity", NON_FINITE_ADVICE, severity
    )


def _unreadable(feature: FeatureAcrossSplits) -> Iterator[Observation]:
    advice = "Decoding fails there. Write all alike, or give their form with arrays= or --array."
    for how in trait_cases(feature, "bad"):
        yield from observe_trait(feature, ("bad", how), how, advice, "warning", stops_reading=True)


def _odd_lengths(feature: FeatureAcrossSplits) -> Iterator[Observation]:
    cases = trait_cases(feature, "length")
    usual, *others = cases or [0]
    records = sum(map(total, cases.values()))
    is_rare = (
        records >= _MIN_RECORDS
        and others
        and records - total(cases[usual]) <= max(1, _ODD_SHARE * records)
    )
    is_other_dtype = len(others) == 1 and (others[0] == 2 * usual or usual == 2 * others[0])
    advice = (
        "They will not batch. Twice or half as many means another dtype: cast before tobytes()."
    )
    for other in others if is_rare or is_other_dtype else ():
        says, after = f"holds {other:,} numbers", f", and otherwise {usual:,}"
        yield from observe_trait(feature, ("length", other), says, advice, after=after)


def _zero_vectors(feature: FeatureAcrossSplits) -> Iterator[Observation]:
    count = total(trait_cases(feature, "zero").get(None, {}))
    return observe_trait(
        feature,
        ("zero", None),
        "is all zeros",
        "Normalising it, or a cosine, gives NaN. The encoder probably failed or had no input.",
        "info" if max(1, _FEW * feature.records) < count < feature.records else None,
    )


_ARRAYS, _EMBEDDINGS = has_role("tensor", "embedding"), has_role("embedding")

CHECKS = (
    Check(
        "zero-vector",
        212,
        "warning",
        "Embeddings that are all zeros",
        each_where(_EMBEDDINGS, _zero_vectors),
        scope=with_any(_EMBEDDINGS, "No feature holds embeddings."),
    ),
    Widening("non-finite", has_role("tensor", "embedding", "image"), _non_finite),
    Widening("malformed-value", _ARRAYS, _unreadable),
    Widening("odd-length", _ARRAYS, _odd_lengths),
)
