"""One timed run, in a process of its own: `python -m benchmarks.contenders NAME FOLDER [SETTING]`.

Each contender does its imports and set-up, and returns the work to time. The work returns facts
about the data, which the driver compares between us and the peer.
"""

from __future__ import annotations

import gc
import json
import os
import shlex
import shutil
import sys
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

from benchmarks import readers

Work = Callable[[], Any]
Facts = dict[str, Any]


def _import_all_of_ours() -> Any:
    """Our slow imports are lazy, and would otherwise be timed."""
    import jinja2  # noqa: F401
    import regex  # noqa: F401
    from PIL import Image, ImageDraw  # noqa: F401

    import tfx_inspect.api.inspection
    from tfx_inspect.checks.registry import all_checks

    Image.init()
    all_checks()
    return tfx_inspect


def inspect(folder: Path) -> tuple[Work, Callable[[Any], Facts]]:
    ours = _import_all_of_ours()
    return lambda: ours.inspect(folder), _facts_of_report


def inspect_traced(folder: Path) -> tuple[Work, Callable[[Any], Facts]]:
    import tensorflow  # noqa: F401

    ours = _import_all_of_ours()
    return lambda: ours.inspect(folder, component="Transform"), _facts_of_report


def inspect_untraced(folder: Path, _: str) -> tuple[Work, Callable[[Any], Facts]]:
    """The same files, opened by their path, and so with no lineage."""
    import tensorflow  # noqa: F401

    return inspect(next(folder.glob("out/Transform/transformed_examples/*")))


def inspect_shape(folder: Path) -> tuple[Work, Callable[[Any], Facts]]:
    return inspect(folder)[0], lambda report: {"records": sum(report.splits.values())}


def prepare_csv(folder: Path) -> tuple[Work, Callable[[Any], Facts]]:
    """The check of a CSV file that comes before CsvExampleGen, and before any command on one."""
    from tfx_inspect.csv_input.prepare import prepare_csv

    file = next(folder.glob("*/*"))
    return lambda: prepare_csv(file), lambda prepared: {"changes": len(prepared.notes)}


def read_csv(folder: Path, _: str) -> tuple[Work, Callable[[Any], Facts]]:
    from pyarrow import csv

    file = next(folder.glob("*/*"))
    return lambda: csv.read_csv(file), lambda _: {"changes": 0}


def clean(folder: Path) -> tuple[Work, Callable[[Any], Facts]]:
    run, scratch = _import_all_of_ours().clean, tempfile.TemporaryDirectory()
    return (
        lambda: run(folder, Path(scratch.name, "cleaned"), drop=["duplicates"]),
        lambda result: {"kept": result.kept["train"], "copies": result.dropped["duplicates"]},
    )


def mend(folder: Path) -> tuple[Work, Callable[[Any], Facts]]:
    import tfx_inspect.query.setting  # noqa: F401

    run, output = _import_all_of_ours().clean, tempfile.TemporaryDirectory()
    arguments = {
        "set": {"float_feature_0": "greatest(float_feature_0, 0)"},
        "resplit": {"train": 0.8, "eval": 0.2},
    }
    return lambda: run(folder, output.name, **arguments), lambda _: _facts_of_mended(output)


def beam_mend(folder: Path, setting: str) -> tuple[Work, Callable[[Any], Facts]]:
    import apache_beam as beam

    from benchmarks.plain_beam import mended_and_split

    output = tempfile.TemporaryDirectory()

    def work() -> None:
        with beam.Pipeline(argv=_beam_arguments(setting)) as pipeline:
            mended_and_split(pipeline, f"{folder}/*/*", output.name)

    return work, lambda _: _facts_of_mended(output)


def _facts_of_mended(output: tempfile.TemporaryDirectory[str]) -> Facts:
    data = _import_all_of_ours().load(f"{output.name}/Split-*/*")
    facts = data.sql("select count(*) as records, sum(float_feature_0) as total from records")
    shutil.rmtree(f"{output.name}-rejected", ignore_errors=True)
    return {name: float(facts[name][0]) for name in facts}


