"""The check of token ids."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING, cast

from tfx_inspect.checks.base import Check, Observation, each_where, has_role, with_any
from tfx_inspect.checks.scope import Scope
from tfx_inspect.errors import quoted_list
from tfx_inspect.kinds.examined import observe_trait, trait_cases
from tfx_inspect.profile.across import FeatureAcrossSplits, total
from tfx_inspect.profile.scan import Scan
from tfx_inspect.sketches.hits import RecordHits
from tfx_inspect.storage.files import base_name
from tfx_inspect.util.printing import visible

if TYPE_CHECKING:
    from tfx_inspect.kinds.tokens.kind import Tokens

_TOKENS = has_role("tokens")
# More records than this that are all padding stand for a text that is optional.
_FEW = 0.2


def _kind(feature: FeatureAcrossSplits) -> Tokens:
    return cast("Tokens", feature.role)


def _beyond(feature: FeatureAcrossSplits) -> Iterator[Observation]:
    found = [n for each in feature.accumulators.values() if (n := each.numbers["beyond"]).count]
    if not found:
        return
    kind = _kind(feature)
    low, high = min(each.minimum for each in found), max(each.maximum for each in found)
    yield from observe_trait(
        feature,
        ("beyond", None),
        f"has ids beyond the {kind.size:,} tokens of {visible(base_name(str(kind.vocabulary)))}",
        "An embedding lookup fails on such an id on a CPU, and gives zeros on a GPU. Unless they "
        "are added tokens or buckets for unknown words, another vocabulary encoded the text.",
        after=f": {low}" if low == high else f", from {low} to {high}",
    )


def _other_tokens(feature: FeatureAcrossSplits) -> Iterator[Observation]:
    if (kind := _kind(feature)).is_contradicted:
        detail = (
            f"{visible(base_name(str(kind.vocabulary)))} has other tokens for the ids of "
            f"{feature.quoted} than {quoted_list([str(kind.pieces)])} has."
        )
        advice = "Another vocabulary made the ids, so this one turns them into nonsense."
        yield Observation(None, feature.name, RecordHits(feature.records), detail, advice)


def _masks(feature: FeatureAcrossSplits) -> Iterator[Observation]:
    for how in trait_cases(feature, "mask"):
        yield from observe_trait(
            feature,
            ("mask", how),
            f"has a mask, {quoted_list(_kind(feature).examined_features)}, that {how}",
            "The model then misses tokens, or attends to padding. Make the mask after padding and "
            "cutting the ids, and from them.",
        )


def _all_padding(feature: FeatureAcrossSplits) -> Iterator[Observation]:
    count = total(trait_cases(feature, "empty").get(None, {}))
    yield from observe_trait(
        feature,
        ("empty", None),
        "is all padding",
        "A mean or a loss over no tokens is NaN. Drop those records, unless they are meant so.",
        "info" if _FEW * feature.records < count < feature.records else None,
    )


def _with_tokens(scan: Scan) -> Scope:
    scope = with_any(_TOKENS, "No feature holds token ids.")(scan)
    bare = [f.name for f in scan.features if _TOKENS(f) and not _kind(f).vocabulary]
    if not bare:
        return scope
    return Scope(
        True, f"The ids of {quoted_list(bare, 3)} had no vocabulary to be checked against."
    )


CHECKS = (
    Check(
        "bad-tokens",
        145,
        "warning",
        "Token ids beyond the vocabulary, wrong masks, and only padding",
        each_where(_TOKENS, _beyond, _other_tokens, _masks, _all_padding),
        scope=_with_tokens,
    ),
)
