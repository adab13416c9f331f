import json
import math
import pickle

import pandas as pd
import pyarrow as pa
import pytest

import tfx_inspect
from tests.writing import example, frame, write
from tfx_inspect.first_look import presample

RECORDS = [
    {"x": -122.05, "n": 2**60 + 1, "city": "Zürich", "tags": ["a", "b"], "blob": b"\xff\x00"},
    {"x": math.nan, "n": int, "city": None, "tags": "c", "blob": b"\x00\x01"},
    {"x": 1.5, "tags": bytes, "blob": b"abc"},
]


@pytest.fixture
def data(tmp_path):
    return tfx_inspect.load(write(tmp_path / "data", RECORDS, "gzip"))


@pytest.fixture
def numbered(tmp_path):
    write(tmp_path / "train" / "a", [{"n": n} for n in range(50)])
    write(tmp_path / "train" / "b", [{"n": n} for n in range(50, 80)], "zlib")
    write(tmp_path / "test" / "a", [{"n": n} for n in range(80, 100)])
    return tfx_inspect.load(tmp_path)


def numbers(data):
    return [record["n"] for record in data]


def test_records_read_like_dicts(data):
    first, second, third = data
    assert dict(first) == RECORDS[0] | {"x": -122.05000305175781}
    assert repr(first["x"]) == f"{first['x']}" == "-122.05"
    assert (second["n"], second["city"], second["tags"]) == (None, None, ["c"])
    assert (third["n"], third["tags"], third["blob"]) == (None, [], b"abc")
    assert first.get("nope") is None
    with pytest.raises(KeyError, match="Did you mean 'city'"):
        first["City"]


def test_exact_lists_keep_the_four_ways_of_being_missing_apart(data):
    second, third = data[1].lists, data[2].lists
    assert (second["n"], second["city"], "n" in third) == ([], None, False)
    assert math.isnan(second["x"][0])
    assert data[1].serialized == example(RECORDS[1])
    assert (data[1].address.index, data[1].address.offset) == (1, len(frame(example(RECORDS[0]))))


def test_json_is_strict(data):
    lines = [json.loads(json.dumps(record.to_json(), allow_nan=False)) for record in data]
    assert (lines[0]["x"], lines[1]["x"], lines[0]["blob"]) == (-122.05, "NaN", {"base64": "/wA="})


def test_nothing_is_dropped_when_the_first_records_mislead(tmp_path, monkeypatch):
    monkeypatch.setattr(presample, "PRESAMPLE_BYTES", 100)
    write(tmp_path / "a", [{"n": 1, "pad": b"x" * 600_000}] * 4)
    write(tmp_path / "b", [{"n": [1, 2], "late": "x"}])
    data = tfx_inspect.load(tmp_path)
    assert (data[4]["n"], data[4]["late"]) == ([1, 2], "x")
    assert data.select("late", "n").to_arrow().to_pylist()[3:] == [
        {"late": None, "n": [1]},
        {"late": "x", "n": [1, 2]},
    ]


def test_splits_positions_and_slices(numbered):
    train = numbered["train"]
    assert (numbered.splits, len(numbered), len(train)) == (["train", "test"], 100, 80)
    assert numbers(numbered) == [numbered[at]["n"] for at in range(100)] == list(range(100))
    assert [train[at]["n"] for at in (79, 3, -1, 50)] == [79, 3, 79, 50]
    assert numbers(train.head(3)) == [0, 1, 2]
    assert numbers(train[48:52]) == [48, 49, 50, 51]
    assert numbers(train[-2:]) == [78, 79]
    assert numbers(numbered.head(82)["test"]) == [80, 81]
    with pytest.raises(IndexError, match="the data has 80"):
        train[80]
    with pytest.raises(KeyError, match="Did you mean 'train'"):
        numbered["trian"]


def test_samples_repeat_and_match_the_report(numbered):
    sample = numbers(numbered["train"].sample(10, seed=3))
    assert len(set(sample)) == 10
    assert sample != numbers(numbered["train"].sample(10, seed=4))
    rows = tfx_inspect.inspect(numbered, sample_size=10, seed=3).contents.rows
    rows = [row for row in rows if row.reason == "sample"]
    assert sample == [int(row.cells["n"].values[0]) for row in rows if row.address.split == "train"]
    assert len(numbered.sample(30)) == 30
    assert numbers(numbered.sample(500)) == list(range(100))


def test_select(data):
    narrow = data.select("x", "city")
    assert list(narrow[0]) == list(narrow.to_pandas().columns) == ["x", "city"]
    assert [f.name for f in tfx_inspect.inspect(narrow).contents.features] == ["city", "x"]
    with pytest.raises(tfx_inspect.InspectError, match="Did you mean 'tags'"):
        data.select("tag")


