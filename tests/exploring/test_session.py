"""The kernel's side of `explore`, asked as the page asks it, and checked against pandas."""

import json
import queue
import random

import numpy as np
import pandas as pd
import pytest

import tfx_inspect
from tests.report.html.data import encoded, write_splits
from tests.sounds import sound_file
from tests.writing import write
from tfx_inspect.exploring.explored import explored
from tfx_inspect.exploring.session import Session


class Page:
    def __init__(self, source, **options):
        self.messages = queue.Queue()
        self.session = Session(explored(source, None, options, None), self.messages.put)
        self.contents = self.session.data.contents
        self.at = {feature.name: at for at, feature in enumerate(self.contents.features)}

    def post(self, id_, page=0, **query):
        self.session.receive(json.dumps({"id": id_, "query": query, "page": page}))

    def ask(self, page=0, **query):
        self.post("asked", page, **query)
        answer = {}
        while answer.get("progress", True):
            message = json.loads(self.messages.get(timeout=60))
            answer |= message if message["id"] == "asked" else {}
        return answer

    def all_values(self, name, **query):
        first = self.ask(**query)
        pages = range(1, -(-first["count"] // first["page_size"]))
        rows = [
            row for each in (first, *(self.ask(n, **query) for n in pages)) for row in each["rows"]
        ]
        return [int(row["cells"][str(self.at[name])]["values"][0]) for row in rows]


def run(code):
    return eval(code, {"tfx_inspect": tfx_inspect})


@pytest.fixture(scope="module")
def table(tmp_path_factory):
    rng = random.Random(3)
    names = ["it's", "a\nb", "back\\nslash", "", *(f"name {n}" for n in range(12))]
    records = [
        {
            "row": n,
            "order": rng.choice([float("nan"), float("inf"), *np.arange(50) / 10, 900.5]),
            "the name": rng.choices(names, range(16, 0, -1))[0],
            "few": rng.choice([0.1, 0.7, 2.8]),
            "list": [rng.randrange(100) for _ in range(rng.randrange(4))] or None,
            "text": " ".join(
                rng.choices(["The", "then", "İs", "other", "the,", "x\nthe"], k=n % 9 + 8)
            ),
        }
        | ({"gap": rng.randrange(30)} if n % 7 else {})
        for n in range(1300)
    ]
    folder = write_splits(
        tmp_path_factory.mktemp("table"), {"train": records[:900], "eval": records[900:]}
    )
    return Page(folder, sample_size=5), pd.DataFrame(records)


def bars_of(feature):
    splits = [[b.below, *b.counts, b.above] for s in feature.splits.values() if (b := s.bars)]
    return np.sum(splits, axis=0).tolist()


def check_every_bar(page, names):
    for name in names:
        at = page.at[name]
        for slot, count in enumerate(bars_of(page.contents.features[at])):
            if count:
                answer = page.ask(bins=[[at, slot - 1]])
                assert answer["bars"][at][slot] == count, answer.get("error") or answer["code"]
                assert name == "list" or answer["count"] == count
                assert all(slot - 1 in row["cells"][str(at)]["bins"] for row in answer["rows"])
        assert len(run(answer["code"])) == answer["count"]


def test_each_bar_selects_the_records_that_it_counts(table):
    check_every_bar(table[0], ["order", "the name", "few", "list", "text", "gap"])


def test_so_does_each_bar_of_a_kinds_own_measure(tmp_path):
    from PIL import Image

    rng = np.random.default_rng(0)
    records = [
        {
            "image": encoded(Image.fromarray(rng.integers(0, 255, (9, 10 + n % 4 * 9), np.uint8))),
            "audio": sound_file(rng.normal(0, 0.1, 1600 * (1 + n % 3))),
            "input_ids": [101, *rng.integers(999, 20_000, n % 3 + 5).tolist(), 102]
            + [0] * (12 - n % 3),
            "embedding": (rng.normal(size=32) * (1 + n % 2)).tolist(),
        }
        for n in range(30)
    ]
    page = Page(str(write(tmp_path / "data", records)), sample_size=2)
    measures = {feature.chart.measure for feature in page.contents.features}
    assert measures == {"width", "seconds", "tokens", "norm"}
    check_every_bar(page, list(page.at))
    assert len(tfx_inspect.load(tmp_path / "data").where('"image:width" = 19')) == 8


def test_filters_combine_and_the_header_follows(table):
    page, frame = table
    at = page.at
    answer = page.ask(split=1, bins=[[at["gap"], "missing"]], where="few < 1", search="NAME 1")
    rows = frame[900:].query("gap.isna() and few < 1 and `the name`.str.contains('name 1')")

    assert answer["count"] == len(rows) > 3
    assert answer["gaps"][at["order"]] == [0, rows.order.isna().sum(), len(rows)]
    assert answer["gaps"][at["list"]][0] == rows.list.isna().sum()
    assert answer["bars"][at["few"]] == [0, (rows.few == 0.1).sum(), (rows.few == 0.7).sum(), 0, 0]
    selection = tfx_inspect.Dataset(page.session.selection().view)
    for data in (selection, run(answer["code"])):
        assert data.to_pandas().row.tolist() == rows.row.tolist()


def test_a_token_matches_whole_and_in_any_case(table):
    page, frame = table
    expected = frame.text.str.contains(r"(?i)\bthe\b").sum()
    assert page.ask(token=[page.at["text"], "the"])["count"] == expected < len(frame)
    for query in ({"token": [page.at["text"], "İs".lower()]}, {"search": "İs"}):
        assert page.ask(**query)["count"] == frame.text.str.contains("İs").sum()
    assert page.ask(bins=[[page.at["order"], "NaN"]])["count"] == frame.order.isna().sum()


@pytest.mark.parametrize("order", ["ascending", "descending"])
@pytest.mark.parametrize("name", ["order", "gap", "the name", "list"])
def test_pages_give_every_match_in_order(table, name, order):
    page, frame = table
    keys = frame.list.str.len() if name == "list" else frame[name]
    expected = keys[frame.few < 1].sort_values(ascending=order == "ascending", kind="stable")

    assert page.all_values("row", where="few < 1", sort=[page.at[name], order]) == list(
        expected.index
    )


def test_pages_without_a_sort_and_backwards(table):
    page, _ = table
    assert page.all_values("row") == list(range(1300))
    assert page.all_values("row", sort=["address", "descending"]) == list(range(1299, -1, -1))
    assert page.ask(9, sort=[page.at["row"], "descending"])["rows"][0]["index"] == 399


def test_a_wrong_expression_is_no_selection(table):
    page, _ = table
    assert "Did you mean 'few'?" in page.ask(where="fev > 1")["error"]
    with pytest.raises(tfx_inspect.InspectError, match="fev"):
        page.session.selection()


def test_a_new_query_cancels_the_old(table):
    page, frame = table
    with page.session._turn:  # Both wait, as they would behind a long read.
        page.post("old", where="few > 1")
        page.post("new", where="few < 1")
    seen = [json.loads(page.messages.get(timeout=60))]
    while seen[-1]["progress"]:
        seen.append(json.loads(page.messages.get(timeout=60)))

    assert (seen[-1]["id"], seen[-1]["count"]) == ("new", (frame.few < 1).sum())
    assert [m["progress"] for m in seen if m["id"] == "old"] == [{"share": 0}]


def test_a_finding_selects_all_its_records_ready_to_clean(tmp_path):
    rng = random.Random(0)
    records = [{"a": rng.random(), "b": rng.random()} for _ in range(500)]
    folder = write_splits(
        tmp_path / "data",
        {"train": records, "eval": records[:40] + [{"a": 0.5, "b": n / 99} for n in range(99)]},
    )
    page = Page(folder)
    codes = [finding.code for finding in page.contents.findings]

    answer = page.ask(finding=codes.index("split-overlap"))
    assert answer["count"] == len(run(answer["code"])) == 40
    assert answer["code"].endswith(".flagged('split-overlap')")
    assert page.ask(finding=codes.index("split-drift"))["rows"] is None

    page.ask(where="b < 0.9")
    cleaning = tfx_inspect.clean(tfx_inspect.Dataset(page.session.selection().view), dry_run=True)
    assert cleaning.kept["train"] == sum(record["b"] < 0.9 for record in records)


def test_a_list_that_first_appears_late_and_damage(tmp_path, monkeypatch):
    monkeypatch.setattr("tfx_inspect.first_look.presample._MAX_FILES", 1)
    write(tmp_path / "a.tfrecord", [{"n": n % 20} for n in range(100)])
    last = write(tmp_path / "b.tfrecord", [{"n": [1, 19], "late": "yes"}] * 3)
    last.write_bytes(last.read_bytes()[:-3])
    page = Page(str(tmp_path))

    with pytest.warns(tfx_inspect.InspectWarning, match="repair"):
        answer = page.ask(bins=[[page.at["n"], 19]])
        assert answer["count"] == len(run(answer["code"])) == 7
    assert page.ask(search="YES")["count"] == 2


def test_what_explore_refuses(table, tmp_path):
    pytest.importorskip("anywidget")
    path = write(tmp_path / "data", [{"n": 1}])
    with pytest.raises(tfx_inspect.InspectError, match="needs every record"):
        tfx_inspect.explore(tfx_inspect.inspect(path))
    with pytest.raises(tfx_inspect.InspectError, match="cannot redact"):
        tfx_inspect.explore(path, redact=True)
    trips = tfx_inspect.load(path)
    view = tfx_inspect.explore(trips, where="n > 0")
    assert (len(view.selection), view._session.data.code) == (1, "trips.where('n > 0')")
