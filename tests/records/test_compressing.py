"""Equal records give equal files, so that every runner and every retry writes the same bytes."""

import gzip
import io

import numpy as np
import pytest

from tests.writing import example, frame
from tfx_inspect.formats.tfrecord.writer import compressor


@pytest.mark.slow
def test_the_bytes_do_not_depend_on_where_the_compressor_lies_in_memory():
    random = np.random.default_rng(0)
    data = b"".join(frame(example({"fare": fare})) for fare in random.normal(size=400).tolist())
    files, padding = set(), []
    for _ in range(60_000):
        with compressor(stream := io.BytesIO(), "gzip") as write:
            write(b"")
            write(data)
        files.add(stream.getvalue())
        padding.append(np.empty(66_000, np.uint8))  # It moves the next compressor.
    assert list(map(gzip.decompress, files)) == [data]
