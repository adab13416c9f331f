"""Per-token tags, as of named entities: which features hold them, and whether they line up."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from tfx_inspect.records.columns import Column, Strings
from tfx_inspect.records.example import Example
from tfx_inspect.roles.tokens.padding import Padding, Places, stem_of
from tfx_inspect.util.names import words_in

# How one record's tags lie against its tokens. These four are faults, unless the data as a whole
# shows the convention that CONVENTIONS names for them.
AHEAD, BEHIND, SHORT, ON_PADDING = "ahead", "behind", "short", "on padding"
CONVENTIONS = {AHEAD: "opening is tagged", BEHIND: "closing is tagged", SHORT: "has gaps"}

_TAG_WORDS = {"tag", "tags", "ner", "upos", "xpos", "slot", "slots", "bio", "iob"}
_LABEL_WORDS = {"label", "labels"}
_OTHER_WORDS = {"mask", "masks", "weight", "weights", "lm", "mlm", "decoder"}
_MAX_TAGS = 256  # More values are a vocabulary.
_FEWEST_TOKENS = 8  # Fewer values are among a record's ids by chance.
_NEARLY_ALL = 0.9
# Targets over a small alphabet have no value as common as the commonest tag, such as O, is.
_COMMONEST_TAG = 1 / 3
# The filler is a tag too if it lies between other tags in this share of the records.
_FEW_GAPS = 0.1


@dataclass(frozen=True)
class Tags:
    """A `feature` with a tag for each token, and the conventions that its first records follow."""

    feature: str
    opening: int | None  # The special token that starts every list, such as [CLS].
    closing: int | None
    filler: int | bytes | None  # What the padding is tagged with.
    has_negatives: bool  # Such as -100, which then alone mark the tokens that have no tag.
    filler_is_tag: bool  # As when 0 is both O and the padding.
    own_tags: tuple[int | bytes, ...]  # Those that only the special tokens have.

    def alignments(
        self, ids: Column, padded: np.ndarray, padding: Padding, tags: Column
    ) -> Iterator[tuple[str, np.ndarray]]:
        """Each fault and each convention, with a mask of the lists of `ids` that show it."""
        places = Places.of(ids, tags)
        tokens = ids.values[places.own]
        is_filler = _equals(tags, self.filler)[places.theirs]
        negative = (
            tags.values[places.theirs] < 0 if tags.kind == "int" else np.zeros_like(is_filler)
        )
        is_tagged = ~(negative if self.has_negatives else is_filler)
        # Counted from the first token, and from the last.
        place = places.place - (padded[places.entry] if padding.on_left else 0)
        to_end = (places.lengths - padded)[places.entry] - 1 - place
        # Many models pad with their closing token, which may have a tag.
        last = -1 if self.closing is None and padding.id else 0
        on_padding = places.any(((place < 0) | (to_end < last)) & ~is_filler & ~negative)
        on_padding &= self.filler is not None and not (padding.is_token and padding.mask is None)
        opens, closes = int(self.opening is not None), int(self.closing is not None)
        is_word = (place >= opens) & (to_end >= closes)
        words, tagged = places.how_many(is_word), places.how_many(is_word & is_tagged)
        # In a pair of texts, only one may have tags.
        is_plain = (words > 1) & ~on_padding & ~places.any(is_word & (tokens == self.closing))
        is_ordinary = is_tagged.copy()
        for tag in self.own_tags:
            is_ordinary &= ~_equals(tags, tag)[places.theirs]
        on_opening = places.any((place == 0) & (tokens == self.opening) & is_ordinary)
        on_closing = places.any((to_end == 0) & (tokens == self.closing) & is_ordinary)
        first_word = places.any((place == opens) & is_ordinary)
        last_word = places.any((to_end == closes) & is_ordinary)
        follows_gap = (place > opens) & np.append(False, ~is_tagged[:-1])[: len(place)]
        has_gaps = places.any(is_word & is_tagged & follows_gap)
        is_short = ~has_gaps & (tagged > 0) & ~places.any((to_end == closes) & is_tagged)
        is_short &= not self.filler_is_tag
        # Tags that lack only the opening token's place leave just the last word bare.
        is_ahead = on_opening & ~on_closing & ~last_word & ~(is_short & (tagged < words - 1))
        is_behind = on_closing & ~on_opening & ~first_word
        is_behind &= self.filler_is_tag | places.any((place == opens + 1) & is_tagged)
        yield ON_PADDING, on_padding
        yield AHEAD, is_plain & is_ahead
        yield BEHIND, is_plain & is_behind
        yield SHORT, is_plain & is_short & ~is_ahead
        yield CONVENTIONS[AHEAD], on_opening & ~on_closing & last_word
        yield CONVENTIONS[BEHIND], on_closing & ~on_opening & ~is_behind
        yield CONVENTIONS[SHORT], has_gaps


class _Tagged(NamedTuple):
    """One record: its tokens without the padding, their tags, and the tags of the padding."""

    ids: Sequence[int]
    tags: Sequence[Any]
    rest: Sequence[Any]


def tag_text(tag: Any) -> str:
    """A tag as it is shown. It is empty for a negative number, which marks a token with none."""
    text = tag.decode(errors="replace") if isinstance(tag, bytes) else str(tag)
    return "" if text[:1] == "-" and text[1:].isdigit() else text


def find_tags(name: str, examples: Sequence[Example], padding: Padding) -> Iterator[Tags]:
    """The lists that are named like tags or labels, and have a class for each of the tokens."""
    examples = [example for example in examples if example.items_of(name)]
    for other in sorted({key for e in examples[:8] for key in (*e.features, *e.feature_lists)}):
        words = words_in(other)
        if other == name or not words & (_TAG_WORDS | _LABEL_WORDS) or words & _OTHER_WORDS:
            continue
        # The tags of a passage are not those of the question beside it.
        if stem_of(name) - words and any(
            key != name and (stem := stem_of(key)) and stem <= words - _TAG_WORDS - _LABEL_WORDS
            for key in examples[0].features.keys() - {other}
        ):
            continue
        pairs = [(example.items_of(name), example.items_of(other)) for example in examples]
        records = [_tagged(ids, tags, padding) for ids, tags in pairs if len(ids) == len(tags)]
        records = [each for each in records if each.ids]
        kinds = {type(each.tags[0]) for each in records}
        if 2 * len(records) > len(pairs) and kinds in ({int}, {bytes}):
            yield from filter(None, [_conventions(other, records)])


def _tagged(ids: Sequence[int], tags: Sequence[Any], padding: Padding) -> _Tagged:
    start, end = padding.span(ids)
    return _Tagged(ids[start:end], tags[start:end], [*tags[:start], *tags[end:]])


def _conventions(name: str, records: Sequence[_Tagged]) -> Tags | None:
    """None if the lists are something else, such as the next tokens or another text."""
    opening, closing = (_constant([each.ids[at] for each in records]) for at in (0, -1))
    on_padding = Counter(tag for each in records for tag in each.rest)
    every = {tag for each in records for tag in (*each.tags, *each.rest)}
    negatives = {tag for tag in every if isinstance(tag, int) and tag < 0}
    filler = next((tag for tag, _ in on_padding.most_common(1)), None)
    blanks: set[Any] = negatives or {filler}
    inner = slice(int(opening is not None), None if closing is None else -1)
    on_words = Counter(tag for each in records for tag in each.tags[inner] if tag not in blanks)
    if not on_words or len(every) > _MAX_TAGS or _are_tokens(records, blanks):
        return None
    marks = ["".join("x" if tag not in blanks else " " for tag in r.tags[inner]) for r in records]
    has_gaps = sum(" " in each.rstrip() for each in marks) > _FEW_GAPS * len(records)
    is_sparse = 2 * on_words.total() < sum(map(len, marks))
    if not words_in(name) & _TAG_WORDS:
        spare = Counter(
            sum(tag not in blanks for tag in (*each.tags, *each.rest)) - len(each.ids)
            for each in records
        )
        keeps_step = 2 * max(spare.values()) > len(records)
        has_usual_tag = max(on_words.values()) > _COMMONEST_TAG * on_words.total()
        is_tidy = sum(set(each.rest) <= {filler} for each in records) >= _NEARLY_ALL * len(records)
        if not (keeps_step or (has_usual_tag and negatives) or (is_tidy and has_gaps)):
            return None
    ends = (at for at, token in ((0, opening), (-1, closing)) if token is not None)
    usual = (_constant([each.tags[at] for each in records]) for at in ends)
    # A fault may move a special token's own tag onto a word.
    rare = (1 - _NEARLY_ALL) * len(records)
    own = tuple(tag for tag in usual if tag is not None and on_words[tag] <= rare)
    filler_is_tag = not negatives and (has_gaps or is_sparse)
    return Tags(name, opening, closing, filler, bool(negatives), filler_is_tag, own)


def _constant(values: Sequence[Any]) -> Any:
    """The value that nearly all are, if there is one."""
    value, count = Counter(values).most_common(1)[0]
    return value if count >= _NEARLY_ALL * len(values) else None


def _are_tokens(records: Sequence[_Tagged], blanks: set[Any]) -> bool:
    """Whether the values are the record's own ids, as a language model's labels are."""
    found = [(tag, tag in r.ids) for r in records for tag in set(r.tags) - blanks]
    is_varied = len({tag for tag, _ in found}) >= _FEWEST_TOKENS
    return is_varied and 3 * sum(is_own for _, is_own in found) > 2 * len(found)


def _equals(column: Column, value: int | bytes | None) -> np.ndarray:
    if isinstance(value, bytes) and column.kind == "bytes":
        return column.values.hashes() == Strings.of([value]).hashes()[0]
    if isinstance(value, int) and column.kind == "int":
        return column.values == value
    return np.zeros(len(column.values), bool)
