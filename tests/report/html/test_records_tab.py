"""The summary, the records table and the record pane of a saved report, in a real browser."""

import math
import re
from dataclasses import replace

import pytest

import tfx_inspect
from tests.report.html.data import (
    NAN_INDEX,
    clipboard,
    column,
    header,
    inspected,
    trips,
    write_splits,
)
from tests.writing import example

expect = pytest.importorskip("playwright.sync_api").expect

TRIPS = trips()
ALL_TRIPS = TRIPS["train"] + TRIPS["eval"]


@pytest.fixture(scope="module")
def contents(tmp_path_factory):
    return tfx_inspect.inspect(write_splits(tmp_path_factory.mktemp("trips"), TRIPS)).contents


def test_a_finding_leads_to_its_record_with_the_value_marked(show, contents):
    page = show(contents)
    expect(page.locator(".verdict")).to_contain_text(re.compile(r"\d (error|warning)"))
    assert set(page.locator(".splits li").all_text_contents()) == {"train2,000", "eval1,000"}
    tabs = [
        tab.split("\n")[0].rstrip("0123456789") for tab in page.get_by_role("tab").all_inner_texts()
    ]
    assert tabs == ["Records", "Features", "Checks", "Code"]

    page.locator(".finding", has_text="non-finite").click()
    assert column(page, "id") == [str(2**60 + NAN_INDEX)]
    expect(page.locator("td[data-level]")).to_have_text(["NaN"])
    expect(page.get_by_role("status")).to_contain_text("Showing 1 of 3,000 records")

    page.get_by_role("button", name="Remove filter").click()
    assert len(column(page, "id")) == len(contents.rows)


def test_bars_count_the_whole_data_and_filter_the_rows(show, contents):
    page = show(contents)
    everything = column(page, "payment")
    cards = sum(trip["payment"] == "card" for trip in ALL_TRIPS)
    header(page, "payment").get_by_role("button", name="card:").click()
    assert column(page, "payment") == ["card"] * everything.count("card")
    expect(page.get_by_role("status")).to_contain_text(f"the data has {cards:,} such records")

    header(page, "tip").get_by_role("button", name="10% missing").click()
    assert set(column(page, "tip")) == {"absent"} and set(column(page, "payment")) == {"card"}
    for _ in range(2):
        page.get_by_role("button", name="Remove filter").first.click()

    fares = [float(text) for text in column(page, "fare")]
    bar = header(page, "fare").locator(".bar:not(.outlier)").nth(4)
    bar.hover()
    low, high = map(float, re.match(r"(\S+) to (\S+):", bar.get_attribute("aria-label")).groups())
    expect(page.get_by_role("tooltip")).to_contain_text(f"{low:g} to {high:g}")
    bar.click()
    shown = [float(text) for text in column(page, "fare")]
    assert shown and shown == [fare for fare in fares if low <= fare < high]

    header(page, "fare").locator(".outlier.high").click()
    assert column(page, "fare") == ["90000.0"]
    header(page, "fare").get_by_role("button", name="<0.1% NaN").click()
    assert column(page, "fare") == ["NaN"]


def test_a_finding_of_several_features_marks_only_the_faulty_values(show, tmp_path):
    records = [{"a": n + 0.5, "b": n + 0.25} for n in range(50)]
    records[3]["a"] = records[9]["b"] = float("nan")
    page = show(inspected(tmp_path, records))
    expect(page.locator("td[data-level]")).to_have_text(["NaN", "NaN"])


def test_search_sorting_and_the_split_switch(show, contents):
    page = show(contents)
    page.get_by_role("radio", name="eval").click()
    ids = [int(text) for text in column(page, "id")]
    assert min(ids) >= 2**60 + 2000
    expect(page.get_by_role("status")).to_contain_text(f"Showing {len(ids)} of 1,000 records")

    # Neighbouring ids are the same double, so only an exact comparison sorts them.
    page.get_by_role("button", name="id", exact=True).click()
    assert [int(text) for text in column(page, "id")] == sorted(ids)
    page.get_by_role("radio", name="All").click()
    for sign, direction in ((1, "ascending"), (-1, "descending")):
        header(page, "fare").locator(".name").click()
        expect(header(page, "fare")).to_have_attribute("aria-sort", direction)
        *fares, last = (float(text) for text in column(page, "fare"))
        assert math.isnan(last) and fares == sorted(fares, key=lambda fare: sign * fare)

    vouchers = column(page, "payment").count("voucher")
    page.get_by_role("searchbox", name="Search values").fill("VOUCH")
    expect(page.locator("tbody mark")).to_have_text(["vouch"] * vouchers)
    page.get_by_role("searchbox", name="Search values").fill("no such value")
    page.get_by_role("button", name="Clear filters").click()
    assert len(column(page, "id")) == len(contents.rows)


