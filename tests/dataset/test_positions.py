"""`data[i]` gives record i, whoever asks and whatever happened before."""

import itertools
import multiprocessing
import pickle
from concurrent.futures import ThreadPoolExecutor
from random import Random

import pytest

from tests.writing import write
from tfx_inspect import DamagedDataError, InspectWarning, load
from tfx_inspect.records.batch import Batch

COUNT = 30_000
_shared = {}


@pytest.fixture(scope="module", params=[None, "gzip"])
def path(request, tmp_path_factory):
    records = ({"id": number, "filler": "x" * 300} for number in range(COUNT))
    return write(tmp_path_factory.mktemp("long") / "data", records, request.param)


def look_up(position):
    return _shared["data"][position]["id"]


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning", "ignore:.*fork:RuntimeWarning")
def test_after_a_fork(path, monkeypatch):
    monkeypatch.setitem(_shared, "data", load(path))
    assert look_up(5) == 5
    wanted = [9000, 17_000, 29_999, 12_345]
    with multiprocessing.get_context("fork").Pool(2) as pool:
        assert pool.map(look_up, wanted, chunksize=1) == wanted
    assert look_up(20_000) == 20_000


def test_from_many_threads(path):
    data, wanted = load(path), Random(0).sample(range(COUNT), 40)
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(lambda position: data[position]["id"], wanted)) == wanted


def test_after_an_interrupt(path, monkeypatch):
    data = load(path)
    assert data[0]["id"] == 0

    def interrupt(batch):
        raise KeyboardInterrupt

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(Batch, "__len__", interrupt)
        data[20_000]
    assert data[20_000]["id"] == 20_000


def test_a_dataset_and_a_record_pickle_small(path):
    data = load(path)
    record = data[9000]
    assert pickle.loads(pickle.dumps(data))[9001]["id"] == 9001
    assert pickle.loads(pickle.dumps(record)) == record
    assert max(len(pickle.dumps(each)) for each in (data, record)) < 5000


def test_a_cut_shard_is_not_stepped_over(tmp_path):
    for shard in range(2):
        write(tmp_path / f"{shard}.tfrecord", ({"id": 100 * shard + n} for n in range(100)))
    first = tmp_path / "0.tfrecord"
    first.write_bytes(first.read_bytes()[:1000])
    data = load(tmp_path)
    assert data[3]["id"] == 3
    for _ in range(2):
        with pytest.raises(DamagedDataError, match="0.tfrecord"):
            data[90]
    skipping = load(tmp_path, on_error="skip")
    with pytest.warns(InspectWarning):
        assert skipping[90] == list(skipping)[90]


def test_a_sample_of_a_head_can_be_any_subset(tmp_path):
    head = load(write(tmp_path / "data", ({"id": number} for number in range(20)))).head(10)
    seen = {tuple(record["id"] for record in head.sample(3, seed)) for seed in range(1500)}
    assert seen == set(itertools.combinations(range(10), 3))
