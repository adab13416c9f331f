"""Compiles pipelines for Kubeflow, and runs each step through TFX's container entry points."""

import json

import pytest

import tfx_inspect
from tests.component.running import LOCAL, payloads, tfx

pytest.importorskip("kfp")


def compiled(root, components, spec_2_1):
    from tfx.orchestration.kubeflow.v2 import kubeflow_v2_dag_runner as kubeflow

    beam = [*LOCAL, "--sdk_container_image=none"]
    pipeline = tfx.dsl.Pipeline("test", str(root), components=components, beam_pipeline_args=beam)
    config = kubeflow.KubeflowV2DagRunnerConfig(use_pipeline_spec_2_1=spec_2_1)
    return kubeflow.KubeflowV2DagRunner(config).run(pipeline, write_out=False)["pipelineSpec"]


def run_step(spec, name, root, published, spec_2_1):
    """Does what the service does: passes on what earlier steps published, and adds this one's."""
    from tfx.orchestration.kubeflow.v2.container import kubeflow_v2_run_executor as executor
    from tfx.orchestration.kubeflow.v2.file_based_example_gen import driver

    given = spec["root"]["dag"]["tasks"][name]["inputs"]
    declared = spec["components"][name]["outputDefinitions"]["artifacts"]
    container = spec["deploymentSpec"]["executors"][f"{name}_executor"]["container"]
    outputs = published[name] = {
        key: {"name": f"{name}.{key}", "uri": str(root / name / key), "type": each["artifactType"]}
        for key, each in declared.items()
    }
    wires = {key: each["taskOutputArtifact"] for key, each in given.get("artifacts", {}).items()}
    inputs = {key: published[w["producerTask"]][w["outputArtifactKey"]] for key, w in wires.items()}
    parameters = {
        key: each["runtimeValue"]["constant" if spec_2_1 else "constantValue"]
        for key, each in given["parameters"].items()
    }
    result = root / name / "task/output.json"

    def listed(artifacts):
        return {key: {"artifacts": [artifact]} for key, artifact in artifacts.items()}

    def flags(arguments):
        field = "parameterValues" if spec_2_1 else "parameters"
        invocation = {
            "inputs": {"artifacts": listed(inputs), field: parameters},
            "outputs": {"artifacts": listed(outputs), "outputFile": str(result)},
        }
        return [
            "main",
            *(json.dumps(invocation) if each == "{{$}}" else each for each in arguments),
        ]

    def publish():
        for key, held in json.loads(result.read_text())["artifacts"].items():
            outputs[key]["metadata"] = held["artifacts"][0].get("metadata", {})

    if hook := container.get("lifecycle"):
        driver.main(driver._parse_flags(flags(hook["preCacheCheck"]["args"])))
        publish()
        resolved = json.loads(result.read_text())["parameterValues"]["input_config"]
        parameters["input_config"] = resolved if spec_2_1 else {"stringValue": resolved}
    executor.main(executor._parse_flags(flags(container["args"])))
    publish()


@pytest.mark.slow
@pytest.mark.parametrize("spec_2_1", [False, True])
def test_example_gen_then_the_cleaner_then_inspectors(tmp_path, monkeypatch, spec_2_1):
    monkeypatch.setattr("sys.argv", ["test"])
    (folder := tmp_path / "in/span-7/v-2").mkdir(parents=True)
    (folder / "trips.csv").write_text("fare,n\n" + "".join(f"{n - 4}.5,{n}\n" for n in range(90)))
    splits = [{"name": "all", "pattern": "span-{SPAN}/v-{VERSION}/*"}]
    source = tfx.components.CsvExampleGen(str(tmp_path / "in"), tfx.proto.Input(splits=splits))
    cleaner = tfx_inspect.ExampleCleaner(source.outputs["examples"], where="n >= 5")
    seed = (1 << 62) + 1
    inspector = tfx_inspect.ExampleInspector(
        cleaner.outputs["examples"], 3, seed, ["eval"], fail_on="error"
    )
    second = tfx_inspect.ExampleInspector(cleaner.outputs["rejected"]).with_id("Rejects")
    steps, published = [source, cleaner, inspector, second], {}
    spec = compiled(tmp_path, steps, spec_2_1)
    for step in steps:
        run_step(spec, step.id, tmp_path, published, spec_2_1)

    kept = len(payloads(tmp_path / "ExampleCleaner/examples/Split-train"))
    report = tfx_inspect.inspect(tmp_path / "ExampleInspector/report")
    assert (report.splits, report.contents.seed) == ({"train": kept}, seed)
    assert kept + len(payloads(tmp_path / "ExampleCleaner/examples/Split-eval")) == 85
    assert sum(tfx_inspect.inspect(tmp_path / "Rejects/report").splits.values()) == 5
    assert len(payloads(tmp_path / "ExampleInspector/sample/Split-train")) == 3
    for step in steps[1:]:
        for key in step.outputs.keys() - {"report"}:
            metadata = published[step.id][key]["metadata"]
            assert (metadata["span"], metadata.get("custom:span", 7)) == (7, 7)
            assert "train" in json.loads(metadata["split_names"])
            if key != "statistics":
                assert (metadata["version"], metadata["payload_format"]) == (2, "FORMAT_TF_EXAMPLE")
