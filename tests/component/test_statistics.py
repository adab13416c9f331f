"""The `statistics` output against real TFDV."""

import math
import shutil

import numpy as np
import pytest

from tests.component.running import (
    LOCAL,
    examples,
    examples_at,
    execute,
    payloads,
    tf,
    tfdv,
    tfdv_statistics,
)
from tests.writing import example

SEQUENCES = "FORMAT_TF_SEQUENCE_EXAMPLE"


def awkward_records(count=6000):
    random = np.random.default_rng(0)
    for i in range(count):
        features = {
            "normal": float(random.normal(1e3, 5)),
            "skewed": float(random.lognormal(0, 2)),
            "large": int(random.integers(-(1 << 62), 1 << 62)),
            "flag": int(i % 3 == 0),
            "on_edges": i % 11,
            "constant": 7,
            "with_nan": math.nan if i % 9 == 0 else float(i % 50),
            "all_nan": math.nan,
            "infinite": [-math.inf, math.inf, 1.0, 2.0][min(i % 40, 2 + i % 2)],
            "ragged": list(range(i % 5)) or int,
            "pair": [float(i), 0.0],
            "always_empty": float,
            "no_kind": None,
            "colour": ["red", "grün", ""][i % 3],
            "digits": str(i % 7),
            "many": f"v{int(random.zipf(1.2)) % 3000}",
            "words": ["a", "bb", "a"][: i % 4] or bytes,
            "binary": b"\xff" + bytes([i % 4]),
        }
        yield example(features | ({"rare": "x"} if i % 100 == 0 else {}))


def sequence_records(count=500):
    for i in range(count):
        lists = {
            "clicks": [[step, i] for step in range(i % 4)],
            "scores": [[0.5 * i], None, float, [1.0, 2.0, 3.0]][: 1 + i % 4],
            "fixed": [["a"], ["b"]],
            "no_kind": [None, None],
            "no_steps": [],
        }
        yield example({"user": i % 20}, lists | ({"rare": [[1]]} if i % 7 == 0 else {}))


def stats_of(feature):
    return getattr(feature, feature.WhichOneof("stats"))


def values_of(records, path, sequences):
    """All of a numeric feature's values but NaN, in order, as TensorFlow's protos give them."""
    found = []
    for record in records:
        if len(path) == 2:
            steps = record.feature_lists.feature_list[path[1]].feature
        else:
            steps = [(record.context if sequences else record.features).feature[path[0]]]
        found += [v for step in steps for v in (*step.int64_list.value, *step.float_list.value)]
    values = np.sort(np.array(found, np.float64))
    return values[~np.isnan(values)]


def assert_numbers_agree(ours, theirs, values):
    assert (ours.min, ours.max, ours.num_zeros) == (theirs.min, theirs.max, theirs.num_zeros)
    assert ours.mean == pytest.approx(theirs.mean, rel=1e-6, nan_ok=True)
    assert ours.std_dev == pytest.approx(theirs.std_dev, rel=1e-6)
    shapes = [[(h.type, h.num_nan, len(h.buckets)) for h in s.histograms] for s in (ours, theirs)]
    assert shapes[0] == shapes[1]
    if not len(values):
        return
    standard, quantiles = ours.histograms
    edges = [bucket.high_value for bucket in quantiles.buckets]
    for share, edge in [*zip(np.arange(1, 11) / 10, edges, strict=True), (0.5, ours.median)]:
        low, high = (
            np.searchsorted(values, edge, side) / len(values) for side in ("left", "right")
        )
        assert low - 0.01 <= share <= high + 0.01
    assert sum(bucket.sample_count for bucket in quantiles.buckets) == pytest.approx(len(values))
    for mine, other in zip(standard.buckets, theirs.histograms[0].buckets, strict=True):
        assert mine.high_value == pytest.approx(other.high_value)
        assert mine.sample_count == pytest.approx(other.sample_count, abs=0.02 * len(values) + 1)


