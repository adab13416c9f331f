"""The manual's examples run as written, on the practice files, and print what it shows."""

import re
import shutil
import subprocess
import sys

import pytest

from tests.manual import COLUMNS, ROOT, Example, blocks, compare, examples, run_example, run_page

PAGES = [
    "README.md",
    *(str(path.relative_to(ROOT)) for path in sorted((ROOT / "docs").rglob("*.md"))),
]
# These run with the example pipelines, and with the tests of the seams.
RUN_ELSEWHERE = ("docs/input.md", "docs/transform.md", "docs/architecture.md")
# The first makes the `context` and the `example_gen` that the others use.
FIRST_GUIDES = ["docs/guides/see-examples.md", "docs/guides/transform.md"]
IN_A_KERNEL = list(dict.fromkeys([*FIRST_GUIDES, *PAGES]))


def runs_here(page):
    runnable = (each for each in examples(page) if each.is_ours and not each.needs_a_kernel)
    return page not in RUN_ELSEWHERE and any(runnable)


@pytest.fixture(scope="module")
def practice(tmp_path_factory):
    folder = tmp_path_factory.mktemp("practice")
    subprocess.run([sys.executable, "-m", "scripts.practice", folder], cwd=ROOT, check=True)
    return folder


@pytest.fixture
def files(practice, tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(practice, tmp_path / "practice"))
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    monkeypatch.setenv("TMPDIR", str(tmp_path))
    monkeypatch.setenv("COLUMNS", str(COLUMNS))


@pytest.mark.parametrize("page", [page for page in PAGES if runs_here(page)])
def test_examples(page, files):
    run_page(page)


@pytest.mark.parametrize(
    ("source", "shown"),
    [
        ("tfx-inspect count examples --json", '{"train": 4001, ...'),
        ("tfx-inspect verify shards", ""),
        ("tfx-inspect verify examples  # Exit status 1", ""),
        ("print(1 + 1)", "3"),
    ],
)
def test_a_wrong_example_fails(source, shown, files):
    language = "console" if source.startswith("tfx-inspect") else "python"
    with pytest.raises(AssertionError):
        run_example(Example("page", language, source, shown), {})


@pytest.mark.slow
def test_the_examples_that_need_a_kernel(files):
    pytest.importorskip("tfx")
    nbformat, nbclient = pytest.importorskip("nbformat"), pytest.importorskip("nbclient")
    chosen = [each for page in IN_A_KERNEL for each in examples(page) if each.needs_a_kernel]
    cells = [nbformat.v4.new_code_cell(each.source) for each in chosen]
    notebook = nbformat.v4.new_notebook(cells=cells)
    nbclient.NotebookClient(notebook, timeout=600).execute(cwd=".")
    for example, cell in zip(chosen, notebook.cells, strict=True):
        compare(example, "".join(o.text for o in cell.outputs if o.get("name") == "stdout"))
        pages = [o.get("data", {}).get("text/html", "") for o in cell.outputs]
        assert sum("<tfx-inspect-" in page for page in pages) >= example.source.count(".show(")


def test_the_config_file_of_the_guide_is_the_practice_one(practice):
    [shown] = blocks("docs/guides/clean-and-gate.md", "toml")
    assert shown == (practice / "checks.toml").read_text()


def test_the_config_file_of_the_reference_is_accepted(files):
    [shown] = blocks("docs/findings.md", "toml")
    with open("full.toml", "w") as file:
        file.write(shown)
    command = "tfx-inspect check examples --config full.toml  # Exit status 1"
    run_example(Example("docs/findings.md", "console", command, "error ... 'paid', ..."), {})


def test_every_make_target_exists():
    named = {n for page in PAGES for n in re.findall(r"(?:`|\$ )make ([a-z-]+)", text_of(page))}
    assert {"demo", "lab", "test"} <= named
    assert named <= set(re.findall(r"^([a-z-]+):", text_of("Makefile"), re.MULTILINE))


def test_the_readme_leads_to_every_page():
    linked = set(re.findall(r"\]\((docs/[^)#]*)", text_of("README.md")))
    assert set(PAGES[1:]) - linked == set()


def test_the_reference_is_that_of_the_code():
    pytest.importorskip("tfx")
    from scripts import reference

    saved = {path.name: path.read_text() for path in reference.FOLDER.iterdir()}
    assert saved == reference.pages(), "Run make docs."


def text_of(page):
    return (ROOT / page).read_text()
