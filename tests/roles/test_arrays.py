"""Arrays in bytes, embeddings and pickles."""

import gzip
import hashlib
import io
import pickle

import numpy as np
import pyarrow.parquet as pq
import pytest

import tfx_inspect
from tests.checks.blaming import blamed, findings, one, only
from tests.writing import example, write
from tfx_inspect.cli import main


def npy(array):
    np.save(output := io.BytesIO(), array)
    return output.getvalue()


def vectors(dtype="float32", shape=(48,)):
    numbers = np.random.default_rng(0).normal(size=(40, *shape))
    return (numbers if "float" in dtype else np.abs(numbers) * 90).astype(dtype)


def feature(path, **options):
    return tfx_inspect.inspect(path, **options).contents.features[0]


@pytest.mark.parametrize("dtype", ["float16", "float32", "float64", "int16", "int32", "int64"])
def test_the_dtype_of_raw_bytes_is_guessed(tmp_path, dtype):
    arrays = vectors(dtype)
    path = write(tmp_path / "data", [{"x": array.tobytes()} for array in arrays])
    described, found = feature(path), tfx_inspect.load(path)[3].array("x")
    assert (found.dtype, found.tolist()) == (dtype, arrays[3].tolist())
    assert "A guess" in described.layout
    numbers = described.splits["all"].numbers
    assert numbers.mean == pytest.approx(arrays.astype(float).mean())
    assert numbers.deviation == pytest.approx(arrays.astype(float).std())
    assert findings(path) == []


@pytest.mark.parametrize(
    "make",
    [
        lambda n: hashlib.sha256(b"%d" % n).digest(),
        lambda n: hashlib.md5(b"%d" % n).digest(),
        lambda n: gzip.compress(b"%d" % n * 50, mtime=0),
        lambda n: example({"a": n, "b": [1.5, 2.5]}),
    ],
)
def test_other_bytes_stay_bytes(tmp_path, make):
    assert feature(write(tmp_path / "data", [{"x": make(n)} for n in range(200)])).role == "binary"


@pytest.mark.parametrize("change", [np.asarray, np.asfortranarray, lambda a: a.astype(">f4")])
def test_npy(tmp_path, change):
    arrays = vectors(shape=(4, 6))
    path = write(tmp_path / "data", [{"x": npy(change(array))} for array in arrays])
    assert np.array_equal(tfx_inspect.load(path)[1].array("x"), arrays[1])
    assert feature(path).splits["all"].numbers.maximum == pytest.approx(arrays.max())


class Trap:
    def __reduce__(self):
        return pytest.fail, ("A pickle was loaded.",)


def test_a_pickle_is_named_and_never_loaded(tmp_path):
    record = {"a": pickle.dumps(Trap(), 4), "b": npy(np.array([Trap()], object))}
    first, second = tfx_inspect.inspect(write(tmp_path / "data", [record])).contents.features
    assert (first.role, second.role) == ("pickle", "binary")
    assert "protocol 4" in first.layout


@pytest.mark.parametrize(
    ("store", "odd", "code"),
    [
        (np.ndarray.tobytes, np.full(48, np.nan, "f4").tobytes(), "non-finite"),
        (npy, npy(np.full(48, np.inf, "f4")), "non-finite"),
        (np.ndarray.tobytes, np.ones(47, "f4").tobytes(), "odd-length"),
        (np.ndarray.tobytes, np.ones(48, "f4").tobytes()[:-1], "malformed-value"),
        (npy, npy(np.ones(48, "f4"))[:-4], "malformed-value"),
        (np.ndarray.tobytes, bytes(4 * 48), "zero-vector"),
        (np.ndarray.tolist, [0.0] * 48, "zero-vector"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_one_odd_array(tmp_path, store, odd, code):
    records = [{"embedding": store(array)} for array in vectors()]
    records[17]["embedding"] = odd
    only(path := write(tmp_path / "data", records), code)
    assert blamed(path, code) == {"all": [17]}


def test_nan_in_a_float_image(tmp_path):
    pixels = [np.linspace(0, 1, 192, dtype="f4") * (1 - n / 50) for n in range(10)]
    pixels[4][9] = np.nan
    records = [{"image": p.tobytes(), "height": 8, "width": 8, "depth": 3} for p in pixels]
    assert one(write(tmp_path / "data", records), "non-finite").records[0].index == 4


def test_embeddings_are_named_so_or_have_unit_length(tmp_path):
    arrays = vectors()
    norms = np.linalg.norm(arrays, axis=1)
    records = [
        {
            "emb": a.tolist(),
            "plain": a.tolist(),
            "unit": (a / n).tolist(),
            "z": np.eye(9)[1].tolist(),
        }
        for a, n in zip(arrays, norms, strict=True)
    ]
    found = tfx_inspect.inspect(write(tmp_path / "data", records)).contents.features
    assert [each.role for each in found] == ["embedding", "number", "embedding", "number"]
    assert found[0].splits["all"].measured.mean == pytest.approx(norms.mean())


def test_overrides_and_the_decoded_export(tmp_path):
    arrays = np.random.default_rng(0).integers(256, size=(10, 4, 6), dtype="u1")
    path = write(tmp_path / "data", [{"x": array.tobytes()} for array in arrays])
    data = tfx_inspect.load(path, arrays={"x": {"shape": [4, 6], "dtype": "uint8"}})
    assert np.array_equal(data[2].array("x"), arrays[2])
    assert tfx_inspect.inspect(data).contents.features[0].role == "tensor"
    output = tmp_path / "out.parquet"
    assert main(["export", str(path), "--array", "x=uint8", "--decode", "-o", str(output)]) == 0
    assert pq.read_table(output)["x"].to_pylist() == arrays.reshape(10, -1).tolist()
    floats = write(tmp_path / "floats", [{"x": array.tobytes()} for array in vectors()])
    assert feature(floats, arrays={"x": None}).role == "binary"


@pytest.mark.parametrize("form", ["raw", "npy", "tensor"])
def test_the_code_of_spec_gives_the_arrays_and_nan_is_found(tmp_path, form):
    tf = pytest.importorskip("tensorflow")
    stores = {"raw": np.ndarray.tobytes, "npy": npy}
    store = stores.get(form, lambda array: tf.io.serialize_tensor(array).numpy())
    arrays, names = vectors("float64"), {}
    arrays[5, 1] = np.nan
    report = tfx_inspect.inspect(write(tmp_path / "data", [{"x": store(a)} for a in arrays]))
    exec(report.contents.code, names)
    np.testing.assert_array_equal([record["x"] for record in names["dataset"]], arrays)
    assert [(f.code, f.count) for f in report.findings] == [("non-finite", 1)]


@pytest.mark.parametrize("every", [3, 10])
def test_some_arrays_of_another_dtype(tmp_path, every):
    arrays = [a.astype("f4" if n % every else "f8") for n, a in enumerate(vectors())]
    path = write(tmp_path / "data", [{"x": array.tobytes()} for array in arrays])
    assert blamed(path, "odd-length") == {"all": list(range(0, 40, every))}


def test_vectors_that_are_mostly_nan(tmp_path):
    (arrays := vectors())[:30] = np.nan
    path = write(tmp_path / "data", [{"embedding": array.tobytes()} for array in arrays])
    assert one(path, "non-finite").count == 30
