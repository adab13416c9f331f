import io
import struct
import zlib

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from tests.pictures import encoded, examples, photo, serialized, turned
from tfx_inspect.errors import InspectError
from tfx_inspect.options.layouts import DTYPES
from tfx_inspect.records.tensors import read_tensor
from tfx_inspect.roles.image.decoding import arrays, pictures
from tfx_inspect.roles.image.encoded import BadImageError, file_pixels, open_file
from tfx_inspect.roles.image.headers import read_header
from tfx_inspect.roles.image.inference import infer_layouts

RGB, RGBA = photo(21, 30), photo(21, 30, 4)
FILES = [
    *(encoded(RGB, "JPEG", mode) for mode in ("L", "RGB", "CMYK")),
    encoded(RGB, "JPEG", progressive=True),
    turned(RGB, 6),
    *(encoded(RGBA, "PNG", mode) for mode in ("L", "LA", "RGB", "RGBA")),
    *(encoded(RGB, "PNG", mode) for mode in ("1", "P")),
    *(encoded(RGB, "PNG", mode, transparency=3) for mode in ("P", "L")),
    encoded(RGB, "GIF"),
    *(encoded(RGB, "BMP", mode) for mode in ("1", "L", "P", "RGB")),
    encoded(RGBA, "BMP"),
]
WEBP = [encoded(p, "WEBP", lossless=exact) for p in (RGB, RGBA) for exact in (False, True)]


def test_headers_agree_with_pillow_and_stay_within_their_bounds():
    for data in FILES + WEBP:
        header, image = read_header(data), Image.open(io.BytesIO(data))
        assert (header.format.upper(), header.width, header.height) == (image.format, *image.size)
        for length in (*range(80), len(data) - 1, len(data)):
            assert read_header(b"abc" + data, 3, 3 + length) == read_header(data[:length])
    assert [read_header(data).channels for data in WEBP] == [3, 3, 4, 4]


@pytest.mark.parametrize("file_format", ["JPEG", "PNG"])
def test_orientation_is_read_and_not_applied(file_format):
    for orientation in range(1, 9):
        data = turned(RGB, orientation, file_format)
        assert read_header(data).orientation == orientation
        assert open_file(data)[0].size == (30, 21)


def test_an_embedded_preview_does_not_hide_a_cut():
    preview = encoded(photo(8, 8))
    data = FILES[1][:2] + b"\xff\xe2" + struct.pack(">H", len(preview) + 2) + preview + FILES[1][2:]
    assert read_header(data)[1:5] == (30, 21, 3, "")
    assert read_header(data[:-50]).flaw == "is cut short"


def test_pixels_and_verdicts_are_those_of_tensorflow():
    tf = pytest.importorskip("tensorflow")
    deep = [tf.io.encode_png(RGBA[:, :, :n] * np.uint16(200)).numpy() for n in (1, 2, 3, 4)]
    png = encoded(RGB, "PNG")
    bad_comment = png[:33] + b"\0\0\0\3tEXta\0b" + bytes(4) + png[33:]
    bad_pixels = png[:-100] + bytes([png[-100] ^ 1]) + png[-99:]
    changed = [variant for data in FILES for variant in (data[:-12], data + b"trailing")]
    for data in [*FILES, *deep, *changed, bad_comment, bad_pixels, b"", png[:20]]:
        try:
            theirs = tf.io.decode_image(data, expand_animations=False).numpy()
        except tf.errors.InvalidArgumentError:
            with pytest.raises(BadImageError):
                open_file(data)
            continue
        image, header = open_file(data)
        assert (header.height, header.width, header.channels) == theirs.shape
        # TensorFlow's default JPEG decoder trades a little accuracy for speed.
        tolerance = 6 if header.format == "JPEG" else 0
        ours = file_pixels(image, header, "uint8").astype(int)
        np.testing.assert_allclose(ours, theirs, atol=tolerance)


def test_tensors_are_those_of_tensorflow():
    tf = pytest.importorskip("tensorflow")
    numbers = np.arange(-12, 12).reshape(2, 3, 4)
    dtypes = [*DTYPES, "uint32", "uint64", "complex64"]
    tensors = [numbers.astype(dtype) for dtype in dtypes]
    tensors += [np.float32(2.5), np.int64(-7), np.zeros((0, 3), "int32")]
    tensors += [np.array([[b"a", b""]], object)]
    for tensor in tensors:
        written = tf.io.serialize_tensor(tensor).numpy()
        for data in (written, tf.make_tensor_proto(tensor).SerializeToString()):
            ours = read_tensor(data).to_array()
            assert (ours.dtype, ours.shape) == (tensor.dtype, tensor.shape)
            np.testing.assert_array_equal(ours, tensor)
        assert read_tensor(written[:-1]) is None
    brain = tf.io.serialize_tensor(tf.cast(numbers, tf.bfloat16)).numpy()
    np.testing.assert_array_equal(read_tensor(brain).to_array(), numbers)


@pytest.mark.parametrize("read", [arrays, pictures])
def test_an_oversized_image_is_refused_from_its_header(read):
    png = encoded(RGB, "PNG")
    header = b"IHDR" + struct.pack(">II", 60_000, 60_000) + png[24:29]
    bomb = png[:12] + header + struct.pack(">I", zlib.crc32(header)) + png[33:]
    (example,) = examples([{"image": bomb}])
    with pytest.raises(InspectError, match="'image' is 60,000 x 60,000 pixels, above the limit"):
        read(example, "image", infer_layouts([example])["image"])


@pytest.mark.filterwarnings("ignore::UserWarning")
@given(
    st.sampled_from([*FILES, *WEBP, serialized(RGB)]),
    st.lists(st.tuples(st.integers(0, 200), st.integers(0, 255)), max_size=6),
    st.integers(0, 3000),
)
def test_damaged_values_decode_or_raise_our_error(original, changes, length):
    data = bytearray(original)
    for place, byte in changes:
        data[place % len(data)] = byte
    intact, damaged = examples([{"image": original}, {"image": bytes(data[: length or None])}])
    layout = infer_layouts([intact, intact, damaged])["image"]
    try:
        assert len(pictures(damaged, "image", layout)) == 1
    except InspectError as error:
        assert str(error).startswith("The value of 'image' ")
