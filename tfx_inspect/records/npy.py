"""Reads what `numpy.save` writes. An array of objects is a pickle, and is refused."""

from __future__ import annotations

import functools
import io
import math

import numpy as np

from tfx_inspect.records.tensors import Tensor, read_tensor

NPY_MAGIC = b"\x93NUMPY"

_MAX_HEADER = 10_000


def read_array(data: bytes) -> Tensor | None:
    """The array in a `.npy` file or a serialized tensor, if it is a whole one."""
    return _read_npy(data) if data.startswith(NPY_MAGIC) else read_tensor(data)


def _read_npy(data: bytes) -> Tensor | None:
    start = 10 if data[6:7] == b"\x01" else 12
    start += int.from_bytes(data[8:start], "little")
    if start > _MAX_HEADER or (header := _header(data[:start])) is None:
        return None
    shape, is_fortran, dtype = header
    if len(data) - start != math.prod(shape) * dtype.itemsize:
        return None
    array = np.frombuffer(data, dtype, offset=start).reshape(
        shape, order="F" if is_fortran else "C"
    )
    flat = array.astype(dtype.newbyteorder("="), copy=False).ravel()
    return Tensor(dtype.name, shape, [flat.view(np.uint8).data])


@functools.lru_cache(maxsize=1024)
def _header(head: bytes) -> tuple[tuple[int, ...], bool, np.dtype] | None:
    stream, forms = io.BytesIO(head), np.lib.format
    try:
        is_first = forms.read_magic(stream) == (1, 0)
        read = forms.read_array_header_1_0 if is_first else forms.read_array_header_2_0
        shape, is_fortran, dtype = read(stream)
    except Exception:  # The header is Python text, whose parsers raise errors of many types.
        return None
    is_plain = dtype.kind in "biuf" and dtype.itemsize <= 8 and len(shape) <= 32
    is_sane = (
        all(type(size) is int and 0 <= size < 1 << 40 for size in shape)
        and math.prod(s or 1 for s in shape) < 1 << 40
    )
    return (shape, is_fortran, dtype) if is_plain and is_sane else None
