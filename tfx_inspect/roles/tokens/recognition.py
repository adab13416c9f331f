"""Tells lists of token ids from other lists of integers, by their names and their values."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from itertools import groupby

from tfx_inspect.roles.tokens.padding import IGNORE_INDEX
from tfx_inspect.util.names import words_in

_TOKEN_WORDS = {"token", "tokens", "wordpiece", "wordpieces", "subword", "subwords", "bpe"}
_WITH_IDS = {"input", "word", "words", "text", "lm", "sentence"}
# Names that tokens often have, and other things too.
_LOOSE_WORDS = {
    *("input", "inputs", "target", "targets", "source", "src", "tgt", "label", "labels", "text"),
    *("sentence", "query", "question", "answer", "context", "caption", "prompt", "review", "words"),
    *("title", "doc", "document", "summary", "transcript", "chosen", "rejected", "response"),
}
_OTHER_WORDS = {
    *("type", "types", "mask", "masks", "segment", "segments", "segmentation", "position"),
    *("positions", "length", "lengths", "count", "counts", "offset", "offsets", "start", "starts"),
    *("end", "ends", "map", "weight", "weights", "tag", "tags", "shape", "bbox", "orig"),
}
_BYTE_VALUES = 256


def token_evidence(name: str, lists: Sequence[Sequence[int]]) -> tuple[bool, str] | None:
    """Whether it is only a guess that these are token ids, and why they seem so. None if not."""
    words, distinct = words_in(name), {id_ for ids in lists for id_ in ids} - {IGNORE_INDEX}
    if words & _OTHER_WORDS or len(distinct) < 8 or max(map(len, lists)) < 3:
        return None
    if sum(id_ < -1 for id_ in distinct) > 1 or max(distinct) >= 1 << 24:
        return None
    runs = [[id_ for id_, _ in groupby(ids) if id_ != IGNORE_INDEX] for ids in lists]
    long = [ids for ids in runs if len(ids) > 3]
    # Sets of classes, places and the numbers of words mostly rise.
    if 2 * sum(ids[1:-1] == sorted(ids[1:-1]) for ids in long) > len(long) > 2:
        return None
    if words & _TOKEN_WORDS or (words & {"id", "ids"} and words & _WITH_IDS):
        return False, "the name says so"
    if not (words & _LOOSE_WORDS or words <= {"id", "ids"}) or max(distinct) < _BYTE_VALUES:
        return None
    if 2 * sum(IGNORE_INDEX in ids for ids in lists) > len(lists):
        return True, f"{IGNORE_INDEX} marks the tokens that have no label"
    if 2 * len(long) < len(lists) or len(lists) < 4:
        return None
    # The last id may be the padding.
    ends = [Counter(ids[at] for ids in long).most_common(1)[0] for at in (0, -1, -2)]
    if any(id_ and count >= 0.9 * len(long) for id_, count in ends):
        return True, "the lists start or end with one id"
    common = Counter(id_ for ids in long for id_ in ids[1:-1])
    repeats = sum(len(set(ids)) < len(ids) for ids in long)
    if (
        len(common) > 100
        and common.most_common(1)[0][1] > common.total() / 40
        and 3 * repeats > len(long)
    ):
        return True, "a few ids recur as common words do"
    return None
