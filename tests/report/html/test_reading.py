"""Boxes, twins, long values and the keyboard, in a real browser."""

import random
import subprocess
import sys
from collections import Counter

import pytest

import tfx_inspect
from tests.report.html.data import (
    clipboard,
    column,
    inspected,
    photos,
    reviews,
    trips,
    write_splits,
)
from tests.writing import write

expect = pytest.importorskip("playwright.sync_api").expect
BOX = "image/object/bbox/"


def test_every_bad_box_is_marked_and_no_other(show, tmp_path):
    records = photos(30)
    for record in records[:9]:
        record[BOX + "xmin"], record[BOX + "xmax"] = 1.3, 1.7
    records[9][BOX + "ymin"] = float("nan")
    records[10][BOX + "xmax"] = 1.004
    page = show(inspected(tmp_path, records), "Images")

    expect(page.locator(".tile .severity")).to_have_count(10)
    expect(page.locator(".tile .box.unsound")).to_have_count(9)
    tile = page.locator(".tile").first
    box, picture = (tile.locator(each).bounding_box() for each in (".box", ".picture"))
    assert box["width"] >= 10 and box["x"] + box["width"] <= picture["x"] + picture["width"] + 1
    page.get_by_label("Faulty only").check()
    expect(page.locator(".tile")).to_have_count(10)


def test_labels_leave_a_busy_picture_clear(show, tmp_path):
    records = photos(4)
    records[0] |= {key: [value] * 6 for key, value in records[0].items() if "object" in key}
    page = show(inspected(tmp_path, records), "Images")

    expect(page.locator(".tile .box bdi:visible")).to_have_count(3)
    page.locator(".tile").first.click()
    expect(page.locator(".record .legend > span").first).to_have_text("dog ×6")


def test_class_chips_count_the_data(show, tmp_path):
    contents = tfx_inspect.inspect(write(tmp_path / "pets", photos(60)), sample_size=9).contents
    held = Counter(row.cells["image/object/class/text"].values[0] for row in contents.rows)
    page = show(contents, "Images")

    expect(page.locator(".pill")).to_have_text(
        [f"cat{held['cat']} of 40", f"dog{held['dog']} of 20"]
    )


def test_twins_are_shown_together(show, tmp_path):
    splits = trips()
    splits["eval"] += splits["train"][500:900:10]
    page = show(tfx_inspect.inspect(write_splits(tmp_path / "data", splits)).contents)
    page.get_by_role("button", name="split-overlap").click()

    assert column(page, "id") == [str(2**60 + n) for n in range(500, 550, 10) for _ in range(2)]
    expect(page.locator("tbody .tag")).to_have_text(["first in train", "twin in eval"] * 5)


def test_features_sort_by_nan_and_shares_have_headings(show, tmp_path):
    rng, start = random.Random(0), "gs://some-bucket/exports/2024/train/images/"

    def record(n):
        gappy = {"a_gappy": rng.random()} if n % 10 else {}
        url = start + rng.choice(["cats", "dogs"])
        return {"url": url, "z_nan": rng.random() if n % 2 else float("nan"), **gappy}

    splits = {name: list(map(record, range(100))) for name in ("train", "eval", "test", "spare")}
    ignore = ["non-finite", "missing-values", "lost-zeros"]
    contents = tfx_inspect.inspect(write_splits(tmp_path / "data", splits), ignore=ignore).contents
    page = show(contents, "Features")

    for order in ("Trouble", "Missing"):
        page.get_by_label("Sort by").select_option(order)
        expect(page.locator(".card h2")).to_have_text(["z_nan", "a_gappy", "url"])
    expect(page.locator(".card .headings .share")).to_have_text([s.name for s in contents.splits])
    expect(page.locator(".card button.rank").first.locator(".share")).to_have_count(4)
    assert sorted(page.locator(".card .rank .label").all_inner_texts()) == [
        "gs://so…cats",
        "gs://so…dogs",
    ]


def test_the_maximum_opens_its_record_and_the_tab_survives_a_reload(show, tmp_path):
    page = show(tfx_inspect.inspect(write_splits(tmp_path / "data", trips())).contents, "Features")
    page.reload()
    page.get_by_role("button", name="90000.0").click()
    expect(page.get_by_role("dialog").get_by_role("heading")).to_have_text("Record 77")


@pytest.mark.parametrize("is_damaged", [False, True])
def test_the_line_of_python_runs_from_any_folder(show, tmp_path, monkeypatch, is_damaged):
    path = write(tmp_path / "it's [1]" / "data", [{"n": n} for n in (10, 11, 12)])
    if is_damaged:
        data = bytearray(path.read_bytes())
        data[14] ^= 1
        path.write_bytes(data)
    monkeypatch.chdir(tmp_path)
    contents = tfx_inspect.inspect("it's [1]").contents
    monkeypatch.undo()
    page = show(contents)
    page.locator("tbody tr").last.click()
    page.get_by_role("button", name="Copy the Python").click()

    code = clipboard(page).replace("; ", "; print(") + "['n'])"
    assert subprocess.check_output([sys.executable, "-c", code], cwd="/", text=True) == "12\n"


def test_a_token_matches_whole_and_chart_figures_take_focus(show, tmp_path):
    records = reviews()
    page = show(inspected(tmp_path, records), "Text")
    page.locator("button.point").first.focus()
    page.keyboard.press("ArrowRight")
    expect(page.get_by_role("tooltip")).to_contain_text("Top 2")

    page.locator("button.rank").filter(has=page.get_by_text("word1", exact=True)).click()
    whole = sum("word1" in record["text"].rstrip("!").split() for record in records)
    assert whole < sum("word1" in record["text"] for record in records)
    expect(page.locator("table.records tbody tr")).to_have_count(whole)
    assert set(page.locator("mark").all_inner_texts()) == {"word1"}


def test_focus_stays_in_a_record_that_covers_the_table(show, page, tmp_path):
    page.set_viewport_size({"width": 600, "height": 800})
    show(inspected(tmp_path, reviews())).locator("tbody tr").first.click()
    for key in ["Shift+Tab"] * 3 + ["Tab"] * 12:
        page.keyboard.press(key)
        expect(page.locator(".record:focus-within")).to_have_count(1)
