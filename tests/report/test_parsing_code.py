"""The code from `spec`, run by real TensorFlow on generated datasets."""

import tempfile
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.pictures import encoded, photo
from tests.writing import example, write
from tfx_inspect import inspect, load
from tfx_inspect.cli import main

tf = pytest.importorskip("tensorflow")

SMALL, LARGE = photo(24, 32), photo(40, 28, seed=1)
GAPS = ["absent", "no kind", "empty"]


def tensor(pixels):
    return tf.io.serialize_tensor(pixels).numpy()


# For each way of storing: the features, given some pixels, and what "x" must decode to.
STORED = {
    "png": lambda p: ({"x": encoded(p, "PNG")}, p),
    "tensor": lambda p: ({"x": tensor(p)}, p),
    "raw": lambda p: ({"x": p.tobytes(), "height": p.shape[0], "width": p.shape[1], "depth": 3}, p),
    "list": lambda p: ({"x": p.ravel().tolist(), "shape": list(p.shape)}, p),
    "several": lambda p: ({"x": [encoded(p, "PNG")] * 2}, np.stack([p, p])),
    "mask": lambda p: ({"image": encoded(p), "x": encoded(p[:, :, :1], "PNG")}, p[:, :, :1]),
}


def run(path):
    names = {}
    exec(inspect(path).contents.code, names)
    return list(names["dataset"])


def with_gap(features, gap):
    if gap == "absent":
        return {name: value for name, value in features.items() if name == "image"}
    empty = int if isinstance(features["x"], list) and isinstance(features["x"][0], int) else bytes
    return features | {"x": None if gap == "no kind" else empty}


@pytest.mark.parametrize("storage", STORED)
@settings(max_examples=5)
@given(later=st.lists(st.sampled_from([*GAPS, "same", "other size"]), min_size=1, max_size=4))
def test_every_intact_record_parses_to_what_was_written(storage, later):
    records, wanted = [], []
    for number, change in enumerate(["same"] * 6 + later):
        features, pixels = STORED[storage](LARGE if change == "other size" else SMALL)
        records.append(
            {"id": number} | (with_gap(features, change) if change in GAPS else features)
        )
        wanted.append(None if change in GAPS else pixels)
    with tempfile.TemporaryDirectory() as folder:
        parsed = run(write(Path(folder, "data"), records))
    assert [int(record["id"]) for record in parsed] == list(range(len(records)))
    for record, pixels in zip(parsed, wanted, strict=True):
        if pixels is None:
            assert record["x"].numpy().size == 0
        else:
            np.testing.assert_array_equal(record["x"], pixels)


VALUES = st.sampled_from([[1], [2, 3], int, None]), st.sampled_from([[0.5], [1.5, 2.5], float])
FEATURES = st.fixed_dictionaries({}, optional=dict(zip("ab", VALUES, strict=True)))
LISTS = st.fixed_dictionaries(
    {}, optional={"a": st.lists(VALUES[0], max_size=2), "c": st.lists(VALUES[1], max_size=2)}
)


def flat(value):
    value = value.values if isinstance(value, tf.SparseTensor) else value
    return value.numpy().ravel().tolist()


@settings(max_examples=25)
@given(st.lists(st.tuples(FEATURES, LISTS), min_size=1, max_size=3))
def test_no_value_of_a_sequence_example_is_dropped(records):
    payloads = [example({"id": 0} | features, lists) for features, lists in records]
    with tempfile.TemporaryDirectory() as folder:
        parsed = run(write(Path(folder, "data"), payloads))
    has_namesake = any("a" in features for features, _ in records)
    for record, (features, lists) in zip(parsed, records, strict=True):
        steps = {name: [value] for name, value in features.items()}
        steps |= {"a (steps)" if k == "a" and has_namesake else k: v for k, v in lists.items()}
        for key, each in steps.items():
            assert flat(record[key]) == [v for step in each if isinstance(step, list) for v in step]


def test_an_image_with_no_objects_and_sizes_that_differ_late(tmp_path):
    def record(pixels, objects):
        masks = [encoded(pixels[:, :, :1], "PNG")] * objects or bytes
        boxes = {f"image/object/bbox/{c}": [0.5] * objects or float for c in ("xmin", "xmax")}
        return {"image/encoded": encoded(pixels), "image/object/mask": masks, **boxes}

    for number in range(66):
        write(tmp_path / f"{number:02}", [record(SMALL, 2)])
    write(tmp_path / "99", [record(LARGE, 0), record(LARGE, 1)])
    shapes = [tuple(each["image/object/mask"].shape) for each in run(tmp_path)]
    assert shapes[-3:] == [(2, 24, 32, 1), (0, 0, 0, 0), (1, 40, 28, 1)]


def test_size_features_in_only_one_file(tmp_path):
    sizes = {"height": 24, "width": 32, "depth": 3}
    for name, more in (("a", sizes), ("b", {})):
        pictures = (photo(24, 32, seed=ord(name) * 9 + n).tobytes() for n in range(5))
        write(tmp_path / "d" / name, [{"image": each, **more} for each in pictures])
    assert not [f for f in inspect(tmp_path / "d").findings if f.severity == "error"]
    assert {tuple(record["image"].shape) for record in run(tmp_path / "d")} == {(24, 32, 3)}
    assert load(tmp_path / "d")[9].image("image").size == (32, 24)
    assert main(["export", str(tmp_path / "d"), "--images", str(tmp_path / "out")]) == 0
    assert len(list((tmp_path / "out").iterdir())) == 10


def test_the_code_says_so_if_the_report_knows_that_it_will_fail(tmp_path):
    records = [{"image": encoded(photo(seed=seed))} for seed in range(5)]
    assert "will fail" not in inspect(write(tmp_path / "a", records)).contents.code
    path = write(tmp_path / "b", [*records, {"image": b"<html>"}])
    assert "bad-image in 'image' (1)" in inspect(path).contents.code.partition("will fail")[2]
    with pytest.raises(tf.errors.InvalidArgumentError):
        run(path)


def composite(number):
    """A record as Transform writes it. Nearly all have three entries, and one has a far index."""
    size = {7: 0, 8: 20}.get(number, 3)
    columns = [number + 2 * at + 90_000 * (number == 9) for at in range(size)]
    return {
        "bag$sparse_indices_0": [0] * size or int,
        "bag$sparse_indices_1": columns or int,
        "bag$sparse_values": [1.0] * size or float,
        "rows$row_lengths_1": [size - 1, 1] if size else int,
        "rows$ragged_values": [column % 7 for column in columns] or int,
    }


def test_sparse_and_ragged_tensors_parse_as_one_each(tmp_path):
    report = inspect(write(tmp_path / "data", map(composite, range(100))))
    assert report.findings == []
    assert report.contents.features[0].layout.startswith("'bag' is one sparse tensor")
    records = run(tmp_path)
    assert (len(records), sorted(records[1])) == (100, ["bag", "rows"])
    assert records[1]["bag"].indices.numpy().tolist() == [[0, 1], [0, 3], [0, 5]]
    assert records[1]["rows"].to_list() == [[1, 3], [5]]
    assert tf.sparse.to_dense(records[9]["bag"]).shape == (1, 90_014)


def test_parts_that_do_not_add_up_stay_apart(tmp_path):
    records = list(map(composite, range(100)))
    records[3] |= {"bag$sparse_values": [1.0], "rows$ragged_values": [1]}
    assert inspect(write(tmp_path / "data", records)).findings
    assert [sorted(record) for record in run(tmp_path)] == [sorted(records[0])] * 100
