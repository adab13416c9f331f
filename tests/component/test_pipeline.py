"""Whole pipelines of real components."""

import json
from pathlib import Path

import pytest

import tfx_inspect
from tests.component.running import (
    OWN_CHECK,
    artifacts,
    channel,
    examples,
    execute,
    payloads,
    run_pipeline,
    tf,
    tfdv,
    tfx,
)


def importer(folder, splits):
    names = {"split_names": json.dumps(list(splits))}
    return tfx.dsl.Importer(str(folder), artifacts.Examples, properties=names).with_id(folder.name)


def output(root, component, key):
    [folder] = (root / "out" / component / key).iterdir()
    return folder


def trips(count):
    return [
        {"fare": n / 4, "pay": ["cash", "card"][n % 2], "tipped": int(n % 3 == 0), "stops": [1, n]}
        for n in range(count)
    ]


def preprocessing_fn(inputs):
    return {"double": inputs["fare"] * 2}


@pytest.fixture(scope="module")
def root(tmp_path_factory):
    root = tmp_path_factory.mktemp("pipeline")
    odd = [{"fare": 1.0, "pay": "cheque", "tipped": 2, "stops": [1], "new": 1}, {"pay": "cash"}]
    splits = {"train": trips(600), "eval": trips(200) + odd}
    examples(root / "data", splits)
    source = importer(root / "data", splits)
    data = source.outputs["result"]
    inspector = tfx_inspect.ExampleInspector(data, sample_size=30)
    stock = tfx.components.StatisticsGen(data)
    components = [source, inspector, stock]
    for name, producer in (("ours", inspector), ("stock", stock)):
        statistics = producer.outputs["statistics"]
        schema_gen = tfx.components.SchemaGen(statistics, exclude_splits=["eval"])
        validator = tfx.components.ExampleValidator(statistics, schema_gen.outputs["schema"])
        components += [schema_gen.with_id(f"{name}_schema"), validator.with_id(f"{name}_check")]
    from tfx.proto import transform_pb2

    transform = tfx.components.Transform(
        examples=inspector.outputs["sample"],
        schema=components[3].outputs["schema"],
        preprocessing_fn="tests.component.test_pipeline.preprocessing_fn",
        splits_config=transform_pb2.SplitsConfig(analyze=["train"], transform=["train"]),
        disable_statistics=True,
        disable_analyzer_cache=True,
    )
    after = tfx_inspect.ExampleInspector(transform.outputs["transformed_examples"])
    run_pipeline(root, *components, transform, after.with_id("after"))
    return root


def test_schema_gen_infers_the_same_schema(root):
    ours, stock = (
        tfdv.load_schema_text(str(output(root, f"{name}_schema", "schema") / "schema.pbtxt"))
        for name in ("ours", "stock")
    )
    assert len(ours.feature) == 4
    assert ours == stock


def test_example_validator_reports_the_same_anomalies(root):
    from tensorflow_metadata.proto.v0.anomalies_pb2 import Anomalies

    for split, names in (("train", set()), ("eval", {"fare", "pay", "tipped", "stops", "new"})):
        ours, stock = (
            Anomalies.FromString(
                (
                    output(root, f"{name}_check", "anomalies") / f"Split-{split}/SchemaDiff.pb"
                ).read_bytes()
            ).anomaly_info
            for name in ("ours", "stock")
        )
        assert set(ours) == names
        assert dict(ours) == dict(stock)


def test_transform_takes_the_sample_and_its_output_is_inspected(root):
    sample = tfx_inspect.load(output(root, "ExampleInspector", "sample"))["train"]
    transformed = tfx_inspect.load(output(root, "Transform", "transformed_examples"))["train"]
    assert sorted(r["double"] for r in transformed) == [2 * r["fare"] for r in sample]
    assert len(payloads(output(root, "after", "sample") / "Split-train")) == 30
    assert tfx_inspect.inspect(output(root, "after", "report")).splits == {"train": 30}


def test_the_cache_follows_the_options_their_files_and_the_release(tmp_path, monkeypatch):
    examples(tmp_path / "data", {"train": trips(20)})

    def reports_after(**options):
        source = importer(tmp_path / "data", ["train"])
        run_pipeline(
            tmp_path, source, tfx_inspect.ExampleInspector(source.outputs["result"], **options)
        )
        return len(list(tmp_path.glob("out/ExampleInspector/report/*/report.json")))

    assert [reports_after(), reports_after(), reports_after(seed=1)] == [1, 1, 2]
    monkeypatch.setattr("tfx_inspect.component.parameters.__version__", "99")
    assert reports_after() == 3
    for text, reports in (("no\nyes\n", 4), ("no\nyes\n", 4), ("none\nsome\n", 5)):
        (names := tmp_path / "names.txt").write_text(text)
        assert reports_after(class_names={"tipped": names}) == reports
    for limit, reports in ((9, 6), (9, 6), (8, 7)):
        (checks := tmp_path / "checks.py").write_text(OWN_CHECK.replace("LIMIT", str(limit)))
        assert reports_after(checks=checks) == reports


