"""Image headers, and now and then the decoding that trusts them."""

import contextlib
import functools
import warnings
import zlib

import numpy as np

from fuzz.mutation import mutated
from tests.pictures import encoded, photo, turned
from tfx_inspect.errors import InspectError
from tfx_inspect.roles.image.encoded import file_pixels, open_file
from tfx_inspect.roles.image.headers import Header, read_header
from tfx_inspect.roles.image.jpegs import ordinary_jpeg_sizes


@functools.cache
def _files():
    pixels = photo(6, 5)
    return [
        *(encoded(pixels, name) for name in ("JPEG", "PNG", "GIF", "BMP", "WEBP")),
        *(turned(pixels, 6, name) for name in ("JPEG", "PNG", "WEBP")),
        encoded(pixels, "WEBP", lossless=True),
        encoded(pixels, "PNG", "P", transparency=0),
        encoded(pixels, "BMP", "L"),
    ]


def make(random):
    file, head = random.choice(_files()), random.choice((32, 100, 10_000))
    return mutated(random, file[:head]) + file[head:] * (random.random() < 0.8)


def check(data):
    header = read_header(data)
    # Values lie end to end in a column, and none may be judged by its neighbours' bytes.
    around = _files()[len(data) % len(_files())]
    assert read_header(around + data + around[20:], len(around), len(around) + len(data)) == header
    if data.startswith(b"\xff"):
        bounds = np.cumsum([0, len(around), len(data), len(around)])
        height, width, channels = ordinary_jpeg_sizes(around + data + around, bounds)[1].tolist()
        assert not height or header == Header("JPEG", width, height, channels)
    if header and header.width * header.height < 1 << 16 and zlib.crc32(data) % 8 == 0:
        with contextlib.suppress(InspectError), warnings.catch_warnings():
            warnings.simplefilter("ignore")
            assert file_pixels(*open_file(data), "uint8").ndim == 3
