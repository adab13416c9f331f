"""One file in, and what TFX's own parsing rules make of the result."""

import bz2
import csv
import gzip
import io
import lzma
import tracemalloc
import zipfile

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.writing import write
from tfx_inspect import InspectError
from tfx_inspect.csv_input.options import CsvOptions
from tfx_inspect.csv_input.prepare import prepare_csv

TABLE = [
    ["id", "city", "price", "size"],
    ["1", "Köln, Süd", "1234.5", '5" pipe'],
    ["2", "Gießen", "-0.25", "two\nlines"],
    ["3", "Oslo", "", "plain"],
]


def written(table=TABLE, **dialect):
    text = io.StringIO()
    csv.writer(text, **{"lineterminator": "\n", **dialect}).writerows(table)
    return text.getvalue()


CLEAN = written()


def as_tfx_reads(prepared):
    (file,) = prepared.folder.glob(prepared.patterns[0])
    header, _, body = file.read_bytes().decode().partition("\n")
    assert body.count('"') % 2 == 0
    return [header.strip().split(","), *filter(None, csv.reader(io.StringIO(body, newline="")))]


@pytest.fixture(scope="module")
def prepare(tmp_path_factory):
    folder = tmp_path_factory.mktemp("csv")

    def run(content, **options):
        data = content if isinstance(content, bytes) else content.encode()
        (folder / "data.csv").write_bytes(data)
        prepared = prepare_csv(folder / "data.csv", CsvOptions(**options), staging_dir=folder / "s")
        assert (folder / "data.csv").read_bytes() == data
        return prepared

    return run


MESSY = {
    "semicolons": (written(delimiter=";"), "separator from ';'"),
    "tabs": (written(delimiter="\t"), "separator from '\\t'"),
    "pipes": (written(delimiter="|"), "separator from '|'"),
    "hive": (written(delimiter="\x01"), "separator"),
    "sep line": ("sep=;\n" + written(delimiter=";"), "skipped 1 line"),
    "decimal commas": (written(delimiter=";").replace(".", ","), "decimal comma"),
    "thousands": (CLEAN.replace("1234.5", '"1,234.5"'), "plain numbers in 'price'"),
    "spaced thousands": (CLEAN.replace("1234", "1\xa0234").replace("-", "−"), "plain numbers"),
    "bom": (CLEAN.encode("utf-8-sig"), "byte-order mark"),
    "utf-16": (written(delimiter="\t").encode("utf-16"), "converted utf-16"),
    "utf-32": (CLEAN.encode("utf-32"), "converted utf-32"),
    "crlf": (CLEAN.replace("\n", "\r\n"), "inside cells"),
    "cr": (CLEAN.replace("\n", "\r"), "CR line ends"),
    "all quoted": (written(quoting=csv.QUOTE_ALL), "around the column names"),
    "padded header": (CLEAN.replace("id,city,price", " id , city,price\xa0"), "column names"),
    "padded cells": (
        written(delimiter="|").replace("|", ", ").replace("Köln, Süd", '"Köln, Süd"'),
        "spaces around cells",
    ),
    "blank rows": ("\n" + CLEAN.replace("\n3", "\n,,,\n  \n3") + ",,,\n\x1a", "4 blank rows"),
    "title": ("Sales\n" + CLEAN, "starting with 'Sales'"),
    "padded title": ('Sales "24,,,\n,,,\n' + CLEAN, "skipped 2 lines"),
    "export details": ("Exported,2024-01-02,,\nBy,Ann,,\n" + CLEAN, "skipped 2 lines"),
    "comments": ("# Made by a, b\n# on Monday\n" + CLEAN, "skipped 2 lines"),
    "title with a comma": ("Sales, 2024\n" + written(delimiter=";"), "skipped 1 line"),
    "group names": ("Where,,What,\n" + CLEAN, "skipped 1 line"),
    "empty columns": (written([row + ["", ""] for row in TABLE]), "2 empty columns"),
    "separators after rows": (written(TABLE[:1] + [r + [""] for r in TABLE[1:]]), "3 rows"),
    "separator after header": (CLEAN.replace("size", "size,"), "1 empty column"),
    "joined files": (CLEAN.replace("\n3", "\nid,city,price,size\n3"), "1 repeated header"),
    "stray quote": (CLEAN.replace('"5"" pipe"', '5" pipe'), "stray quote marks as text"),
    "unescaped quote": (CLEAN.replace('""', '"'), "first on line 2"),
    "backslash": (CLEAN.replace('""', '\\"'), "as a quote mark"),
    "nul": (CLEAN.replace("Oslo", "Oslo\0"), "NUL"),
    "na": (CLEAN.replace("Oslo,", "Oslo,NA"), "'NA' as a missing value in 'price'"),
    "space for missing": (CLEAN.replace("Oslo,", "Oslo, "), "cells of spaces"),
    "gzip": (gzip.compress(CLEAN.encode()), "decompressed gzip"),
    "bzip2": (bz2.compress(CLEAN.encode()), "decompressed bzip2"),
    "xz": (lzma.compress(CLEAN.encode()), "decompressed xz"),
}


