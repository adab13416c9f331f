"""How lists of token ids are padded, and which feature masks the padding."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from tfx_inspect.records.columns import Column, offsets_of
from tfx_inspect.records.example import Example
from tfx_inspect.util.names import words_in

IGNORE_INDEX = -100  # PyTorch's mark for a token that has no label.
_MASK_WORDS = {"mask", "masks", "padding", "paddings"}
# These mask something other than padding.
_OTHER_MASKS = {"loss", "special", "label", "labels", "lm", "mlm", "p", "head", "global", "word"}
_FILLER_WORDS = {"id", "ids", "token", "tokens", "word", "input", "inputs", "attention"}


@dataclass(frozen=True)
class Padding:
    """The `id` that fills a list at one end, if any does, and the feature that masks it."""

    id: int | None = None
    on_left: bool = False
    mask: str | None = None
    marks_padding: bool = False  # The mask is 1 at the padding, and not at the tokens.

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

    def disagreements(self, column: Column, padded: np.ndarray, marks: Column) -> list[np.ndarray]:
        """For each list, whether its mask hides tokens, and whether it keeps padding.

        It may keep one padding id, since many models pad with their closing token.
        """
        theirs = np.minimum(np.searchsorted(marks.rows, column.rows), len(marks.rows) - 1)
        paired = (marks.rows[theirs] == column.rows) & (marks.lengths[theirs] == column.lengths)
        lengths = column.lengths * paired
        entries = np.repeat(np.arange(len(lengths)), lengths)
        places = np.arange(len(entries)) - offsets_of(lengths)[entries]
        is_kept = (marks.values[marks.offsets[theirs][entries] + places] != 0) != self.marks_padding
        is_padding = (places if self.on_left else lengths[entries] - 1 - places) < padded[entries]
        return [
            np.bincount(entries[~is_kept & ~is_padding], minlength=len(lengths)) > 0,
            np.bincount(entries[is_kept & is_padding], minlength=len(lengths)) > 1,
        ]

    def stripped(self, ids: Sequence[int]) -> list[int]:
        real = [at for at, id_ in enumerate(ids) if id_ != self.id]
        kept = (ids[real[0] :] if self.on_left else ids[: real[-1] + 1]) if real else []
        return [id_ for id_ in kept if id_ != IGNORE_INDEX]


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
            if n >= max(2, len(lists) / 5) or end[0] in (0, listed, IGNORE_INDEX)
        }
    )
    if not (ends or usual):
        return Padding(listed, False, mask, marks_padding)
    (id_, on_left), _ = (ends or usual).most_common(1)[0]
    return Padding(id_, on_left, mask, marks_padding)


def _runs(lists: Sequence[Sequence[int]]) -> Counter[tuple[int, bool]]:
    """How many lists have three of one id at their end, or with True at their start."""
    long = [ids for ids in lists if len(ids) > 3]
    runs = Counter((ids[-1], False) for ids in long if ids[-1] == ids[-2] == ids[-3])
    # Labels that are ignored at the start are a prompt's.
    starts = (ids[0] for ids in long if IGNORE_INDEX != ids[0] == ids[1] == ids[2])
    return runs + Counter((id_, True) for id_ in starts)


def _mask_of(name: str, examples: Sequence[Example]) -> str | None:
    """Such as `attention_mask` for `input_ids`, or `source_padding` for `source_id`."""
    stem = words_in(name) - _FILLER_WORDS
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
