"""The Parquet columns that TFX's ExampleGen refuses, judged by its own code."""

import datetime
from decimal import Decimal

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import tfx_inspect

utils = pytest.importorskip("tfx.components.example_gen.utils")

COLUMNS = {
    "int": [1, None],
    "bool": [True, False],
    "text": ["a", "é"],
    "category": pa.array(["a", "b"]).dictionary_encode(),
    "utf8": [b"a", "é".encode()],
    "jpeg": [b"a", b"\xff\xd8"],
    "fixed": pa.array([b"ab", b"\xff\xd8"], pa.binary(2)),
    "small": pa.array([1, 2], pa.uint64()),
    "huge": pa.array([1, 2**63], pa.uint64()),
    "decimal": [Decimal("1.50"), None],
    "timestamp": [datetime.datetime(2020, 1, 1), None],
    "no timestamp": pa.nulls(2, pa.timestamp("ms")),
    "date": [datetime.date(2020, 1, 1), None],
    "time": [datetime.time(1), None],
    "struct": [{"a": 1}, None],
    "image": [{"bytes": b"a", "path": "a"}, None],
    "map": pa.array([[("a", 1)], None], pa.map_(pa.string(), pa.int64())),
    "floats": [[1.5], []],
    "texts": [["a"], None],
    "blobs": [[b"a"], None],
    "holes": [[1, None], None],
    "nested": [[[1]], None],
    "timestamps": [[datetime.datetime(2020, 1, 1)], None],
}


def is_refused(name, values):
    try:
        for value in values:
            utils.dict_to_example({name: value})
    except (TypeError, ValueError, KeyError, RuntimeError):
        return True
    return False


@pytest.mark.parametrize("int96", [False, True])
def test_we_name_the_columns_that_example_gen_fails_on(tmp_path, int96):
    path = tmp_path / "a.parquet"
    pq.write_table(pa.table(COLUMNS), path, use_deprecated_int96_timestamps=int96)
    refused = {n for n, values in pq.read_table(path).to_pydict().items() if is_refused(n, values)}
    [finding] = (f for f in tfx_inspect.inspect(path).findings if f.code == "unreadable-by-tfx")
    assert {name.removesuffix("/bytes") for name in finding.features} == refused
    assert "The column 'timestamp' holds timestamps." in [each.message for each in finding.details]


def test_a_decimal_is_not_text_that_should_be_a_number(tmp_path):
    prices = [Decimal(f"{number}.25") for number in range(30)]
    pq.write_table(pa.table({"price": prices, "cost": list(map(str, prices))}), tmp_path / "a")
    found = {finding.feature: finding.code for finding in tfx_inspect.inspect(tmp_path).findings}
    assert found == {"price": "unreadable-by-tfx", "cost": "numbers-as-text"}
