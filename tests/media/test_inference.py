import base64
import hashlib
import json
import pickle

import numpy as np
import pytest

from tests.pictures import encoded, examples, photo, serialized
from tests.writing import write
from tfx_inspect import InspectError, InspectWarning, load
from tfx_inspect.options.layouts import parse_override_flag, parse_overrides
from tfx_inspect.roles.image.decoding import arrays, pictures
from tfx_inspect.roles.image.inference import infer_layouts

CONVERSIONS = {
    "uint8": lambda pixels: pixels,
    "int8": lambda pixels: (pixels.astype(int) - 128).astype("int8"),
    "uint16": lambda pixels: (pixels * 15.9).astype("uint16"),
    "int32": lambda pixels: pixels.astype("int32"),
    "int64": lambda pixels: pixels.astype("int64"),
    "float16": lambda pixels: (pixels / 255).astype("float16"),
    "float32": lambda pixels: (pixels / 255).astype("float32"),
    "whole float32": lambda pixels: pixels.astype("float32"),
    "whole float64": lambda pixels: pixels.astype("float64"),
}
SHAPE_KEYS = {
    "all three": lambda h, w, c: {"height": h, "width": w, "depth": c},
    "no channels": lambda h, w, c: {"image/height": h, "image/width": w},
    "camel case": lambda h, w, c: {"numRows": h, "numCols": w, "numChannels": c},
    "vector": lambda h, w, c: {"image/shape": [h, w, c]},
    "raw vector": lambda h, w, c: {"shape": np.array([h, w, c], "int32").tobytes()},
    "none": lambda h, w, c: {},
}


def read_back(records, name="image", images=None):
    parsed = examples(records)
    layout = infer_layouts(parsed, images)[name]
    assert pickle.loads(pickle.dumps(layout)) == layout
    return layout, [array for example in parsed for array in arrays(example, name, layout)]


def assert_same(found, written):
    assert len(found) == len(written)
    for ours, theirs in zip(found, written, strict=True):
        assert ours.dtype == theirs.dtype
        np.testing.assert_array_equal(ours, theirs)


@pytest.mark.parametrize("keys", SHAPE_KEYS)
@pytest.mark.parametrize("dtype", CONVERSIONS)
def test_raw_pixels_come_back_with_their_dtype_and_shape(dtype, keys):
    for channels in (1, 3, 4):
        written = [CONVERSIONS[dtype](photo(40, 56, channels, seed)) for seed in range(4)]
        if channels == 4 and dtype != "uint8":
            continue
        layout, found = read_back(
            {"image": a.tobytes(), **SHAPE_KEYS[keys](*a.shape)} for a in written
        )
        assert_same(found, written)
        assert layout.is_image
        assert ("A guess" in layout.describe()) == (keys == "none")


@pytest.mark.parametrize("keys", ["all three", "no channels", "none"])
def test_channels_first_is_seen_in_the_pixels(keys):
    photos = [photo(32, 32, 3, seed) for seed in range(4)]
    records = [
        {"image": a.transpose(2, 0, 1).tobytes(), **SHAPE_KEYS[keys](*a.shape)} for a in photos
    ]
    layout, found = read_back(records)
    assert_same(found, [a.transpose(2, 0, 1) for a in photos])
    np.testing.assert_array_equal(pictures(examples(records)[0], "image", layout)[0], photos[0])


def test_each_record_has_its_own_size_and_channels():
    written = [photo(20 + n, 50 - n, (1, 3)[n % 2], n) for n in range(8)]
    _, found = read_back({"image": a.tobytes(), "h": len(a), "w": a.shape[1]} for a in written)
    assert_same(found, written)


def test_each_image_takes_the_size_features_named_after_it():
    left, right = photo(20, 30), photo(30, 20)
    record = {"left": left.tobytes(), "left_height": 20, "left_width": 30}
    record |= {"right": right.tobytes(), "right_height": 30, "right_width": 20}
    assert_same(read_back([record], "left")[1] + read_back([record], "right")[1], [left, right])


@pytest.mark.parametrize(
    "wrap",
    [
        base64.b64encode,
        base64.urlsafe_b64encode,
        base64.encodebytes,
        lambda data: b"data:image/png;base64," + base64.b64encode(data).rstrip(b"="),
    ],
)
def test_base64_of_files_and_of_raw_pixels(wrap):
    pixels = photo()
    assert_same(read_back([{"image": wrap(encoded(pixels, "PNG"))}])[1], [pixels])
    raw = {"image": wrap(pixels.tobytes()), "height": 40, "width": 56}
    assert_same(read_back([raw])[1], [pixels])


def test_a_list_of_floats_is_a_picture_whatever_its_name():
    written = [(photo(28, 28, 1, seed) / 255 - 0.5).astype("float32") for seed in range(5)]
    assert_same(read_back([{"x": a.ravel().tolist()} for a in written], "x")[1], written)


def test_several_images_frames_and_clips():
    frames = [photo(20, 30, 3, seed) for seed in range(5)]
    raw, size = [frame.tobytes() for frame in frames], {"height": 20, "width": 30, "channels": 3}
    for record in (
        {"image": [encoded(frame, "PNG") for frame in frames]},
        {"image": raw, **size},
        {"image": b"".join(raw), **size},
        {"image": serialized(np.stack(frames))},
        (size, {"image": raw}),
        (size, {"image": [frame.ravel().tolist() for frame in frames]}),
    ):
        (example,) = examples([record])
        shown = pictures(example, "image", infer_layouts([example])["image"])
        assert_same([np.asarray(picture) for picture in shown], frames)


