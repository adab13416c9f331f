"""Parquet: what is read is what pyarrow reads, and what `clean` keeps is what went in."""

import datetime
import decimal
import io
import struct
from pathlib import Path
from random import Random

import duckdb
import fsspec
import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.dataset as ds
import pyarrow.parquet as pq
import pytest

import tfx_inspect
from tests.writing import write
from tfx_inspect.accumulators.hashes import EVERYTHING, BatchHashes
from tfx_inspect.cli import main
from tfx_inspect.formats.parquet import checksums, rows
from tfx_inspect.passes.selection import Selection
from tfx_inspect.passes.stream import Stream
from tfx_inspect.sources.resolve import resolve

FIXTURES = Path(__file__).parents[1] / "fixtures"
IS_NEW = int(pa.__version__.partition(".")[0]) >= 21


def saved(path, table, **options):
    path.parent.mkdir(parents=True, exist_ok=True)
    table = table if isinstance(table, pa.Table) else pa.table(table)
    pq.write_table(table, path, version="2.6", **options)
    return path


def column(source, name):
    return [record[name] for record in tfx_inspect.load(source)]


def codes(source):
    return [finding.code for finding in tfx_inspect.inspect(source).findings]


def near(*centres):
    """Values that any rounding would make equal."""
    return [centre + step for centre in centres for step in (0, 1)]


SCALARS = [
    (pa.bool_(), [True, False]),
    (pa.int8(), near(-128, 0)),
    (pa.uint32(), near(0, 2**32 - 2)),
    (pa.int64(), near(-(2**63), 2**60)),
    (pa.uint64(), near(0, 2**63 - 1, 2**64 - 2)),
    (pa.float32(), [0.5, 1.5, float("inf")]),
    (pa.float64(), [0.1, 0.1 + 2**-55, 1e300]),
    (pa.string(), ["", "null", "Plzeň", "a", "A"]),
    (pa.large_string(), ["1", "01"]),
    (pa.binary(), [b"", b"\0", b"\xff"]),
    (pa.binary(2), [b"ab", b"\xff\0"]),
    (pa.decimal128(30, 2), [decimal.Decimal(f"{10**25}.0{n}") for n in (1, 2)]),
    (pa.date32(), near(0, 2_932_896, -800_000, 2**31 - 2)),
    (pa.time32("ms"), near(0, 86_399_998)),
    (pa.time64("ns"), near(0, 10**13)),
    (pa.timestamp("ms", "Europe/Prague"), near(0, 2**50, -(2**50))),
    (pa.timestamp("us"), near(0, 253_402_300_799_999_999, 2**63 - 2)),
    (pa.timestamp("ns", "UTC"), near(-1, 1_600_000_000 * 10**9)),
    (pa.duration("s"), near(-1, 2**62)),
    (pa.duration("ns"), near(0, 10**15)),
    (pa.null(), [None]),
]
if IS_NEW:
    SCALARS += [(pa.float16(), list(np.float16([0.5, 3])))]


def random_type(random, depth=0):
    """An Arrow type, and a function that draws one of its few values."""
    shape = random.choice(["scalar"] * (2 + 2 * depth) + ["list", "large", "pair", "struct", "map"])
    if shape == "scalar" or depth == 3:
        of, values = random.choice(SCALARS)
        return of, lambda: random.choice([*values, None])
    inner, draw = random_type(random, depth + 1)
    if shape == "struct":
        of = pa.struct([("a", inner), ("b", pa.int8())])
        return of, lambda: random.choice([None, {"a": draw(), "b": random.choice([1, None])}])
    if shape == "pair" and (depth == 0 or IS_NEW):  # pyarrow 10 cannot read one that is null.
        return pa.list_(inner, 2), lambda: [draw(), draw()]
    if shape == "map":
        of = pa.map_(pa.string(), inner)
        return of, lambda: random.choice([None, [], [("k", draw())], [("k", draw()), ("l", None)]])
    of = (pa.list_ if shape == "list" else pa.large_list)(inner)
    return of, lambda: random.choice([None, [draw() for _ in range(random.randrange(4))]])


def at_rows(table, indices):
    return pa.concat_tables([table[:0], *(table[index : index + 1] for index in indices)])


