"""Works out the nodes that no record affects. The results of analyzers are among them."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from typing import Any

import numpy as np

from tfx_inspect.lineage.nodes import Node

_OPS: dict[str, Callable[..., Any]] = {
    "Add": np.add,
    "AddV2": np.add,
    "Sub": np.subtract,
    "Mul": np.multiply,
    "RealDiv": np.divide,
    "Neg": np.negative,
    "Sqrt": np.sqrt,
    "Less": np.less,
    "Greater": np.greater,
    "NotEqual": np.not_equal,
    "Maximum": np.maximum,
    "Minimum": np.minimum,
    "Range": np.arange,
}
# They change only the shape. The value is the input at this position.
_SHAPING = {"Reshape": 0, "Squeeze": 0, "ExpandDims": 0, "BroadcastTo": 0, "Tile": 0, "Fill": 1}
_FILLED = {"ZerosLike": 0, "OnesLike": 1}


@np.errstate(all="ignore")
def constant_values(nodes: Iterable[Node]) -> dict[Node, np.ndarray]:
    """The `nodes` come in order. One value may stand for a whole tensor of it."""
    found: dict[Node, np.ndarray] = {}
    for node in nodes:
        if (value := _value(node, [found.get(each) for each in node.inputs])) is not None:
            found[node] = np.asarray(value)
    return found


def _value(node: Node, inputs: list[Any]) -> Any:
    if node.op == "Const":
        return node.attribute("value")
    if node.op in _FILLED:
        return _FILLED[node.op]
    if node.op in _SHAPING:
        return inputs[_SHAPING[node.op]]
    if any(each is None or each.dtype == object for each in inputs):
        return None
    if node.op == "Cast":
        return inputs[0].astype(node.attribute("DstT") or float)
    # Shapes are not followed, so only those that cannot clash are combined.
    if node.op in _OPS and len({each.shape for each in inputs if each.size != 1}) <= 1:
        return _OPS[node.op](*inputs)
    return None
