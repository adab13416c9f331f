"""`tfx-inspect run` with real TFX, and the other commands on what it leaves."""

import importlib.util
import json
import re
from importlib.metadata import distribution
from pathlib import Path

import pytest

from tfx_inspect.cli import main

# The pipeline has a process of its own, so this one need not wait for TFX to import.
HAS_TFX = importlib.util.find_spec("tfx") is not None
needs_tfx = pytest.mark.skipif(not HAS_TFX, reason="needs TFX")


@pytest.fixture
def output_of(capfd, monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    monkeypatch.setenv("COLUMNS", "100")

    def run(*arguments, status=0):
        assert main(list(map(str, arguments))) == status
        return capfd.readouterr()

    return run


@needs_tfx
@pytest.mark.slow
def test_from_an_awkward_csv_to_a_report_and_back(output_of, tmp_path):
    rows = "".join(f"-122,{n % 90 + 5:02};Köln;{n}\n" for n in range(1200))
    (tmp_path / "my data.csv").write_bytes(f"Title\na;b;c\n{rows}1;2\n".encode("cp1252"))

    out, err = output_of(
        *("run", "my data.csv", "-o", "out", "--delimiter", ";", "--decimal", ","),
        *("--encoding", "cp1252", "--header-line", 2, "--column-names", "longitude,city,n"),
        *("--ragged-rows", "skip", "--label", "n"),
    )

    assert "1,200 records · 3 features" in out
    assert "-122.94 to -122.05" in out
    assert "Köln (100%)" in out
    assert {line.partition(":")[0] for line in err.splitlines()} == {"note"}
    page = Path(re.search("^Report: (.*)", out, re.MULTILINE)[1])
    assert "longitude" in page.read_text()
    assert json.loads(page.with_suffix(".json").read_text())["label"] == "n"

    examples, *_ = json.loads(output_of("ls", "out", "--json").out)["artifacts"]
    assert list(examples) == ["id", "type_name", "producer", "splits", "time", "uri"]
    assert (examples["producer"], examples["splits"]) == ("CsvExampleGen", ["train", "eval"])
    assert re.search(r"report +ExampleInspector", output_of("ls", "out/metadata.sqlite").out)
    counts = output_of("count", "out", "--component", "CsvExampleGen", "--json").out
    assert sum(json.loads(counts).values()) == 1200
    assert output_of("count", page.parent, "--json").out == counts
    stored = output_of("check", "out", "--component", "ExampleInspector", "--json").out
    assert stored == output_of("check", page.parent, "--json").out
    assert "--component" in output_of("head", "out", status=2).err


@needs_tfx
@pytest.mark.slow
def test_the_demo_reports_every_taxi_trip(output_of):
    taxi = distribution("tfx").locate_file("tfx/examples/chicago_taxi_pipeline/data/simple")
    out = output_of("run", taxi).out
    assert "15,002 records · 18 features" in out
    assert "trip_start_timestamp" in out
    assert "tfx-inspect-run/pipeline" in out


@pytest.mark.skipif(HAS_TFX, reason="is about the base install")
def test_without_tfx_it_names_the_extra(output_of, tmp_path):
    (tmp_path / "a.csv").write_text("a,b\n1,2\n")
    assert 'pip install ".[tfx]"' in output_of("run", "a.csv", status=2).err
