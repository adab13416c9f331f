"""Skimming in C gives what reading each row in Python gives, on clean and on odd files."""

import random

import numpy as np
import pytest

from tfx_inspect.csv_input import skimming, table
from tfx_inspect.csv_input.conversion import plan_conversions
from tfx_inspect.csv_input.messages import CsvProblem, worded
from tfx_inspect.csv_input.numbers import Form
from tfx_inspect.csv_input.options import CsvOptions
from tfx_inspect.records import kernels

pytestmark = pytest.mark.skipif(not kernels.is_native(), reason="needs the C extension")

COLUMNS = [
    lambda draw: str(draw.randrange(-50, 5000)),
    lambda draw: draw.choice(("", "1e-05", f"{draw.gauss(0, 9):.4f}")),
    lambda draw: str(draw.randrange(10**12)),
    lambda draw: draw.choice(("Oslo", "東京", '"a, b"', '"5"" pipe"', '"two\nlines"', "")),
]
ODD_CELLS = [
    *(
        "NA",
        " ",
        "007",
        "1_000",
        "+5",
        '"1,5"',
        "16777217",
        "1234567.05",
        "1e39",
        "1.",
        "-",
        "9" * 19,
        "$5",
    ),
    *(
        '5" pipe',
        '"open',
        '"a" b',
        ' "a"',
        '"a\r\nb"',
        "a\0",
        "1\0\0007",
        '"a\\"b"',
        "é" * 300,
        "a,b",
    ),
    '"x,1,1,1\n1,1,1,y"',
]
ODD_LINES = [
    "",
    ",,,",
    " ,\u3000,,",
    "a,b,c,d",
    "\ufeff1,1.5,1,x",
    "1,1.5,1,x,",
    "1,1.5,1,x\r1,2,3,y",
]


def text_of(seed):
    draw = random.Random(seed)
    rows = [[column(draw) for column in COLUMNS] for _ in range(600)]
    if draw.random() < 0.7:
        draw.choice(rows)[draw.randrange(4)] = ODD_CELLS[seed % len(ODD_CELLS)]
    lines = ["a,b,c,d", *map(",".join, rows)]
    if draw.random() < 0.5:
        lines.insert(draw.randrange(1, len(lines)), draw.choice(ODD_LINES))
    if draw.random() < 0.3:
        lines += ["Total,1.5,1,x", *[",,,"] * draw.choice((0, 500))]
    end = draw.choice(("\n", "\r\n"))
    return end.join(lines) + draw.choice((end, ""))


def outcome(path):
    try:
        found = table.survey_table(path, CsvOptions())
    except CsvProblem as problem:
        return str(problem)
    columns = found.columns
    numeric = {
        name for name, each in columns.items() if each.numbers and Form.TEXT not in each.first
    }
    plans = plan_conversions(columns, numeric, ",", None, found.remarks)
    return (
        plans,
        found.remarks,
        [(c.longest, c.is_surely_text or c.numbers) for c in columns.values()],
        found.places.lines_of(np.arange(found.places.count)).tolist(),
        found.damaged,
    )


def test_it_changes_nothing_but_the_time(tmp_path, monkeypatch):
    for module, name, size in (
        (table, "_BATCH_CHARACTERS", 300),
        *((skimming, name, 3000) for name in ("_FIRST_BLOCK", "_BLOCK")),
        (skimming, "_LEFT_BYTES", 100),
    ):
        monkeypatch.setattr(module, name, size)
    path, skimmed = tmp_path / "data.csv", []
    layout = table.find_layout(["a,b,c,d\n", "1,2,3,4\n"], CsvOptions())
    monkeypatch.setattr(table, "find_layout", lambda *_: layout)  # It would take most of the time.

    def counted(lines, rows, surveys):
        before = rows.places.count
        skimming.skim(lines, rows, surveys)
        skimmed.append(rows.places.count - before)

    for seed in range(120):
        path.write_bytes(text_of(seed).encode())
        monkeypatch.setattr(table, "skim", lambda *_: None)
        expected = outcome(path)
        monkeypatch.setattr(table, "skim", counted)
        assert outcome(path) == expected, seed
    assert sum(skimmed) > 0.7 * 120 * 600


def test_text_at_the_top_of_a_column_of_numbers_is_told_of(tmp_path):
    rows = [f"{'pending' if at < 250 else at},{'x' * 60}" for at in range(30_000)]
    (path := tmp_path / "data.csv").write_text("\n".join(["a,b", *rows]))
    remarks = outcome(path)[1]
    assert "all of column 'a' is read as text" in worded(remarks.warnings[0], redact=False)
