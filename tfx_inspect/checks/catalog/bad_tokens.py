"""Token ids beyond the vocabulary, wrong padding or masks, and tags out of step.

Why it hurts: An embedding lookup fails, the model attends to the wrong tokens or learns their
neighbours' tags, or the loss is NaN.

Example: `vocab.txt` has 500 lines, and two records have the ids 500 and 9,041.

Remedy: Encode the text again with the right vocabulary, and make the mask and the tags from the
final ids. Dropping is safe for records that are all padding.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator
from typing import Any, cast

from tfx_inspect.accumulators.hits import RecordHits
from tfx_inspect.checks.base import Case, Check, Problem, Scope, skipped
from tfx_inspect.checks.common.traits import measured_range, trait_case
from tfx_inspect.errors import quoted_list
from tfx_inspect.measures.config import Extra
from tfx_inspect.measures.scan import Scan
from tfx_inspect.measures.scanned_feature import ScannedFeature
from tfx_inspect.roles.examined import trait_hits
from tfx_inspect.roles.tokens.role import Tokens
from tfx_inspect.roles.tokens.tags import AHEAD, BEHIND, CONVENTIONS, ON_PADDING, SHORT
from tfx_inspect.roles.tokens.vocabularies import read_tokens
from tfx_inspect.statistics.across import total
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
SHARED_PADDING = Problem(
    "shared-padding",
    "warning",
    "The padding has the id of the unknown token or of a word, and no mask tells them apart.",
    "{feature} is padded with {id}, which is also {token} in {file}: {tokens:,} of its {among:,} "
    "tokens ({share:%}) have that id, in {some}.",
    "A mask that is made from the ids, as by mask_zero=True, hides those tokens. Give the padding "
    "an id of its own, or store a mask that is made from the lengths.",
    "keep",
)
PADDING_INSIDE = Problem(
    "padding-inside",
    "info",
    "The padding's 0 is also among the tokens, and no vocabulary names it as a token.",
    "{feature} is padded with 0, and has it among its tokens too in {some}: {tokens:,} of "
    "{among:,} ({share:%}).",
    "If it also stands for unknown words, a mask that is made from the ids hides them. Give the "
    "padding an id of its own.",
    "keep",
)
MISALIGNED_TAGS = Problem(
    "misaligned-tags",
    "warning",
    "Per-token tags are one place ahead of their tokens or behind, end early, or lie on padding.",
    "{tags:q} {how} {feature} in {at_least}{some}{sign}.",
    "The model then learns each word with another's tag. Give the tags a place for every special "
    "token and word piece, such as -100, and pad them as the ids are.",
    "keep",
)
_HOW = {
    AHEAD: ("is one place ahead of", ": the opening token has a tag, and the last word has none"),
    BEHIND: ("is one place behind", ": the closing token has a tag, and the first word has none"),
    SHORT: ("ends before the last word of", ""),
    ON_PADDING: ("has tags on the padding of", ""),
}
# What looks like a fault is the writer's convention, if there is one record that plainly follows
# that for every so many.
_BY_CONVENTION = 4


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
            figures = {"mask": role.padding.mask, "how": how}
            yield trait_case(WRONG_MASK, feature, ("mask", how), figures=figures)
        yield trait_case(ALL_PADDING, feature, ("empty", None))
        yield from _shared_padding(feature, role)
        yield from _misaligned_tags(feature, role)


def _shared_padding(feature: ScannedFeature, role: Tokens) -> Iterator[Case]:
    totals = sum((each.totals for each in feature.accumulators.values()), Counter[str]())
    if tokens := totals["lookalikes"]:
        among = totals["ids"] - totals["padding"]
        figures: dict[str, Any] = {
            "tokens": tokens,
            "among": among,
            "share": tokens / max(among, 1),
        }
        values: dict[str, Any] = {}
        if role.padding.is_token:
            id_, path = role.padding.id or 0, str(role.vocabulary)
            figures["file"] = base_name(path)
            values = {"id": id_, "token": read_tokens(path).piece(id_).encode()}
        problem = SHARED_PADDING if values else PADDING_INSIDE
        yield trait_case(problem, feature, ("lookalikes", None), figures=figures, values=values)


def _misaligned_tags(feature: ScannedFeature, role: Tokens) -> Iterator[Case]:
    counts = Counter({key: total(hits) for key, hits in trait_hits(feature, "tags").items()})
    for tags in role.tags:
        for fault, (how, sign) in _HOW.items():
            count = counts[tags.feature, fault]
            if count > _BY_CONVENTION * counts[tags.feature, CONVENTIONS.get(fault)]:
                # Where the filler is also a tag, a record whose ends have that tag shows nothing.
                at_least = "at least " if tags.filler_is_tag and count < feature.records else ""
                figures = {"tags": tags.feature, "how": how, "sign": sign, "at_least": at_least}
                trait = "tags", (tags.feature, fault)
                yield trait_case(MISALIGNED_TAGS, feature, trait, figures=figures)


def scope(scan: Scan) -> Scope:
    features = scan.with_roles("tokens")
    if bare := [each.name for each in features if not cast(Tokens, each.role).vocabulary]:
        reason = f"The ids of {quoted_list(bare, 3)} had no vocabulary to be checked against."
        return Scope(True, reason)
    return Scope() if features else skipped("No feature holds token ids.")


_PROBLEMS = (
    BEYOND,
    OTHER_VOCABULARY,
    WRONG_MASK,
    ALL_PADDING,
    SHARED_PADDING,
    PADDING_INSIDE,
    MISALIGNED_TAGS,
)
CHECK = Check("bad-tokens", __doc__, _PROBLEMS, find, (Extra.ROLES,), scope)