def assert_parts(source, output, kept):
    """pyarrow's own reading of the output holds these rows, and that of the rejects the others."""
    given = pq.read_table(source)
    others = [index for index in range(len(given)) if index not in kept]
    for folder, indices in ((output, kept), (f"{output}-rejected", others)):
        assert pq.read_table(Path(folder, "Split-all")).equals(at_rows(given, indices))


@pytest.mark.parametrize("seed", range(45))
def test_clean_keeps_any_type_as_it_was_and_drops_only_true_copies(tmp_path, seed):
    random = Random(seed)
    of, values = SCALARS[seed % len(SCALARS)]
    types = [(of, lambda: random.choice(values))] if seed < len(SCALARS) else []
    types = types or [random_type(random) for _ in range(random.randint(1, 2))]
    arrays = [pa.array([draw() for _ in range(30)], of) for of, draw in types]
    table = pa.table(arrays, names=list("xy"[: len(arrays)]))
    path = saved(
        tmp_path / "in.parquet",
        pa.concat_tables([table, table]),
        row_group_size=random.choice([7, 100]),
        use_compliant_nested_type=random.random() < 0.5,
    )
    given = pq.read_table(path)
    every = [given[index : index + 1] for index in range(len(given))]
    firsts = [at for at, row in enumerate(every) if not any(map(row.equals, every[:at]))]

    tfx_inspect.clean(path, tmp_path / "some", where="_index % 3 > 0", max_share=1)
    assert_parts(path, tmp_path / "some", [index for index in range(60) if index % 3])
    assert distinct_rows(path) == firsts


def distinct_rows(path):
    """The first of each set of rows that every check takes for the same."""
    batches = Stream(Selection(resolve(path)), chunk_bytes=500).batches()
    hashes = [BatchHashes.of(each, EVERYTHING).for_identity(EVERYTHING)[1] for each in batches]
    return sorted(np.unique(np.concatenate(hashes), return_index=True)[1].tolist())


def test_dictionaries_views_and_tensors_are_read_and_kept(tmp_path):
    words = pa.array(["a", "b" * 20, None, "c"] * 3)
    table = {"d": pa.ListArray.from_arrays(list(range(13)), words.dictionary_encode())}
    if IS_NEW:
        table["view"] = words.cast(pa.string_view())
        table["tensor"] = pa.FixedShapeTensorArray.from_numpy_ndarray(np.ones((12, 2, 2)))
    path = saved(tmp_path / "a.parquet", table, row_group_size=5)
    assert column(path, "d") == words.to_pylist()
    tfx_inspect.clean(path, tmp_path / "out", where="_index != 2", max_share=1)
    kept = pq.read_table(tmp_path / "out")
    assert kept.schema.equals(pq.read_schema(path))
    assert kept.to_pylist() == [r for at, r in enumerate(pa.table(table).to_pylist()) if at != 2]


def test_a_pandas_frame_comes_back_with_its_types(tmp_path):
    frame = pd.DataFrame(
        {
            "size": pd.Categorical(list("SMLSML"), list("SML"), ordered=True),
            "at": pd.date_range("2020-01-01", periods=6, freq="1001ns", tz="Asia/Tokyo"),
            "n": pd.array([1, None, 3, 4, 5, 6], "Int64"),
        },
        pd.Index(list("abcdef"), name="key"),
    )
    path = saved(tmp_path / "a.parquet", frame)
    tfx_inspect.clean(path, tmp_path / "out", where="_index > 0", max_share=1)
    pd.testing.assert_frame_equal(pd.read_parquet(tmp_path / "out"), frame[1:])
    assert column(path, "at") == list(map(str, frame["at"]))


@pytest.mark.parametrize("values", [(1, 2), ("a", "b"), (1.5, 2.5)])
def test_lists_keep_the_places_of_their_nulls(tmp_path, values):
    a, b = values
    lists = [[a, None, b], [None, a, b], [a, b], [a, b, None], [None], [], None]
    path = saved(tmp_path / "a.parquet", {"x": lists * 2})
    assert distinct_rows(path) == list(range(7))
    data = tfx_inspect.load(path)
    assert data.to_arrow()["x"].to_pylist() == lists * 2
    assert data.where("x[3] = ?", b).to_arrow()["x"].to_pylist() == lists[:2] * 2


