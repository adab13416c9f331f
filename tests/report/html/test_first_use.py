"""What a new user tries first on a saved report, in a real browser."""

import re
import shlex
import subprocess
import sys
from collections import Counter

import numpy as np
import pandas as pd
import pytest
from PIL import Image

import tfx_inspect
from tests.report.html.data import encoded, inspected, photos, reviews, trips, write_splits
from tests.sounds import sound_file, tone
from tests.writing import write

expect = pytest.importorskip("playwright.sync_api").expect

MASK = "image/segmentation/class/encoded"
SAME_PHOTOS = ["blank-image", "near-duplicates", "duplicates"]
RECORD_AUDIO = """
    window.players = [];
    const play = HTMLMediaElement.prototype.play;
    HTMLMediaElement.prototype.play = function () { players.push(this); return play.call(this); };
"""


def mask_of(*values):
    mask = Image.new("L", (200, 100))
    for at, value in enumerate(values):
        mask.paste(value, (60 * at, 10, 60 * at + 50, 90))
    return encoded(mask)


def test_a_fault_of_the_mask_marks_the_photo_that_it_is_drawn_on(show, tmp_path):
    records = [photo | {MASK: mask_of(1, 2)} for photo in photos(24)]
    records[9][MASK] = mask_of(96, 128)
    report = tfx_inspect.inspect(write(tmp_path / "data", records), ignore=SAME_PHOTOS)
    page = show(report.contents, "Images")
    expect(page.locator(".tile .why")).to_have_text("record 9 · bad-mask")
    expect(page.locator(".tile .severity")).to_have_count(1)
    page.get_by_label("Faulty only").check()
    page.locator(".tile").click()
    expect(page.get_by_role("dialog").get_by_role("heading")).to_have_text("Record 9")


def test_a_legend_has_the_colour_of_each_class_of_a_mask(show, tmp_path):
    page = show(inspected(tmp_path, [each | {MASK: mask_of(1, 7)} for each in photos()]), "Images")
    page.get_by_role("combobox", name="Feature").select_option(MASK)
    expect(page.locator(".toolbar .legend > span")).to_have_text(["class 1", "class 7"])
    drawn = page.locator(".tile img").first.evaluate(
        """async (image) => {
            await image.decode();
            const context = new OffscreenCanvas(200, 100).getContext("2d");
            context.drawImage(image, 0, 0);
            return [20, 80].map((x) => [...context.getImageData(x, 50, 1, 1).data.slice(0, 3)]);
        }"""
    )
    for dot, colour in zip(page.locator(".toolbar .legend .dot").all(), drawn, strict=True):
        expect(dot).to_have_css("background-color", "rgb({}, {}, {})".format(*colour))
    page.locator(".tile").first.click()
    expect(page.locator(".record .legend")).to_have_text(["class 1class 7"] * 2)


def test_a_filter_says_that_it_searched_only_the_reports_images(show, tmp_path):
    records = photos(200)
    for record in records[::10]:
        record["image/encoded"] = record["image/encoded"][:300]
    report = tfx_inspect.inspect(write(tmp_path / "a", records), sample_size=9, ignore=SAME_PHOTOS)
    page = show(report.contents, "Images")
    page.get_by_label("Faulty only").check()
    held = len(report.contents.rows)
    expect(page.get_by_role("status")).to_contain_text(
        f"only the {held} records in this report were searched · the checks blame 20 records"
    )


@pytest.mark.parametrize(
    "fault", [{"image/encoded": b"\xff\xd8\xff\xe0"}, {"image/object/bbox/xmin": float("nan")}]
)
def test_the_label_of_a_box_that_cannot_be_drawn_still_filters(show, tmp_path, fault):
    records = photos(12)
    records[4] |= {"image/object/class/text": "terrier", **fault}
    page = show(inspected(tmp_path, records), "Images")
    page.get_by_role("button", name="terrier 1").click()
    expect(page.locator(".tile .caption bdi")).to_have_text(["terrier"])


def test_code_and_remedies_run_in_the_folder_that_the_page_names(show, tmp_path, monkeypatch):
    write(tmp_path / "it's" / "data", [{"x": np.nan if n == 7 else n * 1.5} for n in range(50)])
    monkeypatch.chdir(tmp_path / "it's")
    contents = tfx_inspect.inspect("data").contents
    monkeypatch.undo()
    page = show(contents, "Code")
    folder = page.get_by_role("tabpanel").locator(".status code").text_content()
    page.get_by_role("tab", name="Checks").click()
    named, command, python = page.locator(".remedy code").all_text_contents()
    assert named == folder
    for run, output in (
        (("-m", "tfx_inspect", *shlex.split(command)[1:]), "a"),
        (("-c", python), "b"),
    ):
        subprocess.run([sys.executable, *run], cwd=folder, check=True, capture_output=True)
        cleaned = (tmp_path / "it's" / "cleaned").rename(tmp_path / output)
        (tmp_path / "it's" / "cleaned-rejected").rename(tmp_path / f"{output}-rejected")
        assert [record["x"] for record in tfx_inspect.load(cleaned)][6:9] == [9, None, 12]