def test_an_open_record_gives_the_python_that_fetches_it(show, contents):
    page = show(contents)
    wanted = int(column(page, "id")[3])
    page.locator("tbody tr").nth(3).get_by_text(str(wanted)).click()
    pane = page.get_by_role("dialog", name="Record")
    pane.get_by_role("button", name="Copy the Python").click()
    record = eval(clipboard(page).partition("; ")[2], {"tfx_inspect": tfx_inspect})
    assert record["id"] == wanted
    expect(pane).to_contain_text(f"byte offset {record.address.offset:,}")

    pane.get_by_role("button", name="Copy the value").click()
    assert clipboard(page) == str(wanted)
    pane.get_by_role("button", name="Statistics").click()
    expect(page.locator(".card h2").first).to_have_text("id")


def test_everything_works_by_keyboard(show, contents):
    page = show(contents)
    ids = column(page, "id")

    def press(*keys):
        for key in keys:
            page.keyboard.press(key)

    page.get_by_role("tab", name="Records").focus()
    press("ArrowRight")
    expect(page.get_by_role("tabpanel", name="Features")).to_be_visible()
    press("Home", "Tab", "Tab", "Tab", "Tab", "ArrowDown", "Enter")
    pane = page.get_by_role("dialog")
    expect(pane).to_contain_text(ids[1])
    press("ArrowRight")
    expect(pane).to_contain_text(ids[2])
    press("Escape")
    expect(pane).to_be_hidden()
    expect(page.locator("tbody button").nth(1)).to_be_focused()

    header(page, "id").locator(".name").focus()
    press("ArrowRight", "ArrowDown", "ArrowRight", "Enter")
    assert set(column(page, "payment")) == {"card"}
    expect(header(page, "payment").get_by_role("button", name="card:")).to_be_focused()


def test_the_kinds_of_nothing_look_different(show, tmp_path):
    values = [None, float, float("nan"), [1.5] * 500 + [float("inf")]]
    records = [{"n": 0}] + [{"n": n + 1, "x": value} for n, value in enumerate(values)]
    page = show(inspected(tmp_path, records))
    *gaps, long = column(page, "x")
    assert [gap.removesuffix("1") for gap in gaps] == ["absent", "no kind", "[ ] empty", "NaN"]
    assert "inf at 500" in long and long.endswith("501")
    looks = page.locator("tbody :is(.gap, .nan:not(.later))").evaluate_all(
        """(marks) => marks.map(getComputedStyle)
            .map((style) => style.fontStyle + style.background + style.border)"""
    )
    assert len(set(looks)) == 4


def test_sequences_show_their_steps(show, tmp_path):
    page = show(inspected(tmp_path, [example({"clicks": 7}, {"clicks": [[1, 2], int, [3]]})]))
    assert set(page.locator("tbody td").all_text_contents()) == {"7", "1, 2, 33 steps"}
    page.get_by_text("3 steps").click()
    expect(page.locator(".steps li")).to_have_text(["1, 2", "[ ] empty", "3"])


def test_other_payloads_show_as_outlines(show, tmp_path):
    page = show(inspected(tmp_path, [b"just a line of text"] * 3))
    assert column(page, "payload") == ["just a line of text"] * 3


def test_a_preview_claims_no_counts_and_no_verdict(show, contents):
    preview = replace(
        contents,
        preview=True,
        findings=[],
        checks=[],
        code=None,
        splits=[replace(split, records=None) for split in contents.splits],
        features=[replace(feature, chart=None, splits={}) for feature in contents.features],
        rows=[replace(row, reason="first") for row in contents.rows[:5]],
    )
    page = show(preview)
    expect(page.get_by_role("tab")).to_have_text(["Records"])
    expect(page.locator(".verdict")).to_have_text("Not checked")
    expect(page.get_by_role("status")).to_contain_text("Showing 5 records")


def test_it_follows_the_theme(browser, show, contents):
    if browser.browser_type.name == "firefox":
        pytest.skip("Playwright cannot change a stock Firefox's colour scheme")
    page = show(contents)
    expect(page.locator(".report")).to_have_css("background-color", "rgb(255, 255, 255)")
    page.emulate_media(color_scheme="dark")
    expect(page.locator(".report")).to_have_css("background-color", "rgb(21, 24, 30)")


def test_it_fits_a_phone(show, contents):
    page = show(contents)
    page.set_viewport_size({"width": 360, "height": 700})
    for tab in page.get_by_role("tab").all():
        tab.click()
        assert page.locator(".report").evaluate("(r) => r.scrollWidth <= r.clientWidth")
        assert page.evaluate("document.documentElement.scrollWidth") <= 360
