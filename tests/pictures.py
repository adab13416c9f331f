"""Synthetic photographs, and the ways that people store them."""

import io

import numpy as np
from PIL import Image

from tests.writing import example, field, varint
from tfx_inspect.records.example import parse_example

TENSOR_DTYPES = {"float32": 1, "int32": 3, "uint8": 4, "int64": 9}


def photo(height=40, width=56, channels=3, seed=0):
    """Smooth shapes that the channels share, under a tint and some grain."""
    random = np.random.default_rng(seed)

    def blobs(cells):
        coarse = Image.fromarray(random.integers(0, 256, (cells, cells), np.uint8))
        return np.asarray(coarse.resize((width, height), Image.BICUBIC), float)

    light = 0.5 * blobs(4) + 0.3 * blobs(12) + random.normal(0, 3, (height, width))
    planes = [light + 0.2 * blobs(2) for _ in range(channels)]
    return np.dstack(planes).clip(0, 255).astype(np.uint8)


def encoded(pixels, file_format="JPEG", mode=None, **options):
    picture = Image.fromarray(pixels[:, :, 0] if pixels.shape[2] == 1 else pixels)
    file = io.BytesIO()
    (picture.convert(mode) if mode else picture).save(file, file_format, **options)
    return file.getvalue()


def turned(pixels, orientation, file_format="JPEG"):
    exif = Image.Exif()
    exif[0x010F], exif[0x0112] = "Camera", orientation
    return encoded(pixels, file_format, exif=exif)


def serialized(array):
    shape = b"".join(field(2, b"\x08" + varint(size)) for size in array.shape)
    return bytes([8, TENSOR_DTYPES[array.dtype.name]]) + field(2, shape) + field(4, array.tobytes())


def payloads(records):
    """Takes dicts of features, or pairs of context and feature lists."""
    return [example(*r) if isinstance(r, tuple) else example(r) for r in records]


def examples(records):
    return [parse_example(payload) for payload in payloads(records)]
