import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.writing import example
from tfx_inspect.records.address import Address, Location
from tfx_inspect.records.example import parse_example
from tfx_inspect.records.stored import StoredRecord
from tfx_inspect.report.rows import build_rows
from tfx_inspect.results.finding import Finding
from tfx_inspect.results.report import Chart, Feature
from tfx_inspect.roles.charts import bins_of


def stored(payload, index=0, split="train"):
    return StoredRecord(Address(split, "file", index, 0), payload, parse_example(payload))


def feature(name="x", role="number", chart=None, sequence=False):
    return Feature(name, "mixed", role, sequence, False, chart, {})


def cell_of(value, **options):
    payload = example({}, {"x": value}) if options.get("sequence") else example({"x": value})
    (row,), _ = build_rows([(stored(payload), "sample")], [feature(**options)], {})
    return row.cell("x", options.get("sequence", False))


@given(st.lists(st.integers(-2, 12).map(float) | st.floats(), max_size=70))
def test_bins_are_those_of_numpy(numbers):
    edges = [0.0, 2.5, 5.0, 7.5, 10.0]
    finite = np.array([number for number in numbers if np.isfinite(number)])
    expected = np.flatnonzero(np.histogram(finite, edges)[0]).tolist()
    below, above = bool((finite < 0).any()), bool((finite > 10).any())
    assert bins_of(numbers, edges) == [-1] * below + expected + [4] * above


@pytest.mark.parametrize(
    ("value", "chart", "bins"),
    [
        (["b", "zebra"], Chart("category", categories=["a", "b"]), [1, 2]),
        (7, Chart("category", categories=["7"]), [0]),
        ([0.5] * 999 + [3.0], Chart("value", [0, 1, 2]), [0, 2]),
        ([9, 9, 9], Chart("count", [0, 2, 4]), [1]),
        ("ééé", Chart("characters", [0, 4, 8]), [0]),
        ("ééé", Chart("bytes", [0, 4, 8]), [1]),
        ("text among numbers", Chart("value", [0, 1]), []),
    ],
)
def test_a_cell_knows_the_bins_of_all_its_values(value, chart, bins):
    assert cell_of(value, chart=chart).bins == bins


def test_values_print_exactly_and_safely():
    assert cell_of([-122.05, float("nan")]).values == ["-122.05", "NaN"]
    assert cell_of(2**63 - 1).values == ["9223372036854775807"]
    cell = cell_of([b"a\nb", b"\xff\x00", b""])
    assert (cell.values, cell.binary) == (["a\\nb", "<2 B: ff 00>", ""], [1])


@pytest.mark.parametrize("start", ["", "a", "aa"])
def test_long_text_is_cut_between_characters(start):
    text = start + "語" * 100_000
    cell = cell_of(text)
    assert cell.binary is None and cell.sizes == {0: len(text.encode())}
    assert cell.values[0].endswith("…") and text.startswith(cell.values[0][:-1])


def test_feature_lists_keep_their_steps_even_if_kinds_differ():
    cell = cell_of([[1, 2], int, ["a"], None], sequence=True)
    assert (cell.values, cell.steps, cell.step_count) == (["1", "2", "a"], [2, 0, 1, 0], 4)


def test_a_tight_budget_keeps_findings_and_a_spread_of_every_split():
    features = [feature(f"f{number}") for number in range(1000)]
    record = stored(example({each.name: 1 for each in features}))

    def chosen(split, indices, reason):
        addresses = (Address(split, "file", index, 0) for index in indices)
        return [(StoredRecord(address, b"", record.example), reason) for address in addresses]

    samples = chosen("train", range(100), "sample") + chosen("eval", range(100), "sample")
    rows, notes = build_rows(samples + chosen("train", range(500, 505), "finding"), features, {})
    assert sum(row.reason == "finding" for row in rows) == 5
    for split in ("train", "eval"):
        indices = [
            r.address.index for r in rows if (r.address.split, r.reason) == (split, "sample")
        ]
        assert 10 <= len(indices) < 20 and min(indices) < 30 and max(indices) > 70
    assert notes == [
        f"To stay small, this report holds {len(rows)} of the 205 records chosen for it."
    ]

    left_out = sorted(set(range(100)) - {row.address.index for row in rows})[:3]
    places = [Location("file", index, 0) for index in left_out]
    finding = Finding("non-finite", "error", None, None, 3, "", places)
    rows, _ = build_rows(samples, features, {}, [finding])
    assert set(places) <= {row.address.location for row in rows}

    rows, _ = build_rows(samples + chosen("train", range(500, 600), "finding"), features, {})
    reasons = [row.reason for row in rows]
    assert reasons.count("finding") > reasons.count("sample") > 0
