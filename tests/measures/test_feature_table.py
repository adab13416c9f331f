"""The table of features against NumPy and plain loops over the records that were written."""

from random import Random

import numpy as np
import pytest

import tfx_inspect
from tests.writing import write
from tfx_inspect.accumulators.hit_arrays import record_hits
from tfx_inspect.accumulators.quantiles import Distributions
from tfx_inspect.dataset.loading import source_of
from tfx_inspect.findings.measuring import scan_source
from tfx_inspect.options.declarations import Options
from tfx_inspect.records import kernels, kernels_python
from tfx_inspect.records.floats import as_printed

SPLITS = ("train", "eval")
NUMBERS = ("count", "late", "list", "normal", "rare", "time")


def _record(random, at, split):
    record = {
        "count": random.randrange(4 if split == "train" else 9),
        "list": [random.randrange(50) for _ in range(random.randrange(4))] or int,
        "mixed": random.choice((1, 2, 3, 2.5, "a", None)),
        "normal": float(np.float32(random.gauss(0, 1))) if at % 50 else float("nan"),
        "time": 1_700_000_000_000_000_000 + random.randrange(99),
        "word": random.choice(("a", "bb", "")),
    }
    record |= {"late": 0.5 * at} if at > 250 and split == "train" else {}
    return record | ({"rare": -1.0 * at} if at % 70 == 3 else {})


@pytest.fixture(scope="module")
def scanned(tmp_path_factory):
    folder, random = tmp_path_factory.mktemp("table"), Random(0)
    records = {split: [_record(random, at, split) for at in range(400)] for split in SPLITS}
    for split, own in records.items():
        write(folder / split / "data.tfrecord", own)
    return scan_source(source_of(folder), Options()).features, records


def _items(value):
    return [] if value in (None, int) else value if isinstance(value, list) else [value]


def _finite(records, name):
    values = [item for record in records for item in _items(record.get(name))]
    return np.array([value for value in values if value == value])


def test_counts_of_records_and_values(scanned):
    table, records = scanned
    assert list(table.names) == sorted([*NUMBERS, "mixed", "word"])
    for (at, column), absent in np.ndenumerate(table.absent):
        name, own = table.names[at], records[table.splits[column]]
        held = [record[name] for record in own if name in record]
        assert absent == len(own) - len(held)
        assert table.no_kind[at, column] == held.count(None)
        assert table.empty[at, column] == held.count(int)
        assert table.values[at, column] == sum(len(_items(value)) for value in held)
        gaps = [index for index, record in enumerate(own) if record.get(name) is None]
        found = record_hits(table.gaps[at, column])
        assert (found.count, found.ids) == (len(gaps), gaps[:5])


def test_figures_and_distributions_of_numbers(scanned):
    table, records = scanned
    for name in NUMBERS:
        for column, split in enumerate(table.splits):
            values, at = _finite(records[split], name), table.positions[name, False]
            numbers = table.numbers[[at], column]
            assert (numbers.count[0], numbers.zeros[0]) == (len(values), np.sum(values == 0))
            if len(values):
                assert numbers.deviation[0] == pytest.approx((values - values[0]).std())
                assert table.distinct[at, column] == len(distinct := np.unique(values))
                found = numbers.distributions.take([0, 2, len(distinct) - 2])
                field = "whole" if values.dtype.kind == "i" else "number"
                assert found[field][0].tolist() == distinct[[0, 2, -2]].tolist()


def test_the_distance_between_splits_is_kolmogorov_and_smirnovs(scanned):
    table, records = scanned
    points = table.numbers.distributions
    distances = dict(zip(table.names, points[:, 0].distance(points[:, 1]), strict=True))
    assert distances["late"] == 0
    for name in set(NUMBERS) - {"late"}:
        sides = [np.sort(_finite(records[split], name)) for split in SPLITS]
        shares = [side.searchsorted(np.concatenate(sides), "right") / len(side) for side in sides]
        assert distances[name] == pytest.approx(np.abs(shares[0] - shares[1]).max())


def test_a_mask_picks_features_whose_profiles_agree_with_the_columns(scanned):
    table, records = scanned
    assert [feature.name for feature in table.where(table.non_finite > 0)] == ["normal"]
    (mixed,) = table.where(table.kinds.sum(axis=1) > 1)
    assert mixed is table.named("mixed") and table.named("mixed", sequence=True) is None
    profile, values = mixed.splits["train"], [record["mixed"] for record in records["train"]]
    assert profile.kinds["float"].ids == [at for at, v in enumerate(values) if v == 2.5][:5]
    assert profile.lengths.cases[1].count == len(values) - values.count(None)


def test_values_are_found_as_they_print():
    values = (np.arange(-300, 300) / 10).astype(np.float32)
    limits = np.arange(-600, 600) / 20
    found = Distributions.of(values).find_printed(limits)["before"][0]
    assert found.tolist() == as_printed(values).searchsorted(limits).tolist()


@pytest.mark.parametrize("count", [5000, 600_000])
def test_thinned_and_estimated_points_equal_the_twins(count):
    values = np.random.default_rng(0).standard_t(3, count).astype(np.float32)
    arguments = [values, None, None, np.arange(count)], b"f", np.array([0, 1])
    assert kernels.backend().summarise(*arguments) == kernels_python.summarise(*arguments)


def test_thousands_of_features_each_get_their_own_figures(tmp_path):
    values = np.random.default_rng(0).integers(1000, size=(12, 2500))
    write(tmp_path / "a.tfrecord", [{f"f{n:04}": v for n, v in enumerate(row)} for row in values])
    features = tfx_inspect.inspect(tmp_path / "a.tfrecord").contents.features
    spreads = [stats.numbers for feature in features for stats in feature.splits.values()]
    assert [spread.median for spread in spreads] == np.median(values, axis=0).tolist()
    assert [spread.mean for spread in spreads] == pytest.approx(values.mean(axis=0))


def test_a_feature_with_numbers_in_one_split_and_strings_in_another_gets_thin_bars(tmp_path):
    write(tmp_path / "train/a.tfrecord", [{"x": 7 if at == 4321 else at % 2} for at in range(9000)])
    write(tmp_path / "eval/a.tfrecord", [{"x": "text"}] * 3)
    rows = tfx_inspect.inspect(tmp_path, sample_size=20).contents.rows
    assert ["7"] in [row.cells["x"].values for row in rows]
