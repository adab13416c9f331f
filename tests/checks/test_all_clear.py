"""What was not read is never called fine."""

import json
import os

import pytest

from tests.pictures import encoded, photo
from tests.writing import example, feature, field, write
from tfx_inspect import InspectError, inspect, load, verify
from tfx_inspect.cli import main

JPEGS = [encoded(photo(seed=seed)) for seed in range(20)]
SENTENCE = "the quick brown fox number {} jumps over a lazy dog near the river bank"


def by_code(report):
    return {finding.code: finding for finding in report.findings}


def rows(start, stop, **more):
    return [{"id": number, "size": number % 7 / 2, **more} for number in range(start, stop)]


def test_a_report_among_the_records_does_not_stand_in_for_them(tmp_path):
    path = write(tmp_path / "a.tfrecord", rows(0, 100))
    for name in ("report.json", "report.html"):
        assert main(["report", str(tmp_path), "-o", str(tmp_path / name)]) == 0
    assert main(["check", str(tmp_path), "--fail-on", "info"]) == 0
    path.write_bytes(path.read_bytes()[:-5])
    assert [main([command, str(tmp_path)]) for command in ("check", "verify")] == [1, 1]
    assert list(by_code(inspect(tmp_path))) == ["truncated-file"]
    assert not inspect(tmp_path / "report.json").findings


@pytest.fixture(scope="module", params=["files", "bytes"])
def late(request, tmp_path_factory):
    """Cut images, text and a label, only after 64 files or 16 MB of other records."""
    folder = tmp_path_factory.mktemp("late")
    if request.param == "files":
        for number in range(70):
            write(folder / f"{number:02}.tfrecord", rows(number, number + 1))
    else:
        write(folder / "00.tfrecord", rows(0, 70, filler=bytes(300_000)))
    pixels = photo(8, 8, 1).tobytes()
    more = [
        {"photo": jpeg[:-20], "words": SENTENCE.format(n), "label": float("nan"), "raw": pixels}
        for n, jpeg in enumerate(JPEGS)
    ]
    write(folder / "99.tfrecord", [a | b for a, b in zip(rows(70, 90), more, strict=True)])
    return folder


def test_a_feature_is_checked_wherever_it_first_appears(late):
    report = inspect(late)
    found, roles = by_code(report), {f.name: f.role for f in report.contents.features}
    assert (found["bad-image"].feature, found["bad-image"].count) == ("photo", 20)
    assert (roles["photo"], roles["words"], report.contents.label) == ("image", "text", "label")
    assert found["non-finite"].severity == "error"


def test_a_layout_can_be_given_for_a_late_feature(late):
    images = {"raw": {"shape": [4, 16, 1], "dtype": "uint8"}}
    assert load(late, images=images)[-1].array("raw").shape == (4, 16, 1)
    [raw] = [f for f in inspect(late, images=images).contents.features if f.name == "raw"]
    assert raw.splits["all"].images.width.maximum == 16
    with pytest.raises(InspectError, match="no feature 'rwa'. Did you mean 'raw'"):
        load(late, images={"rwa": None})


def test_a_rare_image_is_checked(tmp_path):
    records = rows(0, 5000)
    records[3333]["photo"], records[4444]["photo"] = JPEGS[0], JPEGS[1][:-20]
    path = write(tmp_path / "data", records)
    assert [record.index for record in by_code(inspect(path))["bad-image"].records] == [4444]
    assert load(path)[3333].image("photo").size == (56, 40)
    assert "bad-image" not in by_code(inspect(path, images={"photo": None}))


