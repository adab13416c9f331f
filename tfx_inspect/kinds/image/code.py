"""The TensorFlow code that decodes a feature's value."""

from __future__ import annotations

from collections.abc import Callable

from tfx_inspect.kinds.image.layout import Layout


def decoding_step(name: str, layout: Layout, value: str, sibling: Callable[[str], str]) -> str:
    """An expression that decodes one string, or one whole list of numbers.

    `value` is the expression for that, and `sibling` gives the one for another dense feature.
    The result may span lines, inside its own brackets.
    """
    content = _unwrapped(layout, value)
    if layout.storage == "encoded":
        return _decode_image(layout, content)
    if layout.storage == "tensor":
        unknown = [None] * len(layout.shape)  # The first records cannot vouch for all sizes.
        return f"tf.ensure_shape(tf.io.parse_tensor({content}, tf.{layout.dtype}), {unknown})"
    if layout.storage == "raw":
        content = f"tf.io.decode_raw({content}, tf.{layout.dtype})"
    elif layout.dtype not in ("float32", "int64"):
        content = f"tf.cast({content}, tf.{layout.dtype})"
    return f"tf.reshape({content}, {_shape(layout, sibling)})"


def _unwrapped(layout: Layout, value: str) -> str:
    if layout.wrapper == "tensor":
        return f"tf.reshape(tf.io.parse_tensor({value}, tf.string), [])"
    if layout.wrapper == "base64":  # TensorFlow reads only the URL-safe alphabet.
        for pattern, replacement in ((r"^data:[^,]*,|\s", ""), (r"\+", "-"), ("/", "_")):
            value = f"tf.strings.regex_replace({value}, {pattern!r}, {replacement!r})"
    return f"tf.io.decode_base64({value})" if layout.wrapper else value


def _decode_image(layout: Layout, content: str) -> str:
    channels = 3 if layout.shape[-1] == -1 else layout.shape[-1]
    arguments = [content]
    refused = channels == 2 or (channels == 1 and "BMP" in layout.formats)
    arguments += [] if refused else [f"channels={channels}"]
    arguments += [] if layout.dtype == "uint8" else [f"dtype=tf.{layout.dtype}"]
    note = "  # TensorFlow 2.16 cannot decode WebP.\n    " if "WebP" in layout.formats else ""
    return f"tf.io.decode_image({note}{', '.join(arguments)}, expand_animations=False)"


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
    return parts[0] if len(parts) == 1 else f"tf.concat([{', '.join(parts)}], 0)"
