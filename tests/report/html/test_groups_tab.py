"""The Groups tab, and the filter that a page names."""

import numpy as np

import tfx_inspect
from tests.report.html.data import trips, write_splits
from tests.writing import write


def test_groups_stand_side_by_side(show, tmp_path):
    splits = trips()
    report = tfx_inspect.inspect(
        write_splits(tmp_path / "data", splits), by="payment", where="fare < 50"
    )
    page = show(report.contents, "Groups")
    kept = [record for records in splits.values() for record in records if record["fare"] < 50]
    assert "fare < 50" in page.locator("header").inner_text()
    table = page.locator("table.groups")
    names = table.locator("thead .name").all_inner_texts()
    assert names == ["cash", "card", "voucher"]
    cells = table.locator("tbody tr").filter(has_text="fare").locator("td")
    for at, name in enumerate(names):
        fares = [record["fare"] for record in kept if record["payment"] == name]
        assert f"{len(fares):,} records" in table.locator("thead .type").nth(at).inner_text()
        label, mean = cells.nth(at).locator(".pair").first.inner_text().split()
        assert label == "mean" and abs(float(mean) - np.mean(fares)) < 0.05
    page.get_by_placeholder("Search features").last.fill("tip")
    assert table.locator("tbody .name").all_inner_texts() == ["tip"]


def test_a_value_stays_text(show, tmp_path):
    values = ["<img src=x onerror=alert(1)>", "</script>", "__proto__", "10", "9"]
    path = write(
        tmp_path / "data", [{"kind": v, "x": n} for n, v in enumerate(values) for _ in range(9 - n)]
    )
    page = show(tfx_inspect.inspect(path, by="kind", where="kind != '<b>'").contents, "Groups")
    assert page.locator("table.groups thead .name").all_inner_texts() == values
    assert "kind != '<b>'" in page.locator("header").inner_text()
