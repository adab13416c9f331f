"""ExampleCleaner's executor on hand-built artifacts, on every runner."""

import json
import logging
import math

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import tfx_inspect
from tests.checks.blaming import table
from tests.component.running import (
    LOCAL,
    artifact,
    artifacts,
    channel,
    clean,
    examples,
    examples_at,
    execute,
    files_in,
    payloads,
    run_pipeline,
    tf,
    tfx,
)
from tests.writing import example, write
from tfx_inspect.component import worker
from tfx_inspect.passes import units
from tfx_inspect.sources.metadata import list_artifacts

ASKED = {
    "drop": ["duplicates", "split-overlap", "non-finite"],
    "where": "age != 50",
    "rules": "age > 18",
}


@pytest.fixture
def source(tmp_path, monkeypatch):
    """Ten units of training, so that summaries merge in two rounds."""
    monkeypatch.setattr(units, "UNIT_FILES", 1)
    train = table(900) + table(100)
    train[500]["amount"] = math.nan
    for shard in range(10):
        write(tmp_path / f"in/Split-train/{shard}.gz", train[100 * shard :][:100], "gzip")
    write(tmp_path / "in/Split-eval/0.gz", table(200, seed=1) + train[300:320], "gzip")
    properties = {"span": 7, "version": 2, "payload_format": "FORMAT_TF_EXAMPLE"}
    return examples_at(tmp_path / "in", ["train", "eval"], **properties)


MENDING = {
    "set": {"age": "nullif(age, 30)", "heavy": "weight > 20"},
    "drop_features": "city",
    "resplit": {"train": 0.6, "val": 0.2, "test": 0.2},
    "stratify": "label",
}
MOVING = {**MENDING, "shuffle": True, "shards": 3, "seed": 5}


def assert_same_as_the_library(source, root, beam=(), **more):
    kept, rejected = clean(source, root / "beam", beam, **ASKED, **more)
    result = tfx_inspect.clean(source, root / "out", **ASKED, **more)
    assert json.loads(kept.split_names) == list(result.kept)
    assert rejected.get_custom_property("split_names") == source.split_names
    assert files_in(root / "beam/examples") == files_in(root / "out")
    assert files_in(root / "beam/rejected") == files_in(root / "out-rejected")
    assert json.loads(kept.get_string_custom_property("cleaning")) == result.to_dict()
    assert all(result.dropped.values())


def test_the_output_is_an_examples_artifact_like_its_input(source, tmp_path):
    kept, rejected = clean(source, tmp_path / "out", drop="split-overlap")
    assert (kept.split_names, kept.span, kept.version) == (source.split_names, 7, 2)
    custom = [rejected.get_custom_property(name) for name in ("split_names", "span", "version")]
    assert custom == [source.split_names, 7, 2]
    for output in (kept, rejected):
        assert output.get_string_custom_property("payload_format") == "FORMAT_TF_EXAMPLE"
    assert payloads(f"{kept.uri}/Split-eval") == list(map(example, table(200, seed=1)))
    assert payloads(f"{rejected.uri}/Split-train") == []
    assert sorted(path.name for path in (tmp_path / "out").iterdir()) == ["examples", "rejected"]


