"""Remakes the pictures of the manual. Needs TFX, for its taxi data, and Chromium."""

import contextlib
import io
import os
import shutil
import sys
import tempfile
from importlib.metadata import distribution
from pathlib import Path

from PIL import Image
from playwright.sync_api import sync_playwright

import tfx_inspect
from scripts import practice

DOCS = Path(__file__).resolve().parents[1] / "docs"
TAXI = "tfx/examples/chicago_taxi_pipeline/data/simple"
WIDTH, HEIGHT, SCALE = 1230, 690, 1.5


def taxi_examples() -> str:
    """Runs CsvExampleGen in the current folder, and gives the short path of its output."""
    from tfx import v1 as tfx

    pipeline = tfx.dsl.Pipeline(
        pipeline_name="taxi",
        pipeline_root="taxi",
        components=[tfx.components.CsvExampleGen(str(distribution("tfx").locate_file(TAXI)))],
        metadata_connection_config=tfx.orchestration.metadata.sqlite_metadata_connection_config(
            os.path.abspath("metadata.db")
        ),
        beam_pipeline_args=["--runner=apache_beam.runners.portability.fn_api_runner.FnApiRunner"],
    )
    tfx.orchestration.LocalDagRunner().run(pipeline)
    return str(next(Path("taxi/CsvExampleGen/examples").iterdir()))


def screenshot(report: Path, chromium: str, tab: str) -> bytes:
    with sync_playwright() as playwright:
        offline = ["--disable-background-networking", "--disable-component-update"]
        browser = playwright.chromium.launch(executable_path=chromium, args=offline)
        viewport = {"width": WIDTH, "height": HEIGHT}
        page = browser.new_page(viewport=viewport, device_scale_factor=SCALE)
        page.goto(report.as_uri())
        page.get_by_role("tab", name=tab).click()
        return page.screenshot()


def main() -> None:
    chromium = shutil.which("chromium") or sys.exit("Install Chromium, and put it on the PATH.")
    with tempfile.TemporaryDirectory() as folder, contextlib.ExitStack() as stack:
        stack.callback(os.chdir, os.getcwd())
        os.chdir(folder)
        practice.write_all(Path())
        report = Path(folder, "report.html")
        for source, tab, name in (
            (taxi_examples(), "Records", "report.png"),
            ("images.tfrecord", "Images", "guides/images.png"),
        ):
            tfx_inspect.inspect(source).save(report)
            image = Image.open(io.BytesIO(screenshot(report, chromium, tab))).convert("RGB")
            if tab == "Records":  # A palette keeps the file small, but would stain thumbnails.
                image = image.quantize(256, Image.Quantize.MAXCOVERAGE)
            image.save(DOCS / name, optimize=True)


if __name__ == "__main__":
    main()
