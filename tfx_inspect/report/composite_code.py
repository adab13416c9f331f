"""The entries of a generated feature spec that parse several features as one tensor."""

from __future__ import annotations

import math
from collections.abc import Iterator

from tfx_inspect.checks.common.composites import adds_up
from tfx_inspect.first_look.shapes import Shapes
from tfx_inspect.measures.feature_table import FeatureTable
from tfx_inspect.measures.scanned_feature import ScannedFeature
from tfx_inspect.report.parsing import Parsed
from tfx_inspect.roles.composite import CompositeTensor, composite_tensors

_MAX_ELEMENTS = 2**63 - 1  # TensorFlow counts those of a sparse tensor's dense form in an int64.


def with_composites(
    entries: list[Parsed], shapes: Shapes, table: FeatureTable
) -> tuple[list[Parsed], list[str]]:
    """The entries that stay, and the code of those that take the place of the others.

    The parts of a tensor stay apart if they do not add up, or if its values need decoding.
    """
    left, codes = {entry.name: entry for entry in entries}, []
    for tensor in composite_tensors(shapes):
        if tensor.name in left or not left.keys() >= set(tensor.parts):
            continue
        *axes, values = (table[table.positions[name, False]] for name in tensor.parts)
        sizes = list(map(_size, axes)) if tensor.form == "sparse" else []
        if (
            adds_up(tensor, table)
            and math.prod(sizes) <= _MAX_ELEMENTS
            and not values.role.is_media
        ):
            codes.append("\n".join(_lines(tensor, sizes, left[tensor.values].dtype)))
            left = {name: entry for name, entry in left.items() if name not in tensor.parts}
    return list(left.values()), codes


def _size(indices: ScannedFeature) -> int:
    largest = (int(each.maximum) for each in indices.numbers().values() if each.count)
    return max(largest, default=0) + 1


def _lines(tensor: CompositeTensor, sizes: list[int], dtype: str) -> Iterator[str]:
    yield f"# {tensor}"
    yield f"{tensor.name!r}: tf.io.{tensor.form.title()}Feature("
    yield f"    dtype=tf.{dtype},"
    yield f"    value_key={tensor.values!r},"
    if tensor.form == "sparse":
        yield f"    index_key={list(tensor.axes)!r},"
        yield f"    size={sizes},  # The least that fits. Transform's schema has the true size."
    elif tensor.axes:
        lengths = ", ".join(f"tf.io.RaggedFeature.RowLengths({axis!r})" for axis in tensor.axes)
        yield f"    partitions=[{lengths}],"
    yield "),"
