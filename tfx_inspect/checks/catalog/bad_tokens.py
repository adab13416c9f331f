"""Token ids beyond the vocabulary, wrong masks, and only padding.

Why it hurts: An embedding lookup fails, the model attends to the wrong tokens, or the loss is NaN.

Example: `vocab.txt` has 500 lines, and two records have the ids 500 and 9,041.

Remedy: Encode the text again with the right vocabulary, and make the mask from the final ids.
Dropping is safe for records that are all padding.
"""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any, cast

from tfx_inspect.accumulators.hits import RecordHits
from tfx_inspect.checks.base import Case, Check, Problem, Scope, skipped
from tfx_inspect.checks.common.traits import measured_range, trait_case
from tfx_inspect.errors import quoted_list
from tfx_inspect.measures.config import Extra
from tfx_inspect.measures.scan import Scan
from tfx_inspect.roles.examined import trait_hits
from tfx_inspect.roles.tokens.role import Tokens
from tfx_inspect.storage.files import base_name

BEYOND = Problem(
    "beyond",
    "warning",
    "Token ids lie beyond the vocabulary.",
    "{feature} has ids beyond the {size} tokens of {file} in {some}: {ids}.",
    "An embedding lookup fails on such an id on a CPU, and gives zeros on a GPU. Unless they are "
    "added tokens or buckets for unknown words, another vocabulary encoded the text.",
)
OTHER_VOCABULARY = Problem(
    "other-vocabulary",
    "warning",
    "The vocabulary differs from the tokens that the records hold.",
    "{file} has other tokens for the ids of {feature} than {pieces:q} has.",
    "Another vocabulary made the ids, so this one turns them into nonsense.",
    "none",
)
WRONG_MASK = Problem(
    "wrong-mask",
    "warning",
    "A mask hides tokens, or keeps padding.",
    "{feature} has a mask, {mask:q}, that {how} in {some}.",
    "The model then misses tokens, or attends to padding. Make the mask after padding and cutting "
    "the ids, and from them.",
)
ALL_PADDING = Problem(
    "all-padding",
    "warning",
    "A record is all padding.",
    "{feature} is all padding in {some}.",
    "A mean or a loss over no tokens is NaN. Drop those records, unless they are meant so.",
)


def find(scan: Scan) -> Iterator[Case]:
    for feature in scan.with_roles("tokens"):
        role = cast(Tokens, feature.role)
        figures: dict[str, Any] = {
            "size": role.size,
            "file": base_name(str(role.vocabulary)),
            "pieces": role.pieces,
        }
        if ends := measured_range(feature, "beyond"):
            ids = ends[0] if ends[0] == ends[1] else f"from {ends[0]} to {ends[1]}"
            yield trait_case(
                BEYOND, feature, ("beyond", None), figures=figures, values={"ids": ids}
            )
        if role.is_contradicted:
            hits = {None: RecordHits(feature.records)}
            yield Case(OTHER_VOCABULARY, feature.name, hits, figures=figures)
        for how in trait_hits(feature, "mask"):
            figures = {"mask": role.examined_features, "how": how}
            yield trait_case(WRONG_MASK, feature, ("mask", how), figures=figures)
        yield trait_case(ALL_PADDING, feature, ("empty", None))


def scope(scan: Scan) -> Scope:
    features = scan.with_roles("tokens")
    if bare := [each.name for each in features if not cast(Tokens, each.role).vocabulary]:
        reason = f"The ids of {quoted_list(bare, 3)} had no vocabulary to be checked against."
        return Scope(True, reason)
    return Scope() if features else skipped("No feature holds token ids.")


_PROBLEMS = (BEYOND, OTHER_VOCABULARY, WRONG_MASK, ALL_PADDING)
CHECK = Check("bad-tokens", __doc__, _PROBLEMS, find, (Extra.ROLES,), scope)
