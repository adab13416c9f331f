"""The values inside images and arrays: their figures, and files or records that stand apart."""

import functools

import numpy as np
import pytest

import tfx_inspect
from tests.checks.blaming import blamed, findings, sharded
from tests.pictures import encoded, photo, serialized

STORED = {
    "png": lambda a: {"image": encoded(a.clip(0, 255).astype(np.uint8), "PNG")},
    "raw": lambda a: {"image": a.astype(np.float32).tobytes(), "shape": list(a.shape)},
    "planes": lambda a: STORED["raw"](a.transpose(2, 0, 1)),
    "tensor": lambda a: {"image": serialized(a.astype(np.float32))},
    "pixel list": lambda a: {"image": a.ravel().tolist(), "shape": list(a.shape)},
    "list": lambda a: {"signal": a.ravel()[:101].tolist()},
    "array": lambda a: {"signal": serialized(a.ravel()[:101].astype(np.float32))},
}
FILES, EACH = 4, 24
FEW = (5, 41)


@functools.cache
def scene(number):
    return photo(12, 16, seed=number).astype(float)


def digit(number):
    """A bright patch on black."""
    return np.pad(photo(6, 10, 1, seed=number) + 40.0, ((3, 3), (3, 3), (0, 0)))


def written(folder, form, change, odd, make=scene, files=FILES, label=None):
    records = [
        STORED[form](change(make(n)) if n in odd else make(n))
        | ({"label": label(n)} if label else {})
        for n in range(files * EACH)
    ]
    return sharded(folder, [records[at : at + EACH] for at in range(0, len(records), EACH)])


def told(folder, **options):
    found = findings(folder, **options)
    return [f for f in found if f.code in ("odd-image", "shard-outlier")]


@pytest.mark.parametrize("form", ["png", "raw", "planes", "tensor", "pixel list"])
def test_the_range_and_the_mean(tmp_path, form):
    report = tfx_inspect.inspect(written(tmp_path, form, None, (), files=1))
    pixels = report.contents.features[0].splits["train"].images.pixels
    every = np.array([scene(n) for n in range(EACH)])
    assert (pixels.minimum, pixels.maximum) == (every.min(), every.max())
    assert pixels.mean == pytest.approx(every.mean())
    assert not (pixels.approximate_range or pixels.approximate_mean)
    hidden = tfx_inspect.inspect(tmp_path, redact=["image"]).contents.features[0]
    assert not hidden.splits["train"].images.pixels


@pytest.mark.parametrize(
    ("form", "change", "make", "problem"),
    [
        ("png", lambda a: a + 70, scene, "shifted"),
        ("png", lambda a: 255 - a, digit, "inverted"),
        ("raw", lambda a: a / 255, scene, "scaled"),
        ("tensor", lambda a: 2 * a - 255, scene, "scaled"),
        ("planes", lambda a: a + [0, 0, 300], scene, "shifted"),
        ("list", lambda a: a + 1000, scene, "shifted"),
        ("array", lambda a: a * 100, scene, "scaled"),
    ],
)
def test_one_file(tmp_path, form, change, make, problem):
    [finding] = told(written(tmp_path, form, change, range(EACH, 2 * EACH), make))
    assert (finding.code, finding.problem, finding.count) == ("shard-outlier", problem, EACH)
    assert "part-1" in finding.message and finding.clean is None
    assert ("channel 2" in finding.message) == (form == "planes")
    assert blamed(tmp_path, "shard-outlier") == {"train": list(range(EACH))}


@pytest.mark.parametrize(
    ("form", "change", "make", "problem"),
    [
        ("png", lambda a: 255 - a, digit, "inverted"),
        ("raw", lambda a: a / 255, scene, "scaled"),
        ("tensor", lambda a: a * 255, lambda n: scene(n) / 255, "scaled"),
        ("pixel list", lambda a: (a - a.mean()) / a.std(), lambda n: scene(n) / 255, "scaled"),
        ("list", lambda a: a - 1000, scene, "shifted"),
    ],
)
def test_a_few_records(tmp_path, form, change, make, problem):
    [finding] = told(written(tmp_path, form, change, FEW, make, files=2))
    assert (finding.code, finding.problem, finding.count) == ("odd-image", problem, len(FEW))
    assert blamed(tmp_path, "odd-image") == {"train": [n % EACH for n in FEW]}


def test_half_of_the_records_on_another_scale(tmp_path):
    [finding] = told(written(tmp_path, "raw", lambda a: a / 255, range(2 * EACH)))
    assert (finding.severity, finding.count) == ("warning", 2 * EACH)


@pytest.mark.parametrize(
    "more",
    [
        # Dim pictures; files sorted by class; a rare bright class; files of different scenes.
        {"change": lambda a: a / 6, "odd": FEW},
        {"change": lambda a: a + 900, "odd": range(EACH), "label": lambda n: n // EACH},
        {"change": lambda a: a + 900, "odd": range(0, 99, 9), "label": lambda n: n % 9},
        {"change": None, "odd": (), "make": lambda n: scene(n) * (1, 0.5, 0.8, 0.3)[n // EACH]},
    ],
)
def test_ordinary_variety(tmp_path, more):
    assert told(written(tmp_path, "raw", **more)) == []


def test_a_heavy_tail_among_lists(tmp_path):
    sizes = np.random.default_rng(0).lognormal(0, 2, FILES * EACH)
    assert told(written(tmp_path, "list", None, (), lambda n: scene(n) * sizes[n])) == []


def test_large_data_decodes_only_the_sample_and_says_so(tmp_path, short_first_look):
    report = tfx_inspect.inspect(
        written(tmp_path, "png", lambda a: 255 - a, FEW, digit), sample_size=30
    )
    assert report.contents.features[0].splits["train"].images.pixels.approximate_range
    [result] = (each for each in report.contents.checks if each.code == "odd-image")
    assert "only with deep=True" in result.reason
    assert [f.count for f in told(tmp_path, deep=True)] == [len(FEW)]


def test_past_the_limit_a_share_is_compared_and_all_are_counted(tmp_path, monkeypatch):
    monkeypatch.setattr("tfx_inspect.accumulators.record_numbers.MAX_RECORDS", 60)
    [finding] = told(written(tmp_path, "raw", lambda a: a / 255, range(0, FILES * EACH, 6)))
    assert finding.count == FILES * EACH // 6
