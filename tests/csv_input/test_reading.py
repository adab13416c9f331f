"""CSV files as the library and the commands read them: values, damage, lines and options."""

import csv
import gzip
import io
import json
import random
import warnings

import numpy as np
import pandas as pd
import pytest

import tfx_inspect
from tfx_inspect import DamagedDataError, InspectError
from tfx_inspect.csv_input import opening

pytestmark = pytest.mark.filterwarnings("ignore::tfx_inspect.InspectWarning")

AMOUNTS = [f"1234567.{cents:02}" for cents in range(100)]
RAGGED = "a,b\n1,x\n2\n3,y\n4,z,extra\n5,w\n"


@pytest.fixture
def saved(tmp_path):
    def save(content, name="data.csv"):
        (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        return tmp_path / name

    return save


def column(cells, name="amount"):
    return "\n".join([name, *map(str, cells), ""])


def codes(report):
    return {finding.code: finding for finding in report.findings}


def test_numbers_are_read_whole(saved):
    data = tfx_inspect.load(saved(column(AMOUNTS)))
    expected = list(map(float, AMOUNTS))
    assert data.to_pandas()["amount"].tolist() == expected
    assert [record["amount"] for record in data] == expected
    # 1234567.25 fits float32, whose shortest form of it is 1234567.2.
    assert [record.to_json()["amount"] for record in data] == expected
    assert [repr(record["amount"]) for record in data] == list(map(repr, expected))
    assert [len(data.where(f"amount = {AMOUNTS[at]}")) for at in (5, 25)] == [1, 1]
    report = tfx_inspect.inspect(data)
    shown = [float(row.cells["amount"].values[0]) for row in report.contents.rows]
    assert sorted(shown) == expected
    found = codes(report)
    changed = sum(float(str(np.float32(value))) != value for value in expected)
    assert list(found) == ["lost-by-tfx"]
    assert (found["lost-by-tfx"].severity, found["lost-by-tfx"].count) == ("warning", changed - 2)


@pytest.mark.parametrize(
    ("name", "cells", "severity"),
    [
        ("ratio", [n / 7 for n in range(50)], None),
        ("price", [f"{n * 2000}.01" for n in range(50)], None),
        ("price", [f"{n * 3000}.01" for n in range(50)], "info"),
        ("price", [f"{n * 500_000}.0" for n in range(50)], None),
        ("order_id", [f"{n * 12_345_677}.0" for n in range(50)], "warning"),
        ("latitude", [41.9 + n * 1e-4 for n in range(50)], None),
        ("latitude", [41.9 + n * 1e-5 + 1e-7 for n in range(50)], "warning"),
        ("mass", [f"{n}e38" for n in range(50)], "warning"),
    ],
)
def test_only_rounding_that_shows_is_a_finding(saved, name, cells, severity):
    finding = codes(tfx_inspect.inspect(saved(column(cells, name)))).get("lost-by-tfx")
    assert (finding and finding.severity) == severity
    assert not (finding and finding.clean)


def test_codes_keep_their_zeros_and_underscores(saved):
    data = tfx_inspect.load(saved("agent,period,n\n007,2024_01,1\n7,202401,1\nNA,1,2\n"))
    assert [(r["agent"], r["period"]) for r in data] == [
        ("007", "2024_01"),
        ("7", "202401"),
        (None, "1"),
    ]
    assert codes(tfx_inspect.inspect(data))["lost-by-tfx"].features == ["agent", "period"]


def test_the_splits_of_a_dict_share_their_kinds(saved):
    data = tfx_inspect.load({"train": saved("x\n1.5\n"), "eval": saved("x\n2\n", "other.csv")})
    assert isinstance(data["eval"][0]["x"], float)


@pytest.mark.parametrize("name", ["data.csv", "data.txt"])
@pytest.mark.parametrize(("rows", "run"), [(8, 4096), (8, 2), (60_000, 4096)])
def test_a_run_of_nul_bytes_is_damage(saved, name, rows, run):
    lines = [f"{at},{at % 9}\n" for at in range(rows)]
    cut = rows * 3 // 4
    text = "".join(["id,x\n", *lines[:cut], f"{cut},1", "\0" * run, "7\n", *lines[cut + 2 :]])
    path = saved(text, name)
    options = {"delimiter": ","} if (name, run) == ("data.txt", 2) else {}
    found = tfx_inspect.verify(path, **options)
    assert [(f.kind, f.index, f.offset, f.line) for f in found.faults] == [
        ("nul-bytes", cut, None, cut + 2)
    ]
    kept = tfx_inspect.load(path, on_error="skip", **options).to_pandas()
    assert kept["x"].tolist() == [at % 9 for at in range(rows) if at not in (cut, cut + 1)]


def test_nul_bytes_anywhere_make_up_no_value(saved):
    rows = [[str(at), f"Plzeň {at}", f"a,\n{at}"] for at in range(30)]
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows([["id", "town", "note"], *rows])
    whole, draw = text.getvalue().encode(), random.Random(0)
    for start in range(0, len(whole) - 2, 29):
        end = min(start + draw.choice((4, 30, 100)), len(whole))
        path = saved(whole[:start] + bytes(end - start) + whole[end:])
        found = tfx_inspect.verify(path)
        assert not found.ok, start
        if found.records:
            data = tfx_inspect.load(path, on_error="skip")
            assert all([str(r["id"]), r["town"], r["note"]] in rows for r in data), start
            assert found.records >= 30 - 2 - (end - start) // 18, start


@pytest.mark.parametrize(
    "content",
    [
        bytes(4096),
        bytes(4096) + b"5\n6,7\n",
        b"a,b\n" + bytes(99),
        gzip.compress(b"a\n1\n" * 99)[:-9],
    ],
    ids=["all", "header", "rows", "gzip"],
)
def test_a_file_with_nothing_readable_is_damaged(saved, content):
    found = tfx_inspect.verify(saved(content))
    assert (found.records, repr(found)[:7]) == (0, "Damaged")


def test_a_run_longer_than_any_row(saved, monkeypatch):
    monkeypatch.setattr(opening, "LONGEST_ROW", 100)
    found = tfx_inspect.verify(saved("a,b\n1,2\n3," + "\0" * 1000 + "4\n5,6\n"))
    assert (found.records, [fault.line for fault in found.faults]) == (2, [3])


def test_a_ragged_row_is_damage(saved):
    path = saved(RAGGED)
    finding = codes(tfx_inspect.inspect(path))["ragged-row"]
    assert (finding.severity, finding.count) == ("error", 2)
    assert [(at.index, at.offset, at.line) for at in finding.records] == [
        (1, None, 3),
        (3, None, 5),
    ]
    data = tfx_inspect.load(path)
    assert (data[2]["a"], data[4]["a"]) == (3, 5)
    with pytest.raises(DamagedDataError, match="record 1 on line 3: The row has 1 cell"):
        list(data)
    skipping = tfx_inspect.load(path, on_error="skip")
    assert [(r["a"], r.address.index) for r in skipping] == [(1, 0), (3, 2), (5, 4)]
    assert [fault.line for fault in tfx_inspect.verify(path, ragged_rows="pad").faults] == [5]
    assert tfx_inspect.verify(path, ragged_rows="skip").ok


def test_clean_rejects_a_ragged_row_when_asked(saved, tmp_path):
    with pytest.raises(DamagedDataError, match="add ragged-row to drop"):
        tfx_inspect.clean(saved(RAGGED), tmp_path / "out", drop="duplicates")
    done = tfx_inspect.clean(saved(RAGGED), tmp_path / "out", drop="ragged-row")
    assert (done.kept, done.dropped) == ({"all": 3}, {"ragged-row": 2})
    assert [record["a"] for record in tfx_inspect.load(tmp_path / "out")] == [1, 3, 5]


@pytest.mark.parametrize("title", ["", "Sales\n\n"])
def test_each_row_has_the_line_that_the_csv_module_counts(saved, title):
    draw = random.Random(1)
    rows = (f'{at},"x{draw.choice(["", "", chr(10), chr(10) * 2])}y"\n' for at in range(50_000))
    body = "".join(row + "\n" * (draw.random() < 0.0001) for row in rows)
    reader, expected, last = csv.reader(io.StringIO(body)), [], 0
    for row in reader:
        expected += [last + 2 + title.count("\n")] if row else []
        last = reader.line_num
    data = tfx_inspect.load(saved(f"{title}n,text\n{body}"))
    picked = data.where("n % 997 = 0")
    assert [(r.address.offset, r.address.line) for r in picked] == [
        (None, n) for n in expected[::997]
    ]
    assert all(r.address.line == expected[r["n"]] for r in data.sample(20))


def test_a_byte_is_given_only_where_there_is_one(saved, tmp_path):
    frame = pd.DataFrame({"x": [*range(50), 3], "y": [f"t{n}" for n in [*range(50), 3]]})
    frame.to_parquet(tmp_path / "a.parquet")
    for path, lines in (
        (saved(frame.to_csv(index=False)), [5, 52]),
        (tmp_path / "a.parquet", [None] * 2),
    ):
        tfx_inspect.inspect(path, identity="y").save(tmp_path / "report.json", overwrite=True)
        records = codes(tfx_inspect.inspect(tmp_path / "report.json"))["duplicates"].records
        assert [(at.offset, at.line) for at in records] == [(None, line) for line in lines]


GERMAN = "Köln|1.234\nUlm|5\n".encode("cp1252")
OPTIONS = {"delimiter": "|", "decimal": ",", "encoding": "cp1252", "column_names": ["town", "n"]}


def test_the_options_mean_the_same_in_every_way_in(saved):
    path = saved(GERMAN)
    config = saved("".join(f"{k} = {json.dumps(v)}\n" for k, v in OPTIONS.items()), "c.toml")
    data = tfx_inspect.load(path, **OPTIONS)
    assert list(map(dict, data)) == [{"town": "Köln", "n": 1234}, {"town": "Ulm", "n": 5}]
    assert tfx_inspect.verify(path, **OPTIONS).records == 2
    for source, options in ((path, OPTIONS), (path, {"config": config}), (data, OPTIONS)):
        rows = tfx_inspect.inspect(source, **options).contents.rows
        assert {row.cells["n"].values[0] for row in rows} == {"1234", "5"}
    rows = tfx_inspect.inspect(path, config=config, decimal=".").contents.rows
    assert {row.cells["n"].values[0] for row in rows} == {"1.234", "5.0"}


def test_an_option_that_cannot_apply_is_refused(saved, tmp_path):
    pd.DataFrame({"a": [1]}).to_parquet(other := tmp_path / "a.parquet")
    with pytest.raises(InspectError, match="--delimiter.* applies to CSV files alone"):
        tfx_inspect.load(other, delimiter=";")
    with pytest.raises(InspectError, match="Give decimal= to load"):
        tfx_inspect.inspect(tfx_inspect.load(saved(RAGGED)), decimal=",")
    (tmp_path / "folder").mkdir()
    assert (
        tfx_inspect.verify(saved("a^b\nx^y\n", "folder/a.csv").parent, delimiter="^").records == 1
    )
    text = tfx_inspect.load(saved("a^b\nx^y\n", "a.txt"), delimiter="^")
    assert tfx_inspect.verify(text, delimiter="^").records == 1
    with pytest.raises(TypeError, match="Did you mean 'delimiter'"):
        tfx_inspect.load(other, delimeter=";")
    with pytest.raises(InspectError, match="c.toml: decimal"):
        tfx_inspect.inspect(other, config=saved('decimal = ";"', "c.toml"))
    # One config file serves the CSV and what is made from it.
    report = tfx_inspect.inspect(other, config=(config := saved('delimiter = ";"', "c.toml")))
    assert tfx_inspect.inspect(report, config=config).findings == report.findings
    with pytest.raises(InspectError, match="delimiter cannot be applied"):
        tfx_inspect.inspect(report, delimiter=";")


# Each file brings about a message that quotes 918, or the number that is made from it.
QUOTING = {
    "title": "Report 918\na,b\n1,2\n",
    "text among numbers": "a\n1\n2\n3\nx918\n",
    "mixed marks": "a;b\n918,5;x\n918.5;y\n",
    "doubtful comma": 'a,b\n"918,2",0.5\n',
    "assumed mark": 'a,b\n"1,918",0.5\n',
    "ambiguous mark": 'a,b\n"1,918",x\n',
    "no header": "918.1,x\n4.9,y\n",
    "repeated name": "x918,x918,b\np,q,r\n",
    "totals": "a,b\nx,1\ny,2\nTotal,918\n",
    "replaced header": "x918,b\n1,2\n",
    "other columns": "x918,b\np,q\n",
}


@pytest.mark.parametrize("name", QUOTING)
def test_redaction_leaves_the_content_out_of_every_message(saved, tmp_path, name):
    paths = [saved(QUOTING[name])]
    paths += [saved("a,b\np,q\n", "more.csv")] if name == "other columns" else []
    options = {"column_names": "p,q"} if name == "replaced header" else {}

    def said(**more):
        with warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("always")
            try:
                told = [f.message for f in tfx_inspect.inspect(paths, **options, **more).findings]
            except InspectError as error:
                told = [str(error), str(error.__context__)]
        return " ".join([*told, *(str(w.message) for w in caught)]).replace(str(tmp_path), "")

    assert "918" in said()
    assert "918" not in said(redact=True)
    assert "918" not in said(config=saved("redact = true", "c.toml"))


def test_redaction_holds_for_damage_and_losses(saved):
    rows = [f"1234567.{at},00918" for at in range(10, 99)]
    report = tfx_inspect.inspect(saved(column([*rows, "918", "918\0\0,1"], "a,b")), redact=True)
    assert {"ragged-row", "corrupt-record", "lost-by-tfx"} <= codes(report).keys()
    assert not any(
        text in f.message for f in report.findings for text in ("00918", "'918", "34567")
    )


def test_a_tf_dataset_tells_of_its_rounding(saved):
    pytest.importorskip("tensorflow")
    with pytest.warns(tfx_inspect.InspectWarning, match="'amount' are rounded"):
        records = tfx_inspect.load(saved(column(AMOUNTS))).to_tf_dataset()
    assert [record["amount"].numpy() for record in records] == list(map(np.float32, AMOUNTS))
