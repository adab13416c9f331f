"""The component agrees with StatisticsGen on what can be read, and with TFDV on a schema."""

import bz2
import gzip
import lzma
import os

import numpy as np
import pyarrow as pa
import pytest

import tfx_inspect
from tests.component.running import (
    LOCAL,
    artifact,
    artifacts,
    examples,
    examples_at,
    execute,
    tfdv,
    tfx,
)
from tests.component.test_comparisons import schema_at
from tests.pictures import encoded, photo
from tests.serving import Outage, serving
from tests.writing import example, frame, write
from tfx_inspect import InspectError

STREAM = b"".join(frame(example({"n": number})) for number in range(50))
GZIP = gzip.compress(STREAM)


def statistics_gen(source, root, schema=None):
    """StatisticsGen's own executor. Gives its artifact."""
    output = artifact(artifacts.ExampleStatistics, root)
    executor = tfx.components.StatisticsGen.EXECUTOR_SPEC.executor_class
    inputs = {"examples": [source], **({"schema": [schema]} if schema else {})}
    context = executor.Context(beam_pipeline_args=[*LOCAL, "--sdk_container_image=none"])
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("sys.argv", ["test"])
        executor(context).Do(inputs, {"statistics": [output]}, {"exclude_splits": "[]"})
    return output


def train_statistics(output):
    return tfdv.load_stats_binary(f"{output.uri}/Split-train/FeatureStats.pb")


@pytest.mark.parametrize(
    "files",
    [
        {"data": GZIP},
        {"data.gz": STREAM},
        {"data.gz": GZIP, ".data.gz.crc": b"crc\0" + bytes(range(40))},
        {"data.gz": GZIP, "info.json": b'{"records": 50, "by": "spark"}'},
        {"a.gz": GZIP, "b.gz": b""},
    ],
    ids=lambda files: " ".join(files),
)
def test_the_gate_stops_just_what_statistics_gen_cannot_read(tmp_path, files):
    (folder := tmp_path / "in/Split-train").mkdir(parents=True)
    for name, data in files.items():
        (folder / name).write_bytes(data)
    source = examples_at(tmp_path / "in", ["train"])
    ours = execute(source, tmp_path)
    try:
        theirs = train_statistics(statistics_gen(source, tmp_path / "theirs"))
    except Exception:
        [finding] = ours.findings("unreadable-by-tfx").values()
        assert finding.severity == "error" and repr(list(files)[-1]) in finding.message
    else:
        assert not ours.findings("unreadable-by-tfx")
        assert ours.report.splits == {"train": theirs.datasets[0].num_examples} == {"train": 50}
    assert "unreadable-by-tfx" not in repr(tfx_inspect.inspect(folder.parent))


def readers_that_fail(sources):
    """Tries the readers that TFX builds for StatisticsGen and for Trainer."""
    import apache_beam as beam
    from tfx.components.util import tfxio_utils
    from tfx_bsl.tfxio.dataset_options import TensorFlowDatasetOptions

    reader = tfxio_utils.get_split_tfxio(
        sources, "train", ["test"], read_as_raw_records=True, raw_record_column_name="raw"
    )

    def with_beam():
        with beam.Pipeline(argv=LOCAL) as pipeline:
            _ = pipeline | reader.BeamSource()

    def with_tensorflow():
        list(reader.TensorFlowDataset(TensorFlowDatasetOptions(50, num_epochs=1, shuffle=False)))

    failed = set()
    for name, read in (("StatisticsGen", with_beam), ("Trainer", with_tensorflow)):
        try:
            read()
        except Exception:
            failed.add(name)
    return failed


def artifacts_with(root, *contents):
    for number, files in enumerate(contents):
        for name, data in files.items():
            (path := root / f"{number}/Split-train/{name}").parent.mkdir(
                parents=True, exist_ok=True
            )
            path.write_bytes(data)
    return [examples_at(root / str(number), ["train"]) for number in range(len(contents))]


def readers_said_to_fail(sources):
    findings = tfx_inspect.inspect(sources).findings
    text = " ".join(f.message for f in findings if f.code == "unreadable-by-tfx")
    return {name for name in ("StatisticsGen", "Trainer") if name in text}, text


@pytest.mark.slow
@pytest.mark.parametrize(
    ("contents", "failing", "culprit"),
    [
        ([{"a": STREAM, "_SUCCESS": b""}], "", ""),
        ([{"a.bz2": bz2.compress(STREAM)}], "Trainer", "a.bz2"),
        ([{"a.xz": lzma.compress(STREAM)}], "Trainer", "a.xz"),
        ([{"a.zst": pa.compress(STREAM, "zstd", asbytes=True)}], "Trainer", "a.zst"),
        ([{"a.GZ": GZIP}], "Trainer", "a.GZ"),
        ([{"a.gz": GZIP, "_SUCCESS": b""}], "Trainer", "_SUCCESS"),
        ([{"a.gz": GZIP, "beam-temp/b.gz": GZIP}], "Trainer", "beam-temp"),
        ([{"a.gz": GZIP}, {"b": STREAM}], "Trainer", "b"),
        ([{"a": STREAM, "b.gz": STREAM}], "StatisticsGen", "b.gz"),
        ([{"a": GZIP}], "StatisticsGen Trainer", "a"),
    ],
)
def test_it_names_just_the_readers_that_fail(tmp_path, contents, failing, culprit):
    sources = artifacts_with(tmp_path, *contents)
    said, text = readers_said_to_fail(sources)
    assert said == readers_that_fail(sources) == set(failing.split())
    assert not culprit or f": {culprit!r}." in text


