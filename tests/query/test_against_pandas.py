"""Filters and queries agree with pandas on gaps, NaNs, lists and large integers."""

import itertools
import math
import operator

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.writing import write
from tfx_inspect import load
from tfx_inspect.records.floats import as_printed

OPERATORS = {"=": operator.eq, "!=": operator.ne, "<": operator.lt, ">=": operator.ge}
INTEGERS = [0, 1, -1, 2**53, 2**53 + 1, 2**63 - 1, -(2**63)]
FLOATS = [0.0, 0.1, -122.05, 1e-7, 16777216.0, 3.4e38, math.nan, -math.inf]
WORDS = ["", "a", "A", "é", "it's"]
VALUES = {"n": INTEGERS, "x": FLOATS, "word": WORDS}
ANCHOR = {"n": 0, "x": 0.0, "word": "a", "items": [0, 1]}  # It settles each column's type.

records = st.fixed_dictionaries(
    {},
    optional={
        **{name: st.sampled_from([None, *values]) for name, values in VALUES.items()},
        "items": st.none() | st.lists(st.sampled_from(INTEGERS), max_size=3),
    },
)
tables = st.lists(records, max_size=25).map(lambda rows: [ANCHOR, *rows])
comparisons = st.one_of(
    st.tuples(st.just(name), st.sampled_from(list(OPERATORS)), st.sampled_from(values))
    for name, values in VALUES.items()
)


@pytest.fixture(scope="module")
def stored(tmp_path_factory):
    """Gives some rows as a Dataset of two files, and as a DataFrame of Python's own values."""
    root, numbers = tmp_path_factory.mktemp("tables"), itertools.count()

    def store(rows):
        folder = root / str(next(numbers))
        written = [
            {"id": at} | {name: int if value == [] else value for name, value in row.items()}
            for at, row in enumerate(rows)
        ]
        write(folder / "a", written[:10])
        write(folder / "b", written[10:], "gzip")
        columns = {
            name: pd.Series([row.get(name) for row in rows], dtype=object) for name in ANCHOR
        }
        return load(folder), pd.DataFrame(columns)

    return store


def truth(frame, name, sign, value):
    """SQL's three-valued answer, which is unknown wherever pandas sees a gap."""
    compare = OPERATORS[sign]
    answers = [
        None if pd.isna(item) or pd.isna(value) else compare(item, value) for item in frame[name]
    ]
    return pd.Series(answers, dtype="boolean")


def literal(value):
    if isinstance(value, str):
        return "'" + value.replace("'", "''") + "'"
    return repr(value) if math.isfinite(value) else f"'{value}'::double"


@given(tables, comparisons, comparisons, st.sampled_from(INTEGERS))
def test_where(stored, rows, first, second, item):
    data, frame = stored(rows)
    has_item = pd.Series(
        [None if v is None else item in v for v in frame["items"]], dtype="boolean"
    )
    mask = truth(frame, *first) & ~truth(frame, *second) | has_item
    expected = frame.index[mask.fillna(False)].tolist()
    text = "{} {} {{}} and not {} {} {{}} or list_contains(items, {{}})".format(
        *first[:2], *second[:2]
    )
    values = first[2], second[2], item
    written_out = text.format(*map(literal, values))
    assert [record["id"] for record in data.where(written_out)] == expected
    assert len(data.where(text.format(*"???"), *values)) == len(expected)
    assert data.sql(f"select id from records where {written_out}")["id"].tolist() == expected


@pytest.fixture(scope="module")
def fares(tmp_path_factory):
    """Every pair of some numbers, NaN and a gap, as a Dataset and a DataFrame."""
    pairs = itertools.product([0.0, 1.0, 70.0, math.inf, math.nan, None], repeat=2)
    rows = [{"id": at, "fare": fare, "tips": tips} for at, (fare, tips) in enumerate(pairs)]
    pairs = [[v for v in (row["fare"], row["tips"]) if v is not None] for row in rows]
    listed = [row | {"pair": pair or float} for row, pair in zip(rows, pairs, strict=True)]
    return write(tmp_path_factory.mktemp("fares") / "data", listed), pd.DataFrame(rows)


