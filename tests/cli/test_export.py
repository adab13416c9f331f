import csv
import gzip
import io
import json

import numpy as np
import pandas as pd
import pyarrow.parquet as pq
import pytest
from PIL import Image

from tests.pictures import encoded, photo
from tests.writing import example, write

AWKWARD = [
    {"n": -(2**63), "x": -122.05, "text": 'a "b",\nc', "list": 1, "raw": b"\xff\x00"},
    {"n": None, "x": 2.0, "text": "", "list": [2, 3]},
    {"x": float("nan"), "text": "é", "list": int},
]


def csv_rows(path):
    with open(path, newline="", encoding="utf-8") as stream:
        return list(csv.reader(stream))


def test_each_format_keeps_every_value(cli, tmp_path):
    source = write(tmp_path / "a", AWKWARD)
    for name in ("o.parquet", "o.csv", "o.jsonl", "o.tfrecord", "o.tfrecord.gz", "o.csv.gz"):
        assert cli("export", "a", "-o", name).out == f"Wrote 3 records to {name}\n"

    table = pq.read_table(tmp_path / "o.parquet").to_pydict()
    np.testing.assert_array_equal(table.pop("x"), np.float32([-122.05, 2, np.nan]))
    assert table == {
        "list": [[1], [2, 3], []],
        "n": [-(2**63), None, None],
        "raw": [b"\xff\x00", None, None],
        "text": ['a "b",\nc', "", "é"],
    }
    assert csv_rows(tmp_path / "o.csv") == [
        ["list", "n", "raw", "text", "x"],
        ["[1]", str(-(2**63)), '{"base64": "/wA="}', 'a "b",\nc', "-122.05"],
        ["[2, 3]", "", "", "", "2.0"],
        ["[]", "", "", "é", "nan"],
    ]
    assert (tmp_path / "o.jsonl").read_text() == cli("head", "a", "--json").out
    assert (tmp_path / "o.tfrecord").read_bytes() == source.read_bytes()
    for name in ("o.tfrecord", "o.csv"):
        assert (
            gzip.decompress((tmp_path / f"{name}.gz").read_bytes())
            == (tmp_path / name).read_bytes()
        )


def test_types_are_settled_over_all_batches(cli, tmp_path):
    first = example({"pad": "x" * 20_000, "v": 1})
    write(tmp_path / "a", [first] * 1000 + [{"v": [2, 3], "late": 0.5}])
    for name in ("o.parquet", "o.jsonl", "o.csv"):
        cli("export", "a", "-o", name, "--features", "v,late")
    expected = [{"v": [1], "late": None}] * 1000 + [{"v": [2, 3], "late": 0.5}]
    assert pq.read_table(tmp_path / "o.parquet").to_pylist() == expected
    assert list(map(json.loads, (tmp_path / "o.jsonl").read_text().splitlines())) == expected
    assert csv_rows(tmp_path / "o.csv")[-2:] == [["[1]", ""], ["[2, 3]", "0.5"]]


def test_json_lines_equal_those_of_head(cli, tmp_path):
    floats = np.random.default_rng(0).integers(0, 1 << 32, 2000, np.uint32).view(np.float32)
    finite = floats[np.isfinite(floats)].tolist()
    sets = {
        "floats": [{"x": finite[at], "list": finite[at : at + 3]} for at in range(len(finite))],
        "steps": [example({"s": 1}, {"s": [[0.1, 0.2], None], "t": []}), example({}, {"t": ["a"]})],
        "mixed": [{"x": 1}, {"x": "a"}, {"x": [0.5, float("inf")]}],
        "mostly text": [{"x": "a"}, {"x": "b"}, {"x": b"\xff"}],
    }
    for name, records in sets.items():
        write(tmp_path / name, records)
        cli("export", name, "-o", f"{name}.jsonl")
        assert (tmp_path / f"{name}.jsonl").read_text() == cli(
            "head", name, "-n", 2000, "--json"
        ).out


def test_features_narrow_a_tfrecord(cli, tmp_path):
    write(tmp_path / "a", [example({"a": 1, "b": None, "c": 2}, {"s": [1.5, 2.5], "t": [1]})])
    cli("export", "a", "-o", "o.tfrecord", "--features", "a,b,s")
    expected = write(tmp_path / "expected", [example({"a": 1, "b": None}, {"s": [1.5, 2.5]})])
    assert (tmp_path / "o.tfrecord").read_bytes() == expected.read_bytes()


def test_rounding_of_doubles_is_not_silent(cli, tmp_path):
    (tmp_path / "set/Split-train").mkdir(parents=True)
    pd.DataFrame({"x": [0.1234567890123]}).to_parquet(tmp_path / "set/Split-train/a.parquet")
    assert "'x' are rounded" in cli("export", "set", "-o", "o.tfrecord").err
    assert cli("export", "set", "-o", "o.jsonl").err == ""
    assert (tmp_path / "o.jsonl").read_text() == '{"x": 0.1234567890123}\n'


