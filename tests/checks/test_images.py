import base64
import pickle
import struct

import numpy as np
import pytest

from tests.checks.blaming import findings
from tests.pictures import encoded, examples, payloads, photo, serialized, turned
from tests.writing import write
from tfx_inspect.records.batch import Batch
from tfx_inspect.records.columns import offsets_of
from tfx_inspect.records.decode import decode_native
from tfx_inspect.records.example import parse_example
from tfx_inspect.roles.image.annotations import find_annotations
from tfx_inspect.roles.image.faults import ImageFault
from tfx_inspect.roles.image.inference import infer_layouts
from tfx_inspect.roles.image.profile import ImageProfile, ImageReader

CODES = ("bad-image", "image-size-mismatch", "bad-box", "list-mismatch", "exif-rotation")
PIXELS = photo(12, 20)
JPEG, PNG = encoded(PIXELS), encoded(PIXELS, "PNG")
SIZE_AT = JPEG.index(b"\xff\xc0") + 5
HUGE = JPEG[:SIZE_AT] + struct.pack(">HH", 12_000, 20_000) + JPEG[SIZE_AT + 4 :]
BAD_CHECKSUM = PNG[:-30] + bytes([PNG[-30] ^ 1]) + PNG[-29:]
XMIN, YMIN, XMAX, YMAX = (f"image/object/bbox/{c}" for c in ("xmin", "ymin", "xmax", "ymax"))
LABEL = "image/object/class/label"
SIZE = {"image/height": 12, "image/width": 20, "image/channels": 3}
BOXES = {XMIN: [0.0, 0.2], YMIN: [0.1, 0.3], XMAX: [0.5, 1.004], YMAX: [0.6, 0.9], LABEL: [1, 2]}
CLEAN = {
    "file": {"image": JPEG, **SIZE},
    "base64": {"image": base64.b64encode(PNG)},
    "raw": {"image": PIXELS.tobytes(), **SIZE},
    "list": {"image": PIXELS.ravel().tolist(), **SIZE},
    "tensor": {"image": serialized(PIXELS)},
    "boxes": {"image": JPEG, **BOXES},
    "pixel boxes": {"image": JPEG, XMIN: 2, YMIN: 1, XMAX: 21, YMAX: 12},
    "packed": {"image": JPEG, "objects/bbox": [0.1, 0.2, 0.5, 0.6], "objects/label": 1},
}


def profile_of(stored, deep=False):
    """Profiles in two halves and merges them backwards, as workers might."""
    first = [parse_example(payload) for payload in stored[:20]]
    layouts = infer_layouts(first)
    reader = ImageReader("image", layouts["image"], find_annotations(first, layouts)["image"], deep)
    total = ImageProfile(reader)
    for ids in reversed(np.array_split(np.arange(len(stored)), 2)):
        part = [stored[index] for index in ids]
        bounds = offsets_of([len(payload) for payload in part])
        decoded = decode_native(b"".join(part), bounds[:-1], np.diff(bounds))
        profile = ImageProfile(reader)
        profile.add(Batch(ids, bounds[:-1], np.diff(bounds), None, None, decoded.columns))
        total.merge(pickle.loads(pickle.dumps(profile)))
    return total


def seen(folder, stored, **options):
    """The findings about images and their boxes."""
    found = findings(write(folder / "data", stored), **options)
    return [each for each in found if each.code in CODES]


def brief(found):
    return [(f.code, f.severity, [place.index for place in f.records]) for f in found]


@pytest.mark.parametrize("style", CLEAN)
def test_clean_images_are_counted_and_raise_nothing(tmp_path, style):
    profile = profile_of(payloads([CLEAN[style]]) * 50, deep=True)
    assert seen(tmp_path, payloads([CLEAN[style]]) * 50) == []
    assert (profile.count, profile.decoded, profile.bad) == (50, 50, 0)
    assert profile.channels == {3: 50}
    assert profile.formats.total() == 50