def inspect_alone(folder: Path, _: str) -> tuple[Work, Callable[[Any], Facts]]:
    def facts(report: Any) -> Facts:
        copies = sum(each.count for each in report.findings if each.code == "duplicates")
        return {"kept": report.splits["train"] - copies, "copies": copies}

    return inspect(folder)[0], facts


def verify(folder: Path) -> tuple[Work, Callable[[Any], Facts]]:
    ours = _import_all_of_ours()
    return lambda: ours.verify(folder), lambda result: {"records": result.records}


def floor(folder: Path, _: str) -> tuple[Work, Callable[[Any], Facts]]:
    """Only reading and inflating the files, on every core, into memory that is used again."""
    from isal import igzip_lib

    def read(path: Path) -> None:
        inflater = igzip_lib.IgzipDecompressor(igzip_lib.DECOMP_GZIP)
        with open(path, "rb") as file:
            while data := file.read(1 << 18):
                while path.suffix == ".gz" and (data or not (inflater.needs_input or inflater.eof)):
                    inflater.decompress(data, 1 << 18)
                    data = b""

    def work() -> None:
        with ThreadPoolExecutor(os.cpu_count()) as pool:
            list(pool.map(read, folder.glob("*/*")))

    return work, lambda _: {}


def inspect_time(folder: Path) -> tuple[Work, Callable[[Any], Facts]]:
    return inspect(folder)[0], lambda _: {}


def inspect_table(folder: Path) -> tuple[Work, Callable[[Any], Facts]]:
    import pandas  # noqa: F401
    from pyarrow import compute, csv, parquet  # noqa: F401

    def facts(report: Any) -> Facts:
        found = _facts_of_report(report)
        return {fact: value for fact, value in found.items() if fact.endswith(("records", "mean"))}

    return inspect(folder)[0], facts


def duckdb_summarize(folder: Path, _: str) -> tuple[Work, Callable[[Any], Facts]]:
    import duckdb
    import pandas  # noqa: F401

    files = f"{folder}/*/*{next(folder.glob('*/*')).suffix}"
    connection = duckdb.connect(config={"autoinstall_known_extensions": False})

    def facts(rows: list[dict[str, Any]]) -> Facts:
        means = {
            f"{row['column_name']} mean": float(row["avg"])
            for row in rows
            if row["column_type"] != "VARCHAR"
        }
        return {"records": rows[0]["count"], **means}

    summary = f"summarize select * from '{files}'"
    return lambda: connection.sql(summary).df(), lambda frame: facts(frame.to_dict("records"))


def tf_data(folder: Path, setting: str) -> tuple[Work, Callable[[Any], Facts]]:
    import tensorflow as tf

    files = sorted(map(str, folder.glob("*/*")))

    def read(path: Any) -> Any:
        return tf.data.TFRecordDataset(path, "GZIP", buffer_size=1 << 20).batch(4096)

    batches = tf.data.Dataset.from_tensor_slices(files).interleave(
        read, cycle_length=int(setting), num_parallel_calls=int(setting), deterministic=False
    )
    count = tf.function(lambda: batches.reduce(0, lambda total, batch: total + tf.size(batch)))
    return count.get_concrete_function(), lambda total: {"records": int(total)}


def tfdv(folder: Path, setting: str) -> tuple[Work, Callable[[Any], Facts]]:
    import tensorflow_data_validation as tfdv
    from apache_beam.options.pipeline_options import PipelineOptions

    def work() -> Any:
        return tfdv.generate_statistics_from_tfrecord(
            f"{folder}/*/*",
            stats_options=_stats_options(),
            pipeline_options=PipelineOptions(_beam_arguments(setting)),
        )

    return work, _facts_of_statistics


def statistics_gen(folder: Path, setting: str) -> tuple[Work, Callable[[Any], Facts]]:
    from tfx.components import StatisticsGen

    context, examples = _context_with(folder)
    component = StatisticsGen(examples, stats_options=_stats_options())
    arguments = _beam_arguments(setting)
    return (
        lambda: context.run(component, beam_pipeline_args=arguments),
        lambda _: _facts_of_channel(component.outputs["statistics"]),
    )


