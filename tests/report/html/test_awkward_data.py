"""Markup in the data stays text, and no data makes a page large."""

import ast
import random
from dataclasses import replace

import numpy as np
import pytest
from PIL import Image

import tfx_inspect
from tests.report.html.data import column, encoded, inspected, photos
from tfx_inspect.records.faults import Fault
from tfx_inspect.report.html import render_fragment, render_page
from tfx_inspect.results.finding import Finding
from tfx_inspect.results.rows import Picture

LIMIT = 5_000_000
MARKUP = [
    "</script><script>alert(1)</script>",
    "<img src=x onerror=alert(2)>",
    "<!--<script>",
    "\"'`${alert(3)}{{ 7 * 7 }}&amp;",
    "__proto__",
    "مرحبا بالعالم",
]


def size_of(contents):
    return max(len(render(contents).encode()) for render in (render_page, render_fragment))


def test_markup_in_names_and_values_stays_text(show, tmp_path):
    values = [*MARKUP, "a\x1b[31m\u202eb"]
    records = [dict.fromkeys(MARKUP, value) | {"x": float("nan")} for value in values]
    name = "<img src=x onerror=alert(4)>'\".tfrecord"
    contents = inspected(tmp_path, records, name)
    page = show(contents)
    for feature in MARKUP:
        assert column(page, feature) == [*MARKUP, "a\\x1b[31m\\u202eb"]
    page.locator("tbody tr").first.click()
    call = ast.parse(page.locator(".snippet code").text_content()).body[1].value.value
    assert call.args[0].value == str(tmp_path / name)
    page.keyboard.press("Escape")
    for tab in page.get_by_role("tab").all():
        tab.click()
    assert page.locator("img").count() == 0

    # The plain table, as a viewer that runs no scripts would parse it.
    texts = page.evaluate(
        """(html) => [...new DOMParser().parseFromString(html, "text/html")
            .querySelectorAll("th, td, img")].map((cell) => cell.textContent || cell.tagName)""",
        render_fragment(contents),
    )
    assert set(MARKUP) <= set(texts) and "IMG" not in texts


def test_a_stored_report_cannot_make_the_page_fetch_anything(tmp_path):
    contents = inspected(tmp_path, photos(1))
    (row,) = contents.rows
    picture = Picture("elsewhere.png", 9, 9, mask="elsewhere.png", channels=["elsewhere.png"])
    cells = {name: replace(cell, pictures=[picture]) for name, cell in row.cells.items()}
    assert "elsewhere" not in render_page(replace(contents, rows=[replace(row, cells=cells)]))


def test_two_thousand_features_stay_usable(show, tmp_path):
    rng = random.Random(0)
    records = [{f"f{n:04}": rng.random() for n in range(2000)} for _ in range(40)]
    for record in records:
        record["f1999"] = float("nan")
    contents = inspected(tmp_path, records)
    assert size_of(contents) < LIMIT
    page = show(contents)
    assert f"holds {len(contents.rows)} of the 40 records" in page.locator("footer").inner_text()
    page.get_by_role("button", name="Next features").click()
    assert page.locator("thead .name").all_inner_texts()[1:] == [f"f{n:04}" for n in range(40, 80)]
    page.get_by_role("searchbox", name="Find a feature").fill("f1500")
    stored = {str(np.float32(record["f1500"])) for record in records}
    assert stored >= set(column(page, "f1500")) != set()
    page.get_by_role("tab", name="Features").click()
    assert page.locator(".card h2").first.inner_text() == "f1999"
    assert page.locator(".card").count() == 30


def test_huge_values_are_cut_and_say_so(show, tmp_path):
    records = [{"list": list(range(100_000)), "text": f"word {n} " * 150_000} for n in range(3)]
    contents = inspected(tmp_path, records)
    assert size_of(contents) < 300_000
    page = show(contents)
    assert "3 long lists and 3 long strings" in page.locator("footer").inner_text()
    page.locator("tbody tr").first.click()
    text = page.get_by_role("dialog").inner_text()
    assert "100,000 values, the first 32 shown" in text and "cut from 1.1 MB" in text


def test_noisy_images_stay_within_the_limit(tmp_path):
    rng = np.random.default_rng(0)
    noise = (Image.fromarray(rng.integers(0, 256, (200, 200, 4), np.uint8)) for _ in range(40))
    contents = inspected(tmp_path, [{"image": encoded(image)} for image in noise])
    assert 5 < len(contents.rows) < 40
    assert size_of(contents) < LIMIT


@pytest.mark.parametrize("filler", ["<", "\U0001f600"])
def test_the_limit_holds_when_every_part_is_too_large(show, tmp_path, filler):
    contents = inspected(tmp_path, [{"a": "x"}])
    (row,), (feature,), (split,) = contents.rows, contents.features, contents.splits
    long = filler * 3000
    names = [f"{n}{long}" for n in range(6000)]
    cells = dict.fromkeys(names[:20], replace(row.cells["a"], values=[long]))
    contents = replace(
        contents,
        source=long,
        code=long * 500,
        notes=names,
        splits=[split] + [replace(split, name=name) for name in names[:500]],
        features=[replace(feature, name=name) for name in names],
        rows=[replace(row, cells=cells)] * 100,
        findings=[Finding("constant", "info", None, None, 1, long)] * 1000,
        faults=[Fault(name, 1, 2, "bad-crc", long) for name in names],
    )
    assert size_of(contents) < LIMIT
    page = show(contents, "Checks")
    notes = page.locator("footer").inner_text()
    for cut in ("501 splits", "6,000 features", "1,000 findings", "6,000 faults", "100 records"):
        assert f"of {cut}" in notes
    assert "parsing code is too long" in notes


def test_the_taxi_report_is_under_a_megabyte(corpus):
    contents = tfx_inspect.inspect(str(corpus / "tfx-taxi-examples")).contents
    assert size_of(contents) < 1_000_000
