"""Infers the dtype and shape of bare pixels: raw bytes, or lists of numbers."""

from __future__ import annotations

import math
import re
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from tfx_inspect.errors import InspectError
from tfx_inspect.records.example import Example
from tfx_inspect.roles.image import smoothness
from tfx_inspect.roles.image.dtypes import likely_dtype
from tfx_inspect.roles.image.layout import (
    MAX_CHANNELS,
    Layout,
    fitted_shape,
    has_channels_first,
    picture_shape,
)
from tfx_inspect.roles.image.names import siblings, size_names, suggests_derived, suggests_image
from tfx_inspect.roles.image.values import shape_in

_ELEMENT_SIZES = (1, 2, 4, 8)
_MIN_GUESSED_PIXELS = 64
_MIN_DECLARED_PIXELS = 16
_MIN_COMPARED_VALUES = 512
_VALUES_TO_COMPARE = 1 << 16
# Guessing takes many times a value's size in memory. This is over 4K video's frames in RGBA.
_MAX_GUESSED_LENGTH = 1 << 25
# How many times smoother an unusual order of pixels must be, to be believed.
_PLANAR_MARGIN = 1.15
_SWAPPED_MARGIN = 1.6
_TEXT = re.compile(rb"[\t\n\r -~]*")

ShapedArrays = list[tuple[np.ndarray, tuple[int, ...]]]


class StoredValue(NamedTuple):
    """Value `place` of the `total` that a record has for the feature."""

    example: Example
    value: Any
    place: int
    total: int

    def shape(self, layout: Layout) -> tuple[int, ...] | None:
        return shape_in(self.example, layout, self.place, self.total)


def infer_pixels(
    name: str, samples: list[StoredValue], names: Collection[str], given: dict[str, Any]
) -> Layout | None:
    """Tries the user's shape, then the shapes that other features declare, then a guess."""
    first = samples[0].value
    if isinstance(first, bytes):
        base = Layout("raw", dtype=given.get("dtype", ""))
    else:
        stored = "float32" if isinstance(first[0], float) else "int64"
        base = Layout("numbers", dtype=given.get("dtype", stored))
        if stored == "float32" and "int" in base.dtype and any(map(_has_fractions, samples)):
            raise InspectError(
                f"{name!r} holds floats with fractions, which {base.dtype} would cut off. Leave "
                "the dtype out, or give float32."
            )
    if "shape" in given:
        return _as_given(replace(base, shape=tuple(given["shape"])), samples)
    fullest = max((sample.example for sample in samples), key=lambda e: len(e.features))
    for candidate in _declarations(name, base, names, fullest):
        declaring = [s for s in samples if all(map(s.example.items_of, candidate.shape_features))]
        if declaring and (layout := _fit(name, candidate, declaring)):
            return _with_usual_shape(layout, declaring)
    layout = _guess(name, base, samples)
    if layout is None and given:
        return replace(base, is_image=False, shape=(-1,), certainty="given")
    return layout


def _has_fractions(sample: StoredValue) -> bool:
    return any(isinstance(item, float) and item % 1 > 0 for item in sample.value)


def _with_usual_shape(layout: Layout, samples: list[StoredValue]) -> Layout:
    shapes = {sample.shape(layout) for sample in samples}
    return replace(layout, usual_shape=shapes.pop()) if len(shapes) == 1 else layout


def _as_given(layout: Layout, samples: list[StoredValue]) -> Layout:
    note = ""
    if not layout.dtype:
        ratio = _usual(_ratios(layout, samples))
        sizes = [size for size in _ELEMENT_SIZES if ratio and ratio % size == 0]
        exact = [ratio] if ratio in _ELEMENT_SIZES and -1 not in layout.shape else sizes
        layout = _with_dtype(layout, samples, exact or [1])
        note = "the dtype is judged from the values"
    shapes = [shape for _, shape in _arrays(layout, samples)]
    shape = shapes[0] if shapes else samples[0].shape(layout) or ()
    first = has_channels_first(shape)
    is_image = picture_shape(shape, first) is not None
    return replace(
        layout,
        is_image=is_image,
        channels_first=first and is_image,
        certainty="given",
        evidence=note,
    )


