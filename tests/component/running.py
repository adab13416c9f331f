"""Runs the real component's executor on hand-built artifacts, which takes no time."""

import json
import tempfile
from dataclasses import dataclass
from pathlib import Path

import pytest

import tfx_inspect
from tests.writing import write

tfx = pytest.importorskip("tfx.v1")
tf = pytest.importorskip("tensorflow")
tfdv = pytest.importorskip("tensorflow_data_validation")

artifacts = tfx.types.standard_artifacts
LOCAL = ["--runner=apache_beam.runners.portability.fn_api_runner.FnApiRunner"]


OWN_CHECK = """
import tfx_inspect

@tfx_inspect.check(features=["fare"])
def too_dear(frame):
    return frame["fare"] > LIMIT
"""


def artifact(kind, uri, **custom):
    made = kind()
    made.uri = str(uri)
    for name, value in custom.items():
        setter = (
            made.set_int_custom_property if type(value) is int else made.set_string_custom_property
        )
        setter(name, value)
    return made


def examples_at(folder, splits, **custom):
    made = artifact(artifacts.Examples, folder, **custom)
    made.split_names = json.dumps(list(splits))
    return made


def examples(folder, splits, **custom):
    """Writes {split: records} as ExampleGen would."""
    for name, records in splits.items():
        write(folder / f"Split-{name}" / "data.gz", records, "gzip")
    return examples_at(folder, splits, **custom)


def channel(kind=artifacts.Examples):
    return tfx.dsl.Channel(type=kind)


def payloads(folder):
    names = sorted(str(path) for path in Path(folder).iterdir())
    return list(tf.data.TFRecordDataset(names, "GZIP").as_numpy_iterator())


def files_in(folder):
    found = (path for path in Path(folder).rglob("*") if path.is_file())
    return {str(path.relative_to(folder)): path.read_bytes() for path in found}


@dataclass
class Outputs:
    sample: object
    statistics: object
    stored: object

    @property
    def report(self):
        return tfx_inspect.inspect(self.stored)

    def stats(self, split):
        return tfdv.load_stats_binary(f"{self.statistics.uri}/Split-{split}/FeatureStats.pb")

    def findings(self, code):
        return {f.feature: f for f in self.report.findings if f.code == code}


def execute(source, root, beam=(), schema=None, baseline=None, **options):
    channels = {"schema": channel(artifacts.Schema)} if schema else {}
    component = tfx_inspect.ExampleInspector(channel(), **channels, **options)
    outputs = {key: [artifact(out.type, f"{root}/{key}")] for key, out in component.outputs.items()}
    for [output] in outputs.values() if isinstance(root, Path) else ():
        Path(output.uri).mkdir(parents=True, exist_ok=True)
    inputs = {"examples": source if isinstance(source, list) else [source]}
    inputs |= {key: [v] for key, v in {"schema": schema, "baseline": baseline}.items() if v}
    executor = component.executor_spec.executor_class
    executor(executor.Context(beam_pipeline_args=list(beam))).Do(
        inputs, outputs, component.exec_properties
    )
    return Outputs(*(outputs[key][0] for key in ("sample", "statistics", "report")))


def run_pipeline(root, *components):
    """Runs under LocalDagRunner, with the cache on."""
    connection = tfx.orchestration.metadata.sqlite_metadata_connection_config(
        str(root / "metadata.db")
    )
    pipeline = tfx.dsl.Pipeline(
        "test",
        str(root / "out"),
        components=list(components),
        enable_cache=True,
        metadata_connection_config=connection,
        # Naming an image keeps the stock components from packaging TFX.
        beam_pipeline_args=[*LOCAL, "--sdk_container_image=none"],
    )
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("sys.argv", ["test"])  # They also take pytest's -v for a flag of their own.
        tfx.orchestration.LocalDagRunner().run(pipeline)


def tfdv_statistics(records, sequences=False):
    """What StatisticsGen computes: TFDV's exact generators on tfx_bsl's batches."""
    import apache_beam as beam
    from tfx_bsl.coders import example_coder, sequence_example_coder

    decoder = (
        sequence_example_coder.SequenceExamplesToRecordBatchDecoder("##SEQUENCE##")
        if sequences
        else example_coder.ExamplesToRecordBatchDecoder()
    )
    with tempfile.TemporaryDirectory() as folder:
        with beam.Pipeline(argv=LOCAL) as pipeline:
            _ = (
                pipeline
                | beam.Create([decoder.DecodeBatch(records)])
                | tfdv.GenerateStatistics()
                | tfdv.WriteStatisticsToBinaryFile(f"{folder}/stats")
            )
        return tfdv.load_stats_binary(f"{folder}/stats")


def clean(source, root, beam=(), **options):
    component = tfx_inspect.ExampleCleaner(channel(), **options)
    outputs = {key: [artifact(out.type, f"{root}/{key}")] for key, out in component.outputs.items()}
    for [output] in outputs.values() if isinstance(root, Path) else ():
        Path(output.uri).mkdir(parents=True)
    executor = component.executor_spec.executor_class
    executor(executor.Context(beam_pipeline_args=list(beam))).Do(
        {"input_examples": [source]}, outputs, component.exec_properties
    )
    return outputs["examples"][0], outputs["rejected"][0]
