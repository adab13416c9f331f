"""A feature's values as NumPy arrays and Pillow images."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

import numpy as np

from tfx_inspect.errors import InspectError
from tfx_inspect.records.example import Example
from tfx_inspect.records.npy import read_array
from tfx_inspect.records.tensors import Tensor
from tfx_inspect.roles.image.encoded import BadImageError, file_pixels, open_file, refuse_oversized
from tfx_inspect.roles.image.layout import Layout, fitted_shape, picture_shape, shape_text
from tfx_inspect.roles.image.values import shape_in, stored_values
from tfx_inspect.roles.image.viewing import to_picture
from tfx_inspect.roles.image.wrappers import unwrap

if TYPE_CHECKING:
    from PIL import Image


def arrays(example: Example, name: str, layout: Layout) -> list[np.ndarray]:
    """The true values, in stored order: an array for each byte string or list of numbers."""
    return list(_decoded(example, name, layout, as_frames=False))


def pictures(example: Example, name: str, layout: Layout) -> list[Image.Image]:
    """A viewable picture of each image or frame."""
    stacks = _decoded(example, name, layout, as_frames=True)
    return [to_picture(frame) for stack in stacks for frame in stack]


def _decoded(example: Example, name: str, layout: Layout, as_frames: bool) -> Iterator[np.ndarray]:
    values = stored_values(example, name)
    for index, value in enumerate(values):
        try:
            array = decode(value, layout, shape_in(example, layout, index, len(values)))
            yield frames_of(array, layout) if as_frames else array
        except BadImageError as error:
            which = f"Value {index} of" if len(values) > 1 else "The value of"
            raise InspectError(f"{which} {name!r} {error}. {_remedy(name, layout)}") from error


def _remedy(name: str, layout: Layout) -> str:
    if layout.storage in ("raw", "numbers"):
        option = "images" if layout.is_image else "arrays"
        return (
            f"If the layout is wrong, pass {option}={{{name!r}: {{'shape': ..., 'dtype': ...}}}}."
        )
    return "`tfx-inspect check --deep` lists the records with such values."


def content_of(value: Any, layout: Layout) -> Any:
    """The value without its wrapper."""
    if isinstance(value, bytes) == (layout.storage == "numbers"):
        found, usual = ("bytes", "numbers") if isinstance(value, bytes) else ("numbers", "bytes")
        raise BadImageError(f"holds {found}, where other records hold {usual}")
    content = unwrap(value, layout.wrapper)
    if content is None:
        wrapper = "a serialized string tensor" if layout.wrapper == "tensor" else "valid base64"
        raise BadImageError(f"is not {wrapper}")
    return content


def decode(value: Any, layout: Layout, shape: tuple[int, ...] | None) -> np.ndarray:
    """One stored value as an array. `shape` is what its record declares."""
    content = content_of(value, layout)
    if layout.storage == "encoded":
        return file_pixels(*open_file(content), layout.dtype)
    if layout.storage == "tensor":
        return tensor_in(content, layout).to_array().copy()
    shape = checked_shape(len(content), layout, shape)
    if layout.storage == "raw":
        return np.frombuffer(content, layout.dtype).reshape(shape).copy()
    with np.errstate(invalid="ignore", over="ignore"):
        return np.asarray(content).astype(layout.dtype).reshape(shape)


def tensor_in(content: bytes, layout: Layout) -> Tensor:
    tensor = read_array(content)
    if tensor is None:
        raise BadImageError(
            f"is not a whole {'.npy file' if layout.formats else 'serialized tensor'}"
        )
    if tensor.dtype != layout.dtype:  # tf.io.parse_tensor takes one dtype.
        raise BadImageError(f"is a tensor of {tensor.dtype}, where others are {layout.dtype}")
    return tensor


def checked_shape(length: int, layout: Layout, shape: tuple[int, ...] | None) -> tuple[int, ...]:
    """The full shape of `length` raw bytes or numbers, which must fit the declared one."""
    if shape is None:
        raise BadImageError(f"has no valid shape in {shape_text(layout.shape)}")
    raw = layout.storage == "raw"
    size = np.dtype(layout.dtype).itemsize if raw else 1
    fitted = fitted_shape(shape, length / size) if length else None
    if fitted is None:
        needed = abs(int(np.prod(shape, dtype=object))) * size
        raise BadImageError(
            f"has {length:,} {'bytes' if raw else 'values'}, but {layout.dtype} of shape "
            f"{shape_text(shape)} needs {'a multiple of ' if -1 in shape else ''}{needed:,}"
        )
    return fitted


def frame_sizes(shape: tuple[int, ...], layout: Layout) -> tuple[int, int, int, int]:
    """The frames, height, width and channels of an array that has to be a picture."""
    sizes = picture_shape(shape, layout.channels_first)
    if sizes is None or layout.dtype.startswith(("string", "complex")):
        raise BadImageError(f"is {layout.dtype} of shape {shape_text(shape)}, not a picture")
    return sizes


def frames_of(array: np.ndarray, layout: Layout) -> np.ndarray:
    """The array as frames x height x width x channels."""
    frames, height, width, channels = sizes = frame_sizes(array.shape, layout)
    refuse_oversized(width, height)
    if layout.channels_first:
        return array.reshape(frames, channels, height, width).transpose(0, 2, 3, 1)
    return array.reshape(sizes)
