"""Reports in a real JupyterLab, before and after the notebook is trusted."""

import re

import pandas as pd
import pytest

import tfx_inspect
from tests.report.html.data import column, photos, trips, write_splits
from tests.report.html.jupyterlab import (
    KERNEL,
    TFX_SET_UP,
    run_cell,
    run_command,
    run_notebook,
    save_notebook,
)
from tests.writing import write

expect = pytest.importorskip("playwright.sync_api").expect
nbformat = pytest.importorskip("nbformat")
pytest.importorskip("jupyterlab")


def write_notebook(path, sources):
    """Its outputs were made elsewhere, so JupyterLab does not trust them."""
    cells = []
    for source in sources:
        bundle = tfx_inspect.inspect(source)._repr_mimebundle_()
        assert "text/plain" in bundle
        output = nbformat.v4.new_output("display_data", bundle)
        code = f"import tfx_inspect; tfx_inspect.inspect({source!r})"
        cells.append(nbformat.v4.new_code_cell(code, outputs=[output]))
    nbformat.write(nbformat.v4.new_notebook(cells=cells, metadata=KERNEL), path)


@pytest.mark.slow
def test_two_reports_in_a_notebook(lab, page, tmp_path):
    sources = [write_splits(tmp_path / "trips", trips()), str(write(tmp_path / "pets", photos()))]
    write_notebook(tmp_path / "report.ipynb", sources)
    page.goto(lab)
    outputs = page.locator(".jp-OutputArea-output")
    first, second = outputs.nth(0), outputs.nth(1)

    # Untrusted: the verdict, first rows and thumbnails, and none of the data or script as text.
    expect(first).to_contain_text("Showing 8 of 3,000 records", timeout=120_000)
    expect(first.locator("strong").first).to_contain_text("trips: 2 warnings")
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


@pytest.mark.slow
def test_explore_answers_from_all_records_and_is_static_once_saved(lab, page, tmp_path):
    pytest.importorskip("anywidget")
    splits = trips()
    frame = pd.DataFrame([*splits["train"], *splits["eval"]])
    write_splits(tmp_path / "trips", splits)
    pets = photos(60)
    for record in pets[5::6]:
        record["image/object/bbox/xmax"] = 1.6
    write(tmp_path / "pets", pets)
    live, chosen, gallery = run_notebook(page, lab, tmp_path, [
        "import tfx_inspect\nview = tfx_inspect.explore('trips', sample_size=5)\nview",
        "print('selected', len(view.selection))",
        "tfx_inspect.explore('pets', sample_size=5, ignore=['blank-image', 'near-duplicates'])",
    ])  # fmt: skip
    status = live.get_by_role("status")
    expect(status).to_have_text("Showing 1–100 of 3,000 records", timeout=120_000)

    def expect_matches(rows):
        expect(status).to_contain_text(f" {len(rows):,} matches in all 3,000 records")

    live.get_by_role("button", name="voucher:").click()
    expect_matches(vouchers := frame[frame.payment == "voucher"])
    expect(live.get_by_role("button", name=f"voucher: {len(vouchers)} (100%)")).to_be_visible()
    expect(live.get_by_role("button", name="cash: 0 (0%)")).to_be_visible()
    live.get_by_role("button", name="Next records").click()
    expect(status).to_contain_text("101–200 of")
    assert column(live, "id") == list(map(str, vouchers.id[100:200]))

    live.get_by_role("searchbox", name="Where").fill("fare > 40")
    page.keyboard.press("Enter")
    expect_matches(dear := vouchers[vouchers.fare > 40])
    expect(live.locator(".selection code")).to_have_text(
        """tfx_inspect.load('trips').where("payment = 'voucher'").where('fare > 40')"""
    )
    live.get_by_title("Sort by tip").click()
    expect(live.locator("tbody tr").first).to_contain_text(str(dear.id[dear.tip.idxmin()]))
    run_cell(page, 1)
    expect(chosen).to_have_text(f"selected {len(dear)}")

    live.get_by_role("searchbox", name="Where").fill("fair > 40")
    page.keyboard.press("Enter")
    expect(live.get_by_role("alert")).to_contain_text("Did you mean 'fare'?")
    live.get_by_role("button", name="non-finite").click()
    expect(status).to_contain_text("Showing 1 match in")
    assert column(live, "fare") == ["NaN"]
    live.get_by_role("button", name="Remove filter").click()
    live.get_by_role("searchbox", name="Search values").fill("CARD")
    expect_matches(frame[frame.payment == "card"])

    gallery.get_by_role("tab", name="Images").click()
    gallery.get_by_role("button", name="cat 40").click()
    expect(gallery.get_by_role("status")).to_contain_text("Showing 1–24 of 40 matches")
    gallery.get_by_role("button", name="Next records").click()
    expect(gallery.locator(".tile")).to_have_count(16)
    gallery.get_by_label("Faulty only").check()
    expect(gallery.get_by_role("status")).to_contain_text("Showing 10 matches")
    expect(gallery.locator(".tile .box.unsound")).to_have_count(10)

    # The notebook's own keys work after a click in a report.
    live.get_by_role("tab", name="Features").click()
    page.keyboard.press("Control+s")
    expect(page.locator(".lm-TabBar-tab.jp-mod-dirty")).to_have_count(0)
    assert (
        "selected" in (saved := (tmp_path / "report.ipynb").read_text()) and "tfx-inspect-" in saved
    )
    page.keyboard.press("Shift+Enter")
    expect(status).to_have_text("Showing 1–100 of 3,000 records")
    expect(page.locator(".jp-Cell").nth(1)).to_have_class(re.compile("jp-mod-active"))

    # Reopened with the kernel it is live again. With a new kernel it is the plain report.
    save_notebook(page)
    page.reload()
    expect(status).to_have_text("Showing 1–100 of 3,000 records", timeout=60_000)
    page.evaluate("jupyterapp.serviceManager.sessions.shutdownAll()")
    expect(page.get_by_text("No Kernel").first).to_be_visible()
    page.reload()
    expect(status).to_contain_text("a random sample of 10", timeout=60_000)
    expect(live.get_by_role("searchbox", name="Where")).to_be_hidden()
    expect(page.get_by_text("Error displaying widget")).to_have_count(0)


