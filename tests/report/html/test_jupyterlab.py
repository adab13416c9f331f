"""Reports in a real JupyterLab, before and after the notebook is trusted."""

import json
import os
import secrets
import subprocess
import sys
import time
from pathlib import Path

import pytest

import tfx_inspect
from tests.report.html.data import column, photos, trips, write_splits
from tests.writing import write

expect = pytest.importorskip("playwright.sync_api").expect
nbformat = pytest.importorskip("nbformat")
pytest.importorskip("jupyterlab")

SETTINGS = {
    "apputils-extension/notification": {"fetchNews": "false", "checkForUpdates": False},
}


@pytest.fixture
def lab(browser, tmp_path):
    """The address of `report.ipynb` in a JupyterLab that serves `tmp_path` on loopback."""
    home = tmp_path / "jupyter"
    for name, settings in SETTINGS.items():
        path = home / "settings" / "@jupyterlab" / f"{name}.jupyterlab-settings"
        path.parent.mkdir(parents=True)
        path.write_text(json.dumps(settings))
    folders = ("CONFIG", "DATA", "RUNTIME")
    environment = os.environ | {f"JUPYTER_{name}_DIR": str(home / name) for name in folders}
    environment |= {
        "JUPYTERLAB_SETTINGS_DIR": str(home / "settings"),
        "JUPYTERLAB_WORKSPACES_DIR": str(home / "workspaces"),
        "IPYTHONDIR": str(home / "ipython"),
        "JUPYTER_TOKEN": secrets.token_hex(),
        "PYTHONPATH": str(Path(tfx_inspect.__file__).parents[1]),
    }
    command = [
        *(sys.executable, "-m", "jupyterlab", "--no-browser", "--allow-root"),
        *("--ip=127.0.0.1", "--port=0", "--expose-app-in-browser"),
        "--LabApp.news_url=",
        "--LabApp.check_for_updates_class=jupyterlab.NeverCheckForUpdate",
        "--LabApp.extension_manager=readonly",
    ]
    with open(home / "log", "w") as log:
        server = subprocess.Popen(command, cwd=tmp_path, env=environment, stdout=log, stderr=log)
    try:
        deadline = time.monotonic() + 120
        while "is running at" not in (home / "log").read_text():
            assert server.poll() is None and time.monotonic() < deadline, (home / "log").read_text()
            time.sleep(0.1)
        info = json.loads(next((home / "RUNTIME").glob("jpserver-*.json")).read_text())
        yield f"{info['url']}lab/tree/report.ipynb?token={info['token']}"
    finally:
        server.terminate()
        server.wait(60)


def write_notebook(path, sources):
    """Its outputs were made elsewhere, so JupyterLab does not trust them."""
    cells = []
    for source in sources:
        bundle = tfx_inspect.inspect(source)._repr_mimebundle_()
        assert "text/plain" in bundle
        output = nbformat.v4.new_output("display_data", bundle)
        code = f"import tfx_inspect; tfx_inspect.inspect({source!r})"
        cells.append(nbformat.v4.new_code_cell(code, outputs=[output]))
    kernel = {"name": "python3", "display_name": "Python 3"}
    nbformat.write(nbformat.v4.new_notebook(cells=cells, metadata={"kernelspec": kernel}), path)


def run_command(page, name, **arguments):
    page.evaluate(
        "async ([name, args]) => { await jupyterapp.commands.execute(name, args) }",
        [name, arguments],
    )


def test_two_reports_in_a_notebook(lab, page, tmp_path):
    sources = [write_splits(tmp_path / "trips", trips()), str(write(tmp_path / "pets", photos()))]
    write_notebook(tmp_path / "report.ipynb", sources)
    page.goto(lab)
    outputs = page.locator(".jp-OutputArea-output")
    first, second = outputs.nth(0), outputs.nth(1)

    # Untrusted: the verdict, first rows and thumbnails, and none of the data or script as text.
    expect(first).to_contain_text("Showing 8 of 3,000 records", timeout=120_000)
    expect(first.locator("strong").first).to_contain_text("1 ")
    expect(first.locator("tbody tr")).to_have_count(8)
    assert len(first.text_content()) < 3000
    image = second.locator("td img").first
    expect(image).to_have_js_property("naturalWidth", 200)
    expect(page.get_by_role("tab", name="Records")).to_have_count(0)

    body_style = "getComputedStyle(document.body).font"
    style_before = page.evaluate(body_style)
    expect(page.get_by_text("| Idle")).to_be_visible(timeout=120_000)
    run_command(page, "notebook:run-all-cells")
    expect(page.get_by_role("tab", name="Records")).to_have_count(2, timeout=120_000)
    assert page.evaluate(body_style) == style_before
    # JupyterLab adds sheets of its own at any time, so counting them would prove nothing.
    selectors = page.evaluate(
        "[...document.styleSheets].flatMap((s) => [...s.cssRules].map((r) => r.selectorText ?? ''))"
    )
    assert selectors and not [s for s in selectors if s.startswith((".report", "table.records"))]

    first.get_by_role("button", name="card:").click()
    second.get_by_role("tab", name="Images").click()
    assert set(column(first, "payment")) == {"card"}
    expect(second.locator(".tile")).to_have_count(6)
    expect(second.locator(".chip")).to_have_count(0)

    # In command mode these keys would delete the cell, add one, and move to the next.
    cells = page.locator(".jp-Notebook .jp-Cell").count()
    search = first.get_by_role("searchbox", name="Search values")
    search.click()
    page.keyboard.type("ddba")
    expect(search).to_have_value("ddba")
    search.fill("")
    first.locator("tbody tr").first.click()
    for key in ("Escape", "d", "d", "ArrowDown"):
        page.keyboard.press(key)
    expect(first.locator("tbody button").nth(1)).to_be_focused()
    expect(page.locator(".jp-Notebook .jp-Cell")).to_have_count(cells)

    expect(page.locator(".report[data-theme=light]")).to_have_count(2)
    run_command(page, "apputils:change-theme", theme="JupyterLab Dark")
    expect(page.locator(".report[data-theme=dark]")).to_have_count(2)

    page.set_viewport_size({"width": 760, "height": 900})
    assert first.evaluate("(output) => output.scrollWidth <= output.clientWidth")
