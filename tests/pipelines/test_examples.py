"""Runs each example as a script, in this process so that TFX is imported once."""

import csv
import re
import runpy
import shlex
import sys
from pathlib import Path

import numpy as np
import pytest

import tfx_inspect
from tests.manual import run_page
from tfx_inspect.cli import main
from tfx_inspect.sources.metadata import list_artifacts

pytest.importorskip("tfx.v1")
pytestmark = pytest.mark.slow

PIPELINES = Path(__file__).parents[2] / "pipelines"


def run(script, *arguments):
    with pytest.MonkeyPatch.context() as patch:
        patch.syspath_prepend(PIPELINES)
        patch.setattr(sys, "argv", [script, *map(str, arguments)])
        runpy.run_path(str(PIPELINES / script), run_name="__main__")


@pytest.fixture(scope="module")
def data(tmp_path_factory):
    folder = tmp_path_factory.mktemp("data")
    run("make_data.py", folder)
    return folder


def codes(report):
    return {(finding.code, finding.feature) for finding in report.findings}


def test_csv_to_transform(data, tmp_path, capsys, monkeypatch):
    monkeypatch.chdir(tmp_path)
    tmp_path = tmp_path / "out" / "trips"  # Where the manual looks for it.
    run("csv_to_transform.py", data / "trips.csv", tmp_path)

    with open(data / "trips.csv") as file:
        fares = sorted(np.float32(row["fare"]) for row in csv.DictReader(file))
    raw = tfx_inspect.load(tmp_path, component="CsvExampleGen").to_pandas()
    assert sorted(raw["fare"]) == fares
    scaled = tfx_inspect.load(tmp_path, component="Transform")["train"].to_pandas()
    assert (scaled["fare"].mean(), scaled["fare"].std(ddof=0)) == pytest.approx((0, 1), abs=1e-4)
    assert set(scaled["payment"]) == {0, 1}
    assert len(list(tmp_path.glob("ExampleValidator/anomalies/*/Split-*/SchemaDiff.pb"))) == 2
    reports = [a.producer for a in list_artifacts(tmp_path) if a.type_name != "Examples"]
    assert reports == ["ExampleInspector", "TransformInspector"]
    assert "600 records" in capsys.readouterr().out
    assert len(run_page("docs/input.md")["data"]) == 600
    assert set(run_page("docs/transform.md")["frame"].payment_transformed_word) == {"card", "cash"}


def test_the_gate_holds_schema_gen_back_until_the_images_are_whole(data, tmp_path):
    with pytest.raises(SystemExit, match="bad-image") as stopped:
        run("image_gate.py", data / "damaged-images", tmp_path)
    assert not (tmp_path / "SchemaGen").exists()
    page = Path(re.search(r"The report is at (.*)", str(stopped.value))[1])
    assert page.is_file()
    assert ("bad-image", "image") in codes(tfx_inspect.inspect(page.parent))

    run("image_gate.py", data / "images", tmp_path)
    [schema] = tmp_path.glob("SchemaGen/schema/*/schema.pbtxt")
    assert 'name: "image"' in schema.read_text()


def test_the_gate_fails_without_the_cleaner_and_passes_with_it(data, tmp_path):
    with pytest.raises(SystemExit, match=r"found 4 errors(?s:.*)ExampleCleaner\(examples, fix="):
        run("clean_and_gate.py", data / "dirty-trips.csv", tmp_path, "--no-cleaner")
    assert not (tmp_path / "Transform").exists()

    run("clean_and_gate.py", data / "dirty-trips.csv", tmp_path)
    counts = {"ExampleCleaner": 605, "ExampleCleaner.rejected": 45, "Transform": 605}
    assert {name: len(tfx_inspect.load(tmp_path, component=name)) for name in counts} == counts
    [model] = tmp_path.glob("Trainer/model/*/Format-Serving")
    slope = pytest.importorskip("tensorflow").saved_model.load(str(model)).slope
    assert 0.9 < float(slope) < 1.1  # Both are scaled, and the fare follows the miles.


def test_the_baseline_is_the_inspectors_though_transform_writes_statistics_too(
    data, tmp_path, monkeypatch
):
    from tfx import v1 as tfx

    monkeypatch.syspath_prepend(PIPELINES)
    monkeypatch.setattr(sys, "argv", ["test"])
    script = runpy.run_path(str(PIPELINES / "daily_spans.py"))
    first = script["components"](str(data / "spans"), 1)
    schema_gen = tfx.components.SchemaGen(first[-1].outputs["statistics"])
    transform = tfx.components.Transform(
        first[0].outputs["examples"],
        schema_gen.outputs["schema"],
        preprocessing_fn="tests.component.test_pipeline.preprocessing_fn",
    )
    script["local_runner"].run("spans", [*first, schema_gen, transform], tmp_path)
    with pytest.raises(tfx_inspect.InspectError, match="1 warning.*\n.*'fare' has mean"):
        script["local_runner"].run("spans", script["components"](str(data / "spans"), 7), tmp_path)


def test_the_gate_over_daily_spans(data, tmp_path, capsys, monkeypatch):
    run("daily_spans.py", data / "spans", tmp_path)
    printed = capsys.readouterr().out
    assert re.findall(r"Span (\d) was stopped", printed) == ["5", "7"]
    latest = tfx_inspect.inspect(
        [a.uri for a in list_artifacts(tmp_path) if "Report" in a.type_name][-1]
    )
    assert latest.contents.baselines.spans[:-1] == ["span 1", "span 2", "span 3", "span 4"]
    for component in (None, "CsvExampleGen"):
        spans = tfx_inspect.history(tmp_path, component=component).timeline.spans
        assert [span.name for span in spans if span.level != "ok"] == ["span 5", "span 7"]

    monkeypatch.chdir(tmp_path)
    assert main(shlex.split(re.findall("after: tfx-inspect (.*)", printed)[-1])) == 0
    monkeypatch.syspath_prepend(PIPELINES)
    script = runpy.run_path(str(PIPELINES / "daily_spans.py"))
    steps = script["components"](str(data / "spans"), 7, "known.json")
    script["local_runner"].run("daily-spans", steps, tmp_path)
    [finding] = tfx_inspect.inspect(tmp_path, component="ExampleInspector").findings
    assert (finding.code, finding.known) == ("baseline-drift", True)
    assert len(tfx_inspect.history(tmp_path).timeline.spans) == 7
