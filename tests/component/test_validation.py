"""A schema's verdict is TFDV's, on all records: stats_options, baselines and environments."""

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import tfx_inspect
from tests.component.running import (
    artifact,
    artifacts,
    channel,
    examples,
    examples_at,
    execute,
    tfdv,
    tfdv_statistics,
)
from tests.component.test_comparisons import fitting, schema_at
from tests.writing import example
from tfx_inspect import InspectError


def anomalous(outputs, split=None):
    found = (f for f in outputs.report.findings if f.code == "schema-anomaly")
    return {n for f in found if split in (None, f.split) for n in f.features or ["the dataset"]}


def by_tfdv(statistics, schema, **arguments):
    proto = tfdv.load_schema_text(f"{schema.uri}/schema.pbtxt")
    found = tfdv.validate_statistics(statistics, proto, **arguments)
    return {*found.anomaly_info, *["the dataset"] * found.HasField("dataset_anomaly_info")}


def reason(outputs, code="schema-anomaly"):
    return next(check.reason for check in outputs.report.contents.checks if check.code == code)


def feature_of(outputs, *path):
    return tfdv.get_feature_stats(outputs.stats("train").datasets[0], tfdv.FeaturePath(path))


def test_stats_options_shape_the_output_and_not_the_verdict(tmp_path):
    records = fitting()
    records[1234]["age"] = 121
    source, schema = examples(tmp_path / "in", {"train": records}), schema_at(tmp_path / "s")
    options = tfdv.StatsOptions(sample_rate=0.05, feature_allowlist=["score"])
    outputs = execute(source, tmp_path, schema=schema, stats_options=options)
    theirs = by_tfdv(tfdv_statistics(list(map(example, records))), schema)
    assert anomalous(outputs) == theirs == {"age"}
    [dataset] = outputs.stats("train").datasets
    assert [each.path.step for each in dataset.features] == [["score"]]
    assert dataset.num_examples == pytest.approx(150, abs=40)


@pytest.mark.slow
def test_nor_that_of_a_rule_that_needs_tfdvs_generators(tmp_path):
    text = """feature { name: "at" type: INT } feature { name: "x" type: FLOAT }
        sparse_feature { name: "s" index_feature { name: "at" } value_feature { name: "x" } }"""
    records = [{"at": n, "x": 1.0} for n in range(200)] + [{"at": [1, 2], "x": 1.0}]
    source, schema = examples(tmp_path / "in", {"train": records}), schema_at(tmp_path / "s", text)
    options = tfdv.StatsOptions(sample_rate=0.01, feature_allowlist=["x"])
    outputs = execute(source, tmp_path, schema=schema, stats_options=options)
    assert anomalous(outputs) == {"s"}
    assert "length" in outputs.findings("schema-anomaly")["s"].message.lower()


def test_tfdvs_pass_keeps_64_bits_in_feature_lists(tmp_path):
    steps = [[[2**40 + n, -(2**45)], int, [n]][: n % 4] for n in range(50)]
    records = [
        example({"n": n}, {"at": each, "word": ["a"]} if n % 5 else {})
        for n, each in enumerate(steps)
    ]
    source = examples(
        tmp_path / "in", {"train": records}, payload_format="FORMAT_TF_SEQUENCE_EXAMPLE"
    )
    options = tfdv.StatsOptions(desired_batch_size=4)
    outputs = execute(source, tmp_path, stats_options=options, where="n != 6")
    kept = (each for n, each in enumerate(steps) if n % 5 and n != 6)
    values = np.array([v for each in kept for step in each if step is not int for v in step])
    stats = feature_of(outputs, "##SEQUENCE##", "at").num_stats
    assert (stats.min, stats.max) == (values.min(), values.max())
    assert stats.mean == pytest.approx(values.mean())
    assert stats.common_stats.tot_num_values == len(values)


def test_and_in_parquet_doubles(tmp_path):
    (tmp_path / "in/Split-train").mkdir(parents=True)
    table = pa.table({"amount": [1234567.01, None, 1234567.05], "n": [1, 2, 3]})
    pq.write_table(table, tmp_path / "in/Split-train/data.parquet")
    source = examples_at(tmp_path / "in", ["train"], payload_format="FORMAT_PARQUET")
    outputs = execute(source, tmp_path, stats_options=tfdv.StatsOptions())
    stats = feature_of(outputs, "amount").num_stats
    assert (stats.min, stats.max, stats.common_stats.num_missing) == (1234567.01, 1234567.05, 1)


