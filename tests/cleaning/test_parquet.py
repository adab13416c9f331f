"""Mended Parquet files, as pyarrow reads them."""

import datetime
import decimal
import random

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import tfx_inspect
from tests.writing import example, write
from tfx_inspect import InspectError

DAY, TIME = datetime.date(2020, 1, 31), datetime.datetime(2020, 1, 31, 12)
# Each type with a usual value and a marker, and the new value in SQL and in Python.
COLUMNS = {
    "int8": (pa.int8(), 5, -99, "-1", -1),
    "uint32": (pa.uint32(), 5, 999, "4000000000", 4_000_000_000),
    "bool": (pa.bool_(), False, True, "0", False),
    "float32": (pa.float32(), 0.5, -999.0, "0.25", 0.25),
    "float64": (pa.float64(), 1234567.01, -999.0, "1234567.02", 1234567.02),
    "text": (pa.string(), "a", "?", "'é'", "é"),
    "coded": (pa.dictionary(pa.int32(), pa.string()), "a", "?", "'new'", "new"),
    "day": (pa.date32(), DAY, datetime.date(1900, 1, 1), "'2021-02-03'", datetime.date(2021, 2, 3)),
    "time": (pa.timestamp("us"), TIME, TIME.replace(1900), "'2020-01-31 12:00:00'", TIME),
    "money": (pa.decimal128(9, 2), decimal.Decimal("1.25"), decimal.Decimal(-9), "null", None),
    "list": (pa.list_(pa.int16()), [1, None, 2], [9, 9], "[3]", [3]),
    "pair": (pa.list_(pa.float32(), 2), [1.0, 2.0], [9.0, 9.0], "[3, 4]", [3.0, 4.0]),
}


def table_of(marked, start=0):
    columns = {
        name: pa.array([odd if each else usual for each in marked], of)
        for name, (of, usual, odd, *_) in COLUMNS.items()
    }
    return pa.table({"id": range(start, start + len(marked)), "marked": marked, **columns})


def read(folder):
    return pa.concat_tables(map(pq.read_table, sorted(folder.glob("Split-*/*.parquet"))))


@settings(max_examples=25)
@given(
    st.integers(0, 999),
    st.sets(st.sampled_from(list(COLUMNS)), min_size=1),
    st.sampled_from([{}, {"shuffle": True}, {"resplit": {"a": 0.5, "b": 0.5}, "shards": 2}]),
)
@pytest.mark.slow
def test_types_and_other_values_stay(tmp_path_factory, seed, names, moves):
    rng, folder = random.Random(seed), tmp_path_factory.mktemp("data")
    for start in (0, 30):
        marked = [rng.random() < 0.3 for _ in range(30)]
        pq.write_table(table_of(marked, start), folder / f"{start}.parquet", row_group_size=7)
    before = pa.concat_tables(pq.read_table(folder / f"{start}.parquet") for start in (0, 30))
    names, gone = sorted(names)[1:], min(names)
    settings = {n: f'case when marked = 1 then {COLUMNS[n][3]} else "{n}" end' for n in names}
    out = tmp_path_factory.mktemp("out") / "kept"
    tfx_inspect.clean(folder, out, set=settings, drop_features=gone, **moves)
    wanted = before.drop([gone])
    new = {name: COLUMNS[name][4] for name in names}
    assert read(out).schema == wanted.schema
    assert sorted(read(out).to_pylist(), key=lambda row: row["id"]) == [
        row | new if row["marked"] else row for row in wanted.to_pylist()
    ]


@pytest.fixture
def mended(tmp_path):
    def run(table, options=None, **arguments):
        pq.write_table(table, tmp_path / "a.parquet", **options or {})
        tfx_inspect.clean(tmp_path / "a.parquet", tmp_path / "out", **arguments)
        return read(tmp_path / "out")

    return run


@pytest.mark.parametrize(("name", "value"), [("int8", "128"), ("bool", "2"), ("day", "'soon'")])
def test_a_value_must_fit_its_column(mended, name, value):
    with pytest.raises(InspectError, match="record 2: the value does not fit its column's type"):
        mended(table_of([False] * 4), set={name: f'if(id >= 2, {value}, "{name}")'})


