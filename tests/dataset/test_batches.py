"""`Dataset.batches`."""

import numpy as np
import pytest

from tests.writing import example, write
from tfx_inspect import DamagedDataError, InspectError, InspectWarning, load


def joined(batches, name="id"):
    return [item for batch in batches for item in batch[name].tolist()]


def shards(folder, sizes, filler=""):
    first = 0
    for number, size in enumerate(sizes):
        records = ({"id": n, "twice": 2 * n, "filler": filler} for n in range(first, first + size))
        write(folder / f"part{number}", records, "gzip" if number % 2 else None)
        first += size
    return load(folder)


def test_what_each_feature_becomes(tmp_path):
    records = [
        {"n": 2**62 + 1, "x": 0.5, "pair": [1.0, 2.0], "word": "é", "raw": b"\xff\0"}
        | {"gap": 7, "gap_pair": [1.0, 2.0], "gap_word": "a", "ragged": [1, 2, 3]},
        {
            "n": 2,
            "x": 1.5,
            "pair": [3.0, 4.0],
            "word": "",
            "raw": b"\0\0",
            "gap": None,
            "ragged": int,
        },
    ]
    [batch] = load(write(tmp_path / "data", records)).batches(2)
    got = {name: (str(array.dtype), np.ma.isMA(array)) for name, array in batch.items()}
    assert got == {
        "n": ("int64", False),
        **dict.fromkeys(["x", "pair"], ("float32", False)),
        **dict.fromkeys(["word", "raw", "gap_word", "ragged"], ("object", False)),
        "gap": ("int64", True),
        "gap_pair": ("float32", True),
    }
    assert [items.tolist() for items in batch.pop("ragged")] == [[1, 2, 3], []]
    assert {name: array.tolist() for name, array in batch.items()} == {
        "n": [2**62 + 1, 2],
        "x": [0.5, 1.5],
        "pair": [[1, 2], [3, 4]],
        "word": ["é", ""],
        "raw": [b"\xff\0", b"\0\0"],
        "gap": [7, None],
        "gap_pair": [[1, 2], [None, None]],
        "gap_word": ["a", None],
    }
    assert np.isnan(np.asarray(batch["gap_pair"])[1]).all()
    assert all(array.flags.writeable and array.flags.c_contiguous for array in batch.values())


def test_feature_lists(tmp_path):
    records = [example({"id": n}, {"points": [[1.0, 2.0]] * n} if n < 3 else {}) for n in range(4)]
    [batch] = load(write(tmp_path / "data", records)).batches(4)
    assert [steps.shape for steps in batch["points"][:3]] == [(0, 2), (1, 2), (2, 2)]
    assert batch["points"][3] is None


@pytest.mark.parametrize("shuffle", [False, True])
@pytest.mark.parametrize("size", [1, 64, 777, 5000])
def test_every_record_comes_once_in_batches_of_one_size(tmp_path, monkeypatch, size, shuffle):
    monkeypatch.setattr("tfx_inspect.dataset.batching.SHUFFLE_BYTES", 2 << 20)
    batches = list(shards(tmp_path, [1500, 0, 3, 497], "x" * 3000).batches(size, shuffle))
    full, rest = divmod(2000, size)
    assert [len(batch["id"]) for batch in batches] == [size] * full + [rest] * bool(rest)
    order = joined(batches)
    assert sorted(order) == list(range(2000)) and (order != sorted(order)) == shuffle
    assert joined(batches, "twice") == [2 * n for n in order]


def test_the_seed_decides_the_order(tmp_path):
    data = shards(tmp_path, [100] * 12)
    first, again, other = (joined(data.batches(32, True, seed)) for seed in (1, 1, 2))
    assert first == again != other
    assert abs(np.corrcoef(first, range(1200))[0, 1]) < 0.1


@pytest.mark.parametrize("sizes", [[300], [100] * 6, [280, 10, 10], [1, 1]])
@pytest.mark.parametrize("workers", [2, 3, 7])
def test_each_record_goes_to_one_worker(tmp_path, sizes, workers):
    whole = shards(tmp_path, sizes)
    for data in (whole, whole.where("id % 5 != 0"), whole.head(50)):
        parts = [
            joined(data.batches(16, worker % 2 == 0, seed=worker, shard=(worker, workers)))
            for worker in range(workers)
        ]
        assert sorted(sum(parts, [])) == [record["id"] for record in data]
        share = len(data) / workers
        assert max(map(len, parts)) <= 1.1 * share + 3 * share**0.5 + len(sizes)


@pytest.mark.parametrize("expression", ["id < 1000", "id % 4 = 0", "_index % 10 = 0"])
def test_a_filter_s_records_are_shared_evenly(tmp_path, expression):
    data = shards(tmp_path, [1000] * 4).where(expression)
    sizes = [len(joined(data.batches(64, shard=(worker, 4)))) for worker in range(4)]
    assert sum(sizes) == len(data) and min(sizes) > len(data) / 7


@pytest.mark.usefixtures("short_first_look")
def test_later_records_that_differ_are_kept_with_a_warning(tmp_path):
    write(tmp_path / "a", [{"x": 1, "y": 1, "z": 1, "filler": "x" * (1 << 20)}] * 4)
    write(tmp_path / "b", [{"x": 1.5, "y": [1, 2], "late": "a"}] * 2)
    with pytest.warns(InspectWarning) as warned:
        *_, batch = load(tmp_path).batches(2)
    assert len(warned) == 4
    assert (batch["x"][0], list(batch["y"][0]), batch["late"][0]) == (1.5, [1, 2], "a")
    assert batch["z"].mask.all()


@pytest.mark.parametrize("shuffle", [False, True])
def test_damage(tmp_path, shuffle):
    path = write(tmp_path / "data", [{"id": n} for n in range(10)])
    path.write_bytes(path.read_bytes()[:-3])
    with pytest.raises(DamagedDataError):
        list(load(path).batches(4, shuffle))
    with pytest.warns(InspectWarning):
        assert sorted(joined(load(path, on_error="skip").batches(4, shuffle))) == list(range(9))


@pytest.mark.parametrize(
    "arguments", [{"size": 0}, {"size": 1.5}, {"size": 1, "shard": (2, 2)}, {"size": 1, "shard": 1}]
)
def test_wrong_arguments_are_refused_at_once(tmp_path, arguments):
    with pytest.raises(InspectError, match="size|shard"):
        shards(tmp_path, [1]).batches(**arguments)
