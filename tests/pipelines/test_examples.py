"""Runs each example as a script, in this process so that TFX is imported once."""

import csv
import re
import runpy
import sys
from pathlib import Path

import numpy as np
import pytest

import tfx_inspect
from tests.manual import run_page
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
    assert len(run_page("docs/past-runs.md")["data"]) == 600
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
    script = runpy.run_path(str(PIPELINES / "two_spans.py"))
    first = script["components"](str(data / "spans"), 1)
    schema_gen = tfx.components.SchemaGen(first[-1].outputs["statistics"])
    transform = tfx.components.Transform(
        first[0].outputs["examples"],
        schema_gen.outputs["schema"],
        preprocessing_fn="tests.component.test_pipeline.preprocessing_fn",
    )
    for steps in ([*first, schema_gen, transform], script["components"](str(data / "spans"), 2)):
        script["local_runner"].run("two-spans", steps, tmp_path)
    report = tfx_inspect.inspect(tmp_path, component="ExampleInspector")
    assert ("baseline-drift", "fare") in codes(report)


def test_the_second_span_is_compared_with_the_first(data, tmp_path):
    run("two_spans.py", data / "spans", tmp_path)

    reports = [a.uri for a in list_artifacts(tmp_path) if a.type_name != "Examples"]
    drift = [
        {feature for code, feature in codes(tfx_inspect.inspect(uri)) if code == "baseline-drift"}
        for uri in reports
    ]
    assert drift == [set(), {"fare"}]
    latest = tfx_inspect.inspect(tmp_path, component="ExampleInspector")
    assert latest.to_json() == tfx_inspect.inspect(reports[1]).to_json()