def test_the_gate_holds_back_what_follows(tmp_path):
    examples(tmp_path / "data", {"train": [*trips(20), {"fare": "free"}]})

    def run(**options):
        source = importer(tmp_path / "data", ["train"])
        earlier = tfx.dsl.Resolver(
            tfx.dsl.experimental.LatestArtifactStrategy,
            statistics=tfx.dsl.Channel(type=artifacts.ExampleStatistics),
        ).with_id("earlier")
        inspector = tfx_inspect.ExampleInspector(
            source.outputs["result"], baseline=earlier.outputs["statistics"], **options
        )
        schema_gen = tfx.components.SchemaGen(inspector.outputs["statistics"])
        run_pipeline(tmp_path, source, earlier, inspector, schema_gen)

    with pytest.raises(tfx_inspect.InspectError, match=r"error \[mixed-kinds\]") as failure:
        run(fail_on="error")
    assert not (tmp_path / "out/SchemaGen").exists()
    page = Path(str(failure.value).rpartition("The report is at ")[2])
    assert "baseline channel holds no artifact" in tfx_inspect.inspect(page).contents.notes[-1]
    run()
    assert (output(tmp_path, "SchemaGen", "schema") / "schema.pbtxt").is_file()


def late_options():
    parameter = tfx.dsl.experimental.RuntimeParameter
    return {
        "sample_size": parameter("size", int, 3),
        "seed": parameter("seed", int, 0),
        "fail_on": parameter("gate", str, "never"),
    }


def test_runtime_parameters_give_their_defaults(tmp_path):
    data = examples(tmp_path / "data", {"train": [*trips(20), {"fare": "free"}]})
    source = importer(tmp_path / "data", ["train"])
    run_pipeline(
        tmp_path, source, tfx_inspect.ExampleInspector(source.outputs["result"], **late_options())
    )
    sampled = payloads(output(tmp_path, "ExampleInspector", "sample") / "Split-train")
    # InteractiveContext hands the executor the parameters themselves.
    direct = execute(data, tmp_path / "direct", **late_options())
    assert len(sampled) == 3
    assert sampled == payloads(f"{direct.sample.uri}/Split-train")


def test_kubeflow_takes_runtime_parameters(tmp_path):
    pytest.importorskip("kfp")
    from tfx.orchestration.kubeflow.v2 import kubeflow_v2_dag_runner as kubeflow

    source = importer(tmp_path, ["train"])
    inspector = tfx_inspect.ExampleInspector(source.outputs["result"], **late_options())
    compiled = kubeflow.KubeflowV2DagRunner(kubeflow.KubeflowV2DagRunnerConfig()).run(
        tfx.dsl.Pipeline("test", str(tmp_path), components=[source, inspector]), write_out=False
    )
    inputs = compiled["pipelineSpec"]["root"]["dag"]["tasks"]["ExampleInspector"]["inputs"]
    wired = {name: inputs["parameters"][name]["componentInputParameter"] for name in late_options()}
    assert wired == {"sample_size": "size", "seed": "seed", "fail_on": "gate"}


def test_max_record_bytes(tmp_path):
    data = examples(tmp_path / "data", {"train": [{"blob": b"x" * size} for size in (5, 5000, 6)]})
    report = execute(data, tmp_path / "out", max_record_bytes=1000).report
    assert report.splits == {"train": 2}
    assert "raise max_record_bytes" in report.findings[0].message


def test_options_for_an_inspector_that_has_run(tmp_path):
    source = examples(tmp_path / "in", {"train": trips(60), "eval": trips(5)})
    inspector = tfx_inspect.ExampleInspector(channel().set_artifacts([source]), seed=3)
    stored = execute(source, tmp_path, seed=3).stored
    inspector.outputs["report"].set_artifacts([stored])
    spec = {"fare": tf.io.FixedLenFeature([], tf.int64)}
    report = tfx_inspect.inspect(inspector, spec=spec, label="tipped")
    assert (report.contents.label, report.contents.seed) == ("tipped", 3)
    assert [f.count for f in report.findings if f.code == "spec-mismatch"] == [65]
    with pytest.raises(tfx_inspect.InspectError, match="spec cannot be applied"):
        tfx_inspect.inspect(stored, spec=spec)
