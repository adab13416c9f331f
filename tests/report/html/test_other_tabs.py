"""The Features, Images, Text, Checks and Code tabs of a saved report, in a real browser."""

import re
from collections import Counter

import numpy as np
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
from tests.writing import example, frame, write

expect = pytest.importorskip("playwright.sync_api").expect


def figures(card):
    lines = card.locator(".figures tbody tr").all_inner_texts()
    return {label: texts for label, *texts in (line.split("\t") for line in lines)}


def test_features_overlay_the_splits_and_outliers_do_not_flatten_them(show, tmp_path):
    splits = trips()
    contents = tfx_inspect.inspect(write_splits(tmp_path, splits)).contents
    page = show(contents, "Features")
    card = page.locator(".card").first
    expect(card.get_by_role("heading")).to_have_text("fare")  # Its NaN puts it first.
    fares = [np.array([trip["fare"] for trip in splits[split.name]]) for split in contents.splits]
    shown = figures(card)
    assert shown["Maximum"] == [str(np.nanmax(each)) for each in fares]
    assert shown["Mean"] == [f"{np.nanmean(each):.4g}" for each in fares]
    expect(card).to_contain_text("1 outlier")
    heights = card.locator(".bar:not(.outlier) i").evaluate_all(
        "(marks) => marks.map((mark) => mark.offsetHeight)"
    )
    assert len(heights) == 2 * card.locator(".bar:not(.outlier)").count()
    assert sum(height > max(heights) / 3 for height in heights) >= 8

    page.get_by_label("Sort by").select_option("Missing")
    expect(page.locator(".card h2").first).to_have_text("tip")
    page.get_by_role("searchbox", name="Search features").fill("PAY")
    expect(page.locator(".card h2")).to_have_text(["payment"])
    page.get_by_role("button", name="voucher:").click()
    assert set(column(page, "payment")) == {"voucher"}

    page.get_by_role("tab", name="Features").click()
    page.get_by_role("searchbox", name="Search features").fill("id")
    assert str(2**60 + 1999) in figures(page.locator(".card"))["Maximum"]

    page.get_by_role("tab", name="Code").click()
    page.get_by_role("button", name="Copy the code").click()
    assert clipboard(page) == contents.code == page.locator(".code pre").text_content()


def test_the_gallery_draws_boxes_and_masks_and_filters_by_label(show, tmp_path):
    page = show(inspected(tmp_path, photos()), "Images")
    expect(page.get_by_role("status")).to_contain_text(re.compile("Showing 6 of 6 images.*JPEG"))
    tile = page.locator(".tile").first
    picture, box = (tile.locator(part).bounding_box() for part in (".picture", ".box"))
    assert picture["width"] / picture["height"] == pytest.approx(2, abs=0.02)
    shares = [
        (box["x"] - picture["x"]) / picture["width"],
        (box["y"] - picture["y"]) / picture["height"],
        box["width"] / picture["width"],
        box["height"] / picture["height"],
    ]
    assert shares == pytest.approx([0.25, 0.1, 0.5, 0.4], abs=0.01)
    for switch, part in (("Boxes", ".box"), ("Masks", ".mask")):
        expect(tile.locator(part)).to_be_visible()
        page.get_by_role("checkbox", name=switch).uncheck()
        expect(tile.locator(part)).to_be_hidden()

    page.get_by_role("group", name="Filter by label").get_by_text("dog").click()
    expect(page.locator(".tile .caption bdi")).to_have_text(["dog", "dog"])
    page.locator(".tile").last.click()
    expect(page.get_by_role("dialog").get_by_role("heading")).to_have_text("Record 3")


def test_tiny_raw_images_are_crisp_and_their_layout_is_stated(show, tmp_path):
    y, x = np.mgrid[:28, :28]
    discs = [((x - 14) ** 2 + (y - 14) ** 2 < r * r).astype(np.uint8) * 255 for r in range(4, 13)]
    page = show(inspected(tmp_path, [{"image": disc.tobytes()} for disc in discs]), "Images")
    expect(page.get_by_role("status")).to_contain_text("Raw uint8 pixels of shape [28, 28")
    image = page.locator(".tile img").first
    expect(image).to_have_css("image-rendering", "pixelated")
    assert image.evaluate("(image) => image.naturalWidth") == 28 < image.bounding_box()["width"]


def test_many_channels_are_shown_apart(show, tmp_path):
    ramp = np.add.outer(np.arange(20), np.arange(30)).astype(np.uint8)
    pixels = np.dstack([ramp * channel for channel in range(6)])
    records = [{"image/encoded": pixels.tobytes(), "image/shape": [20, 30, 6]}] * 3
    page = show(inspected(tmp_path, records), "Images")
    page.get_by_role("combobox", name="Channel").select_option("4")
    page.locator(".tile").first.click()
    sources = page.locator(".channels img").evaluate_all("(all) => all.map((each) => each.src)")
    assert sources.index(page.locator(".tile img").first.get_attribute("src")) == 4


