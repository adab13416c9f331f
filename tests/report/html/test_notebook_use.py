"""What a new user tries first in a notebook, in a real JupyterLab."""

import re

import pandas as pd
import pytest

import tfx_inspect
from tests.report.html.data import NAN_INDEX, clipboard, column, trips, write_splits
from tests.report.html.jupyterlab import TFX_SET_UP, run_cell, run_notebook
from tests.writing import write

expect = pytest.importorskip("playwright.sync_api").expect
pytest.importorskip("jupyterlab")
pytestmark = pytest.mark.slow

# Each record takes DuckDB milliseconds, so that a query over a few thousand lasts.
SLOW_FILTER = "list_sum(range(id % 2 + 2000000)) < 0"


def run_copied_line(page, position):
    line = clipboard(page)
    page.evaluate(
        """([at, line]) => jupyterapp.shell.currentWidget.content.widgets[at]
            .model.sharedModel.setSource(line)""",
        [position, line],
    )
    run_cell(page, position)


def test_the_live_view(lab, page, tmp_path):
    pytest.importorskip("anywidget")
    splits = trips()
    frame = pd.DataFrame([*splits["train"], *splits["eval"]])
    write_splits(tmp_path / "trips", splits)
    damaged = bytearray((path := write(tmp_path / "damaged", splits["eval"])).read_bytes())
    damaged[5000] ^= 1
    path.write_bytes(damaged)
    for number in range(30):
        write(tmp_path / f"many/Split-s{number}/a", splits["train"][:60])
    live, pasted, broken, slow, preview = run_notebook(page, lab, tmp_path, [
        "import tfx_inspect\ntfx_inspect.explore('trips', sample_size=5)",
        "pass",
        "tfx_inspect.explore('damaged')",
        "tfx_inspect.explore('many', sample_size=1)",
        "pass",
    ])  # fmt: skip
    status, where = live.get_by_role("status"), live.get_by_role("searchbox", name="Where")
    expect(slow.get_by_role("status")).to_contain_text("1–100 of 1,800", timeout=120_000)

    where.fill("fare > 40")
    live.get_by_role("button", name="voucher:").click(delay=400)
    vouchers = frame[frame.payment == "voucher"]
    expect(status).to_contain_text(f" {(vouchers.fare > 40).sum()} matches in all")
    where.fill("fare < 10")
    where.press("Shift+Enter")
    expect(status).to_contain_text(f" {(vouchers.fare < 10).sum()} matches in all")
    expect(page.locator(".jp-Cell").first.locator(".jp-InputPrompt")).to_have_text("[1]:")
    where.fill("10 < fare < 20")
    where.press("Enter")
    expect(live.get_by_role("alert").locator("pre")).to_have_text("10 < fare and fare < 20")

    live.get_by_role("tab", name="Checks").click()
    live.locator(".check", has_text="non-finite").get_by_role("button", name="Copy").first.click()
    run_copied_line(page, 1)
    expect(pasted).to_contain_text("Set 1 value (fare 1)")

    broken.get_by_role("button", name="corrupt-record").click()
    expect(broken.get_by_role("table", name="Damage in the files")).to_be_in_viewport()

    slow.get_by_role("searchbox", name="Where").fill(SLOW_FILTER)
    page.keyboard.press("Enter")
    slow.get_by_role("button", name="Stop").click()
    expect(slow.get_by_role("status")).to_contain_text(re.compile("stopped after .* of the data"))
    page.evaluate(
        "(line) => navigator.clipboard.writeText(line)",
        "import threading\n"
        "[t.join(10) for t in threading.enumerate() if t.name == 'explore']\n"
        "print([t.name for t in threading.enumerate()].count('explore'), 'queries')\n"
        f"tfx_inspect.load('many').where({SLOW_FILTER!r})",
    )
    run_copied_line(page, 4)
    expect(preview).to_contain_text("0 queries")
    expect(preview).to_contain_text("Looking for records")


def test_what_a_cleaner_did_and_what_has_not_run(lab, page, tmp_path):
    pytest.importorskip("tfx")
    splits = trips()
    splits["eval"] += splits["train"][:30]
    write_splits(tmp_path / "trips", splits)
    _, early, theirs, report, pasted, rejected = run_notebook(page, lab, tmp_path, [
        TFX_SET_UP,
        "context.show(tfx.components.CsvExampleGen('csv').outputs['examples'])",
        "context.show(tfx.components.StatisticsGen(source.outputs['result']).outputs['statistics'])",
        "context.run(inspector); context.show(inspector.outputs['report'])",
        "pass",
        "cleaner = tfx_inspect.ExampleCleaner(source.outputs['result'], drop='split-overlap',\n"
        "  where='id != 1152921504606846981', fix='non-finite', shuffle=True,\n"
        "  set={'payment': 'upper(payment)', 'long': 'fare > 30'})\n"
        "context.run(cleaner); context.show(cleaner.outputs['rejected'])",
    ])  # fmt: skip
    expect(rejected.locator(".verdict")).to_contain_text("dropped 31", timeout=240_000)
    expect(early).to_contain_text("Run CsvExampleGen first")
    assert theirs.inner_text() == ""

    rejected.get_by_role("button", name="Dropped 29 records as split-overlap").click()
    kept = [n for n in range(30) if n != 5][:20]
    assert column(rejected, "id") == [str(2**60 + n) for n in kept]
    assert column(rejected, "index") == [str(1000 + n) for n in kept]
    assert set(column(rejected, "reason")) == {"split-overlapSplit-eval/data.gz"}
    rejected.get_by_role("button", name="Set 'fare' in 1 record").click()
    payment = splits["train"][NAN_INDEX]["payment"]
    assert column(rejected, "index") == [str(NAN_INDEX)]
    assert column(rejected, "fare") == ["NaN→absent"]
    assert column(rejected, "payment") == [f"{payment}→{payment.upper()}"]

    report.get_by_role("tab", name="Checks").click()
    report.locator(".check", has_text="non-finite").get_by_role("button", name="Copy").first.click()
    run_copied_line(page, 4)
    expect(pasted).to_contain_text("Set 1 value (fare 1)")
    assert len(tfx_inspect.load(tmp_path / "cleaned")) == 3030