@pytest.mark.parametrize("name", MESSY)
def test_a_messy_file_gives_the_clean_records_and_says_what_changed(prepare, name):
    content, note = MESSY[name]
    prepared = prepare(content)
    assert as_tfx_reads(prepared) == TABLE
    assert note in " ".join(prepared.notes)
    assert prepared.warnings == ()


@pytest.mark.parametrize(
    "content",
    [
        CLEAN,
        "a,b\r\n1.125 ,x\r\n\r\n2.250 , y",
        "id,tags\n1,a|b|c\n2,d;e\n",
        "country,2019,2020\nA,1,2\nB,3,4\n",
        "0,1,2\n5,6,7\n",
        "#colour,n\n#fff,1\n#000,2\nred,3\n",
        "code\nx\n#1\ny\n1\n",
        "first name\nAnn Lee\nBob Ray\n",
        'a\n""\n1\n',
        "a,b,c\nx,,\ny,,\n",
        "country,n\nNA,1\nDE,2\n",
        'a,b\n1,"x\r\ny"\n',
        'a,b\n1,"' + "l; m; n\n" * 900 + '"\n2,x\n',
    ],
    ids=lambda content: content[:20],
)
def test_a_clean_file_is_read_where_it_is(prepare, content):
    prepared = prepare(content)
    assert prepared.folder / prepared.patterns[0] == prepared.files[0]
    assert prepared.notes == prepared.warnings == ()


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        ('a,b\n"Big" Jim,"x, y"\n', [["a", "b"], ['"Big" Jim', "x, y"]]),
        ('a,b\n"Big" and "Small",1\n', [["a", "b"], ['"Big" and "Small"', "1"]]),
        ('a,b\n"say "hi" now, ok",1\n', [["a", "b"], ['say "hi" now, ok', "1"]]),
        ('a,b\n"open,1\nx,2\n"y",3\n', [["a", "b"], ['"open', "1"], ["x", "2"], ["y", "3"]]),
        ('"net, total","p\nq"\n1,2\n', [["net total", "p q"], ["1", "2"]]),
        (",a\n0,x\n", [["column_1", "a"], ["0", "x"]]),
        ("price\n1,5\n2\n", [["price"], ["1.5"], ["2"]]),
        ("Report\n\nprice\n1\nNA\n", [["price"], ["1"], [""]]),
        ("Report,2024\n\na,b\n1,5\n", [["a", "b"], ["1", "5"]]),
        ("a,b\n\nkg,m\n1,2\n", [["a", "b"], ["kg", "m"], ["1", "2"]]),
        ("x y z\n1  2 3\n", [["x", "y", "z"], ["1", "2", "3"]]),
        ("a;b\n1.234,5;12.000\n", [["a", "b"], ["1234.5", "12000"]]),
        ('a,b\n"1,234",x\n"1,23,456",y\n', [["a", "b"], ["1234", "x"], ["123456", "y"]]),
        ("ip;n\n192.168.100.200;1\n", [["ip", "n"], ["192.168.100.200", "1"]]),
    ],
)
def test_awkward_tables(prepare, content, expected):
    assert as_tfx_reads(prepare(content)) == expected


@pytest.mark.parametrize(
    ("encoding", "words"),
    [
        ("cp1252", "José,São_Paulo,it’s,20_°C"),
        ("cp1250", "Plzeň,Łódź"),
        ("cp1251", "Москва,цена"),
        ("cp932", "名前,価格,ラーメン"),
    ],
)
@pytest.mark.parametrize("above", [0, 40_000])
def test_a_code_page_is_refused_until_it_is_named(prepare, encoding, words, above):
    table = [["name", "n"], *[["xxxxxx", "0"]] * above, *([word, "1"] for word in words.split(","))]
    content = written([*table, *table[1 : above + 1]]).encode(encoding)
    with pytest.raises(InspectError, match=f"line {above + 2} is not valid utf-8.*--encoding"):
        prepare(content)
    assert as_tfx_reads(prepare(content, encoding=encoding))[: len(table)] == table