def test_other_payloads_and_empty_files_are_written_whole(cli, tmp_path):
    write(tmp_path / "lines", [b"word " * 1000])
    write(tmp_path / "empty", [])
    cli("export", "lines", "-o", "o.jsonl")
    assert json.loads((tmp_path / "o.jsonl").read_text()) == {"payload": "word " * 1000}
    for suffix in ("parquet", "csv", "jsonl", "tfrecord"):
        assert cli("export", "empty", "-o", f"e.{suffix}").out.startswith("Wrote 0 records")


def test_no_csv_cell_is_a_formula_and_numbers_stay_numbers(cli, tmp_path):
    formulas = ["=1+1", "+A1", "-2+3", "@SUM(A1)", "\t=1", "\r=1", "  =1", "-1\n=2"]
    plain = ["-5", "-1.5e3", "a=b"]
    write(tmp_path / "a", [{"=name": text, "n": -1, "x": -0.5} for text in formulas + plain])
    cli("export", "a", "-o", "o.csv")
    header, *rows = csv_rows(tmp_path / "o.csv")
    assert header == ["'=name", "n", "x"]
    assert rows == [[text, "-1", "-0.5"] for text in [f"'{f}" for f in formulas] + plain]


def test_a_lone_column_keeps_its_missing_rows(cli, trips, tmp_path):
    cli("export", trips, "-o", "o.csv", "--features", "company")
    assert pd.read_csv(tmp_path / "o.csv")["company"].isna().sum() == 100


def test_splits_are_joined_with_a_warning_or_kept_apart(cli, trips, tmp_path):
    assert "{split}" in cli("export", trips, "-o", "all.parquet").err
    assert pq.read_table(tmp_path / "all.parquet")["id"].to_pylist() == list(range(400))
    assert cli("export", trips, "-o", "out/{split}.parquet").err == ""
    sizes = {path.name: len(pq.read_table(path)) for path in (tmp_path / "out").iterdir()}
    assert sizes == {"train.parquet": 300, "eval.parquet": 100}


def test_nothing_is_replaced_by_accident(cli, tmp_path):
    inputs = [
        write(tmp_path / f"set/{split}/a.tfrecord", [{"x": 1}]) for split in ("train", "test")
    ]
    before = inputs[0].read_bytes()
    (tmp_path / "link.tfrecord").symlink_to(inputs[0])
    (tmp_path / "o.csv").write_text("mine")
    assert "--force" in cli("export", "set", "-o", "o.csv").err
    assert (tmp_path / "o.csv").read_text() == "mine"
    assert cli("export", "set", "-o", "o.csv", "--force").status == 0
    for output in (*inputs, "link.tfrecord", "set/{split}/../train/a.tfrecord"):
        result = cli("export", "set", "--split", "test", "-o", output, "--force")
        assert "would replace the input" in result.err
    assert inputs[0].read_bytes() == before


def png(pixels):
    stream = io.BytesIO()
    Image.fromarray(pixels).save(stream, "PNG")
    return stream.getvalue()


@pytest.fixture
def pixels():
    return np.random.default_rng(0).integers(0, 256, (4, 6, 9, 3), np.uint8)


def test_images_keep_their_pixels_and_stay_in_their_folder(cli, tmp_path, pixels):
    record = {"../up": png(pixels[0]), "/../up": [png(pixels[1]), png(pixels[2])]}
    record |= {"raw": pixels[3].tobytes(), "filename": "../../x.png"}
    write(tmp_path / "set/Split-../a", [record])

    result = cli("export", "set", "--images", "deep/out", "--image", "raw=6x9x3:uint8")

    assert result.out == "Wrote 4 images to deep/out\n"
    names = ["_-000000-_up", "_-000000-_up_2-000", "_-000000-_up_2-001", "_-000000-raw"]
    paths = [tmp_path / f"deep/out/{name}.png" for name in names]
    assert set(tmp_path.rglob("*.png")) == set(paths)
    np.testing.assert_array_equal([np.asarray(Image.open(path)) for path in paths], pixels)
    assert "new or empty folder" in cli("export", "set", "--images", "deep", "--force").err


def test_a_bad_image_is_named_and_the_rest_are_written(cli, tmp_path, pixels):
    good = png(pixels[0])
    write(tmp_path / "a", [{"image": good[:60] if n == 3 else good} for n in range(10)])
    result = cli("export", "a", "--images", "out")
    assert result.status == 1
    assert "warning: a, record 3: 'image'" in result.err
    assert len(list((tmp_path / "out").iterdir())) == 9


def test_masks_that_keep_their_ids_say_so(cli, tmp_path):
    ids = (photo(channels=1) > 128).astype("uint8") * 3
    write(tmp_path / "a", [{"image": encoded(photo()), "mask": encoded(ids, "PNG")}])
    result = cli("export", "a", "--images", "out")
    assert "'mask' keep their class ids, up to 3" in " ".join(result.err.split())