COMPARATORS = """
feature { name: "pay" type: BYTES drift_comparator { infinity_norm { threshold: 0.03 } } }
feature { name: "fare" type: FLOAT
    drift_comparator { jensen_shannon_divergence { threshold: 0.004 } } }
dataset_constraints { num_examples_drift_comparator { min_fraction_threshold: 0.9 } }
"""


def trips(count=2000, cash=0.5, shift=0.0):
    fares = np.random.default_rng(count).uniform(0, 1, count) ** (1 + shift)
    pays = ["cash" if n < cash * count else "card" for n in range(count)]
    return [example({"pay": pay, "fare": float(f)}) for pay, f in zip(pays, fares, strict=True)]


@pytest.fixture(scope="module")
def earlier(tmp_path_factory):
    """TFDV's statistics of a span, and two artifacts of it: TFDV's and ours."""
    root, theirs = tmp_path_factory.mktemp("earlier"), tfdv_statistics(trips())
    (root / "tfdv/Split-train").mkdir(parents=True)
    (root / "tfdv/Split-train/FeatureStats.pb").write_bytes(theirs.SerializeToString())
    ours = execute(examples(root / "in", {"train": trips()}), root).statistics
    return theirs, artifact(artifacts.ExampleStatistics, root / "tfdv"), ours


@pytest.mark.slow
@pytest.mark.parametrize(
    ("records", "expected"),
    [
        (trips(2001, cash=0.52), set()),
        (trips(2001, cash=0.56, shift=0.3), {"pay", "fare"}),
        (trips(1500), {"the dataset"}),
    ],
    ids=["same", "moved", "fewer"],
)
def test_drift_comparators_use_the_baseline(earlier, tmp_path, records, expected):
    previous, *baselines = earlier
    source = examples(tmp_path / "in", {"train": records})
    schema = schema_at(tmp_path / "s", COMPARATORS)
    assert by_tfdv(tfdv_statistics(records), schema, previous_statistics=previous) == expected
    for baseline in baselines:
        outputs = execute(source, tmp_path, schema=schema, baseline=baseline)
        assert (anomalous(outputs), reason(outputs)) == (expected, "")


@pytest.mark.slow
def test_comparators_with_nothing_to_compare_say_so(earlier, tmp_path):
    schema = schema_at(tmp_path / "s", COMPARATORS)
    source = examples(tmp_path / "in", {"train": trips(), "extra": trips(1500)})
    first = execute(source, tmp_path / "first", schema=schema, redact="pay", exclude_splits="extra")
    assert "'pay', 'fare' were not applied: there is no baseline" in repr(first.report)
    second = execute(source, tmp_path, schema=schema, baseline=first.statistics)
    [more] = second.findings("baseline-drift").values()  # It has the extra split's records.
    assert not anomalous(second) and (more.problem, more.severity) == ("more", "info")
    assert "on 'pay' were not" in reason(second) and "size of 'extra'" in reason(second)
    assert "'pay' were not compared" in reason(second, "baseline-drift")


ENVIRONMENTS = """
default_environment: "TRAINING" default_environment: "SERVING"
feature { name: "x" type: INT presence { min_fraction: 1 } }
feature { name: "y" type: INT presence { min_fraction: 1 min_count: 1 }
    not_in_environment: "SERVING" }
"""


@pytest.mark.slow
def test_environments(tmp_path):
    splits = {
        "train": [example({"x": n, "y": n % 2}) for n in range(20)],
        "live": [example({"x": n}) for n in range(20, 30)],
    }
    source, schema = examples(tmp_path / "in", splits), schema_at(tmp_path / "s", ENVIRONMENTS)
    statistics = {name: tfdv_statistics(records) for name, records in splits.items()}
    verdicts = []
    for given in (None, "SERVING", {"train": "TRAINING", "live": "SERVING"}):
        outputs = execute(source, tmp_path, schema=schema, environment=given)
        verdicts.append([name for name in splits if anomalous(outputs, name)])
        for name in splits:
            environment = given[name] if isinstance(given, dict) else given
            theirs = by_tfdv(statistics[name], schema, environment=environment)
            assert anomalous(outputs, name) == theirs
    assert verdicts == [["live"], ["train"], []]
    for given, words in (("SERVNG", "Did you mean 'SERVING'"), ({"liv": "SERVING"}, "mean 'live'")):
        with pytest.raises(InspectError, match=words):
            execute(source, tmp_path, schema=schema, environment=given)
    with pytest.raises(InspectError, match="must be a name, or a dict"):
        execute(source, tmp_path, schema=schema, environment=["SERVING"])
    with pytest.raises(InspectError, match="Pass schema too"):
        tfx_inspect.ExampleInspector(channel(), environment="SERVING")