@pytest.mark.parametrize("encoding", ["utf-16-le", "utf-16-be", "utf-32-le", "utf-32-be"])
def test_wide_text_needs_its_mark_or_its_name(prepare, encoding):
    for options in ({}, {"encoding": encoding[:6]}):
        with pytest.raises(InspectError, match=r"line \d.*--encoding"):
            prepare(CLEAN.encode(encoding), **options)
    assert as_tfx_reads(prepare(CLEAN.encode(encoding), encoding=encoding)) == TABLE
    # The mark comes first, so that one name serves a folder in which only some files have one.
    assert as_tfx_reads(prepare(f"\ufeff{CLEAN}".encode(encoding), encoding="cp1250")) == TABLE


@pytest.mark.parametrize(
    ("content", "message", "options", "expected"),
    [
        (
            'a,b\nx,1\ny,"1,234"\n',
            r"line 3 has '1,234'.*decimal=',' \(--decimal ,\)",
            {"decimal": ","},
            "a,b x,1 y,1.234",
        ),
        ("a;b\ny;1,234\n", r"1234 with decimal='\.'", {"decimal": "."}, "a,b y,1234"),
        (
            "a,b,a\n1,2,3\n",
            "line 1 .* column 1 and column 3 'a'.*--column-names.*a,b,a_3",
            {"column_names": "a,b,c"},
            "a,b,c 1,2,3",
        ),
        (
            "a,b\n1,2\n3\n",
            "line 3 has 1 cell where line 1 has 2.*--ragged-rows pad",
            {"ragged_rows": "pad"},
            "a,b 1,2 3,",
        ),
        (
            'a,b\n"1\n",2\n3,4,5\n',
            "line 4 has 3 cells.*--ragged-rows skip",
            {"ragged_rows": "skip"},
            "a,b 1\n,2",
        ),
        (
            "a,b\nr,x,y\nq,z,w\nq,1,2\n",
            "no row has the 2 cells of line 1.*--header-line",
            {"header_line": 3},
            "q,z,w q,1,2",
        ),
        (
            "5.1,x\n4.9,y\n",
            "line 1 looks like data.*--column-names",
            {"column_names": ["a", "b"]},
            "a,b 5.1,x 4.9,y",
        ),
        ("5.1,x\n", "--header-line 0", {"header_line": 0}, "column_1,column_2 5.1,x"),
        ("a,7\nx,1\n", "--header-line 1", {"header_line": 1}, "a,7 x,1"),
        ("a,b;c\n1,5;2\n", "equally well.*--delimiter ';'", {"delimiter": ";"}, "a b,c 1.5,2"),
        (
            "name\nLee, Ann\nRay, Bo\n",
            "line 2 .*--delimiter tab",
            {"delimiter": "tab"},
            "name Lee, Ann Ray, Bo",
        ),
        (
            "a,b\n1,Iğdır\n".encode("cp1254"),
            "line 2 is not valid utf-8.*--encoding",
            {"encoding": "cp1254"},
            "a,b 1,Iğdır",
        ),
    ],
)
def test_an_ambiguity_names_the_option_that_settles_it(
    prepare, content, message, options, expected
):
    with pytest.raises(InspectError, match="data.csv: .*" + message):
        prepare(content)
    assert " ".join(map(",".join, as_tfx_reads(prepare(content, **options)))) == expected


@pytest.mark.parametrize(
    ("content", "warning"),
    [
        ("zip,n\n10115,1\n01067,2\n", "'zip' as numbers and drop their leading zeros: line 3"),
        ("a,b\n2024_01,1\n", "underscores"),
        ("a\n0.5\n16777217\n", "line 3 has '16777217', which becomes 16777216.0"),
        ("a\n" + "0.123456789\n" * 50_000 + "1e39\n", "line 50002 has '1e39', which becomes inf"),
        ("a\n" + "123456.5\n" * 50_000 + "1234567.05\n" + "1.5\n" * 9000, "becomes 1234567.0"),
        ("a\n1\n2\n#DIV/0!\n", "as text, because line 4 has '#DIV/0!'"),
        ("a\n$1\n(2.5)\n", "as text, because line 2"),
        ("a\n1\n2\n99999999999999999999\n", "up to 64 bits"),
        ("a;b\n1,5;x\n2.5;y\n", "mixes decimal marks"),
        ('a,b\n"1,234",0.5\n', "A decimal point was assumed, as in the other columns"),
        ("a;b\n1.234;x\n", "1234 with decimal=','"),
        ('a,b\n"1,2",0.5\n', "column 'a' stays text"),
        ('a,b\n1,"open\n2,x\n3,5"\n', "lines 2 to 4 each look like a row"),
        ('a,b\n1,x\n2,"cut sh', "line 3 opens a quote"),
        ("a,b\nx,1\ny,2\nTotal,3\n", "line 4 looks like a row of totals"),
        ("a,b\nx,y\nLee, Ann,\n", "line 3 ends in more separators"),
        ("tags\na|b\nc|d\n", "line 1 was taken for a title"),
    ],
    ids=lambda value: ascii(value[:20]),
)
def test_losses_and_guesses_get_a_warning(prepare, content, warning):
    (found,) = prepare(content).warnings
    assert warning in found


