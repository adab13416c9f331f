"""What holds for every check: it declares its needs, documents itself, and reads little."""

import contextlib
from collections import Counter
from pathlib import Path

import pytest

from tests.checks.blaming import saved
from tests.checks.faults import FAULTS, planted, rows
from tests.writing import write
from tfx_inspect.checks import catalog
from tfx_inspect.checks.explaining import TITLES, sections
from tfx_inspect.checks.registry import CODES, all_checks, check_named
from tfx_inspect.cli import main
from tfx_inspect.findings.checking import run_checks
from tfx_inspect.findings.measuring import scan_source
from tfx_inspect.formats import reader
from tfx_inspect.options.declarations import Options
from tfx_inspect.sources.resolve import resolve


def faulty(make, count=60):
    """Two splits with every fault of such data, and some copies."""
    train = make(count)
    for at, (_, change) in enumerate(FAULTS[make]):
        train = planted(train, change, {at})
    return [*train, *train[40:43]], [*make(30, seed=1), *train[50:53]]


def test_each_module_is_the_check_of_its_name():
    modules = {path.stem for path in Path(catalog.__file__).parent.glob("[a-z]*.py")}
    assert modules == {code.replace("-", "_") for code in CODES}
    assert [check.code for check in all_checks()] == CODES


@pytest.mark.parametrize("make", FAULTS)
def test_a_check_alone_finds_what_it_finds_among_all(tmp_path, make):
    def found(checks, **more):
        groups = run_checks(scan_source(source, Options(0), checks=checks, **more), checks).groups
        return Counter(
            (g.check.code, c.problem.name, c.feature, c.count) for g in groups for c in g.cases
        )

    source = resolve(saved(tmp_path, *faulty(make)))
    alone = sum((found([check], outputs=()) for check in all_checks()), Counter())
    assert alone and alone == found(all_checks())


def test_what_no_check_needs_is_not_measured(tmp_path):
    def measured(*codes):
        scan = scan_source(source, Options(), checks=list(map(check_named, codes)), outputs=())
        split = scan.splits["train"]
        return {need.__name__ for need in split.measured}, bool(split.accumulators)

    source = resolve(saved(tmp_path, *faulty(rows)))
    assert measured("mixed-kinds") == (set(), False)
    assert measured("duplicates", "split-overlap") == ({"Copies"}, False)
    assert measured("near-duplicates") == (set(), True)
    ignoring = scan_source(source, Options(ignore=("label-leak",))).splits["train"].measured
    assert "LabelledSample" not in {need.__name__ for need in ignoring}


@pytest.mark.parametrize("check", all_checks(), ids=CODES)
def test_explain(check, capsys):
    assert [title for title, _ in sections(check)] == list(TITLES)
    assert main(["explain", check.code]) == 0
    printed = capsys.readouterr().out
    assert all(f"{check.code}/{problem.name}" in printed for problem in check.problems)


@pytest.mark.parametrize("is_small", [True, False])
@pytest.mark.parametrize(
    ("arguments", "most"),
    [
        (["check", "--rule", "weight < 90"], 2),
        (["report", "-o", "report.html"], 2),
        (
            [
                "clean",
                "-o",
                "out",
                "--where",
                "label != 3",
                "--rule",
                "weight < 90",
                "--drop",
                "ALL",
            ],
            3,
        ),
    ],
)
def test_how_often_the_data_is_read(tmp_path, monkeypatch, arguments, most, is_small):
    """Data that is not small has a first look too, which here is its first file of each split."""
    monkeypatch.chdir(tmp_path)
    train, held_out = faulty(rows, 300)
    saved(Path("data"), train[::-1], held_out)
    if not is_small:
        for split in ("train", "eval"):
            write(Path("data", split, "a"), rows(25, seed=len(split)))
        monkeypatch.setattr("tfx_inspect.first_look.presample._MAX_FILES", 1)
    read, opened = Counter(), reader.open_data

    @contextlib.contextmanager
    def counting(file):
        with opened(file) as stream:
            yield stream
            read[file.path] += stream.tell()

    monkeypatch.setattr(reader, "open_data", counting)
    codes = ",".join(check.code for check in all_checks() if check.blames)
    assert main([arguments[0], "data", *(codes if a == "ALL" else a for a in arguments[1:])]) < 2
    size = Path("data/train/data").stat().st_size
    assert size < read["data/train/data"] <= most * size
