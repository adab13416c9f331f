"""The manual's examples run as written. Those of past-runs.md run with the example pipelines."""

import io
import random
import re
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from tests.manual import ROOT, blocks, run_commands, run_python
from tests.sounds import sound_file, tone
from tests.writing import write

PAGES = ["README.md", *(f"docs/{path.name}" for path in sorted((ROOT / "docs").glob("*.md")))]
RUN_ELSEWHERE = ("docs/component.md", "docs/past-runs.md", "docs/architecture.md")


@pytest.fixture
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    rng = random.Random(0)
    for split in ("train", "eval"):
        records = [
            {"fare": rng.random(), "company": "A", "label": n % 2, "customer_id": f"{split}{n}"}
            for n in range(200)
        ]
        write(tmp_path / "examples" / f"Split-{split}" / "data.gz", records, "gzip")
        write(tmp_path / "shards" / split, records)
    picture = io.BytesIO()
    Image.new("RGB", (8, 8), "teal").save(picture, "PNG")
    write(tmp_path / "images.tfrecord", [{"image/encoded": picture.getvalue()}])
    write(tmp_path / "tokens.tfrecord", [{"input_ids": [1, 2, 0]}])
    Path("vocab.txt").write_text("[PAD]\nhello\nworld\n")
    write(tmp_path / "sounds.tfrecord", [{"audio": sound_file(tone())}])
    write(tmp_path / "vectors.tfrecord", [{"vector": np.linspace(1, 2, 64).tobytes()}])
    Path("tfx-inspect.toml").write_text(blocks("docs/rules.md", "toml")[0])
    Path("housing.csv").write_text("rooms,price\n" + "".join(f"{n},{n * 1.5}\n" for n in range(30)))


@pytest.mark.parametrize("page", [page for page in PAGES if page not in RUN_ELSEWHERE])
def test_examples(page, files):
    run_python(page, skip=["context."])
    assert set(run_commands(page)) <= {0}


@pytest.mark.slow
def test_the_notebook_examples(tmp_path):
    pytest.importorskip("tfx")
    nbformat, nbclient = pytest.importorskip("nbformat"), pytest.importorskip("nbclient")
    sources = [*blocks("docs/component.md", "python"), blocks("README.md", "python")[0]]
    notebook = nbformat.v4.new_notebook(cells=list(map(nbformat.v4.new_code_cell, sources)))
    nbclient.NotebookClient(notebook, timeout=600).execute(cwd=str(tmp_path))
    assert "15,002" in str(notebook.cells[-1].outputs)


@pytest.mark.parametrize("page", PAGES)
def test_links_lead_somewhere(page):
    targets = re.findall(r"\]\(([^)#:]+)(?:#[^)]*)?\)", (ROOT / page).read_text())
    assert [t for t in targets if not ((ROOT / page).parent / t).exists()] == []