@pytest.mark.parametrize(
    ("names", "splits"),
    [
        (["train.record", "test.record"], ["train", "test"]),
        (["pets_train.record-00000-of-00001", "pets_val.record-00000-of-00001"], ["train", "val"]),
        (["train-0.tfrec", "train-1.tfrec", "validation-0.tfrec"], ["train", "validation"]),
        (["eval.tf_record", "trainSet.tf_record", "extra.tf_record"], ["train", "eval", "other"]),
        (["test_data_train.tfrecord", "test_data_eval.tfrecord"], ["train", "eval"]),
        (
            [f"c4-{split}.tfrecord-00000-of-00001" for split in ("train-en", "test-en")],
            ["train-en", "test-en"],
        ),
        (["train-0.tfrecord", "train-1.tfrecord"], ["all"]),
        (["latest.tfrecord", "constrained.tfrecord"], ["all"]),
    ],
)
def test_file_names_tell_splits(tmp_path, names, splits):
    paths = [write(tmp_path / name, rows(50 * n, 50 * n + 50)) for n, name in enumerate(names)]
    for source in (tmp_path, tmp_path / "*", paths):
        data = load(source)
        assert data.splits == splits
        assert sorted(record["id"] for record in data["all"]) == list(range(50 * len(names)))


def test_leaks_and_empty_splits_between_files_are_found(tmp_path, capsys):
    write(tmp_path / "train.record", rows(0, 500))
    write(tmp_path / "test.record", rows(470, 570))
    write(tmp_path / "val.record", [])
    found = by_code(inspect(tmp_path))
    assert (found["split-overlap"].split, found["split-overlap"].count) == ("test", 30)
    assert found["empty-split"].split == "val"
    assert main(["count", str(tmp_path), "--split", "all", "--json"]) == 0
    assert json.loads(capsys.readouterr().out) == {"all": 600}


def test_a_dict_names_the_splits_and_training_is_found_by_whole_words(tmp_path):
    parts = {"test_constrained": rows(0, 300), "my_train": rows(290, 400)}
    sources = {name: write(tmp_path / str(n), parts[name]) for n, name in enumerate(parts)}
    assert load(sources).splits == ["my_train", "test_constrained"]
    assert by_code(inspect(sources))["split-overlap"].split == "test_constrained"
    assert verify({"a": load(sources)["my_train"]}).splits == {"a": 110}
    with pytest.raises(InspectError, match="needs a name for each split"):
        load({})


def test_options_on_a_stored_report_are_applied_or_refused(tmp_path):
    inspect(write(tmp_path / "data", rows(0, 50, one=1))).save(stored := tmp_path / "r.json")
    assert list(by_code(inspect(stored))) == ["constant"]
    assert not inspect(stored, ignore="constant").findings
    for options in ({"label": "one"}, {"deep": True}, {"key_features": "id"}, {"sample_size": 3}):
        for source in (stored, inspect(stored)):
            with pytest.raises(InspectError, match=f"{next(iter(options))} cannot be applied"):
                inspect(source, **options)


def test_verify_keeps_the_size_limit_of_a_dataset(tmp_path):
    data = load(write(tmp_path / "data", [{"a": 1}, {"a": bytes(500)}]), max_record_bytes=100)
    assert [fault.kind for fault in verify(data).faults] == ["oversized-record"]
    assert verify(data, max_record_bytes=1000).ok


@pytest.mark.parametrize(
    ("flags", "named"),
    [
        (["--ignore", "constant"], "constant"),
        (["--split", "train"], "eval"),
        (["--features", "id"], "size"),
    ],
)
def test_the_verdict_says_what_was_left_out(tmp_path, capsys, flags, named):
    write(tmp_path / "d/train/a", rows(0, 300))
    write(tmp_path / "d/eval/a", rows(300, 600))
    whole = inspect(tmp_path / "d")
    assert "No problems found" in repr(whole) and "left_out" not in json.loads(whole.to_json())
    whole.save(tmp_path / "whole.json")
    for source in (str(tmp_path / "d"), str(tmp_path / "whole.json")):
        assert main(["report", source, "-o", str(tmp_path / "r.json"), *flags]) == 0
        assert main(["check", source, *flags]) == 0
        report = inspect(tmp_path / "r.json")
        for text in (capsys.readouterr().out, repr(report), report._repr_html_()):
            assert "No problems found" not in text
            assert named in text.partition("Left out:")[2][:200]


