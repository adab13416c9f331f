"""Every notebook runs from top to bottom in a real kernel."""

import importlib.util
import os
import re
import signal
import subprocess
import sys
import urllib.request
from pathlib import Path

import pytest

from tests.report.html.jupyterlab import wait_for_server

nbformat = pytest.importorskip("nbformat")
nbclient = pytest.importorskip("nbclient")

ROOT = Path(__file__).parents[1]
NOTEBOOKS = sorted((ROOT / "notebooks").glob("*.ipynb"))


def output_of(notebook, source):
    """All the text and HTML that the cell with this source showed."""
    [cell] = (c for c in notebook.cells if c.cell_type == "code" and source in c.source)
    forms = [{"text/plain": o.get("text", "")} | o.get("data", {}) for o in cell.outputs]
    return "".join(form.get("text/html") or form["text/plain"] for form in forms)


def check_quick_start(notebook):
    # This view is there after a bare `import tfx_inspect`, which came before TFX's import.
    preview = output_of(notebook, 'context.show(example_gen.outputs["examples"])')
    report = output_of(notebook, 'context.show(inspector.outputs["report"])')
    for page in (preview, report):
        assert "<table" in page
        assert "trip_start_timestamp" in page
    assert "15,002" in report
    counts = re.search(r"'train': (\d+), 'eval': (\d+)", output_of(notebook, "report.splits"))
    assert sum(map(int, counts.groups())) == 15_002
    assert "Credit Card" in output_of(notebook, "SchemaGen")


def check_predictions(notebook):
    assert "prediction/score" in output_of(notebook, "context.show")
    text = output_of(notebook, "mistakes = ")
    wrong, count = map(int, re.search(r"(\d+) of (\d+) are", text).groups())
    assert 0 < wrong < 100
    assert count == pytest.approx(5000, abs=300)


def check_images(notebook):
    assert "Intact: 62 records" in output_of(notebook, "tfx_inspect.verify(path)")
    assert "data:image/" in output_of(notebook, "tfx_inspect.show(data)")
    assert "[(107, 160, 1), (107, 70, 1), (8, 8, 1)]" in output_of(notebook, "assert_array_equal")
    assert "index=42" in output_of(notebook, "print(finding.message)")  # After the two photos.
    assert "image-size-mismatch" in output_of(notebook, "tfx_inspect.show(report)")


def check_text(notebook):
    assert "num_epochs=1" in output_of(notebook, "endless = ")
    assert output_of(notebook, "vocab.counts.items()").startswith("[('the', ")
    assert "['a', 'great', 'movie', '[UNK]']" in output_of(notebook, "ids, vocab.decode(ids)")
    assert "'text': ('int64', (16, " in output_of(notebook, "vocab.apply(")
    # An untrained classifier of two classes has a loss near ln 2.
    assert 0.3 < float(output_of(notebook, "train_on_batch").split()[-1]) < 1.5


def check_transform(notebook):
    page = output_of(notebook, "context.show")
    assert all(words in page for words in ("are filled with 0", "are out of it", "derivations"))
    assert "firm_word" in output_of(notebook, "tfx_inspect.trace(")
    assert "transform-" not in output_of(notebook, "mended = ")


CHECKS = {
    "transform": check_transform,
    "quickstart": check_quick_start,
    "predictions": check_predictions,
    "images": check_images,
    "text": check_text,
}


@pytest.mark.skipif(not importlib.util.find_spec("tfx"), reason="needs TFX")
@pytest.mark.parametrize("path", NOTEBOOKS, ids=lambda path: path.stem)
@pytest.mark.slow
def test_notebook(path, tmp_path, monkeypatch):
    monkeypatch.setenv("TMPDIR", str(tmp_path))
    monkeypatch.setenv("IPYTHONDIR", str(tmp_path / "ipython"))
    notebook = nbformat.read(path, as_version=4)
    assert not any(cell.get("outputs") for cell in notebook.cells), "Clear the stored outputs."
    nbclient.NotebookClient(notebook, timeout=600).execute(cwd=str(tmp_path))
    CHECKS[path.stem](notebook)


@pytest.mark.slow
def test_make_lab_serves_the_quick_start_on_loopback(tmp_path):
    pytest.importorskip("jupyterlab")
    (tmp_path / "lab").mkdir()
    (tmp_path / "lab" / "text.ipynb").write_text("my work")
    command = [
        *("make", "--assume-old=setup", "lab", f"PYTHON={sys.executable}", f"LAB={tmp_path}/lab"),
        "ARGS=--no-browser --port=0",
    ]
    home = {f"JUPYTER_{name}_DIR": str(tmp_path / name) for name in ("CONFIG", "DATA", "RUNTIME")}
    with (
        open(tmp_path / "log", "w") as log,
        subprocess.Popen(
            command, cwd=ROOT, env=os.environ | home, stderr=log, start_new_session=True
        ) as make,
    ):
        try:
            info = wait_for_server(make, tmp_path / "RUNTIME", tmp_path / "log")
            server, token = f"http://127.0.0.1:{info['port']}", f"?token={info['token']}"
            assert info["hostname"] == "127.0.0.1"
            opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
            assert "/lab/tree/quickstart.ipynb" in opener.open(f"{server}/{token}").url
            assert b"Quick start" in opener.open(f"{server}/files/quickstart.ipynb{token}").read()
        finally:
            os.killpg(make.pid, signal.SIGKILL)
    assert (tmp_path / "lab" / "text.ipynb").read_text() == "my work"
