"""Arrays with a dtype and a shape, as `FeatureRole`s. Images build on them."""

from __future__ import annotations

import contextlib
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from tfx_inspect.errors import InspectError
from tfx_inspect.records.batch import Batch
from tfx_inspect.records.example import Example
from tfx_inspect.results.report import FeatureStats
from tfx_inspect.results.rows import Cell
from tfx_inspect.roles.base import CellContext, Decoding
from tfx_inspect.roles.examined import Examination, ExaminedProfile, ExaminedRole, binned, values_in
from tfx_inspect.roles.figures import range_text, spread_of
from tfx_inspect.roles.image.cells import summary_of
from tfx_inspect.roles.image.code import LOAD_NPY, decoding_step
from tfx_inspect.roles.image.decoding import arrays, decode
from tfx_inspect.roles.image.encoded import BadImageError
from tfx_inspect.roles.image.layout import NPY, Layout, declared_shape
from tfx_inspect.roles.plain import Number
from tfx_inspect.statistics.across import FeatureAcrossSplits
from tfx_inspect.util.printing import between_text, number_text
from tfx_inspect.util.values import list_parts

_SHOWN_NUMBERS = 12
_QUANTILES = 20


class Blocks(NamedTuple):
    """One feature in one batch, decoded. Most batches make one block."""

    arrays: list[tuple[np.ndarray, np.ndarray]]  # Rows, and an array with a first axis along them.
    bad: dict[str, list[int]]  # The rows that do not decode, by the reason.


@dataclass(frozen=True)
class Tensors(ExaminedRole):
    """Arrays that are stored as bytes, or as a list of numbers."""

    name = "tensor"
    is_media = True

    layout: Layout

    @property
    def measure(self) -> str | None:
        if self.name == "embedding":
            return "norm"
        return "value" if self.has_numbers_in_bytes else None

    @property
    def measures_several(self) -> bool:
        return self.measure == "value" or (self.measure == "norm" and len(self.layout.shape) > 1)

    @property
    def optional_features(self) -> list[str]:
        return self.layout.shape_features if self.layout.usual_shape else []

    @property
    def examined_features(self) -> list[str]:
        return self.layout.shape_features

    @property
    def helper_code(self) -> str:
        return LOAD_NPY if NPY in self.layout.formats else ""

    @property
    def decoded_type(self) -> str | None:
        if not self.has_numbers_in_bytes:
            return None
        dtype = self.layout.dtype
        return "doubles" if dtype == "float64" else "floats" if "float" in dtype else "integers"

    def describe(self) -> str:
        return self.layout.describe()

    def examine(self, name: str, batch: Batch) -> Examination:
        found = Examination()
        if self.measure:
            blocks = self.blocks(name, batch)
            found.rows.update({("bad", how): rows for how, rows in blocks.bad.items()})
            for rows, block in blocks.arrays:
                self._examine(rows, block, found)
        return found

    def figures(self, profile: ExaminedProfile) -> dict[str, str]:
        figures, values, norms = {}, profile.numbers["value"], profile.numbers["norm"]
        if sizes := sorted(profile.traits["length"].cases):
            figures["Numbers in each"] = between_text(f"{sizes[0]:,}", f"{sizes[-1]:,}")
        if values.nan + values.infinite:
            figures["Not finite"] = f"{values.nan + values.infinite:,}"
        if norms.count:
            figures |= {
                "Norm": range_text(norms, number_text),
                "Mean norm": number_text(norms.mean),
            }
        return figures

    def statistics(
        self, stats: FeatureStats, feature: FeatureAcrossSplits, split: str
    ) -> FeatureStats:
        decoded = spread_of(feature.accumulators[split].numbers["value"], _QUANTILES)
        return replace(super().statistics(stats, feature, split), numbers=decoded or stats.numbers)

    def summary(self, example: Example, name: str) -> str | None:
        return summary_of(example, name, self.layout)

    def cell(self, cell: Cell, context: CellContext) -> Cell:
        found: list[np.ndarray] = []
        with contextlib.suppress(InspectError):
            found = self.arrays(context.example, context.feature.name) if self.measure else []
        if not found:
            return cell
        flat = np.concatenate([array.ravel() for array in found])
        measured = np.concatenate(list(map(_norms, found))) if self.measure == "norm" else flat
        cell = binned(cell, context.feature, measured)  # type: ignore[arg-type]
        if not self.has_numbers_in_bytes:
            return cell
        start, _ = list_parts([str(number) for number in flat[:_SHOWN_NUMBERS]], len(flat))
        return replace(cell, text=f"{self.summary(context.example, context.feature.name)} {start}]")

    def arrays(self, example: Example, name: str) -> list[np.ndarray]:
        return arrays(example, name, self.layout)

    def decoded(self, example: Example, name: str) -> list[Any] | None:
        found = self.arrays(example, name)
        flat = np.concatenate([array.ravel() for array in found]) if found else None
        return None if flat is None else (flat.view("u1") if flat.dtype == bool else flat).tolist()

    def decoding(self, name: str, value: str, sibling: Callable[[str], str]) -> Decoding | None:
        layout = self.layout
        return Decoding(
            decoding_step(layout, value, sibling),
            layout.dtype,
            None if len(layout.shape) == 1 and layout.shape_features else len(layout.shape),
            layout.storage == "numbers",
            layout.shape_features,
        )

    @property
    def has_numbers_in_bytes(self) -> bool:
        return self.layout.storage != "numbers" and not self.layout.dtype.startswith(
            ("string", "complex")
        )

    def blocks(self, name: str, batch: Batch) -> Blocks:
        """The feature's arrays. A batch is decoded once, whoever asks."""
        return batch.shared(("arrays", name), lambda: self._blocks(name, batch))

    def _blocks(self, name: str, batch: Batch) -> Blocks:
        layout = self.layout
        if block := _equal_lists(batch, name, layout):
            return Blocks([block], {})
        bad: dict[str, list[int]] = {}
        values = list(values_in(batch, name))
        siblings = {
            other: batch.lists_of(other, with_steps=True) for other in layout.shape_features
        }
        rows = np.array([row for row, _ in values], np.int64)
        places, counts = np.arange(len(rows)) - np.searchsorted(rows, rows), np.bincount(rows)[rows]
        alike: dict[tuple[int, ...], tuple[list[int], list[np.ndarray]]] = {}
        for (row, value), place, count in zip(
            values, places.tolist(), counts.tolist(), strict=True
        ):
            shape = declared_shape(
                layout, {n: own[row] for n, own in siblings.items()}, place, count
            )
            try:
                array = decode(value, layout, shape) if len(value) else None
            except BadImageError as error:
                if self.has_numbers_in_bytes:
                    bad.setdefault(str(error), []).append(row)
                continue
            if array is not None:
                own_rows, own = alike.setdefault(array.shape, ([], []))
                own_rows.append(row)
                own.append(array)
        return Blocks([(np.array(rows), np.stack(own)) for rows, own in alike.values()], bad)

    def _examine(self, rows: np.ndarray, block: np.ndarray, found: Examination) -> None:
        flat = block.reshape(len(rows), block[0].size)
        if self.has_numbers_in_bytes:
            found.mark(("non-finite", None), rows[~np.isfinite(flat).all(axis=1)])
            if self.name != "image":
                found.mark(("length", flat.shape[1]), rows)
                wide = flat.dtype in (np.float32, np.float64, np.int64)
                found.numbers["value"].append(
                    flat.ravel()
                    if wide
                    else flat.ravel().astype("f4" if flat.dtype.kind == "f" else "i8")
                )
        measured = flat.shape[1]
        if self.name == "embedding":
            found.numbers["norm"].append(norms := _norms(block))
            measured = len(norms) // len(rows)
            found.mark(("zero", None), rows[~flat.any(axis=1)])
        if self.name != "image":
            found.measured_rows.append(np.repeat(rows, measured))


