"""How lists of token ids are padded, and which feature masks the padding."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from tfx_inspect.records.columns import Column, offsets_of
from tfx_inspect.records.example import Example
from tfx_inspect.util.names import words_in

IGNORE_INDEX = -100  # PyTorch's mark for a token that has no label.
_MASK_WORDS = {"mask", "masks", "padding", "paddings"}
# These mask something other than padding.
_OTHER_MASKS = {"loss", "special", "label", "labels", "lm", "mlm", "p", "head", "global", "word"}
_FILLER_WORDS = {"id", "ids", "token", "tokens", "word", "input", "inputs", "attention"}
# A mask may keep this many ids at the end of a list, if the padding's id is also a token's.
_MOST_TRAILING = 7
# An id that is this share of the tokens ends some lists by chance.
_COMMON = 0.01


class Places(NamedTuple):
    """The values of two columns side by side, in the records whose two lists are equally long."""

    lengths: np.ndarray  # For each list of the first column. It is 0 if the list has no partner.
    entry: np.ndarray  # For each pair of values: its list, and its place in that.
    place: np.ndarray
    own: np.ndarray  # Its positions among the values of each column.
    theirs: np.ndarray

    @classmethod
    def of(cls, column: Column, other: Column) -> Places:
        lists = np.minimum(np.searchsorted(other.rows, column.rows), len(other.rows) - 1)
        paired = (other.rows[lists] == column.rows) & (other.lengths[lists] == column.lengths)
        lengths = column.lengths * paired
        entry = np.repeat(np.arange(len(lengths)), lengths)
        place = np.arange(len(entry)) - offsets_of(lengths)[entry]
        starts = column.offsets[entry], other.offsets[lists][entry]
        return cls(lengths, entry, place, starts[0] + place, starts[1] + place)

    def how_many(self, picked: np.ndarray) -> np.ndarray:
        """How many of each list's pairs are picked."""
        return np.bincount(self.entry[picked], minlength=len(self.lengths))

    def any(self, picked: np.ndarray) -> np.ndarray:
        return self.how_many(picked) > 0


class Masked(NamedTuple):
    """What a mask does to each list."""

    padded: np.ndarray  # The length of its padding.
    hides_tokens: np.ndarray
    keeps_padding: np.ndarray
    hides_lookalikes: np.ndarray  # Tokens that have the padding's id.


@dataclass(frozen=True)
class Padding:
    """The `id` that fills a list at one end, if any does, and the feature that masks it."""

    id: int | None = None
    on_left: bool = False
    mask: str | None = None
    marks_padding: bool = False  # The mask is 1 at the padding, and not at the tokens.
    is_token: bool = False  # The vocabulary has a word, or its unknown token, at this id.

    def counts(self, column: Column) -> np.ndarray:
        """The length of each list's run of padding."""
        if self.id is None:
            return np.zeros(len(column.rows), np.int64)
        real = np.flatnonzero(column.values != self.id)
        starts, ends = column.offsets[:-1], column.offsets[1:]
        if self.on_left:
            first = np.append(real, len(column.values))[np.searchsorted(real, starts)]
            return np.minimum(first, ends) - starts
        last = np.append(-1, real)[np.searchsorted(real, ends)]
        return ends - np.maximum(last + 1, starts)

    def masked(self, column: Column, padded: np.ndarray, marks: Column) -> Masked:
        """Compares each list's run of padding with its mask.

        The mask may keep one padding id, since many models pad with their closing token.
        """
        places = Places.of(column, marks)
        is_kept = (marks.values[places.theirs] != 0) != self.marks_padding
        from_end = places.place if self.on_left else places.lengths[places.entry] - 1 - places.place
        is_padding = from_end < padded[places.entry]
        kept, hidden = places.how_many(is_kept & is_padding), ~is_kept & ~is_padding
        is_wrong = kept > (_MOST_TRAILING if self.is_token else 1)
        if self.is_token:
            padded = np.where(is_wrong, padded, padded - kept)
        if not (self.is_token or self.id == 0):
            return Masked(padded, places.any(hidden), is_wrong, np.zeros_like(is_wrong))
        is_alike = column.values[places.own] == self.id
        return Masked(
            padded, places.any(hidden & ~is_alike), is_wrong, places.any(hidden & is_alike)
        )

    def span(self, ids: Sequence[int]) -> tuple[int, int]:
        """Where a list's tokens start and end."""
        real = [at for at, id_ in enumerate(ids) if id_ != self.id]
        if not real:
            return 0, 0
        return (real[0], len(ids)) if self.on_left else (0, real[-1] + 1)

    def token_places(self, ids: Sequence[int]) -> list[int]:
        return [at for at in range(*self.span(ids)) if ids[at] != IGNORE_INDEX]