def test_an_export_keeps_the_nulls_in_lists_or_says_that_it_cannot(tmp_path, capsys):
    path = saved(tmp_path / "a.parquet", table := {"x": [[1, None, 2], [3, 4]]})
    for name in ("out.parquet", "out.jsonl", "out.tfrecord"):
        assert main(["export", str(path), "-o", str(tmp_path / name)]) == 0
        assert ("hold no nulls" in capsys.readouterr().err) == (name == "out.tfrecord")
    assert pq.read_table(tmp_path / "out.parquet").to_pydict() == table
    assert (tmp_path / "out.jsonl").read_text().startswith('{"x": [1, null, 2]}')


def test_rows_that_differ_in_a_null_are_not_dropped(tmp_path):
    lists = [each for n in range(300) for each in ([n, None, 2], [None, n, 2], [n, 2])]
    path = saved(tmp_path / "a.parquet", {"x": lists + lists[:30]})
    tfx_inspect.clean(path, tmp_path / "out", drop="duplicates/by-chance")
    assert_parts(path, tmp_path / "out", range(900))


TIMES = [
    datetime.datetime(9999, 12, 31),
    datetime.datetime(1, 1, 1),
    datetime.datetime(1969, 12, 31, 23, 59, 59, 999_999),
    datetime.datetime(2020, 2, 29, 1, 2, 3, 400_000),
]


@pytest.mark.parametrize("zone", [None, "UTC", "America/New_York"])
def test_times_read_as_python_prints_them(tmp_path, zone):
    times = pa.array(TIMES[2:], pa.timestamp("us")).cast(pa.timestamp("us", zone))
    table = {"at": times, "day": [t.date() for t in TIMES[:2]], "t": [t.time() for t in TIMES[2:]]}
    path = saved(tmp_path / "a.parquet", table)
    for name, values in pa.table(table).to_pydict().items():
        assert column(path, name) == list(map(str, values))


def test_times_past_9999_read_as_numpy_prints_them(tmp_path):
    days = np.array(["10000-01-01", "5000000-02-28", "0000-02-29"], "M8[D]")
    seconds = days.astype("M8[s]") + np.timedelta64(61, "s")
    path = saved(tmp_path / "a.parquet", {"day": days, "at": seconds})
    assert tfx_inspect.verify(path).to_dict() == {"records": 3, "faults": []}
    assert column(path, "day") == list(map(str, days))
    assert column(path, "at") == [str(each).replace("T", " ") for each in seconds]


@pytest.mark.parametrize("store_schema", [True, False] if IS_NEW else [None])
def test_int96_times_keep_their_range_and_their_nanoseconds(tmp_path, store_schema):
    fine = pa.array([1, 2, -1, 10**18 + 1], pa.timestamp("ns"))
    table = {"far": TIMES, "fine": fine, "nested": [[{"t": each}] for each in TIMES]}
    options = {"store_schema": store_schema} if IS_NEW else {}
    path = saved(tmp_path / "a.parquet", table, use_deprecated_int96_timestamps=True, **options)
    assert column(path, "far") == list(map(str, TIMES))
    assert column(path, "fine") == list(map(str, fine.to_pandas()))
    assert column(path, "nested") == [f'{{"t": "{each}"}}' for each in TIMES]
    tfx_inspect.clean(path, tmp_path / "out", where="_index != 1", max_share=1)
    for unit in ("ns", "us"):
        given, kept = (
            pq.read_table(each, coerce_int96_timestamp_unit=unit)
            for each in (path, tmp_path / "out")
        )
        assert kept.equals(at_rows(given, [0, 2, 3]))


def test_an_int96_time_that_no_arrow_type_holds(tmp_path):
    options = {"use_deprecated_int96_timestamps": True, "compression": "none"}
    path = saved(tmp_path / "a.parquet", {"t": TIMES}, write_statistics=False, **options)
    midnight, last = (struct.pack("<qi", nanos, 5_373_484) for nanos in (0, 86_400 * 10**9 - 1))
    path.write_bytes(path.read_bytes().replace(midnight, last))
    assert column(path, "t")[0] == "9999-12-31 23:59:59.999999999"
    tfx_inspect.clean(path, tmp_path / "out", where="_index != 1", max_share=1)
    [written] = (tmp_path / "out").rglob("*.parquet")
    assert column(written, "t") == ["9999-12-31 23:59:59.999999999", *map(str, TIMES[2:])]
    database = duckdb.connect(config={"autoinstall_known_extensions": False})
    by_duckdb = (
        database.sql(f"select t::text from '{each}'").fetchall() for each in (path, written)
    )
    assert next(by_duckdb)[::2] == next(by_duckdb)[:2]