def test_new_and_cast_columns_as_pandas_reads_them(mended):
    frame = pd.DataFrame({"n": pd.array(["1.5", "?", None], "string"), "gone": 1, "kept": 2})
    settings = {"n": "try_cast(n as double)", "words": "[n, 'x'][2:]", "half": "kept / 4"}
    found = mended(pa.Table.from_pandas(frame), set=settings, drop_features="gone")
    assert found.schema.types == [pa.float64(), pa.int64(), pa.list_(pa.string()), pa.float64()]
    assert found.to_pandas().fillna(0)[["n", "half"]].values.tolist() == [
        [1.5, 0.5],
        *[[0, 0.5]] * 2,
    ]


def test_int96_times_outlive_the_columns_before_them(mended, tmp_path):
    table = pa.table({"gone": [{"a": 1, "b": 2}] * 3, "time": [TIME] * 3, "id": range(3)})
    options, settings = (
        {"use_deprecated_int96_timestamps": True},
        {"time": "if(id = 1, null, time)"},
    )
    found = mended(table, options, drop_features="gone", set=settings, shards=1)
    assert found["time"].to_pylist() == [TIME, None, TIME]
    [path] = tmp_path.glob("out/*/*")
    assert pq.ParquetFile(path).schema.column(0).physical_type == "INT96"


def test_a_cast_widens_its_column(mended):
    table = pa.table({"f": pa.array([0.5], "float32"), "i": pa.array([9], "int8"), "day": [DAY]})
    settings = {"f": "(f + 20000000.5)::double", "i": "(i * 100)::bigint", "day": "day::varchar"}
    assert mended(table, set=settings) == pa.table(
        {"f": [20000001.0], "i": [900], "day": [str(DAY)]}
    )


def test_the_order_of_the_columns_does_not_count(tmp_path):
    pq.write_table(pa.table({"a": [1], "b": [2]}), tmp_path / "a.parquet")
    pq.write_table(pa.table({"b": [4], "a": [3]}), tmp_path / "b.parquet")
    tfx_inspect.clean(f"{tmp_path}/*.parquet", tmp_path / "out", shards=1)
    assert read(tmp_path / "out").to_pydict() == {"a": [1, 3], "b": [2, 4]}


def test_all_shards_have_the_first_files_order_of_columns(tmp_path):
    table = pa.table({"a": range(50), "b": range(50, 100), "gone": range(50)})
    pq.write_table(table, tmp_path / "a.parquet")
    pq.write_table(table.select(["gone", "b", "a"]), tmp_path / "b.parquet")
    edits = {"set": {"c": "a + b"}, "drop_features": "gone"}
    tfx_inspect.clean(f"{tmp_path}/*.parquet", tmp_path / "out", shards=4, **edits)
    shards = pa.concat_tables(map(pq.read_table, sorted(tmp_path.glob("out/*/*"))))
    assert shards.column_names == ["a", "b", "c"]
    assert shards["c"].to_pylist() == [*range(50, 150, 2)] * 2


def test_examples_in_a_column(mended):
    table = pa.table({"data": [example({"x": n, "y": 0}) for n in range(3)]})
    found = mended(table, set={"x": "x + 1"}, drop_features="y")
    assert found["data"].to_pylist() == [example({"x": n + 1}) for n in range(3)]


def test_unlike_files_are_not_mixed(tmp_path):
    pq.write_table(pa.table({"x": [1]}), first := tmp_path / "a.parquet")
    pq.write_table(pa.table({"x": pa.array([1], pa.int8())}), second := tmp_path / "b.parquet")
    with pytest.raises(InspectError, match="a.parquet has 'x' as int64, and .*b.parquet does not"):
        tfx_inspect.clean([first, second], tmp_path / "out", shards=1)
    with pytest.warns(tfx_inspect.InspectWarning, match="would be refused"):
        tfx_inspect.clean([first, second], shards=1, dry_run=True)
    tfx_inspect.clean([first, second], tmp_path / "cast", shards=1, set={"x": "x::bigint"})
    splits = {"a": first, "b": write(tmp_path / "b.tfrecord", [{"x": 1}])}
    with pytest.raises(InspectError, match="would mix Parquet files with others"):
        tfx_inspect.clean(splits, tmp_path / "out", resplit={"all": 1})
    assert not (tmp_path / "out").exists()
