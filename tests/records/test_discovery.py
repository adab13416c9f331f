"""Which files a source stands for, and in which splits."""

import os
import re
import shlex

import pytest

import tfx_inspect
from tests.writing import field, write


@pytest.fixture(params=["test_data", "runs [1] größe"])
def root(request, tmp_path):
    return tmp_path / request.param


def lay_out(root, *names):
    for name in names:
        write(root / name, [{"name": name}])


def found(source):
    data = tfx_inspect.load(source)
    return {split: [record["name"] for record in data[split]] for split in data.splits}


@pytest.mark.parametrize(
    "splits",
    [
        {"train": ["Split-train/a.gz", "Split-train/b.gz"], "my-eval": ["Split-my-eval/a.gz"]},
        {"train": ["examples/1/Split-train/a.gz"], "eval": ["examples/1/Split-eval/a.gz"]},
        {n: [f"{n}/data_tfrecord-00000-of-00001.gz"] for n in ("training", "anything")},
        {n: [f"mnist/3.0.1/mnist-{n}.tfrecord-00000-of-00001"] for n in ("train", "extra")},
        {"train": ["train/cats/a.tfrecord", "train/dogs/a.tfrecord"], "test": ["test/a.tfrecord"]},
        {
            n: [f"set-{n}.array_record-00000-of-00001"]
            for n in ("train", "test-easy", "unsupervised")
        },
        {"train": ["a.tr.tfrecords"], "test": ["a.te.tfrecords"], "validation": ["a.va.tfrecords"]},
        {"all": ["wiki.en.tfrecords", "wiki.te.tfrecords", "wiki.tr.tfrecords"]},
        {"all": ["a.tfrecord", "b [2].tfrecord", "more/c.tfrecord"]},
    ],
    ids=[
        "tfx",
        "tfx deeper",
        "legacy",
        "tfds",
        "train and test",
        "tfds names",
        "short",
        "languages",
        "none",
    ],
)
def test_folder_layouts(root, splits):
    lay_out(root, *(name for names in splits.values() for name in names))
    for source in (root, f"{root}/", f"file://{root}"):
        assert list(found(source).items()) == list(splits.items())


def test_a_split_folder_alone_keeps_its_name_and_an_empty_one_is_seen(root):
    lay_out(root, "Split-train/a")
    (root / "Split-eval").mkdir()
    assert found(root) == {"train": ["Split-train/a"], "eval": []}
    assert found(root / "Split-train") == {"train": ["Split-train/a"]}


def test_globs_and_lists(root):
    lay_out(root, "train/a.rec", "train/b.rec", "test/c.rec")
    (root / "empty").mkdir()
    both = {"train": ["train/a.rec", "train/b.rec"], "test": ["test/c.rec"]}
    for pattern in ("*", "*/*.rec", "**/*.rec", "**"):
        assert found(root / pattern) == both, pattern
    assert found([root / "train", root / "test"]) == found(sorted(root.glob("*/*.rec"))) == both
    assert found(root / "train/[a].rec") == {"all": ["train/a.rec"]}
    assert found([root / "train/b.rec", root / "train/*"]) == {"all": both["train"][::-1]}


def test_shard_patterns_and_missing_shards(root):
    names = [f"data-0000{n}-of-00003.gz" for n in range(3)]
    lay_out(root, *names, "data-00000-of-00001.gz")
    assert found(root / "data@3.gz") == {"all": names}
    assert tfx_inspect.verify(root / "data-0000[01]-of-00003.gz").ok
    (root / names[1]).unlink()
    for source in (root, root / "data@3.gz", root / "*3.gz", [root / names[0], root / names[2]]):
        (fault,) = tfx_inspect.verify(source).faults
        assert (fault.kind, fault.file) == ("missing-shard", str(root / names[1]))
    assert tfx_inspect.verify(root / names[0]).ok


def test_shards_may_count_from_one(root):
    lay_out(root, "part-1-of-2", "part-2-of-2")
    assert tfx_inspect.verify(root).ok


