"""A real JupyterLab on loopback, and ways to drive it."""

import contextlib
import json
import os
import secrets
import subprocess
import sys
import time
from pathlib import Path

import tfx_inspect

KERNEL = {"kernelspec": {"name": "python3", "display_name": "Python 3"}}
SETTINGS = {
    "apputils-extension/notification": {"fetchNews": "false", "checkForUpdates": False},
    "notebook-extension/tracker": {"windowingMode": "none"},
}


@contextlib.contextmanager
def serving(tmp_path):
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


def run_command(page, name, **arguments):
    page.evaluate(
        "async ([name, args]) => { await jupyterapp.commands.execute(name, args) }",
        [name, arguments],
    )


def run_notebook(page, address, folder, sources):
    """Runs new cells, and gives their outputs."""
    import nbformat
    from playwright.sync_api import expect

    cells = list(map(nbformat.v4.new_code_cell, sources))
    nbformat.write(nbformat.v4.new_notebook(cells=cells, metadata=KERNEL), folder / "report.ipynb")
    page.goto(address)
    expect(page.get_by_text("| Idle")).to_be_visible(timeout=120_000)
    run_command(page, "notebook:run-all-cells")
    return [page.locator(".jp-Cell").nth(at).locator(".jp-OutputArea") for at in range(len(cells))]
