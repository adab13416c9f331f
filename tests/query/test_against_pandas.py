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
    """SQL's three-valued answer. To DuckDB, NaN equals itself and is greater than all else."""

    def ordered(item):
        return (1, 0) if item != item else (0, item)

    compare = OPERATORS[sign]
    answers = [
        None if item is None else compare(ordered(item), ordered(value)) for item in frame[name]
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