@pytest.mark.slow
def test_resolvers_of_examples_never_find_the_rejected(tmp_path, capsys):
    examples(tmp_path / "in", {"train": [{"n": n} for n in range(40)]})
    importer = tfx.dsl.Importer(
        str(tmp_path / "in"),
        artifacts.Examples,
        properties={"split_names": '["train"]', "span": 7},
    )
    cleaner = tfx_inspect.ExampleCleaner(importer.outputs["result"], where="n >= 3")
    spans = tfx.proto.RangeConfig(rolling_range=tfx.proto.RollingRange(num_spans=2))
    latest = tfx.dsl.Resolver(tfx.dsl.experimental.LatestArtifactStrategy, examples=channel())
    ranged = tfx.dsl.Resolver(
        tfx.dsl.experimental.SpanRangeStrategy,
        config={"range_config": spans},
        examples=tfx.dsl.Channel(type=artifacts.Examples, producer_component_id=cleaner.id),
    )
    rejects = tfx_inspect.ExampleInspector(cleaner.outputs["rejected"])
    for resolver in (latest.with_id("latest"), ranged.with_id("ranged")):
        resolver.add_upstream_node(cleaner)
        rejects.add_upstream_node(resolver)
    run_pipeline(tmp_path, importer, cleaner, latest, ranged, rejects)

    database = tmp_path / "metadata.db"
    counts = {"latest": 37, "ranged": 37, "ExampleCleaner": 37, "ExampleCleaner.rejected": 3}
    assert {name: len(tfx_inspect.load(database, component=name)) for name in counts} == counts
    assert tfx_inspect.inspect(database, component=rejects.id).splits == {"train": 3}
    [listed] = (a for a in list_artifacts(database) if "rejected" in a.uri.split("/"))
    assert (listed.type_name, listed.splits) == ("tfx_inspect.RejectedExamples", ("train",))
    tfx_inspect.show(database, component="ExampleCleaner.rejected")
    shown = capsys.readouterr().out
    assert "Dropped 3 records by the filter." in shown
    assert "n  0  1  2" in shown


def test_rejected_records_that_were_published_as_examples_still_open(source, tmp_path):
    _, rejected = clean(source, tmp_path / "out", drop="split-overlap")
    for stored in (rejected, examples_at(rejected.uri, ["train", "eval"])):
        assert tfx_inspect.verify(stored).splits == {"train": 0, "eval": 20}


def test_a_property_that_ml_metadata_keeps_as_a_struct(tmp_path):
    from ml_metadata.proto import metadata_store_pb2
    from tfx.orchestration.metadata import Metadata, sqlite_metadata_connection_config
    from tfx.orchestration.portable import execution_publish_utils as publishing

    write(tmp_path / "in/t-1", table(5))
    stored = artifact(artifacts.Examples, tmp_path / "in")
    stored.set_json_value_custom_property("custom_split_pattern", '{"mine": "t-*"}')
    kind = metadata_store_pb2.ExecutionType(name="Maker")
    with Metadata(sqlite_metadata_connection_config(str(tmp_path / "metadata.db"))) as metadata:
        run = publishing.register_execution(metadata, kind, [], None, {"component_id": "Maker"})
        publishing.publish_succeeded_execution(metadata, run.id, [], {"examples": [stored]})
    assert tfx_inspect.verify(tmp_path / "metadata.db", component="Maker").splits == {"mine": 5}
    assert tfx_inspect.verify(stored).splits == {"mine": 5}


@pytest.mark.parametrize(("workers", "more"), [(2, {}), (2, MENDING), (1, MOVING), (3, MOVING)])
def test_in_this_process(source, tmp_path, workers, more):
    beam = [*LOCAL, f"--direct_num_workers={workers}"] if more else []
    assert_same_as_the_library(source, tmp_path, beam, **more)


@pytest.mark.slow
def test_multi_processing_with_a_plan_that_is_too_large_for_the_job(source, tmp_path, monkeypatch):
    monkeypatch.setattr(worker, "MAX_SHUFFLED_BYTES", 100)
    beam = [*LOCAL, "--direct_running_mode=multi_processing", "--direct_num_workers=1"]
    kept, _ = clean(source, tmp_path, beam, where="age != 50")
    assert len(tfx_inspect.load(kept)) == len(tfx_inspect.load(source).where("age != 50"))


@pytest.mark.slow
def test_dask(source, tmp_path, monkeypatch):
    distributed = pytest.importorskip("distributed")
    with distributed.LocalCluster(
        n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address="127.0.0.1:0"
    ) as cluster:
        beam = [
            "--runner=apache_beam.runners.dask.dask_runner.DaskRunner",
            f"--dask_client_address={cluster.scheduler_address}",
        ]
        assert_same_as_the_library(source, tmp_path, beam)
        assert_same_as_the_library(source, tmp_path / "moved", beam, **MOVING)


def test_outputs_at_a_uri(source, tmp_path):
    kept, _ = clean(source, f"memory://{tmp_path.name}", drop="duplicates", shuffle=True)
    assert tfx_inspect.verify(kept).splits == {"train": 900, "eval": 220}


