"""`Dataset.sql`."""

import pytest

from tests.writing import example, frame, write
from tfx_inspect import DamagedDataError, InspectError, InspectWarning, load
from tfx_inspect.passes.selection import Selection


@pytest.fixture
def data(tmp_path):
    def record(n):
        return {"id": n, "fare": n / 10, "kind": "ab"[n % 2], "tags": ["x", "y"][: n % 3] or bytes}

    write(tmp_path / "data/a.gz", map(record, range(60)), "gzip")
    write(tmp_path / "data/b", [*map(record, range(60, 99)), record(99) | {"late": 2**62 + 1}])
    return load(tmp_path / "data")


def rows(data, query, *values):
    return list(data.sql(query, *values).itertuples(index=False, name=None))


@pytest.mark.usefixtures("short_first_look")
@pytest.mark.parametrize(
    ("query", "expected"),
    [
        ("select count(*) from records", [(100,)]),
        ("select kind, sum(id) from records group by 1 order by 1;", [("a", 2450), ("b", 2500)]),
        ("select count(*) from records a join records b on a.id = b.id + 1", [(99,)]),
        ("select count(*) from records a, records b", [(10_000,)]),
        ("select count(*) from records where id > (select avg(id) from records)", [(50,)]),
        (
            "select count(*) from (select id from records union all select id from records)",
            [(200,)],
        ),
        ("with r as (from records) select max(r.id + s.id) from r, r s", [(198,)]),
        ("select max(late) from records", [(2**62 + 1,)]),
        ("select count(columns('^la')) from records", [(1,)]),
        (
            "select t, count(*) from (select unnest(tags) t from records) group by 1 order by 1",
            [("x", 66), ("y", 33)],
        ),
        ("select fare from records where id = 3", [(0.3,)]),
        ("select _index, _offset from records where id = 60", [(0, 0)]),
        ("select 1.5, 'a;b'", [(1.5, "a;b")]),
        ("pivot (select kind from records) on kind", [(50, 50)]),
    ],
)
def test_queries(data, query, expected):
    assert rows(data, query) == expected


@pytest.mark.usefixtures("short_first_look")
def test_a_star_has_every_feature(data):
    frame = data.sql("select * from records")
    assert list(frame) == ["fare", "id", "kind", "late", "tags"]
    assert frame["late"].dropna().tolist() == [2**62 + 1]
    assert list(data.select("id").sql("from records")) == ["id"]
    assert list(data.select("id").sql("select _file, _index, * from records")) == [
        "_file",
        "_index",
        "id",
    ]
    joined = (
        "select a._index, b._index from records a join records b on a.id = b.id + 1 where a.id = 1"
    )
    assert rows(data, joined) == [(1, 0)]


def test_on_part_of_the_data(data):
    query = "select min(id), count(*) from records where kind = ?"
    assert rows(data.where("id >= 10"), query, "b") == [(11, 45)]
    assert rows(data[20:30], query, "b") == [(21, 5)]


def test_only_the_columns_used_are_decoded(data, monkeypatch):
    decoded, read = set(), Selection.read

    def watched(*arguments, **options):
        for batch in read(*arguments, **options):
            decoded.update(column.name for column in batch.columns)
            yield batch

    assert data.features
    monkeypatch.setattr(Selection, "read", watched)
    assert rows(data, "select max(fare) from records where kind = 'a'") == [(9.8,)]
    assert decoded == {"fare", "kind"}


def test_feature_lists_and_bytes(tmp_path):
    records = [example({"raw": b"\xff\x00", "n": 1}, {"n": [[1, 2], [3]], "word": ["a", "b"]})]
    query = """select octet_length(raw), word[2], "n (steps)"[1][2], n from records"""
    assert rows(load(write(tmp_path / "data", records)), query) == [(2, "b", 2, 1)]


@pytest.mark.parametrize(
    "query",
    [
        "select * from read_csv('{folder}/secret.csv')",
        "select * from '{folder}/secret.csv'",
        "select * from read_text('{folder}/secret.csv')",
        "select * from glob('{folder}/*')",
        "select * from read_csv('http://127.0.0.1:9/secret.csv')",
        "copy records to '{folder}/out.csv'",
        "explain analyze copy records to '{folder}/out.csv'",
        "attach '{folder}/out.db'",
        "select 1; copy records to '{folder}/out.csv'",
        "install httpfs",
        "set enable_external_access = true",
        "create table kept as select 1",
        "explain analyze create table kept as select 1",
        "create table kept as pivot records on kind using count(*) group by id",
        "select * from secret",
    ],
)
def test_a_query_reaches_nothing_else(data, tmp_path, query):
    (tmp_path / "secret.csv").write_text("a\n1\n")
    secret = data.to_pandas()  # noqa: F841 DuckDB would read a variable by its name.
    with pytest.raises(InspectError):
        data.sql(query.format(folder=tmp_path))
    assert sorted(path.name for path in tmp_path.iterdir()) == ["data", "secret.csv"]


@pytest.mark.parametrize(
    ("query", "message"),
    [
        ("select fares from records", "Did you mean 'fare'"),
        ("select r.fares from records r", "Did you mean 'fare'"),
        ("select id from record", "The one table is `records`"),
        ("select id form records", r"select id form records\n +\^"),
        ("select kind::int from records", "Could not convert"),
        (" ", "must be text"),
    ],
)
def test_a_wrong_query(data, query, message):
    with pytest.raises(InspectError, match=message):
        data.sql(query)


def test_damage_is_met_as_in_iteration(tmp_path):
    frames = [bytearray(frame(example({"id": n}))) for n in range(10)]
    frames[7][14] ^= 1
    (path := tmp_path / "data").write_bytes(b"".join(frames))
    with pytest.raises(DamagedDataError) as raised:
        load(path).sql("select count(*) from records")
    assert raised.value.index == 7
    with pytest.warns(InspectWarning) as warned:
        assert rows(load(path, on_error="skip"), "select count(*) from records a, records b") == [
            (81,)
        ]
    assert len(warned) == 1