def test_one_name_that_is_not_utf8_spoils_no_other_feature(tmp_path, capsys):
    odd = field(1, field(1, field(1, "größe".encode("latin-1")) + field(2, feature(5))))
    folder = tmp_path / os.fsdecode(b"caf\xe9")
    path = write(folder / os.fsdecode(b"\xff.tfrecord"), [example(r) + odd for r in rows(0, 9)])
    data = load(folder)
    assert data[4]["id"] == 4 and data[4][r"gr\xf6\xdfe"] == 5
    assert list(by_code(inspect(path))) == ["suspect-name"]
    for command in (["head"], ["check", "--json"], ["report", "-o", str(tmp_path / "r.html")]):
        assert main([*command, str(folder)]) == 0


@pytest.mark.parametrize("pattern", ["*/*.tfrecord", "**/*.tfrecord", "**", "t*/*"])
def test_a_glob_does_not_pass_over_a_folder_that_cannot_be_listed(tmp_path, monkeypatch, pattern):
    for split in ("train", "test"):
        write(tmp_path / split / "a.tfrecord", [{"x": 1}])
    scandir = os.scandir

    def refusing(path):  # Permissions do not bind root, who runs CI.
        if os.path.basename(os.path.normpath(path)) == "test":
            raise PermissionError(13, "Permission denied")
        return scandir(path)

    monkeypatch.setattr(os, "scandir", refusing)
    with pytest.raises(InspectError, match="Cannot list .*test.*Permission denied"):
        verify(f"{tmp_path}/{pattern}")


def test_key_features_with_one_split_to_look_in(tmp_path):
    path = write(tmp_path / "data", [{"customer": n} for n in range(100)])
    text = repr(inspect(path, key_features=["customer"]))
    assert "No problems found" not in text and "whether 'customer' spans splits" in text


def test_a_folder_and_one_of_its_files(tmp_path):
    for split, count in (("train", 5), ("test", 2)):
        write(tmp_path / f"{split}.tfrecord", [{split: n} for n in range(count)])
    report = inspect([tmp_path, tmp_path / "train.tfrecord"])
    assert report.splits == {"train": 5, "test": 2}


def test_a_split_that_no_one_compression_type_reads(tmp_path):
    tf = pytest.importorskip("tensorflow")
    paths = [write(tmp_path / "a", rows(0, 50), "gzip"), write(tmp_path / "b", rows(50, 99))]
    for compression in ("", "GZIP"):
        with pytest.raises(tf.errors.DataLossError):
            list(tf.data.TFRecordDataset(list(map(str, paths)), compression))
    assert "gzip in 'a'; plain in 'b'" in by_code(inspect(tmp_path))["mixed-compression"].message
    assert "gzip in 'a'; plain in 'b'" in repr(verify(tmp_path))
    apart = {"train": paths[0], "eval": paths[1]}
    assert "mixed-compression" not in by_code(inspect(apart))
    assert verify(apart).notes == []


def test_verify_names_the_companions_that_a_pattern_takes_in(tmp_path, capsys):
    write(tmp_path / "part-0", rows(0, 50))
    (tmp_path / "README.md").write_text("Fifty rows.")
    (tmp_path / "_SUCCESS").touch()
    for paths in ([tmp_path], [tmp_path / "*"], tmp_path.iterdir()):
        assert main(["verify", *map(str, paths)]) == 0
        assert "Not taken for records: 'README.md'. " in capsys.readouterr().out
    assert verify(tmp_path / "part-*").notes == []


def test_a_dtype_that_would_blank_the_pixels_is_refused(tmp_path):
    pixels = [{"x": (photo(8, 8, seed=seed) / 256).ravel().tolist()} for seed in range(5)]
    with pytest.raises(InspectError, match="fractions, which uint8 would cut off"):
        inspect(
            write(tmp_path / "data", pixels), images={"x": {"shape": [8, 8, 3], "dtype": "uint8"}}
        )
