"""Files that other people wrote. The shapes are those that their own readers use."""

import pytest

import tfx_inspect
from tests.pictures import examples
from tfx_inspect.roles.image.inference import infer_layouts

SHAPES = {
    "deeplab-voc-seg": ("image/segmentation/class/encoded", (366, 500, 1)),
    "deepvariant/golden.training_examples.tfrecord.gz": ("image/encoded", (100, 221, 6)),
    "od-pets": ("image/encoded", (225, 300, 3)),
    "tfrecorder-images/validation-00000-of-00001.tfrecord.gz": ("image", (600, 800, 3)),
    "tfx-cifar10/test": ("image", (32, 32, 3)),
    "tfx-flowers": ("image_raw", (216, 320, 3)),
    "tfx-mnist": ("image_floats", (28, 28, 1)),
}


@pytest.mark.parametrize("path", SHAPES)
def test_images_need_no_options(corpus, path):
    name, shape = SHAPES[path]
    assert next(iter(tfx_inspect.load(corpus / path))).array(name).shape == shape


def test_scikit_learn_digits_need_no_shape():
    digits = pytest.importorskip("sklearn.datasets").load_digits().data[:50]
    for dtype in ("uint8", "float32", "float64"):
        records = examples({"x": row.tobytes()} for row in digits.astype(dtype))
        layout = infer_layouts(records)["x"]
        assert (layout.shape, layout.dtype) == ((8, 8, 1), dtype)
