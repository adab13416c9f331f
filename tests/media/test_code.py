import base64

import numpy as np
import pytest

from tests.pictures import encoded, examples, payloads, photo
from tfx_inspect.roles.image.code import decoding_step
from tfx_inspect.roles.image.decoding import arrays
from tfx_inspect.roles.image.inference import infer_layouts

tf = pytest.importorskip("tensorflow")

RGB, GREY = photo(), photo(channels=1)
FLOATS, DEEP = (RGB / 255).astype("float32"), GREY * np.uint16(200)
PLANES = RGB.transpose(2, 0, 1)
ODD_NAME = "height'\"\n)"
CASES = {
    "png": ({"image": encoded(RGB, "PNG")}, RGB),
    "grey bmp": ({"image": encoded(GREY, "BMP")}, GREY),
    "16-bit png": ({"image": tf.io.encode_png(DEEP).numpy()}, DEEP),
    "raw": ({"image": GREY.tobytes(), ODD_NAME: 40, "width": 56.0}, GREY),
    "raw floats": ({"image": FLOATS.tobytes(), "shape": [40, 56, 3]}, FLOATS),
    "raw shape": ({"image": RGB.tobytes(), "shape": np.array(RGB.shape).tobytes()}, RGB),
    "planes": ({"image": PLANES.tobytes(), "height": 40, "width": 56, "depth": 3}, PLANES),
    "no shape": ({"image": RGB.tobytes()}, RGB),
    "list": ({"image": FLOATS.ravel().tolist()}, FLOATS),
    "base64": ({"image": base64.encodebytes(encoded(RGB, "PNG"))}, RGB),
    "data uri": ({"image": b"data:image/png;base64," + base64.b64encode(encoded(RGB, "PNG"))}, RGB),
    "web-safe": ({"image": base64.urlsafe_b64encode(RGB.tobytes()), "h": 40, "w": 56}, RGB),
    "tensor": ({"image": tf.io.serialize_tensor(FLOATS).numpy()}, FLOATS),
    "file in tensor": ({"image": tf.io.serialize_tensor(encoded(RGB, "PNG")).numpy()}, RGB),
}


@pytest.mark.parametrize("case", CASES)
def test_the_step_gives_back_what_was_written_in_graph_mode(case):
    record, written = CASES[case]
    (example,) = examples([record])
    layout = infer_layouts([example])["image"]
    step = decoding_step(layout, "parsed['image']", lambda name: f"parsed[{name!r}]")
    dtypes = {"bytes": tf.string, "int": tf.int64, "float": tf.float32}
    spec = {
        name: tf.io.FixedLenFeature([len(items)] if len(items) > 1 else [], dtypes[kind])
        for name, (kind, items) in example.features.items()
    }

    @tf.function(autograph=False, input_signature=[tf.TensorSpec([], tf.string)])
    def decode(payload):
        return eval(step, {"tf": tf, "parsed": tf.io.parse_single_example(payload, spec)})

    for array in (decode(payloads([record])[0]).numpy(), arrays(example, "image", layout)[0]):
        assert array.dtype == written.dtype
        np.testing.assert_array_equal(array, written)


def test_mixed_files_get_three_channels_and_webp_gets_a_note():
    files = [encoded(GREY), encoded(photo(channels=4), "PNG"), encoded(RGB, "GIF")]
    layout = infer_layouts(examples({"a": data} for data in [*files, encoded(RGB, "WEBP")]))["a"]
    step = decoding_step(layout, "data", str)
    assert "cannot decode WebP" in step
    assert {tuple(eval(step, {"tf": tf, "data": data}).shape) for data in files} == {(40, 56, 3)}
