"""The traits in which an image may differ from the rest."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Literal

import numpy as np

from tfx_inspect.records import kernels
from tfx_inspect.roles.image.readings import Lines

# An encoding is the format, channels and bits. A scale is the bit length of the longer side.
ImageTrait = Literal["encoding", "frames", "size", "scale"]
TRAITS: tuple[ImageTrait, ...] = ("encoding", "frames", "size", "scale")
Form = tuple[int, ...]


def forms_of(trait: ImageTrait, lines: Lines, frames: np.ndarray) -> np.ndarray:
    """A row for each line, with the numbers that make its form."""
    parts = {
        "encoding": (lines.format, lines.channels, lines.bits),
        "frames": (frames,),
        "size": (lines.width, lines.height),
        "scale": (np.frexp(np.maximum(lines.width, lines.height))[1].astype(np.int64),),
    }
    return np.stack(parts[trait], axis=1)


def commonest_forms(forms: np.ndarray, limit: int) -> Iterator[tuple[Form | None, np.ndarray]]:
    """Each common form with a mask of its lines, and then None with that of all the others."""
    width = forms.shape[1]
    codes, firsts = kernels.group_keys(
        kernels.hash_runs(forms.ravel(), np.arange(0, forms.size + 1, width))
    )
    kept = np.argsort(-np.bincount(codes), kind="stable")[:limit]
    for code in kept:
        yield tuple(forms[firsts[code]].tolist()), codes == code
    if len(firsts) > limit:
        yield None, ~np.isin(codes, kept)