def test_long_numbers_that_survive_get_no_warning(prepare):
    assert prepare("id,x\n1400269500123,0.123456789012\n2,500000000.0\n").warnings == ()


def test_other_files_are_named_for_what_they_are(prepare, tmp_path):
    pd.DataFrame({"a": [1]}).to_parquet(tmp_path / "table")
    with zipfile.ZipFile(tmp_path / "book", "w") as book:
        book.writestr("[Content_Types].xml", "<Types/>")
    for content, message in [
        (write(tmp_path / "raw", [{"a": 1}]).read_bytes(), "a TFRecord file"),
        (write(tmp_path / "packed", [{"a": 1}], "gzip").read_bytes(), "a TFRecord file"),
        ((tmp_path / "table").read_bytes(), "a Parquet file"),
        ((tmp_path / "book").read_bytes(), "an Excel"),
        ('{"a": 1, "b": 2}\n{"a": 2, "b": 3}\n', "JSON"),
        ("\n<!DOCTYPE html>\n<p>a,b</p>\n", "HTML"),
        (bytes(range(256)) * 4, "binary data"),
        (bytes(500), "NUL bytes"),
        ("a,b\n1,2\n3\0\0\0,4\n", "line 3 has NUL bytes"),
        (gzip.compress(CLEAN.encode())[:-12], "cut short"),
        ("a,b\n1,é\n".encode() + "2,é\n".encode("cp1252"), "line 3.*mixes several"),
        (CLEAN.encode("utf-16")[:-1], "not valid utf-16"),
        ("", "is empty"),
        ("\ufeff\n ,\n", "is empty"),
        ("a,b\n,\n", "a header but no rows"),
    ]:
        with pytest.raises(InspectError, match=message):
            prepare(content)


@pytest.mark.parametrize(
    "options",
    [
        {"delimiter": ";;"},
        {"decimal": "'"},
        {"encoding": "hex"},
        {"encoding": "ascii"},
        {"header_line": -1},
        {"header_line": 99},
        {"column_names": ["a", "a"]},
        {"column_names": ["a"]},
        {"ragged_rows": "fix"},
    ],
    ids=str,
)
def test_a_wrong_option_is_named_in_both_forms(prepare, options):
    (name,) = options
    with pytest.raises(InspectError, match=f"{name}.*--{name.replace('_', '-')}"):
        prepare(CLEAN, **options)


@given(
    st.lists(st.tuples(st.text('ab ,;|"\n\t#é\\'), st.text('ab ,;|"\n\t#é\\')), min_size=1),
    st.sampled_from(",;\t|"),
    st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
    st.sampled_from(["utf-8", "utf-8-sig", "utf-16"]),
)
def test_whatever_the_csv_module_writes_comes_back(prepare, rows, delimiter, quoting, encoding):
    table = [["left", "n", "right"], *([a, str(n), b] for n, (a, b) in enumerate(rows))]
    content = written(table, delimiter=delimiter, quoting=quoting).encode(encoding)
    assert as_tfx_reads(prepare(content)) == table


@given(st.text('a1,;."\n\r #\\', max_size=40), st.sampled_from(["error", "pad", "skip"]))
def test_any_text_gives_a_table_or_a_clear_error(prepare, content, ragged_rows):
    try:
        table = as_tfx_reads(prepare(content, ragged_rows=ragged_rows))
    except InspectError as error:
        assert "data.csv: " in str(error)
    else:
        assert len(table) > 1
        assert {len(row) for row in table} == {len(set(table[0]))}


def test_memory_does_not_grow_with_the_file(tmp_path):
    (tmp_path / "big.csv").write_text("a;b\n" + f"1,5;{'x' * 2000}\n" * 15_000)
    tracemalloc.start()
    prepared = prepare_csv(tmp_path / "big.csv", staging_dir=tmp_path / "staging")
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 12_000_000
    assert next(prepared.folder.iterdir()).stat().st_size > 30_000_000


def test_real_files_match_pandas(corpus, tmp_path):
    for file in sorted(corpus.glob("csv/*/*")):
        encoding = "cp949" if "\ufffd" in file.read_text("utf-8", "replace") else None
        expected = pd.read_csv(file, dtype=str, keep_default_na=False, encoding=encoding)
        options = CsvOptions(encoding=encoding)
        table = as_tfx_reads(prepare_csv(file.parent, options, staging_dir=tmp_path))
        assert table == [list(expected), *expected.values.tolist()], file
