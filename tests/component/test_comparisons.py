"""The `schema` and `baseline` inputs, and the gate."""

from pathlib import Path

import numpy as np
import pytest

import tfx_inspect
from tests.component.running import artifact, artifacts, examples, execute, tfdv_statistics
from tests.writing import example
from tfx_inspect import InspectError

SCHEMA = """
feature { name: "colour" type: BYTES domain: "colours" presence { min_fraction: 1 } }
feature { name: "age" type: INT int_domain { min: 0 max: 120 } presence { min_fraction: 1 } }
feature { name: "pair" type: FLOAT shape { dim { size: 2 } } presence { min_fraction: 1 } }
feature { name: "tags" type: INT value_count { min: 1 max: 3 } }
feature { name: "score" type: FLOAT float_domain { disallow_nan: true } }
string_domain { name: "colours" value: "red" value: "blue" }
"""


def schema_at(folder, text=SCHEMA):
    folder.mkdir()
    (folder / "schema.pbtxt").write_text(text)
    return artifact(artifacts.Schema, folder)


def fitting(count=3000):
    return [
        {
            "colour": ["red", "blue"][n % 2],
            "age": n % 100,
            "pair": [1.0, float(n)],
            "tags": [n] * (1 + n % 3),
            "score": n / 7,
        }
        for n in range(count)
    ]


@pytest.mark.parametrize(
    ("feature", "value", "words"),
    [
        ("colour", "green", "green"),
        ("colour", None, "fewer examples"),
        ("age", 121, "121"),
        ("age", -1, "-1"),
        ("pair", [1.0], "shape"),
        ("tags", [1, 2, 3, 4], "more values"),
        ("tags", int, "fewer values"),
        ("score", float("nan"), "NaN"),
        ("surprise", 1, "New column"),
    ],
)
def test_an_anomaly_points_to_its_record(tmp_path, feature, value, words):
    records = fitting()
    records[1234][feature] = value
    source = examples(tmp_path / "in", {"train": fitting(), "eval": records})
    found = execute(source, tmp_path, schema=schema_at(tmp_path / "s")).findings("schema-anomaly")
    assert list(found) == [feature]
    finding = found[feature]
    assert (finding.severity, finding.split, finding.count) == ("error", "eval", 1)
    assert [record.index for record in finding.records] == [1234]
    assert words in finding.message


def test_a_required_feature_that_no_record_has(tmp_path):
    records = [{k: v for k, v in record.items() if k != "age"} for record in fitting(50)]
    source = examples(tmp_path / "in", {"train": records})
    found = execute(source, tmp_path, schema=schema_at(tmp_path / "s")).findings("schema-anomaly")
    assert (found["age"].count, found["age"].records[0].index) == (50, 0)
    with pytest.raises(InspectError, match="is not a schema in text format"):
        execute(source, tmp_path, schema=schema_at(tmp_path / "bad", "feature {"))
    with pytest.raises(InspectError, match="The baseline at .* has no Split-"):
        execute(source, tmp_path, baseline=artifact(artifacts.ExampleStatistics, tmp_path / "s"))


def drawn(seed, count=3000, **changes):
    random = np.random.default_rng(seed)
    makers = {
        "fare": lambda: float(random.lognormal()),
        "tipped": lambda: int(random.random() < 0.4),
        "stars": lambda: int(random.integers(11)),
        "city": lambda: str(random.choice(["Oslo", "Lima", "Pune"])),
        "token": lambda: f"t{random.integers(1 << 40)}",
        "trip_id": lambda: seed * count + int(random.integers(count)),
        **{name: lambda make=make: make(random) for name, make in changes.items()},
    }
    return [example({name: make() for name, make in makers.items()}) for _ in range(count)]


@pytest.fixture(scope="module")
def baselines(tmp_path_factory):
    """The same records' statistics, by us and by TFDV."""
    root = tmp_path_factory.mktemp("baselines")
    records = drawn(0)
    (root / "tfdv/Split-train").mkdir(parents=True)
    stats = tfdv_statistics(records).SerializeToString()
    (root / "tfdv/Split-train/FeatureStats.pb").write_bytes(stats)
    ours = execute(examples(root / "in", {"train": records}), root).statistics
    return ours, artifact(artifacts.ExampleStatistics, root / "tfdv")


def test_a_new_draw_from_the_same_source_has_not_drifted(baselines, tmp_path):
    source = examples(tmp_path / "in", {"train": drawn(1), "tiny": drawn(2, count=12)})
    for baseline in baselines:
        assert not execute(source, tmp_path, baseline=baseline).findings("baseline-drift")


@pytest.mark.parametrize(
    ("feature", "make", "words"),
    [
        ("fare", lambda random: float(random.lognormal(0.8)), "has mean"),
        ("tipped", lambda random: int(random.random() < 0.6), "has mean"),
        ("city", lambda random: str(random.choice(["Oslo", "Lima", "Kobe"])), "is 'Kobe' in"),
        ("stars", lambda random: 1.0, "holds float values, against int"),
        ("stars", lambda random: None, "is in 0% of the records"),
        ("stars", lambda random: int if random.random() < 0.5 else 5, "is empty in"),
        ("extra", lambda random: 1, "is new"),
    ],
)
def test_drift_from_the_baseline(baselines, tmp_path, feature, make, words):
    source = examples(tmp_path / "in", {"train": drawn(1, **{feature: make})})
    for baseline in baselines:
        found = execute(source, tmp_path, baseline=baseline).findings("baseline-drift")
        assert list(found) == [feature]
        assert words in found[feature].message
        assert found[feature].records


def test_the_gate_fails_at_its_level_and_keeps_the_report(baselines, tmp_path):
    moved = drawn(1, fare=lambda random: float(random.lognormal(2)))
    options = {"source": examples(tmp_path / "in", {"train": moved}), "baseline": baselines[0]}
    execute(root=tmp_path / "a", fail_on="error", **options)
    execute(root=tmp_path / "b", fail_on="warning", ignore="baseline-drift:fare", **options)
    with pytest.raises(InspectError, match=r"warning \[baseline-drift\] 'fare'") as failure:
        execute(root=tmp_path / "c", fail_on="warning", **options)
    page = Path(str(failure.value).rpartition("The report is at ")[2])
    assert page.read_bytes() == (tmp_path / "c/report/report.html").read_bytes()
    for path in (page, page.parent):
        assert tfx_inspect.inspect(path).findings[0].code == "baseline-drift"