def test_tables(data):
    table = data.to_arrow()
    assert table["n"].to_pylist() == [2**60 + 1, None, None]
    assert table["tags"].to_pylist() == [["a", "b"], ["c"], []]
    assert table["blob"].to_pylist() == [b"\xff\x00", b"\x00\x01", b"abc"]
    assert (table["x"].type, table["x"].null_count) == (pa.float32(), 0)
    assert data[1:].to_arrow().schema == data.head(0).to_arrow().schema == table.schema
    frame = data.to_pandas()
    assert frame["n"][0] == 2**60 + 1
    assert pd.isna(frame["n"][1])
    assert frame["city"][0] == "Zürich"


def test_a_kind_that_varies_loses_nothing(tmp_path):
    data = tfx_inspect.load(write(tmp_path / "a", [{"x": 2**60 + 1}, {"x": 0.1}, {"x": "a"}, {}]))
    assert [record["x"] for record in data] == [2**60 + 1, pytest.approx(0.1), "a", None]
    assert data.to_arrow()["x"].to_pylist() == [str(2**60 + 1), "0.1", "a", None]


def test_sequence_examples(tmp_path):
    payloads = [
        example({"id": 1}, {"t": [2**40, 5], "box": [[1.0, 2.0], float], "id": ["a"]}),
        example({"id": 2}, {"t": [None, 7], "box": []}),
        example({"id": 3}, {}),
    ]
    data = tfx_inspect.load(write(tmp_path / "a", payloads))
    assert [dict(record) for record in data] == [
        {"id": 1, "box": [[1.0, 2.0], []], "id (steps)": ["a"], "t": [2**40, 5]},
        {"id": 2, "box": [], "id (steps)": None, "t": [None, 7]},
        {"id": 3, "box": None, "id (steps)": None, "t": None},
    ]
    assert (
        data.to_arrow().to_pylist() == data.head(3).to_arrow().to_pylist() == list(map(dict, data))
    )
    assert data[1].feature_lists["t"] == [None, [7]]
    assert data[0].array("t").tolist() == [[2**40], [5]]


def test_other_payloads_are_bytes(tmp_path):
    data = tfx_inspect.load(write(tmp_path / "a", [b"first line", b"second line"]))
    assert (len(data), dict(data[0]), data[1].serialized) == (2, {}, b"second line")
    assert data.to_pandas()["payload"].tolist() == [b"first line", b"second line"]
    assert "second line" in repr(data)


class TestDamage:
    @pytest.fixture
    def path(self, tmp_path):
        frames = [bytearray(frame(example({"n": n}))) for n in range(10)]
        frames[4][14] ^= 1
        frames[7] = frame(b"not an example")
        (tmp_path / "data").write_bytes(b"".join(frames))
        return tmp_path / "data"

    def test_iteration_gives_what_comes_before_and_then_the_address(self, path):
        seen = []
        with pytest.raises(tfx_inspect.DamagedDataError) as caught:
            for record in tfx_inspect.load(path):
                seen.append(record["n"])
        error = pickle.loads(pickle.dumps(caught.value))
        assert (seen, error.file, error.index) == ([0, 1, 2, 3], str(path), 4)
        assert error.offset == 4 * len(frame(example({"n": 0})))
        assert numbers(tfx_inspect.load(path).head(4)) == seen

    @pytest.mark.parametrize(
        "use", [len, lambda data: data.to_pandas(), lambda data: data.sample(2)]
    )
    def test_nothing_skips_silently(self, path, use):
        with pytest.raises(tfx_inspect.DamagedDataError):
            use(tfx_inspect.load(path))

    def test_skipping_warns_once_for_each_fault(self, path):
        data = tfx_inspect.load(path, on_error="skip")
        with pytest.warns(tfx_inspect.InspectWarning) as warnings:
            assert numbers(data) == data.to_pandas()["n"].tolist() == [0, 1, 2, 3, 5, 6, 8, 9]
        assert (len(warnings), len(data), data[4]["n"]) == (2, 8, 5)

    def test_an_address_fetches_its_record_past_damage(self, path):
        data = tfx_inspect.load(path)
        assert (data[9]["n"], data[5]["n"]) == (9, 5)
        for position in (4, 7):
            with pytest.raises(tfx_inspect.DamagedDataError):
                data[position]


def test_show_prints_text_outside_a_notebook(data, capsys):
    tfx_inspect.show(data)
    tfx_inspect.show(tfx_inspect.inspect(data))
    printed = capsys.readouterr().out
    assert printed.count("-122.05") == 2
    assert "3 records (all 3), 5 features" in printed