def test_serialized_matrices_are_tensors_but_not_images():
    matrix = np.random.default_rng(0).normal(size=(24, 64)).astype("float32")
    layout, found = read_back([{"x": serialized(matrix)}], "x")
    assert not layout.is_image
    assert_same(found, [matrix])
    assert read_back([{"x": serialized(photo(channels=1)[:, :, 0])}], "x")[0].is_image


@pytest.mark.parametrize("length", [64, 256, 576, 784, 1024, 3072])
def test_other_data_is_no_image(length):
    random, time = np.random.default_rng(1), np.arange(length)

    def record():
        noise = random.normal(size=length)
        return {
            "vector": noise.tolist(),
            "image_summary": np.maximum(noise, 0).tolist(),
            "packed": noise.astype("float32").tobytes(),
            "walk": noise.cumsum().tolist(),
            "daily": (np.sin(time * np.pi / 12) + noise / 10).tolist(),
            "table": (time % 8 + noise / 10).tolist(),
            "tokens": (
                random.integers(1, 9999, length) * (time < random.integers(length))
            ).tolist(),
            "input_mask": (1 * (time < random.integers(length))).tolist(),
            "image/hash": hashlib.sha512(noise.tobytes()).digest(),
            "hex": hashlib.sha256(noise.tobytes()).hexdigest(),
            "bases": random.integers(0, 4, length, np.uint8).tobytes(),
            "text": "BMW makes cars, and GIF89a is a format. " * 8,
            "height": int(random.integers(150, 200)),
            "width": int(random.integers(30, 60)),
        }

    assert infer_layouts(examples(record() for _ in range(20))) == {}


def test_bad_records_do_not_hide_the_layout():
    good = [{"a": encoded(photo()), "b": photo().tobytes(), "height": 40, "width": 56}] * 6
    bad = [{"a": b"<html>Not found</html>", "b": b"x" * 99, "height": 40, "width": 56}, {"a": 3}]
    assert infer_layouts(examples(bad + good)) == infer_layouts(examples(good))


def test_overrides_win():
    noise = np.random.default_rng(0).integers(0, 256, (6, 10, 2), np.uint8)
    records = [{"image": noise.tobytes(), "across": 10}]
    images = {"image": {"shape": [-1, "across", 2], "dtype": np.int8}}
    layout, found = read_back(records, images=json.loads(json.dumps(parse_overrides(images))))
    assert_same(found, [noise.view("int8")])
    assert "As given" in layout.describe()
    layout, found = read_back(records, images={"image": {"dtype": "int32"}})
    assert not layout.is_image
    assert_same(found, [noise.ravel().view("int32")])
    assert infer_layouts(examples([{"image": encoded(photo())}]), {"image": None}) == {}


def test_wrong_overrides_are_explained(tmp_path):
    records = [{"image": photo().tobytes(), "file": encoded(photo())}]
    with pytest.raises(InspectError, match="Did you mean 'image'"):
        load(write(tmp_path / "data", records), images={"imgae": {"dtype": "uint8"}})
    with pytest.raises(
        InspectError, match=r"has 6,720 bytes, but uint8 of shape \[9, 9\] needs 81"
    ):
        read_back(records, images={"image": {"shape": [9, 9]}})
    with pytest.warns(InspectWarning, match="carry their own"):
        read_back(records, images={"file": {"shape": [9, 9]}})


@pytest.mark.parametrize(
    "given",
    [{}, "28x28", {"size": 3}, {"shape": 3}, {"shape": [0]}, {"shape": [-1, -1]}, {"dtype": "u8"}],
)
def test_malformed_overrides_name_the_feature(given):
    with pytest.raises(InspectError, match="'pic'"):
        parse_overrides({"pic": given})


def test_flags():
    for text, given in {
        "100x221x6:uint8": {"shape": [100, 221, 6], "dtype": "uint8"},
        "-1x8": {"shape": [-1, 8]},
        "max_y,image/width,3": {"shape": ["max_y", "image/width", 3]},
        "3, 4,\x1e1": {"shape": [3, 4, "\x1e1"]},
        ":float32": {"dtype": "float32"},
        "float32": {"dtype": "float32"},
        "none": None,
    }.items():
        assert parse_override_flag(f"a=b={text}") == ("a=b", given)
    for text in ("image", "image=", "=8x8", "image=8x8:u8"):
        with pytest.raises(InspectError):
            parse_override_flag(text)


@pytest.mark.parametrize("pattern", ["noise", "grey noise", "down", "across", "square", "flat"])
def test_drawn_patterns_are_taken_as_declared(pattern):
    random = np.random.default_rng(0)
    for height, width in ((4, 6), (24, 60), (60, 24), (32, 32)):
        y, x = np.indices((height, width))
        grey = {
            "down": y * 4,
            "across": x * 4,
            "square": np.where((x > width / 2) & (y > height / 2), 240, 15),
            "flat": np.full_like(x, 200),
        }.get(pattern, random.integers(0, 256, x.shape))
        for channels in (1, 3, 4):
            pixels = np.dstack([grey] * channels).astype("uint8")
            if pattern == "noise":
                pixels = random.integers(0, 256, pixels.shape, np.uint8)
            record = {"image": pixels.tobytes(), "height": height, "width": width}
            for extra in ({}, {"depth": channels}):
                assert_same(read_back([record | extra])[1], [pixels])


def test_grey_stored_as_colour_keeps_its_width():
    pixels = np.dstack([photo(48, 48, 1)] * 3)
    assert_same(read_back([{"image": pixels.tobytes()}])[1], [pixels])


def test_tiny_dim_pictures_are_not_taken_for_text():
    written = [photo(32, 32, 1, seed)[8:16, 8:16] // 16 for seed in range(20)]
    assert_same(read_back({"image": a.tobytes()} for a in written)[1], written)
