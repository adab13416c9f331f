"""A real JupyterLab on loopback, and ways to drive it."""

import contextlib
import json
import os
import secrets
import socket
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
TFX_SET_UP = """
import logging, tfx_inspect
from tfx import v1 as tfx
from tfx.orchestration.experimental.interactive.interactive_context import InteractiveContext
from tfx_inspect.component import LOCAL_RUNNER
from apache_beam.runners.interactive.interactive_environment import InteractiveEnvironment
# Any Beam pipeline in a notebook has the browser fetch jQuery.
InteractiveEnvironment.load_jquery_with_datatable = lambda self: None
logging.disable(logging.WARNING)
context = InteractiveContext(pipeline_root="root", beam_pipeline_args=[LOCAL_RUNNER])
properties = {"split_names": '["train", "eval"]'}
source = tfx.dsl.Importer("trips", tfx.types.standard_artifacts.Examples, properties=properties)
context.run(source)
inspector = tfx_inspect.ExampleInspector(source.outputs["result"], sample_size=20)
failing = tfx_inspect.ExampleInspector(source.outputs["result"], label="tipp").with_id("Failing")
"""


def wait_for_server(process, runtime, log):
    """A server's address and token, once it listens. It logs and writes them before it does."""
    deadline = time.monotonic() + 120
    while process.poll() is None and time.monotonic() < deadline:
        with contextlib.suppress(StopIteration, json.JSONDecodeError, ConnectionRefusedError):
            info = json.loads(next(runtime.glob("jpserver-*.json")).read_text())
            socket.create_connection(("127.0.0.1", info["port"])).close()
            return info
        time.sleep(0.1)
    raise AssertionError(log.read_text())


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
        info = wait_for_server(server, home / "RUNTIME", home / "log")
        yield f"{info['url']}lab/tree/report.ipynb?token={info['token']}"
    finally:
        # It stops its kernels when asked to end, but now and then hangs on its way out.
        server.terminate()
        with contextlib.suppress(subprocess.TimeoutExpired):
            server.wait(10)
        server.kill()
        server.wait()


def run_command(page, name, **arguments):
    page.evaluate(
        "async ([name, args]) => { await jupyterapp.commands.execute(name, args) }",
        [name, arguments],
    )


def run_cell(page, position):
    page.locator(".jp-Cell").nth(position).locator(".cm-content").click()
    page.keyboard.press("Control+Enter")


def save_notebook(page):
    """The command is ignored while an earlier one is at work, and a late reply dirties the page."""
    page.get_by_text("| Idle").wait_for()
    page.evaluate("jupyterapp.shell.currentWidget.context.save()")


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