def example_inspector(folder: Path, arguments: str = "") -> tuple[Work, Callable[[Any], Facts]]:
    context, examples = _context_with(folder)
    component = _import_all_of_ours().ExampleInspector(examples)
    return (
        lambda: context.run(component, beam_pipeline_args=shlex.split(arguments)),
        lambda _: _facts_of_channel(component.outputs["statistics"]),
    )


def example_inspector_on_threads(folder: Path, _: str) -> tuple[Work, Callable[[Any], Facts]]:
    """The same executor with no Beam job, which shows what the job costs."""
    from tfx_inspect.component.runner import BeamRunner
    from tfx_inspect.passes.driver import Runner

    BeamRunner.__call__ = Runner.__call__
    return example_inspector(folder)


def _beam_arguments(setting: str) -> list[str]:
    """A setting is a count of workers, or a cluster's arguments."""
    # The image is never used. Naming one stops TFX from building itself as a package.
    arguments = ["--sdk_container_image=unused"]
    if setting.startswith("--"):
        return [*arguments, *shlex.split(setting)]
    arguments += ["--runner=apache_beam.runners.portability.fn_api_runner.FnApiRunner"]
    if "2" in setting:
        arguments += ["--direct_running_mode=multi_processing", "--direct_num_workers=2"]
    return arguments


def _stats_options() -> Any:
    import tensorflow_data_validation as tfdv

    return tfdv.StatsOptions(use_sketch_based_topk_uniques=True)  # Quicker on all our data.


def _context_with(folder: Path) -> tuple[Any, Any]:
    import apache_beam.runners.interactive.interactive_environment  # noqa: F401
    from IPython.core.interactiveshell import InteractiveShell
    from tfx import v1 as tfx
    from tfx.orchestration.experimental.interactive.interactive_context import InteractiveContext

    InteractiveShell.instance()  # The context runs nothing outside IPython.
    context = InteractiveContext(pipeline_root=tempfile.mkdtemp())
    examples = tfx.types.standard_artifacts.Examples
    importer = tfx.dsl.Importer(str(folder), examples, properties={"split_names": '["train"]'})
    context.run(importer)
    return context, importer.outputs["result"]


def _facts_of_report(report: Any) -> Facts:
    facts = {"records": report.splits["train"]}
    for feature in report.contents.features:
        stats = feature.splits["train"]
        facts[f"{feature.name} values"] = stats.values
        if stats.numbers:
            facts[f"{feature.name} mean"] = stats.numbers.mean
            facts[f"{feature.name} deviation"] = stats.numbers.deviation
    return facts


def _facts_of_channel(channel: Any) -> Facts:
    import tensorflow_data_validation as tfdv

    return _facts_of_statistics(
        tfdv.load_stats_binary(f"{channel.get()[0].uri}/Split-train/FeatureStats.pb")
    )


def _facts_of_statistics(statistics: Any) -> Facts:
    dataset = statistics.datasets[0]
    facts = {"records": dataset.num_examples}
    for feature in dataset.features:
        name, stats = feature.path.step[0], getattr(feature, feature.WhichOneof("stats"))
        facts[f"{name} values"] = stats.common_stats.tot_num_values
        if feature.HasField("num_stats"):
            facts[f"{name} mean"], facts[f"{name} deviation"] = stats.mean, stats.std_dev
    return facts


if __name__ == "__main__":
    name, folder, *setting = sys.argv[1:]
    del sys.argv[1:]  # TFX parses the command line as its own.
    work, facts_of = (vars(readers) | globals())[name](Path(folder), *setting)
    gc.collect()  # Or the imports' garbage adds most of a second to some runs and not to others.
    wall, cpu = time.perf_counter(), time.process_time()
    result = work()
    wall, cpu = time.perf_counter() - wall, time.process_time() - cpu
    print(json.dumps({"seconds": wall, "cpu": cpu, "facts": facts_of(result)}))