@dataclass(frozen=True)
class Embeddings(Tensors):
    """Vectors in bytes, along the last axis."""

    name = "embedding"


@dataclass(frozen=True)
class ShapedLists(Tensors, Number):
    """A list of numbers whose shape is known. The checks of plain numbers still apply."""

    name = "number"
    is_media = False

    def fits(self, mostly_numbers: bool) -> bool:
        return mostly_numbers

    def summary(self, example: Example, name: str) -> None:
        return None

    def decoding(self, name: str, value: str, sibling: Callable[[str], str]) -> Decoding | None:
        return super().decoding(name, value, sibling) if len(self.layout.shape) > 1 else None


@dataclass(frozen=True)
class EmbeddingLists(ShapedLists):
    name = "embedding"


def _equal_lists(batch: Batch, name: str, layout: Layout) -> tuple[np.ndarray, np.ndarray] | None:
    """A feature's rows and values as one block, if they are lists that all have its shape."""
    columns = batch.columns_named(name)
    if len(columns) != 1 or layout.storage != "numbers" or layout.shape_features:
        return None
    (column,) = columns
    size = int(column.lengths[0])
    if column.kind not in ("float", "int") or not size or (column.lengths != size).any():
        return None
    try:
        first = decode(column.values[:size], layout, declared_shape(layout, {}, 0, 1))
    except BadImageError:
        return None
    is_as_stored = first.dtype == column.values.dtype
    return (column.rows, column.values.reshape(-1, *first.shape)) if is_as_stored else None


def _norms(array: np.ndarray) -> np.ndarray:
    """Rounded, so that vectors of unit length all have the same."""
    vectors = np.atleast_1d(array)
    with np.errstate(over="ignore", invalid="ignore"):
        norms = np.sqrt(np.einsum("...i,...i", vectors, vectors, dtype=np.float64)).ravel()
        return np.where(np.abs(norms - 1) < 1e-4, 1, norms).astype(np.float32)