def test_what_tfx_would_drop_in_silence(tmp_path):
    records = {"train": [example({"id": n}, {"steps": [n, 2]}) for n in range(9)]}
    found = execute(examples(tmp_path / "a", records), tmp_path).findings("unreadable-by-tfx")
    assert (found["steps"].severity, found["steps"].count) == ("warning", 9)
    declared = examples(tmp_path / "b", records, payload_format="FORMAT_TF_SEQUENCE_EXAMPLE")
    assert not execute(declared, tmp_path).findings("unreadable-by-tfx")
    opaque = {"train": [b"\x08\x01\x10\x02"]}
    viewed = examples(tmp_path / "c", opaque, payload_format="FORMAT_PROTO", data_view_uri="/view")
    assert "DataView" in execute(viewed, tmp_path).findings("unreadable-by-tfx")[None].message


CATEGORICAL = """feature { name: "zone" type: INT int_domain { is_categorical: true }
    unique_constraints { min: %d max: 9 } }"""
OTHERS = """
feature { name: "zone" type: INT } feature { name: "weight" type: FLOAT }
feature { name: "photo" type: BYTES image_domain { max_image_byte_size: 100 } }
sparse_feature { name: "s" index_feature { name: "zone" } value_feature { name: "weight" } }
weighted_feature { name: "w" feature { step: "zone" } weight_feature { step: "weight" } }
"""


@pytest.mark.parametrize(
    ("text", "anomalous"),
    [(CATEGORICAL % 2, set()), (CATEGORICAL % 8, {"zone"}), (OTHERS, {"photo", "s", "w"})],
    ids=["fits", "too few", "sparse, weighted and image"],
)
def test_a_schema_reaches_the_statistics(tmp_path, text, anomalous):
    records = [{"zone": number % 5} for number in range(200)]
    if text is OTHERS:
        more = {"photo": encoded(photo(8, 8)), "weight": 1.0}
        records = [record | more for record in records] + [more | {"zone": [1, 2]}]
    source, schema = examples(tmp_path / "in", {"train": records}), schema_at(tmp_path / "s", text)
    theirs = train_statistics(statistics_gen(source, tmp_path / "theirs", schema))
    proto = tfdv.load_schema_text(f"{schema.uri}/schema.pbtxt")
    assert set(tfdv.validate_statistics(theirs, proto).anomaly_info) == anomalous
    ours = execute(source, tmp_path, schema=schema)
    found = [f for f in ours.report.findings if f.code == "schema-anomaly"]
    assert {name for finding in found for name in finding.features} == anomalous
    zones = [
        tfdv.get_feature_stats(s.datasets[0], tfdv.FeaturePath(["zone"]))
        for s in (theirs, ours.stats("train"))
    ]
    assert len({(z.WhichOneof("stats"), z.string_stats.unique) for z in zones}) == 1


def test_drift_in_a_categorical_int_against_statistics_gen(tmp_path):
    def zones(name, seed, chances):
        drawn = np.random.default_rng(seed).choice([10, 20, 30], 2000, p=chances)
        return examples(tmp_path / name, {"train": [{"zone": int(zone)} for zone in drawn]})

    schema = schema_at(tmp_path / "s", CATEGORICAL % 1)
    baseline = statistics_gen(zones("a", 0, [0.6, 0.3, 0.1]), tmp_path / "theirs", schema)
    for chances, drifted in (([0.6, 0.3, 0.1], []), ([0.1, 0.3, 0.6], ["zone"])):
        ours = execute(zones("b", 1, chances), tmp_path, baseline=baseline)
        assert list(ours.findings("baseline-drift")) == drifted


def test_anomalies_of_different_causes_stay_apart(tmp_path):
    records = [{"age": n - 3, **dict.fromkeys("abcde", n)} for n in range(400)]
    schema = schema_at(tmp_path / "s", 'feature { name: "age" type: INT int_domain { min: 0 } }')
    report = execute(examples(tmp_path / "in", {"train": records}), tmp_path, schema=schema).report
    found = {tuple(f.features): f.count for f in report.findings if f.code == "schema-anomaly"}
    assert found == {("age",): 3, tuple("abcde"): 400}


def test_a_storage_fault_fails_the_component(tmp_path, monkeypatch):
    pytest.importorskip("aiohttp")
    for name in "abc":
        write(tmp_path / f"in/Split-train/{name}.gz", [{"n": n} for n in range(100)], "gzip")
    with serving(tmp_path, monkeypatch) as server:
        patterns = '{"train": "Split-train/*"}'  # Plain HTTP has index pages, and no folders.
        source = examples_at(f"{server.url}/in", ["train"], custom_split_pattern=patterns)
        assert execute(source, tmp_path / "fine").report.splits == {"train": 300}
        for after in (0, 1):  # The second read is the job's.
            server.outage = Outage("b.gz", 503, reads_only=True, after=after)
            with pytest.raises(InspectError, match="Cannot read .*b.gz.*503"):
                execute(source, tmp_path / "out")
            assert not os.listdir(tmp_path / "out/statistics")