def type_where(output, expression):
    output.get_by_role("searchbox", name="Where").fill(expression)
    output.page.keyboard.press("Enter")


@pytest.mark.slow
def test_a_filter_is_never_shown_over_other_records(lab, page, tmp_path):
    pytest.importorskip("anywidget")
    splits = trips()
    frame = pd.DataFrame([*splits["train"], *splits["eval"]])
    write_splits(tmp_path / "trips", splits)

    def expect_matches(rows):
        for output in (first, second):
            expect(output.get_by_role("status")).to_contain_text(f" {len(rows):,} matches in all")
            assert column(output, "id")[:5] == list(map(str, rows.id[:5]))
        run_cell(page, 2)
        expect(chosen).to_have_text(f"selected {len(rows)}")

    first, second, chosen, _ = run_notebook(page, lab, tmp_path, [
        "import tfx_inspect\nview = tfx_inspect.explore('trips', sample_size=5)\nview",
        "view",
        "print('selected', len(view.selection))",
        "import os, signal\nif 'ran' in dir(): os.kill(os.getpid(), signal.SIGSTOP)\nran = 1",
    ])  # fmt: skip
    expect(second.get_by_role("status")).to_contain_text("1–100 of 3,000", timeout=120_000)
    type_where(first, "fare > 40")
    expect_matches(dear := frame[frame.fare > 40])
    run_cell(page, 1)
    expect_matches(dear)
    expect(second.get_by_role("searchbox", name="Where")).to_have_value("fare > 40")
    second.get_by_role("button", name="voucher:").click()
    expect_matches(dear[dear.payment == "voucher"])

    # A kernel that does not answer.
    run_cell(page, 3)
    type_where(first, "fare > 100")
    expect(first.get_by_role("status")).to_contain_text("the kernel has not answered yet")
    assert column(first, "fare") == []

    page.evaluate("jupyterapp.shell.currentWidget.sessionContext.restartKernel()")
    for output in (first, second):
        expect(output.get_by_role("status")).to_contain_text("in this report")
        expect(output.get_by_role("searchbox", name="Where")).to_be_hidden()


