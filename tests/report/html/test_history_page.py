import pytest

import tfx_inspect
from tests.spans.days import day, saved

expect = pytest.importorskip("playwright.sync_api").expect

MARKUP = "<img src=x onerror=alert(1)>"


@pytest.fixture(scope="module")
def spans(tmp_path_factory):
    root = tmp_path_factory.mktemp("spans")
    for number in range(10):
        frame = day(number, 400).rename(columns={"city": MARKUP})
        frame = frame.replace("Oslo", "</script>") if number >= 8 else frame
        saved(frame, root / f"span-{number}.parquet")
    return root


def test_the_page_of_a_history(page, spans, tmp_path):
    tfx_inspect.history(spans).save(tmp_path / "h.html")
    page.goto((tmp_path / "h.html").as_uri())
    worst = page.locator(".feature-history").nth(1)
    expect(worst.locator("h2")).to_have_text(MARKUP)
    expect(worst.locator(".mark")).not_to_have_count(0)
    worst.get_by_role("button", name="span-8", exact=True).click()
    expect(page.locator(".span-details")).to_contain_text("span-8")
    expect(page.locator(".span-details")).to_contain_text("'</script>' in")
    page.get_by_role("button", name="span-8:").press("ArrowLeft")
    expect(page.locator(".span-details h2")).to_have_text("span-7")
    page.locator(".plot").first.hover(position={"x": 5, "y": 5})
    page.locator(".plot span").nth(1).hover()
    expect(page.get_by_role("tooltip")).to_contain_text(f"records: {len(day(1, 400))}")


def test_a_report_charts_its_changes(show, spans):
    page = show(tfx_inspect.inspect(spans / "span-8.parquet", baseline=spans).contents)
    page.get_by_text("Show the chart").click()
    expect(page.locator(".check .trend")).to_be_in_viewport()
    expect(page.locator(".check figcaption")).to_contain_text("share of '</script>'")
