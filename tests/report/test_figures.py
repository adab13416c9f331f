"""A report's figures against pandas on decimal data, and the records that they lead to."""

import random

import numpy as np
import pandas as pd
import pytest

import tfx_inspect
from tests.report.html.data import inspected, write_splits
from tests.writing import write

rng = np.random.default_rng(0)
DECIMALS = {
    "tenths": np.arange(200) % 20 / 10,
    "from 2.8": np.arange(28, 44).repeat(3) / 10,
    "widths": rng.normal(3, 0.45, 150).round(1),
    "prices": rng.lognormal(2, 0.6, 1500).round(2),
    "negative": rng.uniform(-1.3, -0.1, 400).round(2),
    "latitudes": rng.normal(41.9, 0.02, 801).round(3),
    "tiny": (rng.integers(0, 40, 300) * 1e-5).round(5),
}


@pytest.mark.parametrize("name", DECIMALS)
def test_bars_and_the_median_are_those_of_the_printed_values(tmp_path, name):
    values = pd.Series(DECIMALS[name])
    contents = inspected(tmp_path, [{"x": value} for value in values])
    (feature,) = contents.features
    stats, edges = feature.splits["all"], feature.chart.edges

    assert stats.bars.counts == np.histogram(values, edges)[0].tolist()
    assert (stats.bars.below, stats.bars.above) == (sum(values < edges[0]), sum(values > edges[-1]))
    assert stats.bars.counts[0] and stats.bars.counts[-1]
    assert stats.numbers.median == pytest.approx(values.median(), rel=1e-12)
    for row in contents.rows:
        value, (bin_,) = float(row.cells["x"].values[0]), row.cells["x"].bins
        assert bin_ == sum(value >= edge for edge in edges[:-1]) - 1 + (value > edges[-1])


def test_evenly_spread_tenths_have_even_bars(tmp_path):
    (feature,) = inspected(tmp_path, [{"x": x} for x in DECIMALS["tenths"]]).features
    assert feature.splits["all"].bars.counts == [10] * 20


@pytest.mark.parametrize(
    "values, median",
    [([769, 959], 864), ([1, 2], 1.5), ([5, 1, 3], 3), ([2**62, 2**62 + 2], 2**62 + 1), ([7], 7)],
)
def test_the_median_of_integers(tmp_path, values, median):
    (feature,) = inspected(tmp_path, [{"n": n} for n in values]).features
    assert feature.splits["all"].numbers.median == median


def test_coverage_is_by_the_training_vocabulary(tmp_path):
    chooser, words = random.Random(0), [f"w{n}" for n in range(3000)]
    weights = [1 / (n + 1) for n in range(3000)]
    texts = [" ".join(chooser.choices(words, weights, k=20)) for _ in range(700)]
    records = [{"text": text} for text in texts]
    folder = write_splits(tmp_path, {"train": records[:600], "eval": records[600:]})
    train, other = (pd.Series(own).str.split().explode() for own in (texts[:600], texts[600:]))
    ranked = train.value_counts().sort_index().sort_values(ascending=False, kind="stable").index

    coverage = tfx_inspect.inspect(folder).contents.features[0].splits["eval"].text.coverage
    assert coverage[-1][0] == len(ranked) and coverage[-1][1] < 1
    for size, share in coverage:
        assert share == pytest.approx(other.isin(ranked[:size]).mean(), abs=1e-6)


@pytest.mark.parametrize("compression", [None, "gzip"])
def test_extremes_and_every_bar_have_a_record_with_no_second_read(
    tmp_path, monkeypatch, compression
):
    monkeypatch.setattr("tfx_inspect.report.evidence._FETCHED_UP_TO_BYTES", 0)
    monkeypatch.setattr("tfx_inspect.passes.units.UNIT_BYTES", 1 << 16)
    rng, count = np.random.default_rng(1), 30_000
    frame = pd.DataFrame({
        "normal": rng.normal(50, 10, count).round(1),
        "skewed": rng.lognormal(0, 1, count).round(2),
        "count": rng.poisson(2, count),
        "kind": rng.choice(["a", "b", "rare", "rarer"], count, p=[0.7, 0.2995, 0.0003, 0.0002]),
    })  # fmt: skip
    records = frame.to_dict("records")
    for shard in range(3):
        write(tmp_path / f"data-{shard}", records[shard::3], compression)
    contents = tfx_inspect.inspect(tmp_path, sample_size=20).contents
    rows = {row.address.location: row for row in contents.rows}

    for feature in contents.features:
        stats = feature.splits["all"]
        counts = [stats.bars.below, *stats.bars.counts, stats.bars.above]
        shown = {bin_ for row in rows.values() for bin_ in row.cells[feature.name].bins}
        assert shown == {slot - 1 for slot, count in enumerate(counts) if count}, feature.name
        if stats.numbers:
            ends = [float(rows[place].cells[feature.name].values[0]) for place in stats.extremes]
            assert ends == [frame[feature.name].min(), frame[feature.name].max()]
    assert len(rows) < 100


def test_each_overlap_and_duplicate_has_its_twin(tmp_path):
    records = [{"x": float(x), "n": n} for n, x in enumerate(rng.random(300))]
    splits = {"train": records[:200] + records[7:12], "eval": records[150:]}
    data = tfx_inspect.load(write_splits(tmp_path, splits))
    findings = {finding.code: finding for finding in tfx_inspect.inspect(data).findings}

    for code, later in (("duplicates", "train"), ("split-overlap", "eval")):
        pairs = [(data.at(first), data.at(twin)) for first, twin in findings[code].pairs]
        assert len(pairs) >= 2
        for first, twin in pairs:
            assert first.serialized == twin.serialized and first.address != twin.address
            assert (first.address.split, twin.address.split) == ("train", later)
    assert [twin for _, twin in findings["split-overlap"].pairs] == findings[
        "split-overlap"
    ].records


def test_bytes_that_are_not_text_are_among_the_other_values(tmp_path):
    (feature,) = inspected(tmp_path, [{"c": c} for c in [b"\xff", "a", "b"] * 20]).features
    bars = feature.splits["all"].bars
    assert (sorted(feature.chart.categories), bars.counts, bars.above) == (["a", "b"], [20, 20], 20)