@pytest.mark.parametrize("statistics", [True, False])
def test_uint64_has_one_kind_in_every_file(tmp_path, statistics):
    small = [Random(n).getrandbits(40) for n in range(200)]
    ids = {"train": small, "test": [2**64 - 1 - each for each in small]}
    for split, own in ids.items():
        table = {
            "id": pa.array(own, pa.uint64()),
            "ids": pa.array([[each, 1] for each in own], pa.list_(pa.uint64())),
            "n": pa.array(small, pa.uint64()),
        }
        saved(tmp_path / split / "a.parquet", table, write_statistics=statistics)
    assert column(tmp_path, "id") == list(map(str, ids["train"] + ids["test"]))
    assert column(tmp_path, "ids")[0] == [str(small[0]), "1"]
    assert column(tmp_path, "n") == small * 2
    assert not {"mixed-kinds", "numbers-as-text"} & set(codes(tmp_path))


@pytest.fixture
def hive(tmp_path):
    """The same 100 rows in each of six partitions."""
    places = [(year, town) for year in (2020, 2021) for town in ("A/B é", "7", None)]
    listed = [
        {"amount": Random(n).random(), "year": year, "town": town}
        for year, town in places
        for n in range(100)
    ]
    options = {"partitioning": ["year", "town"], "partitioning_flavor": "hive"}
    ds.write_dataset(pa.Table.from_pylist(listed), tmp_path / "in", format="parquet", **options)
    return tmp_path / "in"


def read_hive(folder):
    return ds.dataset(folder, partitioning="hive").to_table()


@pytest.mark.parametrize("how", ["folder", "glob", "files", "folders"])
def test_partitions_are_features_and_are_kept(hive, tmp_path, how):
    source = {
        "folder": hive,
        "glob": hive / "**/*.parquet",
        "files": sorted(hive.rglob("*.parquet")),
        "folders": sorted(hive.iterdir()),
    }[how]
    given = read_hive(hive)
    assert list(map(dict, tfx_inspect.load(source))) == given.to_pylist()
    result = tfx_inspect.clean(source, tmp_path / "out", drop="duplicates", where="amount < 0.95")
    assert result.dropped["duplicates"] == 0
    assert read_hive(tmp_path / "out").equals(given.filter(ds.field("amount") < 0.95))


def test_only_folders_below_the_source_are_partitions(hive):
    assert tfx_inspect.load(hive / "year=2020").features == ["amount", "town"]
    assert tfx_inspect.load(next(hive.rglob("*.parquet"))).features == ["amount"]
    splits = {"train": hive / "year=2020/town=7", "test": hive / "year=2021"}
    assert tfx_inspect.load(splits).features == ["amount", "town"]


def test_repair_keeps_the_partitions_folders(hive, tmp_path):
    assert main(["repair", str(hive / "year=*0"), "-o", str(tmp_path / "out")]) == 0
    assert read_hive(tmp_path / "out").equals(read_hive(hive)[:300])


WORK = ["_temporary/0/task/a.parquet", "_delta_log/10.checkpoint.parquet", "_other/b/a.parquet"]


@pytest.mark.parametrize("pattern", ["", "*", "**", "**/*.parquet"])
def test_a_writers_own_files_are_not_data(tmp_path, pattern):
    for name in ["a.parquet", "_day=1/b.parquet", "_c.parquet", "_common_metadata", *WORK]:
        saved(tmp_path / name, {"n": range(5)})
    (tmp_path / "_delta_log/_last_checkpoint").write_text("{}")
    (tmp_path / "_committed_81").write_text("{}")
    expected = {"records": 10, "faults": []}
    assert tfx_inspect.verify(tmp_path / pattern).to_dict() == expected


def test_a_writers_own_folder_is_read_only_if_it_is_asked_for(tmp_path):
    for name in ("a.tfrecord", "_mine/b.tfrecord", "_temporary/0/c.tfrecord"):
        write(tmp_path / name, [{"n": 1}])
    for source in (tmp_path, list(tmp_path.iterdir()), list(tmp_path.rglob("*.tfrecord"))):
        assert tfx_inspect.verify(source).records == 2
    for source in ("_temporary", "_temporary/*/*", "*/0/c.tfrecord"):
        assert tfx_inspect.verify(tmp_path / source).records == 1


