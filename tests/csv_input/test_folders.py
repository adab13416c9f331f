"""Which files are taken, and where TFX is sent for them."""

import gzip
import os
import subprocess
import sys
from pathlib import Path

import pytest

from tfx_inspect import InspectError
from tfx_inspect.csv_input.options import CsvOptions
from tfx_inspect.csv_input.prepare import prepare_csv

CLEAN, MESSY = "a,b\n1,2\n", "a;b\n1;2\n"


@pytest.fixture(autouse=True)
def staging(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    return tmp_path / "cache" / "tfx-inspect" / "csv"


def make(files, folder="data"):
    for name, content in files.items():
        path = Path(folder, name)
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())


def contents(prepared, pattern=None):
    return [f.read_text() for f in sorted(prepared.folder.glob(pattern or prepared.patterns[0]))]


def test_companions_are_left_out_and_possible_data_gets_a_warning(staging):
    hidden = {".DS_Store": "x", ".ipynb_checkpoints/a.csv": CLEAN, "~$a.csv": "x"}
    make({"a.csv": CLEAN, "b.csv": CLEAN, "README.md": "x", "c.xlsx": "x", "old/d.csv": CLEAN})
    prepared = prepare_csv("data")
    assert (prepared.folder, prepared.patterns) == (Path("data").absolute(), ("*.csv",))
    assert not staging.exists()
    assert prepared.notes == ("Ignored 'README.md'.",)
    assert [w.split("'")[1] for w in prepared.warnings] == [str(Path("old/d.csv")), "c.xlsx"]
    make(hidden)
    assert contents(prepare_csv("data")) == [CLEAN, CLEAN]
    assert contents(prepare_csv("data/**/*.csv")) == [CLEAN] * 3


@pytest.mark.parametrize("path", ["données [1]", "données [1]/a[0].csv", "données [1]/*.csv"])
def test_clean_files_that_tfx_cannot_name_are_linked_not_copied(path):
    make({"a[0].csv": CLEAN}, "données [1]")
    prepared = prepare_csv(path)
    (link,) = prepared.folder.glob(prepared.patterns[0])
    assert link.samefile("données [1]/a[0].csv")
    assert "[" not in str(link)


def test_files_that_differ_in_form_become_one_table():
    make(
        {
            "1.csv": CLEAN,
            "2.TSV": "b\ta\n4\t3\n",
            "3.csv.gz": gzip.compress(b"a;b\nNA;6\n"),
            "4.csv": "a,b\n",
            "5.csv.gz": CLEAN,
        }
    )
    prepared = prepare_csv("data")
    assert contents(prepared) == [CLEAN, "a,b\n3,4\n", "a,b\n,6\n", CLEAN]
    assert prepared.warnings == ("Left out '4.csv', for having no rows.",)


def test_the_copy_is_keyed_by_content_and_options(staging):
    make({"a.csv": "a;b\n1,234;2\n"})
    comma = CsvOptions(decimal=",")
    first = prepare_csv("data/a.csv", comma)
    (copy,) = first.folder.iterdir()
    written = copy.stat().st_mtime_ns
    os.utime("data/a.csv", (1, 1))
    assert prepare_csv("data/a.csv", comma).folder == first.folder
    assert copy.stat().st_mtime_ns == written
    assert contents(prepare_csv("data/a.csv", CsvOptions(decimal="."))) == ["a,b\n1234,2\n"]
    copy.rename(copy.with_name("moved"))
    assert contents(prepare_csv("data/a.csv", comma)) == ["a,b\n1.234,2\n"]

    make({"a.csv": "a;b\n1,235;2\n"})
    os.utime("data/a.csv", (1, 1))  # The same size and time, which is all that TFX looks at.
    assert prepare_csv("data/a.csv", comma).folder != first.folder
    assert len(list(staging.iterdir())) == 3


def test_a_failed_write_leaves_no_copy(staging):
    resource = pytest.importorskip("resource")
    make({"a.csv": MESSY + "1;2\n" * 5000})
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (1000, limits[1]))
    try:
        with pytest.raises(InspectError, match="Cannot write .* staging_dir"):
            prepare_csv("data")
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert list(staging.iterdir()) == []


def test_a_staging_folder_inside_the_input_is_not_taken_for_data():
    make({"a.csv": MESSY})
    first = prepare_csv("data/**/*.csv", staging_dir="data/staging")
    assert prepare_csv("data/**/*.csv", staging_dir="data/staging") == first
    assert prepare_csv("data", staging_dir="data/staging") == first


def test_split_and_span_patterns_keep_their_paths():
    make({"s1/train/a.csv": CLEAN, "s1/eval/a.csv": CLEAN})
    patterns = ("s{SPAN}/train/*", "s{SPAN}/eval/*")
    in_place = prepare_csv("data", patterns=patterns)
    assert (in_place.folder, in_place.patterns) == (Path("data").absolute(), patterns)

    # A later span may have other columns.
    make({"s2/train/a.csv.gz": gzip.compress(b"a;c\n1;2,5\n"), "s2/eval/a.csv": "a,c\n1,2\n"})
    prepared = prepare_csv("data", patterns=patterns)
    train = prepared.patterns[0]
    assert contents(prepared, train.format(SPAN=1)) == [CLEAN]
    assert contents(prepared, train.format(SPAN=2)) == ["a,c\n1,2.5\n"]
    (warning,) = prepared.warnings
    assert "'c' as float in 's{SPAN}/train/*' but as int in 's{SPAN}/eval/*'" in warning


@pytest.mark.parametrize(
    ("path", "arguments", "message"),
    [
        ("data/tarin.csv", {}, "does not exist. Did you mean .*train.csv"),
        ("data/*.tsv", {}, "No CSV file matches"),
        ("data", {}, "different columns. Only 'train.csv' has 'b'"),
        (".", {}, r"Deeper down are .*\*\*"),
        ("gs://bucket/a.csv", {}, "not a local path"),
        (None, {}, "Expected the path"),
        ("data/train.csv", {"patterns": ["*"]}, "not a folder"),
        ("data", {"patterns": ["eval/*"]}, "No CSV file matches .*eval"),
        ("data", {"patterns": ["../data/*"]}, "leads out of"),
        ("data/train.csv", {"staging_dir": "out [1]"}, "local staging_dir"),
        ("data/train.csv", {"staging_dir": "data/test.csv"}, "Cannot write"),
    ],
)
def test_mistakes_name_the_cause(path, arguments, message):
    make({"train.csv": MESSY, "test.csv": "a\n1\n"})
    with pytest.raises(InspectError, match=message):
        prepare_csv(path, **arguments)


def test_an_ambiguity_is_raised_before_tfx_is_imported():
    make({"a.csv": "a,a\n1,2\n"})
    script = (
        "import sys, tfx_inspect\n"
        "try: tfx_inspect.csv_example_gen('data')\n"
        "except tfx_inspect.InspectError: print({'tfx', 'tensorflow'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "set()\n"
