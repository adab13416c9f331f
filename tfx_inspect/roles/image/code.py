"""The TensorFlow code that decodes a feature's value."""

from __future__ import annotations

from collections.abc import Callable

from tfx_inspect.roles.image.headers import NEWER_FORMATS
from tfx_inspect.roles.image.layout import NPY, Layout

LOAD_NPY = '''
def load_npy(content):
    """The array in the bytes of a .npy file."""
    import io

    import numpy

    array = numpy.load(io.BytesIO(content), allow_pickle=False)
    return array.astype(array.dtype.newbyteorder("="))
'''


def decoding_step(layout: Layout, value: str, sibling: Callable[[str], str]) -> str:
    """An expression that decodes one string, or one whole list of numbers.

    `value` is the expression for that, and `sibling` gives the one for another dense feature.
    The result may span lines, inside its own brackets.
    """
    content = _unwrapped(layout, value)
    if layout.storage == "encoded":
        return _decode_image(layout, content)
    if layout.storage == "tensor":
        unknown = [None] * len(layout.shape)  # The first records cannot vouch for all sizes.
        if NPY in layout.formats:
            call = f"tf.numpy_function(load_npy, [{content}], tf.{layout.dtype})"
            return f"tf.ensure_shape({call}, {unknown})"
        return f"tf.ensure_shape(tf.io.parse_tensor({content}, tf.{layout.dtype}), {unknown})"
    if layout.storage == "raw":
        content = f"tf.io.decode_raw({content}, tf.{layout.dtype})"
    elif layout.dtype not in ("float32", "int64"):
        content = f"tf.cast({content}, tf.{layout.dtype})"
    if layout.shape == (-1,) and layout.storage == "raw":
        return content
    return f"tf.reshape({content}, {_shape(layout, sibling)})"


def _unwrapped(layout: Layout, value: str) -> str:
    if layout.wrapper == "tensor":
        return f"tf.reshape(tf.io.parse_tensor({value}, tf.string), [])"
    if layout.wrapper == "base64":  # TensorFlow reads only the URL-safe alphabet.
        for pattern, replacement in ((r"^data:[^,]*,|\s", ""), (r"\+", "-"), ("/", "_")):
            value = f"tf.strings.regex_replace({value}, {pattern!r}, {replacement!r})"
    return f"tf.io.decode_base64({value})" if layout.wrapper else value


def _decode_image(layout: Layout, content: str) -> str:
    """Files that differ in their channels all get three."""
    channels = layout.shape[-1]
    newer = " and ".join(name for name in NEWER_FORMATS if name in layout.formats)
    # TensorFlow refuses to be asked for 2 channels, or for 1 of a BMP, and converts no WebP.
    is_refused = channels == 2 or (channels == 1 and "BMP" in layout.formats)
    by_hand = channels == -1 and bool(newer)
    arguments = [content]
    arguments += [] if is_refused or by_hand else [f"channels={3 if channels == -1 else channels}"]
    arguments += [] if layout.dtype == "uint8" else [f"dtype=tf.{layout.dtype}"]
    note = f"  # TensorFlow 2.21 can, but 2.16 cannot decode {newer}.\n    " if newer else ""
    image = f"tf.io.decode_image({note}{', '.join(arguments)}, expand_animations=False)"
    if not by_hand:
        return image
    picks = "tf.range(3) * tf.cast(tf.shape(image)[2] >= 3, tf.int32)"
    return f"(lambda image: tf.gather(image, {picks}, axis=2))(\n    {image}\n)"


def _shape(layout: Layout, sibling: Callable[[str], str]) -> str:
    if not layout.shape_features:
        return repr(list(layout.shape))
    parts = []
    for part in layout.shape:
        if isinstance(part, int):
            parts.append(f"[{part}]")
        else:
            sizes = sibling(part)
            if layout.shape_dtype is not None:
                sizes = f"tf.io.decode_raw({sizes}, tf.{layout.shape_dtype})"
            parts.append(f"tf.reshape(tf.cast({sizes}, tf.int32), [-1])")
    shape = parts[0] if len(parts) == 1 else f"tf.concat([{', '.join(parts)}], 0)"
    optional = [
        code for code in map(sibling, layout.shape_features) if code.startswith("tf.sparse")
    ]
    if not optional or layout.usual_shape is None:
        return shape
    sizes = ", ".join(f"tf.size({code})" for code in optional)
    return (
        f"tf.cond(\n    tf.reduce_min([{sizes}]) > 0,\n    lambda: {shape},\n"
        f"    lambda: tf.constant({list(layout.usual_shape)}),  # As other records declare.\n)"
    )