def test_parquet_stays_parquet(tmp_path):
    rows = pa.table({"n": pa.array([1, 2, 2, 3], pa.int16()), "x": [0.1, 0.2, 0.2, 0.3]})
    (tmp_path / "in/Split-train").mkdir(parents=True)
    pq.write_table(rows, tmp_path / "in/Split-train/data.parquet")
    source = examples_at(tmp_path / "in", ["train"], payload_format="FORMAT_PARQUET")
    kept, rejected = clean(source, tmp_path / "out", drop="duplicates/by-chance")
    assert kept.get_string_custom_property("payload_format") == "FORMAT_PARQUET"
    assert pq.read_table(f"{kept.uri}/Split-train") == rows.take([0, 1, 3])
    assert pq.read_table(f"{rejected.uri}/Split-train") == rows.take([2])


def test_a_refusal_leaves_the_outputs_empty(source, tmp_path):
    with pytest.raises(tfx_inspect.InspectError, match="over the limit"):
        clean(source, tmp_path / "out", where="age > 80")
    assert files_in(tmp_path / "out") == {}


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({}, "Say what to do"),
        ({"resplit": {"train": 0.5}}, "add up to 0.5"),
        ({"fix": "split-drift"}, "blames no"),
        ({"drop": "constant"}, "blames no"),
        ({"rules": "a >"}, "cannot run"),
    ],
)
def test_arguments_are_checked_when_it_is_built(options, words):
    with pytest.raises(tfx_inspect.InspectError, match=words):
        tfx_inspect.ExampleCleaner(channel(), **options)


def test_import_example_gen_reads_what_clean_writes(source, tmp_path):
    kept = tfx_inspect.clean(source, tmp_path / "clean", drop="duplicates").kept
    splits = [tfx.proto.Input.Split(name=name, pattern=f"Split-{name}/*") for name in kept]
    importer = tfx.components.ImportExampleGen(
        str(tmp_path / "clean"), tfx.proto.Input(splits=splits)
    )
    run_pipeline(tmp_path, importer)
    assert tfx_inspect.verify(tmp_path / "metadata.db", component="ImportExampleGen").splits == kept


def test_the_config_is_read_when_the_inspector_is_built(tmp_path):
    (tmp_path / "c.toml").write_text(
        'sample_size = 3\nseed = 4\nfail_on = "info"\nrules = ["a > 0"]'
    )
    properties = tfx_inspect.ExampleInspector(
        channel(), seed=0, config=tmp_path / "c.toml"
    ).exec_properties
    options = json.loads(properties["options"])
    assert (options["sample_size"], options["seed"], properties["fail_on"]) == (3, 0, "info")
    assert options["rules"][0]["expression"] == "a > 0"


def test_a_redacted_run_logs_no_value(tmp_path, caplog):
    records = [r | {"who": "ZQX" if at == 5 else "zqx"} for at, r in enumerate(table(100))]
    source = examples(tmp_path / "in", {"train": records})
    with caplog.at_level(logging.INFO), pytest.raises(tfx_inspect.InspectError) as stopped:
        execute(source, tmp_path / "out", redact="who", fail_on="warning")
    written = b"".join(files_in(tmp_path / "out/report").values()).decode()
    assert "category-variants" in str(stopped.value)
    assert "zqx" not in f"{stopped.value} {caplog.text} {written}".lower()


def test_the_records_that_a_spec_cannot_parse(tmp_path):
    records = [{"x": [1.0] * (3 if at % 10 else 2), "n": at} for at in range(50)]
    data = tfx_inspect.load(write(tmp_path / "data", records))
    spec = {"x": tf.io.FixedLenFeature([3], tf.float32)}
    [finding] = (
        f for f in tfx_inspect.inspect(data, spec=spec).findings if f.code == "spec-mismatch"
    )
    assert [record["n"] for record in data.flagged(finding)] == [0, 10, 20, 30, 40]
    assert "drop=['spec-mismatch'], spec=[{'name': 'x', 'kind': 'float'" in finding.clean
