"""Odd and blank images, masks, and the figures of masks and boxes."""

import numpy as np
import pytest

import tfx_inspect
from tests.checks.blaming import blamed, findings, one, only, saved
from tests.pictures import encoded, photo

AT = 33


@pytest.fixture(params=["small data", "large data"])
def any_size(request, monkeypatch):
    """In large data, most images are not decoded."""
    if request.param == "large data":
        monkeypatch.setattr("tfx_inspect.measures.config._FEW_IMAGES", 0)


def photos(count=60):
    return [{"image": encoded(photo(seed=seed))} for seed in range(count)]


def mask(seed, value=2):
    ids = np.zeros((40, 56, 1), np.uint8)
    ids[5 : 10 + seed % 20, 8:30], ids[30:, : 10 + seed // 2] = 1, value
    return ids


def with_masks(make=lambda seed: encoded(mask(seed), "PNG")):
    return [record | {"mask": make(seed)} for seed, record in enumerate(photos())]


@pytest.mark.parametrize(
    ("odd", "words"),
    [
        (encoded(photo(channels=4, seed=AT), "PNG"), "4 channels"),
        (encoded(photo(channels=1, seed=AT)), "1 channel"),
        (encoded(photo(32, 32, seed=AT)), "32 x 32"),
    ],
    ids=["RGBA", "grey", "size"],
)
def test_one_odd_image(tmp_path, any_size, odd, words):
    records = photos()
    records[AT]["image"] = odd
    folder = saved(tmp_path, records)
    assert words in only(folder, "odd-image").message
    assert blamed(folder, "odd-image") == {"train": [AT]}


def test_photos_of_all_sizes_are_not_odd(tmp_path):
    records = [{"image": encoded(photo(40 + n % 9, 50 + n % 13, seed=n))} for n in range(60)]
    assert only(saved(tmp_path, records), "odd-image").problem == "many-sizes"


@pytest.mark.parametrize("pixels", [photo() * 0, photo() * 0 + 200, photo() // 24])
def test_one_blank_image(tmp_path, any_size, pixels):
    records = photos()
    records[AT]["image"] = encoded(pixels)
    folder = saved(tmp_path, records)
    assert only(folder, "blank-image", sample_size=0).count == 1
    assert blamed(folder, "blank-image") == {"train": [AT]}


def test_an_empty_mask_is_not_blank(tmp_path):
    records = with_masks()
    records[AT]["mask"] = encoded(mask(0) * 0, "PNG")
    assert findings(saved(tmp_path, records)) == []


@pytest.mark.parametrize(
    ("odd", "words"),
    [
        (encoded(mask(AT, value=170), "PNG"), "170"),
        (encoded(mask(AT), "PNG", "P"), "palette"),
        (encoded(mask(AT)), "JPEG"),
        (encoded(mask(AT) * np.uint8([90, 0, 40]), "PNG"), "colour"),
    ],
    ids=["stray", "palette", "lossy", "colour"],
)
def test_one_bad_mask(tmp_path, odd, words):
    records = with_masks()
    records[AT]["mask"] = odd
    folder = saved(tmp_path, records)
    assert words in one(folder, "bad-mask").message
    assert blamed(folder, "bad-mask") == {"train": [AT]}


def test_the_values_of_a_lossy_mask_are_no_strays_of_another(tmp_path):
    records = with_masks()
    records[AT]["mask"] = encoded(mask(AT, value=170), "PNG")
    records[1]["mask"] = encoded(mask(1, value=90))
    [strays] = (f for f in findings(saved(tmp_path, records)) if f.problem == "stray-values")
    assert "has 170 in 1 record" in strays.message


def test_masks_of_0_and_255(tmp_path):
    records = with_masks(lambda seed: encoded(np.uint8(mask(seed) > 0) * 255, "PNG"))
    assert "255" in only(saved(tmp_path, records), "bad-mask").message


def test_the_shares_of_mask_values_are_those_of_numpy(tmp_path):
    contents = tfx_inspect.inspect(saved(tmp_path, with_masks())).contents
    [stats] = (f.splits["train"] for f in contents.features if f.name == "mask")
    counts = np.bincount(np.ravel([mask(seed) for seed in range(60)]))
    assert dict(stats.mask.shares) == pytest.approx(
        dict(enumerate(counts / counts.sum())), abs=1e-4
    )


def test_boxes_are_counted_by_class(tmp_path):
    def boxes(count):
        sides = {"xmin": 0.1, "ymin": 0.1, "xmax": 0.3, "ymax": 0.6}
        names = {"image/object/class/text": ["cat", "dog", "dog"][:count]}
        return names | {f"image/object/bbox/{k}": [v] * count for k, v in sides.items()}

    records = [{"image/encoded": r["image"]} | boxes(1 + n % 3) for n, r in enumerate(photos())]
    contents = tfx_inspect.inspect(saved(tmp_path, records)).contents
    [stats] = (f.splits["train"] for f in contents.features if f.name == "image/encoded")
    assert {each.name: each.count for each in stats.boxes.classes} == {"cat": 60, "dog": 60}
    assert (stats.boxes.width.mean, stats.boxes.height.mean) == pytest.approx((0.2, 0.5))


def test_other_channels_are_odd_however_common(tmp_path):
    records = [{"image": encoded(photo(channels=3 if n % 4 else 1, seed=n))} for n in range(60)]
    assert only(saved(tmp_path, records), "odd-image").count == 15


def test_masks_that_show_nothing(tmp_path):
    records = with_masks(lambda seed: encoded(mask(seed) * 0, "PNG"))
    assert "Every pixel of 'mask' is 0" in only(saved(tmp_path, records), "bad-mask").message


def test_masks_of_another_size_than_their_images(tmp_path):
    records = with_masks(lambda seed: encoded(mask(seed)[: 40 if seed % 10 else 32], "PNG"))
    assert blamed(saved(tmp_path, records), "bad-mask") == {"train": list(range(0, 60, 10))}
