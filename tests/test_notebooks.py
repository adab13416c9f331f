"""Every notebook runs from top to bottom in a real kernel."""

import importlib.util
import re
from pathlib import Path

import pytest

nbformat = pytest.importorskip("nbformat")
nbclient = pytest.importorskip("nbclient")

NOTEBOOKS = sorted((Path(__file__).parents[1] / "notebooks").glob("*.ipynb"))


def output_of(notebook, source):
    """All the text and HTML that the cell with this source showed."""
    [cell] = (c for c in notebook.cells if c.cell_type == "code" and source in c.source)
    return "".join(o.get("text") or o.get("data", {}).get("text/html", "") for o in cell.outputs)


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


@pytest.mark.skipif(not importlib.util.find_spec("tfx"), reason="needs TFX")
@pytest.mark.parametrize("path", NOTEBOOKS, ids=lambda path: path.stem)
@pytest.mark.slow
def test_notebook(path, tmp_path, monkeypatch):
    monkeypatch.setenv("TMPDIR", str(tmp_path))
    monkeypatch.setenv("IPYTHONDIR", str(tmp_path / "ipython"))
    notebook = nbformat.read(path, as_version=4)
    assert not any(cell.get("outputs") for cell in notebook.cells), "Clear the stored outputs."
    nbclient.NotebookClient(notebook, timeout=600).execute(cwd=str(tmp_path))
    assert any(cell.get("outputs") for cell in notebook.cells)
    if path.stem == "quickstart":
        check_quick_start(notebook)
    if path.stem == "predictions":
        check_predictions(notebook)