@pytest.mark.parametrize("is_held", [True, False])
def test_a_finding_counts_each_record_once(show, tmp_path, monkeypatch, is_held):
    frame = pd.DataFrame(np.random.default_rng(0).normal(size=(400, 3)), columns=list("abc"))
    frame.loc[:4, "a"] = frame.loc[2:5, "b"] = frame.loc[5:7, "c"] = np.nan
    records = frame.to_dict("records")
    write(tmp_path / "data" / "a", records[:200])
    write(tmp_path / "data" / "b", records[200:])
    if not is_held:
        monkeypatch.setattr("tfx_inspect.first_look.presample._MAX_FILES", 1)
    page = show(tfx_inspect.inspect(tmp_path / "data").contents, "Checks")
    counts = frame.isna().sum()
    exact, bounds = frame.isna().any(axis=1).sum(), f"{counts.max()} to {counts.sum()}"
    heading = page.locator(".check h2 .aside").first
    expect(heading).to_have_text(f"{exact if is_held else bounds} records")


def test_the_focused_header_scrolls_into_view(show, page, tmp_path):
    page.set_viewport_size({"width": 600, "height": 800})
    show(inspected(tmp_path, [{f"feature_{f}": n * f for f in range(12)} for n in range(30)]))
    page.get_by_role("searchbox", name="Search values").focus()
    page.keyboard.press("Tab")
    corner, grid = page.locator("th.corner").bounding_box(), page.locator(".grid").bounding_box()
    for key in ["ArrowRight"] * 9 + ["ArrowLeft"] * 8:
        page.keyboard.press(key)
        box = page.locator("thead th:focus-within").bounding_box()
        assert box["x"] >= corner["x"] + corner["width"] - 1
        assert box["x"] + box["width"] <= grid["x"] + grid["width"] + 1


@pytest.fixture
def sounds(show, page, tmp_path):
    page.add_init_script(RECORD_AUDIO)
    return show(inspected(tmp_path, [{"clip": sound_file(tone(9 + n))} for n in range(2)]))


def test_arrow_keys_seek_in_a_player_that_has_the_focus(sounds):
    sounds.locator(".waveform").first.click()
    player = sounds.locator(".record audio")
    expect(player).to_have_js_property("readyState", 4)
    player.press("ArrowRight")
    expect(player).not_to_have_js_property("currentTime", 0)
    expect(sounds.get_by_role("dialog").get_by_role("heading")).to_have_text("Record 0")
    sounds.keyboard.press("Escape")
    expect(player).to_have_count(0)


@pytest.mark.parametrize(("role", "name"), [("button", "index"), ("tab", "Features")])
def test_a_sound_stops_when_its_button_goes(sounds, role, name):
    sounds.get_by_role("button", name="Play", exact=True).first.click()
    sounds.wait_for_function("players[0].currentTime > 0")
    sounds.get_by_role(role, name=name, exact=True).click()
    sounds.wait_for_function("players[0].paused")
    assert sounds.evaluate("players[0].currentTime") < 8


def test_a_dot_of_the_coverage_tells_the_figure_of_every_split(show, tmp_path):
    records = reviews()
    splits = {"train": records[:60], "validation": records[60:]}
    page = show(tfx_inspect.inspect(write_splits(tmp_path, splits)).contents, "Text")
    page.locator("button.point[data-tip^='Top 10\\a']").last.hover()
    words = {
        name: Counter(re.findall(r"\w+", " ".join(each["text"] for each in own).lower()))
        for name, own in splits.items()
    }
    covered = sum(count for _, count in words["train"].most_common(10)) / words["train"].total()
    expect(page.get_by_role("tooltip")).to_contain_text(f"{100 * covered:.3g}% of tokens in train")
    expect(page.get_by_role("tooltip")).to_contain_text("% of tokens in validation")


def test_back_goes_to_the_last_tab_and_the_deviation_is_named(show, tmp_path):
    tips = np.array([trip["tip"] for trip in trips()["eval"][:20] if "tip" in trip])
    page = show(inspected(tmp_path, [{"tip": tip} for tip in tips.tolist()]), "Features")
    expect(page.get_by_role("row", name="Population SD")).to_contain_text(f"{tips.std(ddof=0):.4g}")
    page.get_by_role("tab", name="Checks").click()
    for tab in ("Features", "Records"):
        page.evaluate("history.back()")
        expect(page.get_by_role("tabpanel", name=tab)).to_be_visible()