@pytest.mark.parametrize(
    ("expression", "is_true", "is_false"),
    [
        ("fare > 60", "fare > 60", "fare <= 60"),
        ("fare = tips", "fare == tips", "fare < tips or fare > tips"),
        ("tips / fare > 1", "tips / fare > 1", "tips / fare <= 1"),
        ("fare * 1e-1 >= 7", "fare >= 70", "fare < 70"),
        ("fare between 1 and 99", "1 <= fare <= 99", "fare < 1 or fare > 99"),
        ("1 between fare and tips", "fare <= 1 <= tips", "fare > 1 or tips < 1"),
        ("fare in (0, 1)", "fare <= 1", "fare > 1"),
        ("fare not in [0, 1]", "fare > 1", "fare <= 1"),
        ("fare > all (select 1)", "fare > 1", "fare <= 1"),
        ("60 < any (select fare)", "fare > 60", "fare <= 60"),
        ("case fare when tips then true end", "fare == tips", "id < 0"),
        ("len([v for v in pair if v > 60]) > 0", "fare > 60 or tips > 60", None),
        ("+".join(["fare"] * 120) + " > 120", "fare > 1", "fare <= 1"),
    ],
    ids=lambda value: str(value)[:40],
)
def test_a_comparison_with_nan_is_unknown(fares, expression, is_true, is_false):
    path, frame = fares
    data = load(path)
    matching = frame.query(is_true, engine="python").id.tolist()
    failing = frame.query(is_false or f"not ({is_true})", engine="python").id.tolist()
    assert [record["id"] for record in data.where(expression)] == matching
    assert [record["id"] for record in data.where(f"not ({expression})")] == failing
    assert data.sql(f"select id from records where {expression} order by 1").id.tolist() == matching
    broken = data.flagged("rule-violation", rules=[expression]) if failing else []
    assert [record["id"] for record in broken] == failing


def test_nan_in_every_part_of_a_query(fares):
    path, frame = fares
    data, dear, known = load(path), (frame.fare > 60).sum(), frame.fare.dropna().to_frame()
    for query, expected in {
        "select count(*) filter (fare > 60) from records": dear,
        "select count(*) from records a join records b on a.fare = b.fare": len(known.merge(known)),
        "select count(*) from records where fare in (select tips from records)": len(known),
        "select count(*) from (select id from records group by 1 having max(fare) > 60)": dear,
        "select count_if(v) from (select unnest([fare]) > 60 v from records)": dear,
        "select count(*) from records where fare < (select 'nan'::double)": 0,
        'select "true" from (pivot (select fare from records) on fare > 60 using count(*))': dear,
        "select count_if(a > 60) from (pivot records on _split[1] using max(fare))": dear,
    }.items():
        assert data.sql(query).iloc[0, 0] == expected, query
    assert len(data.where("isnan(fare)")) == len(data.where("fare is null")) == 6
    assert len(data.where("fare < ?", math.nan)) == 0
    assert list(data.sql("select fare > 60, id from records")) == ["(fare > 60)", "id"]


@given(tables)
def test_group_by(stored, rows):
    data, frame = stored(rows)
    result = data.sql(
        "select coalesce(word, '?') word, count(*) records, count(n) n, sum(n) total, "
        "count(x) filter (isnan(x)) nans, sum(len(items)) items from records group by 1"
    ).set_index("word")
    groups = frame.groupby(frame["word"].fillna("?"))
    assert set(result.index) == set(groups.groups)
    for word, group in groups:
        got = {name: 0 if pd.isna(v := result[name][word]) else int(v) for name in result}
        assert got == {
            "records": len(group),
            "n": group["n"].count(),
            "total": sum(group["n"].dropna()),
            "nans": sum(value != value for value in group["x"]),
            "items": sum(map(len, group["items"].dropna())),
        }


@given(tables)
def test_self_join(stored, rows):
    data, frame = stored(rows)
    keys = frame[["n"]].dropna().astype("int64").reset_index()
    pairs = data.sql("select a.id, b.id from records a join records b using (n)")
    expected = keys.merge(keys, on="n")[["index_x", "index_y"]]
    assert sorted(pairs.to_numpy().tolist()) == sorted(expected.to_numpy().tolist())


def test_a_float_is_the_number_that_numpy_prints():
    random = np.random.default_rng(0)
    powers = np.exp2(np.arange(-149, 128)).astype(np.float32)
    values = np.concatenate(
        [
            random.integers(2**32, size=20_000, dtype=np.uint32).view(np.float32),
            (random.normal(size=20_000) * 10.0 ** random.integers(-14, 8, 20_000)).astype(
                np.float32
            ),
            (np.arange(5000) / 100).astype(np.float32),
            *(
                powers,
                np.nextafter(powers, np.float32(0)),
                np.float32(10) ** np.arange(-20, 20, dtype=np.float32),
            ),
        ]
    )
    np.testing.assert_array_equal(as_printed(values), [float(str(value)) for value in values])
