import base64
import io

import numpy as np
import pytest
from PIL import Image

from tests.pictures import encoded, examples, photo
from tfx_inspect.roles.image.annotations import find_annotations
from tfx_inspect.roles.image.decoding import pictures
from tfx_inspect.roles.image.inference import infer_layouts
from tfx_inspect.roles.image.thumbnails import Box, thumbnails

JPEG = encoded(photo(100, 200))


def shown(records, name="image", max_side=80, max_count=9):
    parsed = examples(records)
    layouts = infer_layouts(parsed)
    annotations = find_annotations(parsed, layouts)[name]
    return thumbnails(parsed[0], name, layouts[name], annotations, max_side, max_count)


def pixels_of(uri):
    return np.asarray(Image.open(io.BytesIO(base64.b64decode(uri.split(",")[1]))))


def corners(prefix, *values):
    names = (prefix + corner for corner in ("xmin", "ymin", "xmax", "ymax"))
    return dict(zip(names, values, strict=True))


def test_a_large_image_is_shrunk_and_captioned():
    pixels = photo(600, 900)
    record = {"image/encoded": encoded(pixels), "image/filename": "a.jpg"}
    record |= {"image/class/label": 3, "image/class/text": "cat"}
    (thumbnail,) = shown([record], "image/encoded", max_side=150)
    assert (thumbnail.width, thumbnail.height) == (900, 600)
    assert (thumbnail.label, thumbnail.file_name) == ("cat", "a.jpg")
    means = pixels.reshape(100, 6, 150, 6, 3).mean(axis=(1, 3))
    assert np.abs(pixels_of(thumbnail.uri) - means).mean() < 3
    assert len(thumbnail.uri) < 6000


def test_a_tiny_image_stays_exact():
    pixels = photo(32, 32)
    (thumbnail,) = shown([{"image": encoded(pixels, "PNG"), "label": [0, 0, 1]}])
    np.testing.assert_array_equal(pixels_of(thumbnail.uri), pixels)
    assert thumbnail.label == "2 (one-hot)"


@pytest.mark.parametrize(
    "scale",
    [lambda p: p / 255, lambda p: p / 127.5 - 1, lambda p: p * 9.0 - 700, lambda p: p / 16],
)
def test_floats_of_any_range_are_viewable(scale):
    pixels = photo(32, 32, 1)
    pixels[0, :2, 0] = 0, 255
    values = scale(pixels).astype("float32")
    (thumbnail,) = shown([{"image": values.tobytes(), "height": 32, "width": 32}])
    np.testing.assert_array_equal(pixels_of(thumbnail.uri), pixels[:, :, 0])


def test_many_channels_are_shown_apart():
    pixels = photo(20, 30, 6)
    record = {"image": pixels.tobytes(), "image/shape": [20, 30, 6]}
    (thumbnail,) = shown([record])
    np.testing.assert_array_equal(np.dstack([pixels_of(uri) for uri in thumbnail.channels]), pixels)
    (example,) = examples([record])
    (sheet,) = pictures(example, "image", infer_layouts([example])["image"])
    np.testing.assert_array_equal(np.asarray(sheet)[:, -30:], pixels[:, :, 5])


@pytest.mark.parametrize(
    "features",
    [
        {**corners("image/object/bbox/", 0.5, 0.25, 0.75, 0.5), "image/object/class/text": "dog"},
        {**corners("object/", 100, 25, 150, 50), "object/label": "dog"},
        {"objects/bbox": [0.25, 0.5, 0.5, 0.75], "objects/label": "dog"},
        {"objects/bbox": [100.0, 25.0, 50.0, 25.0], "objects/category": "dog"},
    ],
)
def test_box_conventions(features):
    (thumbnail,) = shown([{"image": JPEG, **features}])
    assert thumbnail.boxes == [Box(0.5, 0.25, 0.75, 0.5, "dog")]


def test_each_frame_has_its_own_boxes_and_errors():
    steps = corners(
        "region/bbox/", *([float, float, [side, side]] for side in (0.0, 0.25, 0.5, 1.0))
    )
    steps |= {"image": [JPEG, JPEG[:-40], JPEG], "region/label/string": [bytes, bytes, ["a", "b"]]}
    frames = shown([({}, steps)])
    assert [[box.label for box in frame.boxes] for frame in frames] == [[], [], ["a", "b"]]
    assert frames[1].error == "This value is a JPEG file that is cut short."
    assert len(shown([({}, steps)], max_count=2)) == 2


def test_masks_colour_each_class_and_leave_the_background_clear():
    classes = np.zeros((100, 200, 1), np.uint8)
    classes[:50, 100:], classes[50:, 100:] = 1, 2
    one_each = [encoded((classes == number).astype(np.uint8), "PNG") for number in (1, 2)]
    for masks in (
        {"image/segmentation/class/encoded": encoded(classes, "PNG")},
        {"mask": encoded(classes, "PNG", "P")},
        {"mask_raw": classes.tobytes(), "height": 100, "width": 200},
        {"image/object/mask": one_each},
    ):
        overlay = pixels_of(shown([{"image": JPEG, **masks}])[0].mask)
        assert overlay.shape == (40, 80, 4)
        assert not overlay[:, :39, 3].any()
        assert 0 < overlay[5, 60, 3] == overlay[35, 60, 3] < 255
        assert overlay[5, 60].tolist() != overlay[35, 60].tolist()