def find_padding(name: str, examples: Sequence[Example], listed: int | None) -> Padding:
    """Goes by the mask, then by the runs at the lists' ends, and then by the `listed` pad token."""
    examples = [example for example in examples if example.items_of(name)]
    lists = [example.items_of(name) for example in examples]
    mask = _mask_of(name, examples)
    marks_padding = mask is not None and not words_in(mask) & {"mask", "masks"}
    ends: Counter[tuple[int, bool]] = Counter()
    for example, ids in zip(examples, lists, strict=True) if mask else ():
        marks = example.items_of(str(mask))
        for at in (-1, 0) if len(marks) == len(ids) else ():
            if bool(marks[at]) == marks_padding and bool(marks[-1 - at]) != marks_padding:
                ends[ids[at], at == 0] += 1
    runs = _runs(lists)
    # A mask that hides real tokens is a fault, and must not make them the padding.
    ends = Counter({end: n for end, n in ends.items() if end in runs or end[0] in (0, listed)})
    usual = Counter(
        {
            end: n
            for end, n in runs.items()
            if n >= max(2, len(lists) / 5)
            or end[0] in (listed, IGNORE_INDEX)
            or (end[0] == 0 and not _is_common(Padding(*end), lists))
        }
    )
    if not (ends or usual):
        return Padding(listed, False, mask, marks_padding)
    (id_, on_left), _ = (ends or usual).most_common(1)[0]
    return Padding(id_, on_left, mask, marks_padding)


def _is_common(padding: Padding, lists: Sequence[Sequence[int]]) -> bool:
    """Whether the id is common among the tokens too."""
    tokens = [id_ for ids in lists for id_ in ids[slice(*padding.span(ids))]]
    return tokens.count(padding.id) > _COMMON * len(tokens)  # type: ignore[arg-type]


def stem_of(name: str) -> frozenset[str]:
    """The words that tell one text from another, such as `source` in `source_token_ids`."""
    return words_in(name) - _FILLER_WORDS


def _runs(lists: Sequence[Sequence[int]]) -> Counter[tuple[int, bool]]:
    """How many lists have three of one id at their end, or with True at their start."""
    long = [ids for ids in lists if len(ids) > 3]
    runs = Counter((ids[-1], False) for ids in long if ids[-1] == ids[-2] == ids[-3])
    # Labels that are ignored at the start are a prompt's.
    starts = (ids[0] for ids in long if IGNORE_INDEX != ids[0] == ids[1] == ids[2])
    return runs + Counter((id_, True) for id_ in starts)


def _mask_of(name: str, examples: Sequence[Example]) -> str | None:
    """Such as `attention_mask` for `input_ids`, or `source_padding` for `source_id`."""
    stem = stem_of(name)
    for other in sorted({key for example in examples[:8] for key in example.features}):
        words = words_in(other)
        if not words & _MASK_WORDS or words & _OTHER_MASKS:
            continue
        if words - _MASK_WORDS - _FILLER_WORDS != stem:
            continue
        pairs = [(example.items_of(name), example.items_of(other)) for example in examples]
        fitting = sum(len(ids) == len(marks) and set(marks) <= {0, 1} for ids, marks in pairs)
        if 2 * fitting > len(pairs):
            return other
    return None
