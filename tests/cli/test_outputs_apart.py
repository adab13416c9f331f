"""No output may become part of the input that it was made from."""

import contextlib
import glob
import os
from pathlib import Path
from random import Random

import pytest

import tfx_inspect
from tests.checks.blaming import table
from tests.pictures import encoded, photo
from tests.writing import write
from tfx_inspect.sources.artifacts import StoredArtifact
from tfx_inspect.sources.outputs import check_apart
from tfx_inspect.sources.resolve import resolve

DROP = "--drop duplicates"


@pytest.fixture
def tree(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    records = [each | {"text": "a b", "image": encoded(photo(8, 8), "PNG")} for each in table(5)]
    for name in ("d/Split-train/a.gz", "d/Split-eval/a.gz", "e/a-00000-of-00001.gz", "far/a.gz"):
        write(tmp_path / name, records, "gzip")
    (tmp_path / "e/link").symlink_to(tmp_path / "far")
    (tmp_path / "alias").symlink_to(tmp_path / "e")
    return lambda: sorted(tmp_path.rglob("*"))


@pytest.mark.parametrize(
    "line",
    [
        "export d/Split-train/* -o d/Split-train/out.tfrecord",
        "export d/Split-train/a.gz -o d/Split-train/.out.tfrecord",
        "export d --split train -o d/Split-eval/out.parquet",
        "export d -o d/{split}.jsonl",
        "export e -o e/deep/down/out.tfrecord --force",
        "export e -o alias/out.tfrecord",
        "export alias/*.gz -o e/out.tfrecord.gz",
        "export e -o far/out.tfrecord",
        "export e/*/*.gz -o far/out.tfrecord.gz",
        "export e/a@1 -o e/a-00001-of-00001.tfrecord",
        "export far e -o far/../far/out.csv",
        "export e --images e/pictures",
        "export e/* --images e/pictures",
        "sql e select(1) -o e/out.parquet",
        "vocab e text -o e/words.txt",
        "vocab d text -o d/Split-eval/vocab.txt",
        "report d -o d/Split-train/report.html",
        "report d/Split-train/a.gz -o d/Split-train/report.json",
        "repair e -o e/saved",
        "repair */a.gz -o new",
        "repair d/**/*.gz -o d/saved",
        f"clean d/* -o d/clean {DROP}",
        f"clean d/**/*.gz -o d/clean {DROP}",
        f"clean e* -o e2 {DROP}",
        f"clean far d -o d/new {DROP}",
    ],
)
def test_an_output_that_would_be_read_is_refused(cli, tree, line):
    before = tree()
    result = cli(*line.split())
    assert (result.status, tree()) == (2, before)
    assert "would become input" in result.err


@pytest.mark.parametrize(
    "line",
    [
        "export e/*.gz -o e/out.tfrecord",
        "export e/*.gz -o e/deep/out.tfrecord.gz",
        "export e/a-00000-of-00001.gz -o e/out.tfrecord.gz",
        "export e -o e/.hidden/out.tfrecord",
        "export e -o e2/Split-train/out.tfrecord",
        "report e -o e/mine.html",
        "report d -o d/report.json",
        "vocab e text -o e/vocab.txt",
        "repair e/*.gz -o e/saved",
        f"clean */a.gz -o cleaned {DROP}",
    ],
)
def test_any_other_output_is_written_and_changes_no_input(cli, tree, line):
    source = line.split()[1]
    before = tfx_inspect.verify(source)
    assert cli(*line.split()).status == 0
    assert tfx_inspect.verify(source) == before
    assert os.path.exists(line.partition(" -o ")[2].split()[0])


def test_the_library_refuses_too(tree, monkeypatch, tmp_path):
    artifact = StoredArtifact("Examples", "d", {"split_names": '["train", "eval"]'})
    moved, report = tfx_inspect.load("e/**/*.gz"), tfx_inspect.inspect("d")
    before = tree()
    for source in (artifact, {"train": "d/*", "test": "far"}, tfx_inspect.load("d")["eval"]):
        with pytest.raises(tfx_inspect.InspectError, match="would become input"):
            tfx_inspect.clean(source, "d/Split-more", drop="duplicates")
    with pytest.raises(tfx_inspect.InspectError, match="would become input"):
        report.save("d/Split-train/report.html")
    with pytest.raises(tfx_inspect.InspectError, match="would become input"):
        tfx_inspect.vocabulary("d", "text").save("d/Split-train/vocab.txt")
    monkeypatch.chdir("far")
    with pytest.raises(tfx_inspect.InspectError, match="would become input"):
        tfx_inspect.clean(moved, tmp_path / "e/new", drop="duplicates")
    assert tree() == before


@pytest.mark.parametrize("seed", range(2))
def test_a_path_is_refused_just_if_a_file_there_is_then_read(tmp_path, monkeypatch, seed):
    monkeypatch.chdir(tmp_path)
    random, outcomes = Random(seed), set()
    for name in ("a/x.rec", "a/b/x.rec", "ab/x.gz", "b/a/b/x.rec"):
        write(tmp_path / name, [{"n": 1}])
    for _ in range(100):
        steps = random.choices(["a", "b", "*", "**", "a*", "?"], k=random.randint(1, 2))
        pattern = "/".join([*steps, *random.choice([[], ["*"], ["*.rec"], ["x.*"]])])
        if not glob.glob(pattern, recursive=True):
            continue
        folders = random.choices(["a", "b", "ac", ".c", "_temporary"], k=random.randint(0, 3))
        path = Path(*folders, random.choice(["y.rec", "x.tfr", "y.json", ".y.rec"]))
        try:
            check_apart(resolve(pattern), [str(path)])
            is_refused = False
        except tfx_inspect.InspectError:
            is_refused = True
        write(path, [{"n": 2}])
        is_read = str(tmp_path / path) in [file.location for file in resolve(pattern).files]
        path.unlink()
        with contextlib.suppress(OSError):
            os.removedirs(path.parent)
        assert is_refused == is_read, (pattern, path)
        outcomes.add(is_read)
    assert outcomes == {True, False}