def test_a_broken_image_says_so_in_its_tile(show, tmp_path):
    records = photos()
    records[4]["image/encoded"] = b"<html>Not found</html>"
    page = show(inspected(tmp_path, records), "Images")
    expect(page.locator(".tile").nth(4).locator(".broken")).to_contain_text("This value")
    expect(page.locator(".tile .broken")).to_have_count(1)


def test_text_shows_tokens_beside_their_source(show, tmp_path):
    records = reviews()
    tokens = [re.findall(r"\w+", record["text"].lower()) for record in records]
    counts = Counter(token for each in tokens for token in each)
    page = show(inspected(tmp_path, records), "Text")
    line = page.locator(".tokenized tbody tr").first
    expect(line.locator(".source")).to_have_text(records[0]["text"])
    expect(line.locator(".tokens bdi")).to_have_text(tokens[0])

    (top, count), *_ = counts.most_common()
    length, ranks, coverage = page.locator(".card").all()
    assert figures(length)["Tokens"] == [f"{min(map(len, tokens))} to {max(map(len, tokens))}"]
    assert figures(coverage)["Distinct"] == [str(len(counts))]
    expect(coverage.locator(".point").last).to_have_attribute("data-tip", re.compile("\n100%"))
    expect(ranks.get_by_role("button").first).to_have_text(f"{top}{count}")

    page.get_by_role("button", name="Show more").click()
    expect(page.locator(".tokenized tbody tr")).to_have_count(40)
    ranks.get_by_role("button").first.click()
    expect(page.locator(".chip")).to_have_text(f"token{top}")


def test_text_figures_of_two_splits_fit_their_cards(show, tmp_path):
    records = [{"text": record["text"] * 20} for record in reviews()]
    folder = write_splits(tmp_path, {"train": records, "eval": records})
    page = show(tfx_inspect.inspect(folder).contents, "Text")
    for width in (400, 620, 900, 1200):
        page.set_viewport_size({"width": width, "height": 700})
        hidden = "all => all.map(table => table.scrollWidth - table.clientWidth)"
        assert page.locator(".even .figures").evaluate_all(hidden) == [0, 0]


def test_damage_is_listed_with_its_address(show, tmp_path):
    records = [example({"n": 1000 + number}) for number in range(50)]
    path = write(tmp_path / "damaged.tfrecord", records)
    offset = 30 * len(frame(records[0]))
    data = bytearray(path.read_bytes())
    data[offset + 14] ^= 1
    path.write_bytes(data)
    page = show(tfx_inspect.inspect(str(path)).contents)
    expect(page.locator(".verdict")).to_have_text("1 error")
    page.locator(".finding", has_text="corrupt-record").click()
    cells = page.locator(".faults tbody td").all_text_contents()
    assert cells[0].endswith("damaged.tfrecord")
    assert cells[1:4] == ["30", f"{offset:,}", "bad-crc"]


def test_data_with_no_records_still_has_a_page(show, tmp_path):
    page = show(inspected(tmp_path, []))
    expect(page.locator(".facts")).to_contain_text("0records")
    expect(page.get_by_role("tab", name="Records")).to_have_count(0)


def test_the_checks_tab_lists_every_check_and_every_case(show, tmp_path):
    records = [{f"f{n}": np.nan if at <= n else at * 1.5 for n in range(5)} for at in range(50)]
    contents = inspected(tmp_path, records)
    page = show(contents, "Checks")
    expect(page.get_by_text("No label found").first).to_be_visible()
    statuses = page.locator(".checklist .status").all_text_contents()
    assert Counter(statuses) == Counter(check.status for check in contents.checks)
    page.get_by_text("All 5 cases").click()
    expect(page.locator(".cases li").last).to_have_text("'f0' is NaN in 1 record (2%).")


def test_the_line_that_mends_a_finding_can_be_copied(show, tmp_path):
    contents = inspected(tmp_path, [{"x": np.nan if n == 7 else n * 1.5} for n in range(50)])
    page = show(contents, "Checks")
    page.get_by_role("button", name="Copy the line to run in a terminal").click()
    assert clipboard(page) == contents.findings[0].clean
    assert contents.findings[0].clean.endswith("-o cleaned --fix non-finite")


def test_every_tab_of_a_redacted_report_opens_and_shows_no_value(show, tmp_path):
    records = [
        {"note": f"zqx wrote these few words, {n} times over", "town": f"zqx{n % 3}", "n": n}
        for n in range(60)
    ]
    contents = tfx_inspect.inspect(write(tmp_path / "a", records), redact=True, by="town").contents
    page = show(contents)
    for tab in page.get_by_role("tab").all():
        tab.click()
        assert "zqx" not in page.locator(".report").inner_text()
    page.get_by_role("tab", name="Features").click()
    expect(page.locator(".card", has_text="town")).to_contain_text("bytes · redacted")