def test_companions_are_passed_over_and_other_files_are_named(root):
    lay_out(root, "train/a", "test/b", "train/beam-temp-1/c", ".ipynb_checkpoints/d")
    for name in ("dataset_info.json", "labels.txt", "train/.a.crc", "train/a.idx", "test/_SUCCESS"):
        (root / name).write_text("not records")
    (root / "train/loop").symlink_to(root)
    assert tfx_inspect.verify(root).to_dict() == {"records": 2, "faults": []}
    (root / "source.csv").write_text("a,b\n1,2\n")
    with pytest.warns(tfx_inspect.InspectWarning, match="source.csv: It is a CSV file"):
        assert len(list(data := tfx_inspect.load(root))) == 2
    assert data.splits == ["train", "test"]


def test_mistakes_name_their_cause(root):
    lay_out(root, "data.tfrecord")
    (root / "empty").mkdir()
    os.mkfifo(root / "pipe")
    for source, message in (
        (root / "data.tfrecrod", "Did you mean .*data.tfrecord"),
        (root / "*.gz", "No file matches"),
        (root / "data@4", "No file matches"),
        (root / "empty", "no record files"),
        (root / "emp*", "no record files"),
        (root / "pipe", "a pipe"),
        ([], "empty"),
        (3, "Cannot read records from"),
    ):
        with pytest.raises(tfx_inspect.InspectError, match=message):
            tfx_inspect.load(source)


def test_specs_and_indices_are_not_data_or_damage(root):
    lay_out(root, "train/a.tfrecord", "test/b.tfrecord", "test/mel.spec")
    # TF-Agents writes one StructuredValue, whose field 54 is a named tuple.
    write(root / "train/a.tfrecord.spec", [field(54, field(1, b"Trajectory"))])
    (root / "train_idx").mkdir()
    for name in ("train_idx/a.tfrecord", "train/a.tfindex", "train/a.tfrecord_idx"):
        (root / name).write_text("0 40\n40 40\n")
    for name in ("train/a.tfrecord.meta", "train/a.tfrecord.index.npz"):
        (root / name).write_text("{'records': 1}")
    splits = {"train": ["train/a.tfrecord"], "test": ["test/b.tfrecord", "test/mel.spec"]}
    assert found(root) == found(root / "t*/*") == splits
    assert tfx_inspect.verify(root).ok


def test_the_newest_tfds_version_is_read(tmp_path):
    versions = "3.0.9", "3.0.10", "incomplete.A1B2C3_4.0.0"
    names = [f"set/{version}/set-train.tfrecord-00000-of-00001" for version in versions]
    lay_out(tmp_path, *names)
    with pytest.warns(tfx_inspect.InspectWarning, match="'3.0.9', since 3.0.10 is a newer"):
        assert found(tmp_path) == {"train": names[1:2]}
        assert tfx_inspect.inspect(tmp_path).contents.left_out.files == ["3.0.9"]
    assert found(tmp_path / "set/3.0.9") == {"train": names[:1]}


@pytest.mark.parametrize(
    ("form", "span"),
    [
        ("span-{}/train/a", "span-{}"),
        ("train/span_{}/a", "train/span_{}"),
        ("export-{}/Split-train/a", "export-{}"),
        ("config{}/1.0.0/set-train.tfrecord-00000-of-00001", "config{}/1.0.0"),
    ],
)
def test_pooled_spans_point_to_history(tmp_path, monkeypatch, form, span):
    monkeypatch.chdir(tmp_path)
    lay_out(tmp_path / "in", *map(form.format, (8, 9, 10)))
    with pytest.warns(tfx_inspect.InspectWarning, match="tfx-inspect history") as caught:
        report = tfx_inspect.inspect("in")
    pattern = shlex.split(str(caught[0].message).partition("To compare: ")[2])[2]
    assert pattern == "in/" + span.format("*")
    names = [each.name for each in tfx_inspect.history(pattern).timeline.spans]
    assert [re.search(r"\d+", name)[0] for name in names] == ["8", "9", "10"]
    assert report.contents.records == 3
    assert "any change between the pooled" in repr(report)


def test_parts_and_partitions_are_not_spans(tmp_path):
    lay_out(tmp_path, "year=1/train/a", "year=2/train/a", "test/cats/a", "test/dogs/a")
    assert not tfx_inspect.inspect(tmp_path).contents.left_out