def _declarations(
    name: str, base: Layout, names: Collection[str], example: Example
) -> Iterator[Layout]:
    vectors = siblings(name, names, "shape")
    own_vectors = [vector for vector in vectors if vector.startswith(name)]
    for vector in own_vectors:
        yield from _vector_declarations(base, vector, example)
    for height, width, channels in size_names(name, names):
        if channels is not None:
            yield replace(base, shape=(height, width, channels))
        yield replace(base, shape=(height, width))
    for vector in vectors:
        if vector not in own_vectors:
            yield from _vector_declarations(base, vector, example)


def _vector_declarations(base: Layout, vector: str, example: Example) -> Iterator[Layout]:
    items = example.items_of(vector)
    if items and isinstance(items[0], bytes):
        yield replace(base, shape=(vector,), shape_dtype="int64")
        yield replace(base, shape=(vector,), shape_dtype="int32")
    elif len(items) > 1:
        yield replace(base, shape=(vector,))


def _ratios(layout: Layout, samples: list[StoredValue]) -> list[int]:
    """Each value's length over the size of its shape, or 0 where that is not whole."""
    ratios = []
    for sample in samples:
        size = abs(math.prod(sample.shape(layout) or (0,)))
        whole = size and len(sample.value) % size == 0
        ratios.append(len(sample.value) // size if whole else 0)
    return ratios


def _usual(numbers: list[int]) -> int:
    """The commonest number other than 0, if those others are at least half."""
    counts = Counter(filter(None, numbers))
    return counts.most_common(1)[0][0] if 2 * counts.total() >= len(numbers) else 0


def _fit(name: str, layout: Layout, samples: list[StoredValue]) -> Layout | None:
    """The declared layout, completed, if the values bear it out."""
    notes = ["the length fits the declared shape"]
    notes += [] if layout.dtype else ["the dtype is judged from the values"]
    completed = _completed(layout, samples)
    arrays = _arrays(completed, samples) if completed else []
    if completed is None or not arrays:
        return None
    if len(layout.shape) > 1:  # Height and width features.
        # A length can be a multiple of both by chance, or by another design.
        usual = arrays[0][1][-1] in (1, 3, 4) or len(layout.shape) == 3
        layout = _smoothest(completed, arrays)
        arrays = _arrays(layout, samples)
        if suggests_derived(name) or not (usual or is_picture(name, arrays, layout.channels_first)):
            return None
        is_image = picture_shape(arrays[0][1], layout.channels_first) is not None
    else:
        first = has_channels_first(arrays[0][1])
        is_image = is_picture(name, arrays, first)
        layout = replace(completed, channels_first=first and is_image)
    if layout.swapped:
        notes.append("the pixels line up only with height and width swapped")
    return replace(layout, is_image=is_image, certainty="likely", evidence="; ".join(notes))


def _completed(layout: Layout, samples: list[StoredValue]) -> Layout | None:
    """Adds the dtype, and the channels or frames, that the lengths call for."""
    ratios = _ratios(layout, samples)
    ratio = _usual(ratios)
    fitting = [sample for sample, own in zip(samples, ratios, strict=True) if own == ratio]
    declared = (fitting[0].shape(layout) or ()) if ratio else ()
    if math.prod(declared) < _MIN_DECLARED_PIXELS:
        return None
    varies = len(fitting) < 0.8 * np.count_nonzero(ratios)
    if not layout.dtype:
        sizes = [s for s in _ELEMENT_SIZES if (math.gcd(*ratios) if varies else ratio) % s == 0]
        if not varies and (ratio == 2 or (len(declared) > 2 and ratio in sizes)):
            sizes = [ratio]
        layout = _with_dtype(layout, fitting, sizes)
    rest, spare = divmod(ratio, _element_size(layout))
    if spare:
        return None
    if rest == 1 and not varies and (len(declared) != 2 or len(layout.shape) == 1):
        return layout
    if len(declared) == 3:
        return replace(layout, shape=(-1, *layout.shape))
    if len(declared) != 2 or rest > MAX_CHANNELS:
        return None
    if varies and not set(ratios) <= _mixed_channels(layout):
        return None
    return replace(layout, shape=(*layout.shape, -1 if varies else rest))


def _mixed_channels(layout: Layout) -> set[int]:
    return {channels * _element_size(layout) for channels in (0, 1, 3, 4)}


def _with_dtype(layout: Layout, samples: list[StoredValue], sizes: Sequence[int]) -> Layout:
    values = [sample.value for sample in samples]
    return replace(layout, dtype=likely_dtype(values, sizes))


def _element_size(layout: Layout) -> int:
    return np.dtype(layout.dtype).itemsize if layout.storage == "raw" else 1


def _numbers(layout: Layout, value: Any) -> np.ndarray:
    if layout.storage == "raw":
        return np.frombuffer(value, layout.dtype, len(value) // _element_size(layout))
    return np.asarray(value, np.float32)


def _arrays(layout: Layout, samples: list[StoredValue]) -> ShapedArrays:
    """A few of the values that fit the layout, flat, each with its shape."""
    arrays: ShapedArrays = []
    for sample in samples:
        shape = sample.shape(layout)
        shape = shape and fitted_shape(shape, len(sample.value) / _element_size(layout))
        if shape:
            arrays.append((smoothness.comparable(_numbers(layout, sample.value)), shape))
            if len(arrays) >= 3 and sum(len(flat) for flat, _ in arrays) > _VALUES_TO_COMPARE:
                break
    return arrays


def _smoothest(layout: Layout, arrays: ShapedArrays) -> Layout:
    """Height, width and channel features do not say in which order the pixels were written."""
    if sum(len(flat) for flat, _ in arrays) < _MIN_COMPARED_VALUES:
        return layout

    def ordered(shape: Sequence[Any], order: tuple[int, int, int]) -> tuple[Any, ...]:
        return (*shape[:-3], *(shape[-3:][axis] for axis in order))

    def roughness(order: tuple[int, int, int], first: bool = False) -> float:
        return sum(
            smoothness.roughness(flat, ordered(shape, order), first) for flat, shape in arrays
        )

    usual, planar, swapped = roughness((0, 1, 2)), (2, 0, 1), (1, 0, 2)
    if _PLANAR_MARGIN * roughness(planar, True) < usual and not _mostly(
        smoothness.is_interleaved(flat, shape[-1]) for flat, shape in arrays
    ):
        return replace(layout, shape=ordered(layout.shape, planar), channels_first=True)
    if _SWAPPED_MARGIN * roughness(swapped) < usual and _mostly(
        smoothness.looks_like_picture(flat, ordered(shape, swapped), False)
        for flat, shape in arrays
    ):
        return replace(layout, shape=ordered(layout.shape, swapped), swapped=True)
    return layout


def _mostly(votes: Iterable[bool]) -> bool:
    counts = Counter(votes)
    return counts[True] > counts[False]


def is_picture(name: str, arrays: ShapedArrays, channels_first: bool) -> bool:
    """Whether arrays of known shape are pictures, and not other matrices."""
    sizes = picture_shape(arrays[0][1], channels_first)
    if sizes is None or min(sizes[1:3]) < 2:
        return False
    if suggests_image(name):
        return True
    if sizes[3] == 3 and min(sizes[1:3]) >= 8 and not suggests_derived(name):
        return True
    return _mostly(smoothness.looks_like_picture(*array, channels_first) for array in arrays)


def _guess(name: str, layout: Layout, samples: list[StoredValue]) -> Layout | None:
    length, times = Counter(len(sample.value) for sample in samples).most_common(1)[0]
    if 3 * times < 2 * len(samples) or suggests_derived(name):
        return None
    if not _MIN_GUESSED_PIXELS <= length <= _MAX_GUESSED_LENGTH:
        return None
    samples = [sample for sample in samples if len(sample.value) == length]
    samples = samples[: max(3, _VALUES_TO_COMPARE // length)]
    if not layout.dtype:
        if all(_TEXT.fullmatch(sample.value) for sample in samples):
            return None
        layout = _with_dtype(layout, samples, [s for s in _ELEMENT_SIZES if length % s == 0])
    if length % _element_size(layout):
        return None
    rows = smoothness.comparable(np.array([_numbers(layout, sample.value) for sample in samples]))
    # A series with a daily cycle also lines up in rows, so oblongs need a second sign.
    free = suggests_image(name) or (layout.storage == "raw" and layout.dtype == "uint8")
    found = smoothness.likely_shape(rows, square_only=not free)
    if found is None:
        return None
    return replace(
        layout,
        shape=found[0],
        channels_first=found[1],
        certainty="guess",
        evidence="no feature gives the shape, but neighbouring pixels are alike in this one",
    )