@pytest.mark.parametrize(
    ("style", "change", "code", "severity", "words"),
    [
        ("file", {"image": JPEG[:-9]}, "bad-image", "error", "JPEG file that is cut short"),
        ("file", {"image": PNG[:-9]}, "bad-image", "error", "PNG file that is cut short"),
        ("file", {"image": JPEG[:30]}, "bad-image", "error", "damaged JPEG header"),
        ("file", {"image": b"<html>"}, "bad-image", "error", "is not a JPEG"),
        ("file", {"image": b""}, "bad-image", "error", "empty string"),
        ("file", {"image": encoded(PIXELS, "WEBP")}, "bad-image", "warning", "WebP"),
        ("boxes", {"image": HUGE}, "bad-image", "warning", "20,000 x 12,000"),
        ("base64", {"image": b"not base64!"}, "bad-image", "error", "not valid base64"),
        ("tensor", {"image": serialized(PIXELS)[:-1]}, "bad-image", "error", "not a whole"),
        ("tensor", {"image": serialized(PIXELS.astype("int32"))}, "bad-image", "error", "int32"),
        ("file", {"image/width": 21}, "image-size-mismatch", "warning", "declared as 21 x 12"),
        ("file", {"image/channels": 1}, "image-size-mismatch", "info", "has 3"),
        ("raw", {"image": bytes(240)}, "image-size-mismatch", "error", "240 bytes"),
        ("raw", {"image/height": 13}, "image-size-mismatch", "error", "needs 780"),
        ("raw", {"image/height": -12}, "image-size-mismatch", "error", "no valid shape"),
        ("list", {"image": [1] * 719}, "image-size-mismatch", "error", "719 values"),
        ("file", {"image": turned(PIXELS, 6)}, "exif-rotation", "warning", "orientation 6"),
        ("boxes", {XMIN: [0.7, 0.2]}, "bad-box", "error", "x from 0.7 to 0.5"),
        ("boxes", {YMAX: [7.0, 9.0]}, "bad-box", "error", "far outside"),
        ("boxes", {YMAX: [7, 9]}, "bad-box", "error", "far outside"),
        ("boxes", {YMAX: [0.6, float("nan")]}, "bad-box", "error", "nan"),
        ("boxes", {XMIN: [-0.05, 0.2]}, "bad-box", "warning", "edge"),
        ("boxes", {XMIN: [0.5, 0.2]}, "bad-box", "warning", "no area"),
        ("packed", {"objects/bbox": [0.01, 0.01, 0.04, 0.03]}, "bad-box", "warning", "top left"),
        ("pixel boxes", {YMAX: 19}, "bad-box", "error", "in an image of 20 x 12"),
        ("packed", {"objects/bbox": [0.6, 0.2, 0.5, 0.6]}, "bad-box", "error", "y from 0.6"),
        ("boxes", {LABEL: 1}, "list-mismatch", "error", "label' has 1"),
        ("boxes", {YMIN: float}, "list-mismatch", "error", "ymin' has 0"),
        ("packed", {"objects/bbox": [0.1] * 5}, "list-mismatch", "error", "bbox' has 5"),
    ],
)
def test_one_fault_among_hundreds(tmp_path, style, change, code, severity, words):
    stored = payloads([CLEAN[style]]) * 200
    (stored[123],) = payloads([CLEAN[style] | change])
    found = seen(tmp_path, stored)
    assert brief(found) == [(code, severity, [123])]
    assert words in found[0].message
    assert profile_of(stored).count == 200


def test_damage_inside_a_file_needs_a_full_decode_and_counts_once():
    records = [{"image": PNG}] * 9 + [{"image": BAD_CHECKSUM}, {"image": PNG[:-5]}]
    sampled, deep = profile_of(payloads(records)), profile_of(payloads(records), deep=True)
    assert (sampled.decoded, sampled.bad) == (0, 1)
    for index, example in enumerate(examples(records)):
        sampled.add_sampled(index, example)
    for profile in (sampled, deep):
        assert profile.faults.cases[ImageFault.UNREADABLE].hits.ids == [9, 10]
        assert (profile.decoded, profile.bad) == (11, 2)


def test_boxes_and_labels_are_compared_frame_by_frame(tmp_path):
    steps = {"image": [JPEG] * 2, "region/label/index": [[1, 2], 3]}
    for corner, side in (("xmin", 0.1), ("ymin", 0.1), ("xmax", 0.5), ("ymax", 0.5)):
        steps[f"region/bbox/{corner}"] = [[side, side], side]
    shifted = steps | {"region/label/index": [1, [2, 3]]}
    stored = payloads([({}, steps)] * 5 + [({}, shifted)])
    assert brief(seen(tmp_path, stored)) == [("list-mismatch", "error", [5])]
    assert profile_of(stored).count == 12


def test_swapped_height_and_width(tmp_path):
    record = {"image": photo(40, 56).tobytes(), "height": 56, "width": 40}
    found = seen(tmp_path, payloads([record] * 2))
    assert brief(found) == [("image-size-mismatch", "warning", [0, 1])]


@pytest.mark.parametrize(
    "records",
    [
        [{"image": JPEG + b"trailing data"}, {"image": turned(PIXELS, 1)}],
        [{"image": JPEG, "height": 180, "width": 45, "original_height": 9, "original_width": 9}],
        [{"image": JPEG, "image/height": -1, "image/width": -1}],
        [CLEAN["boxes"], {"image": JPEG, **dict.fromkeys(BOXES, float)}, {"image": JPEG}],
        [CLEAN["boxes"] | {"image/object/class/text": bytes, "label": 4}],
        [{"image": JPEG, "bbox": [0.1, 0.2, 0.5, 0.6, pad, pad, pad, pad]} for pad in (0.0, -1.0)],
        [{"image": JPEG, "bbox": [12.0, 6.0, 5.0, 4.0]}, {"image": JPEG, "bbox": [1.0, 1, 9, 9]}],
    ],
)
def test_common_habits_are_no_faults(tmp_path, records):
    assert seen(tmp_path, payloads(records) * 10) == []


def test_statistics_cover_every_image():
    sizes = [(10 + n, 50 - 2 * n, (1, 3)[n % 2], ("PNG", "JPEG", "BMP")[n % 3]) for n in range(12)]
    files = [encoded(photo(*size[:3]), size[3]) for size in sizes]
    profile = profile_of(payloads({"image": files[n : n + 2]} for n in range(0, 12, 2)))
    assert profile.formats == {"PNG": 4, "JPEG": 4, "BMP": 4}
    assert profile.channels == {1: 6, 3: 6}
    for numbers, values in (
        (profile.heights, [size[0] for size in sizes]),
        (profile.widths, [size[1] for size in sizes]),
        (profile.sizes, [len(data) for data in files]),
    ):
        numbers.flush()
        assert (numbers.lowest.value, numbers.highest.value) == (min(values), max(values))
        assert numbers.mean == pytest.approx(np.mean(values))


def test_webp_throughout_is_a_note_on_the_version_of_tensorflow(tmp_path):
    [found] = seen(tmp_path, payloads([{"image": encoded(PIXELS, "WEBP")}]) * 10)
    assert (found.code, found.severity) == ("bad-image", "info")
    assert "2.16" in found.message and "2.21" in found.message
