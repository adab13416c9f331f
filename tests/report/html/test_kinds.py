"""Token ids, sounds and class names on the page, in a real browser."""

import numpy as np
import pytest

import tfx_inspect
from tests.sounds import sound_file, tone
from tests.writing import write

expect = pytest.importorskip("playwright.sync_api").expect


@pytest.mark.parametrize("seconds", [0.9, 3])
def test_a_sound_plays_from_the_table_and_in_its_record(show, tmp_path, seconds):
    path = write(tmp_path / "data", [{"clip": sound_file(tone(seconds))}, {"clip": b"RIFF"}])
    page = show(tfx_inspect.inspect(path).contents)
    expect(page.locator(".unplayable")).to_have_text("It is no audio file.")
    (button := page.get_by_role("button", name="Play", exact=True)).click()
    expect(button).to_have_attribute("aria-pressed", "true")
    expect(button).to_have_attribute("aria-pressed", "false")
    page.locator(".waveform").click()
    player = page.locator(".record audio")
    expect(player).to_have_js_property("readyState", 4)
    assert player.evaluate("audio => audio.duration") == pytest.approx(seconds, abs=0.1)


def test_search_reaches_the_text_of_tokens_and_the_names_of_classes(show, tmp_path):
    (tmp_path / "vocab.txt").write_text("[PAD]\nplay\n##ing\n<b>ball</b>\n")
    records = [{"ids": [1, 2, 3, 0], "label": 0}, {"ids": [3, 1, 0, 0], "label": 1}]
    options = {"tokens": {"ids": tmp_path / "vocab.txt"}, "class_names": ["sport", "<i>art</i>"]}
    page = show(tfx_inspect.inspect(write(tmp_path / "data", records), **options).contents)
    rows = page.locator(".records tbody tr")
    for query, shown in (("playing", "playing <b>ball</b>"), ("art", "1 <i>art</i>")):
        page.get_by_placeholder("Search values").fill(query)
        expect(rows).to_have_count(1)
        expect(rows).to_contain_text(shown)
    rows.click()
    expect(page.locator(".record .tokens bdi")).to_have_text(["<b>ball</b>", "play"])


@pytest.mark.parametrize("others", [[1, 2], np.arange(50, 100)])
def test_a_bar_of_arrays_counts_values_and_not_records(show, tmp_path, others):
    arrays = np.random.default_rng(0).choice(others, (4, 20, 30)).astype(np.float32)
    arrays[:3, :10] = 0
    path = write(tmp_path / "data", [{"grid": array.tobytes()} for array in arrays])
    page = show(tfx_inspect.inspect(path, arrays={"grid": "float32"}).contents)
    page.locator("thead button[data-key=bin-0-0]").click()
    expect(page.get_by_role("status")).to_contain_text("Showing 3 of 4 records")
    expect(page.get_by_role("status")).to_contain_text(f"{(arrays == 0).sum():,} such values")


def test_tags_stand_under_their_tokens(show, tmp_path):
    (tmp_path / "vocab.txt").write_text("[PAD]\nin\nOs\n##lo\n")
    records = [{"ids": [1, 2, 3, 0], "tags": [0, 1, -100, -100]}]
    options = {"tokens": {"ids": tmp_path / "vocab.txt"}, "class_names": {"tags": ["O", "<b>"]}}
    page = show(tfx_inspect.inspect(write(tmp_path / "data", records), **options).contents)
    page.locator(".records tbody tr").click()
    expect(page.locator(".record .tagged bdi")).to_have_text(["in", "Os", "##lo"])
    expect(page.locator(".record .tagged span")).to_have_text(["0 (O)", "1 (<b>)", "–"])