@pytest.fixture(params=["checksums-v1.parquet", "checksums-v2.parquet"])
def checksummed(request):
    """Ids 1000 to 1059 in three row groups, as pyarrow wrote them with `write_page_checksum`."""
    return (FIXTURES / request.param).read_bytes()


@pytest.mark.filterwarnings("ignore::tfx_inspect.InspectWarning")
@pytest.mark.parametrize("value", [1025, 1035])
def test_a_page_that_fails_its_checksum_costs_its_row_group(checksummed, tmp_path, value):
    (path := tmp_path / "a.parquet").write_bytes(checksummed)
    assert tfx_inspect.verify(path).to_dict() == {"records": 60, "faults": []}
    path.write_bytes(checksummed.replace(struct.pack("<q", value), struct.pack("<q", value ^ 64)))
    assert value ^ 64 in pq.read_table(path)["id"].to_pylist()
    faults = tfx_inspect.verify(path).faults
    assert [(each.kind, each.index) for each in faults] == [("bad-crc", n) for n in range(20, 40)]
    assert "CRC" in faults[0].message and tfx_inspect.load(path)[45]["id"] == 1045
    with pytest.raises(tfx_inspect.DamagedDataError):
        tfx_inspect.load(path)[30]
    result = tfx_inspect.clean(path, tmp_path / "out", drop="corrupt-record", max_share=1)
    assert (result.kept, result.dropped) == ({"all": 40}, {"corrupt-record": 20})
    assert main(["repair", str(path), "-o", str(tmp_path / "saved")]) == 1
    for folder in ("out", "saved"):
        ids = pq.read_table(tmp_path / folder)["id"].to_pylist()
        assert ids == [*range(1000, 1020), *range(1040, 1060)]


def test_no_flipped_bit_in_a_page_changes_a_value_unseen(checksummed):
    expected = pq.read_table(io.BytesIO(checksummed)).to_pylist()
    end = pq.read_metadata(io.BytesIO(checksummed)).row_group(1).column(0).data_page_offset
    for place in range(4, end):
        data = bytearray(checksummed)
        data[place] ^= 1 << place % 8
        for item in rows.RowReader(io.BytesIO(data)).read([0]):
            assert isinstance(item, rows.Lost) or item.batch.to_pylist() == expected[:20], place


@pytest.mark.skipif(not rows.CHECKS_PAGES, reason="this pyarrow writes no checksums")
@pytest.mark.parametrize("version", ["1.0", "2.0"])
def test_our_own_check_of_pages_passes_sound_files(version):
    random = Random(0)
    types = [random_type(random) for _ in range(40)]
    arrays = {
        str(n): pa.array([draw() for _ in range(50)], of) for n, (of, draw) in enumerate(types)
    }
    options = {"data_page_size": 1, "write_batch_size": 9, "data_page_version": version}
    pq.write_table(pa.table(arrays), stream := io.BytesIO(), write_page_checksum=True, **options)
    group = pq.read_metadata(stream).row_group(0)
    checksums.check_pages(stream, group)
    last = group.column(group.num_columns - 1)
    start = last.dictionary_page_offset or last.data_page_offset
    stream.getbuffer()[start + last.total_compressed_size - 1] ^= 1
    with pytest.raises(ValueError, match="fails its CRC"):
        checksums.check_pages(stream, group)


def test_a_row_group_of_more_records_than_are_listed_can_be_dropped(tmp_path):
    path = saved(tmp_path / "a.parquet", {"n": np.zeros(150_010, int)}, row_group_size=150_000)
    path.write_bytes(b"PAR1" + bytes(8) + path.read_bytes()[12:])
    with pytest.raises(tfx_inspect.InspectError, match="150,000 of the 150,010"):
        tfx_inspect.clean(path, tmp_path / "out", drop="corrupt-record")
    result = tfx_inspect.clean(path, tmp_path / "out", drop="corrupt-record", max_share=1)
    assert (result.kept, result.dropped) == ({"all": 10}, {"corrupt-record": 150_000})


def test_partitions_at_a_uri(hive):
    memory = fsspec.filesystem("memory")
    memory.put(str(hive), "/bucket/table", recursive=True)
    try:
        for uri in ("memory://bucket/table", "memory://bucket/table/**/*.parquet"):
            assert list(map(dict, tfx_inspect.load(uri))) == read_hive(hive).to_pylist()
    finally:
        memory.rm("/bucket", recursive=True)