@pytest.mark.slow
def test_every_output_shows_and_errors_are_short(lab, page, tmp_path):
    pytest.importorskip("tfx")
    splits = trips()
    write_splits(tmp_path / "trips", splits)

    def shown(code):
        return f"try: {code}\nexcept ValueError: get_ipython().showtraceback()"

    _, early, statistics, sample, result, failed, after, theirs, stored, record, words, live = (
        run_notebook(page, lab, tmp_path, [
            TFX_SET_UP,
            shown("tfx_inspect.show(inspector.outputs['report'])"),
            "result = context.run(inspector)\n"
            "InteractiveContext().show(inspector.outputs['statistics'])",
            "context.show(inspector.outputs['sample'])",
            "tfx_inspect.show(result)",
            shown("context.run(failing)"),
            "for key in failing.outputs:\n  "
            + shown("context.show(failing.outputs[key])").replace("\n", "\n  "),
            "tfx_inspect.show(context.run(tfx.components.StatisticsGen(source.outputs['result'])))",
            "tfx_inspect.show('root', component='ExampleInspector.statistics')",
            "tfx_inspect.show(tfx_inspect.load('trips')[77])",
            "tfx_inspect.show(tfx_inspect.vocabulary('trips', 'payment'))",
            "tfx_inspect.explore(inspector)",
        ])
    )  # fmt: skip
    expect(live.get_by_role("status")).to_contain_text("1–100 of 3,000", timeout=240_000)

    expect(early).to_contain_text("Run ExampleInspector first")
    expect(failed).to_contain_text("There is no feature 'tipp'. Did you mean 'tip'?")
    for output, line in ((early, "tfx_inspect.show("), (failed, "context.run(failing)")):
        text = output.inner_text()
        assert line in text and len(text.strip().splitlines()) == 2
    assert after.inner_text().count("Run Failing first") == 3

    tips = pd.DataFrame(splits["train"]).tip
    for output in (statistics, theirs, stored):
        card = output.locator(".card").filter(has=page.get_by_role("heading", name="tip"))
        expect(card.get_by_role("row", name="Mean")).to_contain_text(f"{tips.mean():.4g}")
        expect(card.get_by_role("row", name="Absent")).to_contain_text(f"{tips.isna().sum()} (10%)")
        expect(output.locator("iframe")).to_have_count(0)
    expect(sample.get_by_role("status")).to_contain_text("random sample of 40 of 3,000 records")
    expect(result.get_by_role("tab", name="Checks")).to_be_visible()
    expect(record.locator(".entry").first).to_have_text("farefloat90000.0")
    expect(words.get_by_role("row").nth(2)).to_contain_text("cash")


@pytest.mark.slow
def test_views_of_a_run_whose_example_gen_has_run_again(lab, page, tmp_path):
    pytest.importorskip("tfx")
    frame = pd.DataFrame({"fare": range(2000), "company": ["A", "B", None, "C"] * 500})
    write_splits(tmp_path / "trips", trips())
    (tmp_path / "csv").mkdir()
    frame.to_csv(tmp_path / "csv" / "trips.csv", index=False)
    frame[:500].to_csv(tmp_path / "fewer.csv", index=False)
    *_, ours, theirs, live, gone = run_notebook(page, lab, tmp_path, [
        TFX_SET_UP,
        "gen = tfx.components.CsvExampleGen('csv'); context.run(gen)\n"
        "inspector = tfx_inspect.ExampleInspector(gen.outputs['examples'])\n"
        "context.run(inspector);",
        "context.show(inspector.outputs['statistics'])",
        "tfx_inspect.show(context.run(tfx.components.StatisticsGen(gen.outputs['examples'])))",
        "import shutil; shutil.copy('fewer.csv', 'csv/trips.csv'); context.run(gen)\n"
        "assert len(tfx_inspect.load(gen)) == 500\n"
        "view = tfx_inspect.explore(inspector); view",
        "if 'ran' in dir():\n"
        "  shutil.rmtree(view.report.contents.source); tfx_inspect.explore(inspector)\n"
        "ran = 1",
    ])  # fmt: skip
    expect(live.get_by_role("status")).to_contain_text("1–100 of 2,000", timeout=240_000)
    type_where(live, "fare >= 400")
    expect(live.get_by_role("status")).to_contain_text("of 1,600 matches in all 2,000")
    for output in (ours, theirs):
        card = output.locator(".card").filter(has=page.get_by_role("heading", name="company"))
        cells = card.get_by_role("row", name="With values").get_by_role("cell").all_inner_texts()
        assert sum(int(text.replace(",", "")) for text in cells) == frame.company.count()
    run_cell(page, 5)
    expect(gone).to_contain_text("have changed or gone")
