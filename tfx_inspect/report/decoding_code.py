"""The lines of generated code that decode parsed features, and the helpers that they call."""

from __future__ import annotations

import textwrap
from collections.abc import Iterator, Mapping

from tfx_inspect.first_look.shapes import Shape, Shapes
from tfx_inspect.report.parsing import Parsed
from tfx_inspect.roles.base import Decoding, FeatureRole

HELPERS = {
    "decode_optional": '''
def decode_optional(decode, value, empty):
    """Decodes a value, or gives `empty` where it is missing or has no length."""
    if value.dtype == tf.string:
        value = tf.strings.reduce_join(value)
    size = tf.strings.length(value) if value.dtype == tf.string else tf.size(value)
    return tf.cond(size > 0, lambda: decode(value), lambda: empty)
''',
    "decode_each": '''
def decode_each(decode, values, empty):
    """Decodes and stacks the values, padded with zeros to the largest. With none, gives `empty`."""
    count = tf.shape(values, tf.int64)[0]
    decoded = tf.data.Dataset.from_tensor_slices(values).map(decode)
    stacked = decoded.padded_batch(tf.maximum(count, 1))
    return tf.cond(count > 0, stacked.get_single_element, lambda: empty)
''',
}


def record_key(entry: Parsed, shapes: Shapes) -> str:
    """An entry's key in the parsed record, where a feature list may meet its namesake."""
    has_namesake = entry.sequence and (entry.name, False) in shapes.features
    return f"{entry.name} (steps)" if has_namesake else entry.name


def decoding_lines(
    entries: list[Parsed], shapes: Shapes, roles: Mapping[str, FeatureRole]
) -> Iterator[str]:
    by_key = {record_key(entry, shapes): entry for entry in entries}

    def dense(key: str) -> str:
        is_sparse = key in by_key and by_key[key].shape is None
        return f"tf.sparse.to_dense(record[{key!r}])" if is_sparse else f"record[{key!r}]"

    # A role describes the context feature of its name, or else the feature list.
    for name, role in sorted(roles.items()):
        step = role.decoding(name, "value", dense)
        if step is None or not {name, *step.needs} <= by_key.keys():
            continue
        entry, target = by_key[name], f"record[{name!r}]"
        if (entry.dtype == "string") == step.whole_list:
            continue
        shape = shapes.features[name, entry.sequence]
        is_one = not entry.sequence and (step.whole_list or not shape.is_list)
        if is_one and entry.shape is not None and not shape.has_empty_strings:
            yield f"{target} = {(role.decoding(name, target, dense) or step).expression}"
        elif is_one:
            yield f"{target} = {_call('decode_optional', step.expression, dense(name), step, 0)}"
        elif step.rank is None or step.needs or (entry.sequence and entry.shape is None):
            yield f"# The count or size of {name!r} varies. To decode one value of it:"
            yield textwrap.indent(step.expression, "#   ")
            continue
        else:
            yield f"{target} = {_stacked(step, dense(name), entry, shape)}"
        if note := role.batching_note(name, target):
            yield textwrap.indent(note, "# ")


def _stacked(step: Decoding, values: str, entry: Parsed, shape: Shape) -> str:
    if entry.sequence and entry.shape and not step.whole_list:
        values = f"tf.reshape({values}, [-1])"
    one = step.expression
    if shape.has_empty_strings:
        one = _call("decode_optional", one, "value", step, 0)
    return _call("decode_each", one, values, step, 1)


def _call(helper: str, expression: str, values: str, step: Decoding, more_axes: int) -> str:
    rank = (1 if step.rank is None else step.rank) + more_axes
    arguments = (f"lambda value: {expression}", values, f"tf.zeros({[0] * rank}, tf.{step.dtype})")
    lines = "".join(f"{argument},\n" for argument in arguments)
    return f"{helper}(\n{textwrap.indent(lines, '    ')})"
