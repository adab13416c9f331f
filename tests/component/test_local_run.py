"""Each real run imports TFX in a new process, so there are only two."""

import fcntl
import importlib.util
import re
from pathlib import Path

import pytest

from tfx_inspect import InspectError, inspect, load
from tfx_inspect.component.local_run import run_local
from tfx_inspect.csv_input.prepare import prepare_csv

CSV = "id,city\n" + "".join(f"{number},c{number % 3}\n" for number in range(30))

has_tfx = importlib.util.find_spec("tfx") is not None
needs_tfx = pytest.mark.skipif(not has_tfx, reason="needs TFX")


def put(path, text=CSV):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)
    return path


@needs_tfx
@pytest.mark.slow
def test_a_run_then_a_failed_one_in_an_odd_folder_inside_the_input(tmp_path, capfd, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    source = put(tmp_path / "data/rows.csv")
    prepared = prepare_csv(source.parent)
    folder = source.parent / "out [1]*? {é} 100% #"
    bystander = put(folder / "pickle.py", "raise SystemExit('imported')")

    report = run_local(prepared, folder, sample_size=2)
    assert Path(report).is_relative_to(folder) and Path(report, "report.html").is_file()
    assert "30 records" in repr(inspect(report))
    assert sorted(record["id"] for record in load(folder, component="CsvExampleGen")) == [
        *range(30)
    ]
    assert len(load(folder, component="ExampleInspector")) == 4
    log = (folder / "pipeline.log").read_text()
    assert "Component ExampleInspector is finished" in log
    assert not re.search("(?i)prism|sdist", log)

    faulty = put(tmp_path / "b.csv", "x,y\n" + "".join(f"{n},inf\n{n},{n}.5\n" for n in range(30)))
    with pytest.raises(
        InspectError, match=r"(?s)failed: ExampleInspector found.*non-finite"
    ) as error:
        run_local(prepare_csv(faulty), folder, fail_on="warning")
    assert str(error.value).endswith(str(folder / "pipeline.log"))
    page = Path(re.search("The report is at (.*)", str(error.value))[1])
    assert page.is_file() and page.is_relative_to(folder)
    assert "Traceback" in (folder / "pipeline.log").read_text()

    assert capfd.readouterr() == ("", "")
    assert Path(report, "report.json").is_file()
    assert (source.read_text(), bystander.exists()) == (CSV, True)
    names = {path.name for path in folder.iterdir()}
    assert names == {"pickle.py", "pipeline", "metadata.sqlite", "pipeline.log"}


@needs_tfx
@pytest.mark.parametrize("name", ["pipeline/notes.txt", "metadata.sqlite", "pipeline.log"])
def test_files_of_others_are_left_alone(tmp_path, name):
    theirs = put(tmp_path / "out" / name, "mine")
    before = set(tmp_path.rglob("out/**/*"))
    with pytest.raises(InspectError, match="not from an earlier run"):
        run_local(prepare_csv(put(tmp_path / "a.csv")), tmp_path / "out")
    assert (theirs.read_text(), set(tmp_path.rglob("out/**/*"))) == ("mine", before)


@needs_tfx
def test_folders_that_cannot_be_used(tmp_path):
    source = put(tmp_path / "out/pipeline/a.csv")
    bare = put(tmp_path / "bare/rows")
    for data, folder, message in [
        (source, tmp_path / "out", "write over its input"),
        (source, source, "Cannot write"),
        (source, "gs://bucket/out", "local folder"),
        (bare.parent, bare.parent, "outside"),
    ]:
        with pytest.raises(InspectError, match=message):
            run_local(prepare_csv(data), folder)
    assert source.read_text() == CSV

    put(tmp_path / "busy/pipeline/.tfx-inspect", "")
    with open(put(tmp_path / "busy/pipeline.log", "so far")) as log:
        fcntl.flock(log, fcntl.LOCK_EX)
        with pytest.raises(InspectError, match="Another run"):
            run_local(prepare_csv(source), tmp_path / "busy")
        assert log.read() == "so far"


@pytest.mark.skipif(has_tfx, reason="needs an install without TFX")
def test_without_tfx_the_extra_is_named_and_nothing_is_made(tmp_path):
    with pytest.raises(InspectError, match=r'clone of tfx-inspect, run: pip install ".\[tfx\]"'):
        run_local(prepare_csv(put(tmp_path / "a.csv")), tmp_path / "out")
    assert not (tmp_path / "out").exists()
