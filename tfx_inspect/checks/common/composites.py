"""Whether the features of a sparse or ragged tensor make a whole."""

from __future__ import annotations

from itertools import pairwise

from tfx_inspect.measures.feature_table import FeatureTable
from tfx_inspect.measures.scan import Scan
from tfx_inspect.roles.composite import CompositeTensor, composite_tensors


def tensor_parts(scan: Scan) -> set[str]:
    """The features that are parts of such a tensor, and so may have any length."""
    tensors = composite_tensors(scan.first_shapes)
    return {name for each in tensors if adds_up(each, scan.features) for name in each.parts}


def adds_up(tensor: CompositeTensor, table: FeatureTable) -> bool:
    """Whether there is an index for each value, or the row lengths sum to the count of items.

    A tensor of which a part was not scanned is taken to.
    """
    rows = [
        table.positions[key] for name in tensor.parts if (key := (name, False)) in table.positions
    ]
    if len(rows) < len(tensor.parts):
        return True
    counts = table.values[rows].tolist()
    axes = [[each for each in table[at].numbers().values() if each.count] for at in rows[:-1]]
    if any(each.minimum < 0 for axis in axes for each in axis):
        return False
    if tensor.form == "sparse":
        return all(one == other for one, other in pairwise(counts))
    sums = [round(sum(each.mean * each.count for each in axis)) for axis in axes]
    return sums == list(map(sum, counts[1:]))
