"""An image is called bad just when TensorFlow cannot decode it."""

import struct
import zlib

import numpy as np
import pytest

from tests.pictures import encoded, photo
from tests.writing import write
from tfx_inspect import inspect, load

tf = pytest.importorskip("tensorflow")

PIXELS = photo(12, 20)
PNG, BMP, JPEG = (encoded(PIXELS, name) for name in ("PNG", "BMP", "JPEG"))


def png_with(name):
    chunk = struct.pack(">I", 1) + name + b"x" + struct.pack(">I", zlib.crc32(name + b"x"))
    return PNG[:33] + chunk + PNG[33:]


FILES = {
    "bmp": BMP,
    **{f"bmp with {count} spare": BMP + bytes(count) for count in (1, 2, 3, 4, 50)},
    "cut bmp": BMP[:-5],
    "png with an unknown critical chunk": png_with(b"ABCD"),
    "png with an unknown ancillary chunk": png_with(b"abCd"),
    "png with spare bytes": PNG + b"spare",
    "jpeg with spare bytes": JPEG + b"spare",
    "cut jpeg": JPEG[:-40],
    "gif": encoded(PIXELS, "GIF"),
    "tiff": encoded(PIXELS, "TIFF"),
}


def decodes(data):
    try:
        tf.io.decode_image(data)
    except tf.errors.InvalidArgumentError:
        return False
    return True


@pytest.mark.parametrize("name", FILES)
def test_files(tmp_path, name):
    path = write(tmp_path / "data", [{"image": PNG}] * 9 + [{"image": FILES[name]}])
    errors = [f for f in inspect(path).findings if f.code == "bad-image"]
    assert (not errors) == decodes(FILES[name])


def test_webp_is_read_and_the_code_runs_where_tensorflow_can(tmp_path):
    files = [encoded(photo(12, 20, channels), "WEBP", lossless=True) for channels in (3, 4)]
    report, names = inspect(write(tmp_path / "data", [{"image": data} for data in files])), {}
    assert "2.16 cannot decode WebP" in report.contents.code
    exec(report.contents.code, names)
    if decodes(files[0]):
        assert [tuple(record["image"].shape) for record in names["dataset"]] == [(12, 20, 3)] * 2
    else:
        assert tf.__version__.startswith("2.16")


def test_a_tensor_is_filled_from_fewer_values(tmp_path):
    proto = tf.make_tensor_proto([0.5], shape=[12, 20, 3]).SerializeToString()
    whole = tf.io.serialize_tensor(PIXELS / np.float32(255)).numpy()
    path = write(tmp_path / "data", [{"x": whole}] * 5 + [{"x": proto}])
    assert "bad-image" not in [finding.code for finding in inspect(path).findings]
    np.testing.assert_array_equal(load(path)[5].array("x"), tf.io.parse_tensor(proto, tf.float32))