def assert_agree(ours, records, sequences=False):
    theirs = tfdv_statistics(records, sequences)
    parsed = list(
        map((tf.train.SequenceExample if sequences else tf.train.Example).FromString, records)
    )
    mine, other = ({tuple(f.path.step): f for f in s.datasets[0].features} for s in (ours, theirs))
    assert ours.datasets[0].num_examples == theirs.datasets[0].num_examples == len(records)
    assert mine.keys() == other.keys()
    for path, expected in other.items():
        print(path)
        assert mine[path].type == expected.type
        assert [c.name for c in mine[path].custom_stats] == [c.name for c in expected.custom_stats]
        got, wanted = stats_of(mine[path]), stats_of(expected)
        for stats in (got, wanted):
            assert len(stats.common_stats.num_values_histogram.buckets) in (0, 10)
            stats.common_stats.ClearField("num_values_histogram")
        assert got.common_stats == wanted.common_stats
        if expected.HasField("num_stats"):
            assert_numbers_agree(got, wanted, values_of(parsed, path, sequences))
        else:
            assert got == wanted
    schemas = [tfdv.infer_schema(stats) for stats in (ours, theirs)]
    by_name = [sorted(map(str, (*s.feature, *s.string_domain))) for s in schemas]
    assert by_name[0] == by_name[1]


def test_awkward_features(tmp_path):
    records = list(awkward_records())
    outputs = execute(examples(tmp_path / "in", {"train": records, "eval": []}), tmp_path)
    assert_agree(outputs.stats("train"), records)
    [empty] = outputs.stats("eval").datasets
    assert (empty.num_examples, len(empty.features)) == (0, 0)


def test_sequences(tmp_path):
    records = list(sequence_records())
    source = examples(tmp_path / "in", {"train": records}, payload_format=SEQUENCES)
    assert_agree(execute(source, tmp_path).stats("train"), records, sequences=True)

    # TFX reads these as plain Examples, so a schema with feature lists would not fit them.
    source.set_string_custom_property("payload_format", "FORMAT_TF_EXAMPLE")
    features = execute(source, tmp_path).stats("train").datasets[0].features
    assert [list(feature.path.step) for feature in features] == [["user"]]


@pytest.mark.parametrize(
    "name", ["tfx-taxi-examples", "tfx-penguin", "user-sepsis-examples", "tfx-sequence"]
)
@pytest.mark.slow
def test_real_data(corpus, name, tmp_path):
    shutil.copytree(corpus / name / "Split-train", tmp_path / "in/Split-train")
    ours = execute(examples_at(tmp_path / "in", ["train"]), tmp_path).stats("train")
    assert_agree(ours, payloads(tmp_path / "in/Split-train"), sequences="sequence" in name)


def test_a_sketch_is_marked_and_gives_no_domain(tmp_path, monkeypatch):
    monkeypatch.setattr("tfx_inspect.measures.config.MAX_DISTINCT", 4096)
    records = [
        {"id": f"{i}x", "long": f"{i % 90:x>20000}" if i < 900 else bytes} for i in range(20_000)
    ]
    stats = execute(examples(tmp_path / "in", {"train": records}), tmp_path).stats("train")
    identifier, long = stats.datasets[0].features
    assert identifier.string_stats.unique == pytest.approx(20_000, rel=0.05)
    assert [f.custom_stats[0].name for f in (identifier, long)] == ["approximate"] * 2
    assert not tfdv.infer_schema(stats).string_domain


def test_stats_options_give_slices_and_weights(tmp_path):
    from tensorflow_data_validation.statistics.stats_options import slicing_spec_pb2

    slicing = slicing_spec_pb2.SlicingConfig()
    slicing.slicing_specs.add(feature_keys=["group"])
    records = [{"group": "ab"[i % 2], "x": float(i % 2), "w": 1.0 + 2 * (i % 2)} for i in range(40)]
    options = tfdv.StatsOptions(weight_feature="w", slicing_config=slicing)
    source = examples(tmp_path / "in", {"train": records})
    outputs = execute(source, tmp_path, LOCAL, stats_options=options)

    datasets = {dataset.name: dataset for dataset in outputs.stats("train").datasets}
    counts = {name: dataset.num_examples for name, dataset in datasets.items()}
    assert counts == {"All Examples": 40, "group_a": 20, "group_b": 20}
    [x] = (f for f in datasets["All Examples"].features if f.path.step == ["x"])
    assert (x.num_stats.mean, x.num_stats.weighted_numeric_stats.mean) == pytest.approx((0.5, 0.75))
    assert outputs.report.splits == {"train": 40}
    again = execute(source, tmp_path / "again", baseline=outputs.statistics)
    assert not again.findings("baseline-drift")


def test_mixed_kinds_stop_tfdv_but_not_the_report(tmp_path):
    source = examples(tmp_path / "in", {"train": [{"x": 1}, {"x": 3}, {"x": "two"}]})
    outputs = execute(source, tmp_path, stats_options=tfdv.StatsOptions())
    assert outputs.stats("train").datasets[0].features[0].num_stats.mean == 2
    assert "stats_options was not applied" in outputs.report.contents.notes[-1]
    assert "x" in outputs.findings("mixed-kinds")
