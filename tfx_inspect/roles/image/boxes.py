"""Finds the features that hold bounding boxes, and the convention that they follow."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from typing import Any, Literal

import numpy as np

from tfx_inspect.records.example import Example
from tfx_inspect.roles.image.names import image_words

Order = Literal["xyxy", "yxyx", "xywh", "centre"]

_CORNER_WORDS = (
    [{"xmin"}, {"ymin"}, {"xmax"}, {"ymax"}],
    [{"x", "min"}, {"y", "min"}, {"x", "max"}, {"y", "max"}],
    [{"x", "1"}, {"y", "1"}, {"x", "2"}, {"y", "2"}],
)
_PACKED_WORDS = frozenset({"bbox", "image", "object", "gt", "groundtruth", "bounding", "faces"})
_LABEL_WORDS = frozenset({"label", "class", "category"})
_LABEL_EXTRAS = frozenset({"text", "string", "name", "names", "index", "id", "ids"})
_MAX_NORMALISED = 2.0


@dataclass(frozen=True)
class Boxes:
    """Four features with a coordinate each, or one with four numbers a box.

    `labels` have a value for each box, the most readable first, and so have `masks`. With
    `padded`, boxes of all zeros only fill the list to a fixed length.
    """

    features: tuple[str, ...]
    order: Order = "xyxy"
    in_pixels: bool = False
    padded: bool = False
    labels: tuple[str, ...] = ()
    guessed: bool = False
    masks: tuple[str, ...] = ()

    def corners(self, numbers: np.ndarray) -> np.ndarray:
        """Rows of stored numbers as xmin, ymin, xmax, ymax."""
        first, second = numbers[:, :2], numbers[:, 2:]
        with np.errstate(invalid="ignore"):
            if self.order == "xywh":
                return np.hstack([first, first + second])
            if self.order == "centre":
                return np.hstack([first - second / 2, first + second / 2])
        return numbers[:, [1, 0, 3, 2]] if self.order == "yxyx" else numbers

    def is_padding(self, numbers: np.ndarray) -> np.ndarray:
        return (numbers == -1).all(axis=1) | (self.padded & (numbers == 0).all(axis=1))


def box_numbers(lists: Sequence[Sequence[Any]]) -> np.ndarray:
    """A row for each box that the lists hold in full."""
    if any(isinstance(item, bytes) for items in lists for item in items):
        return np.empty((0, 4))
    if len(lists) == 1:
        return np.array(lists[0][: len(lists[0]) // 4 * 4], float).reshape(-1, 4)
    return np.array(list(zip(*lists, strict=False)), float).reshape(-1, 4)


def find_boxes(examples: Sequence[Example], names: Collection[str]) -> Boxes | None:
    for features in _candidates(names):
        lists = [[example.items_of(name) for name in features] for example in examples]
        if len(features) == 1 and 2 * sum(len(own[0]) % 4 > 0 for own in lists) > len(lists):
            continue
        by_record = [box_numbers(own) for own in lists]
        numbers = np.concatenate(by_record)
        if not len(numbers) and any(items for own in lists for items in own[:1]):
            continue  # Bytes, or coordinates that never come together.
        blank = sum(len(own) > 0 and not own[-1].any() for own in by_record)
        boxes = Boxes(features, padded=blank >= max(2, len(examples) / 10))
        numbers = numbers[np.isfinite(numbers).all(axis=1) & ~boxes.is_padding(numbers)]
        in_pixels = 2 * (numbers.max(axis=1) > _MAX_NORMALISED).sum() > len(numbers)
        boxes = replace(boxes, in_pixels=bool(in_pixels))
        if len(features) == 1:
            boxes = _with_order(boxes, numbers)
        counts = [len(own) for own in by_record]
        return replace(boxes, labels=_labels(features[0], examples, names, counts))
    return None


def _candidates(names: Collection[str]) -> list[tuple[str, ...]]:
    by_words = {image_words(name): name for name in sorted(names, reverse=True)}
    found: list[tuple[str, ...]] = []
    for corners in _CORNER_WORDS:
        for words in by_words:
            rest = words - corners[0]
            # x1 and x2 are common names for plain columns.
            if corners[0] <= words and ("1" not in corners[0] or rest & {"bbox", "object"}):
                group = [by_words.get(rest | corner) for corner in corners]
                if all(group):
                    found.append(tuple(filter(None, group)))
    found.sort(key=lambda group: (len(group[0]), group))
    packed = (name for words, name in by_words.items() if {"bbox"} <= words <= _PACKED_WORDS)
    return found + [(name,) for name in sorted(packed)]


def _with_order(boxes: Boxes, numbers: np.ndarray) -> Boxes:
    """TFDS stores ymin, xmin, ymax, xmax from 0 to 1. Other packed boxes follow no one rule."""
    ascending = (numbers[:, 2:] >= numbers[:, :2]).all(axis=1)
    if ascending.sum() >= 0.75 * len(numbers):
        is_tfds = not boxes.in_pixels and boxes.features[0].split("/")[-1] == "bbox"
        return replace(boxes, order="xyxy" if boxes.in_pixels else "yxyx", guessed=not is_tfds)
    overhang = (numbers[:, :2] + numbers[:, 2:] > 1.01).any(axis=1).mean()
    centred = not boxes.in_pixels and overhang > 0.05
    return replace(boxes, order="centre" if centred else "xywh", guessed=True)


def _labels(
    box_name: str, examples: Sequence[Example], names: Collection[str], counts: list[int]
) -> tuple[str, ...]:
    own = image_words(box_name)
    found = []
    for name in names:
        words = image_words(name)
        if not words & _LABEL_WORDS or not words <= own | _LABEL_WORDS | _LABEL_EXTRAS:
            continue
        lists = [example.items_of(name) for example in examples]
        pairs = [(len(items), n) for items, n in zip(lists, counts, strict=True) if n]
        if words & own - {"image"}:  # Named as a part of the same objects.
            belongs = 2 * sum(length > 0 for length, _ in pairs) >= len(pairs)
        else:  # Perhaps the label of the whole image.
            several = [length == n for length, n in pairs if n > 1]
            belongs = bool(several) and sum(several) >= 0.8 * len(several)
        if belongs and any(lists):
            is_text = isinstance(next(filter(None, lists))[0], bytes)
            found.append((not is_text, name))
    return tuple(name for _, name in sorted(found))


def with_instance_masks(boxes: Boxes, examples: Sequence[Example], masks: Sequence[str]) -> Boxes:
    """Adds the features that have a mask for each box, and not one for the whole image."""
    counts = [len(box_numbers([e.items_of(name) for name in boxes.features])) for e in examples]
    found = []
    for name in masks:
        is_part = bool(image_words(name) & image_words(boxes.features[0]) - {"image"})
        agree = [
            sum(isinstance(item, bytes) for item in example.items_of(name)) == count
            for example, count in zip(examples, counts, strict=True)
            if count > (0 if is_part else 1)
        ]
        if agree and sum(agree) >= 0.8 * len(agree):
            found.append(name)
    return replace(boxes, masks=tuple(found))
