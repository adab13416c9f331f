import ast
import io

import numpy as np
import pytest
from PIL import Image
from rich.cells import cell_len

from tests.writing import example, write


def test_head_gives_exactly_n_lines_of_strict_json(cli, trips, tmp_path):
    result = cli("head", trips, "-n", 302, "--json")
    assert [record["id"] for record in result.lines] == list(range(302))
    assert result.lines[3] == {"company": None, "fare": 0.75, "id": 3, "longitude": -122.05}
    assert (result.status, result.err) == (0, "")
    assert cli("head", trips, "-n", 0, "--json").out == ""

    write(tmp_path / "odd", [{"x": float("nan"), "raw": b"\xff\x00", "big": 2**63 - 1}])
    assert cli("head", "odd", "--json").json == {
        "x": "NaN",
        "raw": {"base64": "/wA="},
        "big": 2**63 - 1,
    }


def test_head_keeps_the_kinds_of_missing_value_apart(cli, tmp_path):
    write(tmp_path / "gaps", [{}, {"x": None}, {"x": float}, {"x": float("nan")}, {"x": -122.05}])
    cells = [line.split(maxsplit=1)[1] for line in cli("head", "gaps").out.splitlines()[1:]]
    assert cells == ["absent", "no kind", "[]", "NaN", "-122.05"]


def test_head_shows_images_steps_and_other_payloads(cli, tmp_path):
    png = io.BytesIO()
    Image.new("RGB", (30, 20)).save(png, "PNG")
    write(tmp_path / "images", [{"photo": png.getvalue(), "raw": bytes(range(24))}])
    write(tmp_path / "steps", [example({"id": 1}, {"clicks": [4, 5, 6]})])
    write(tmp_path / "lines", [b"first line", b"second line"])
    assert "<PNG 30×20, " in cli("head", "images").out
    assert "<image 4×6 uint8>" in cli("head", "images", "--image", "raw=4x6:uint8").out
    assert "[4, 5, 6] 3 steps" in cli("head", "steps").out
    assert all(text in cli("head", "lines").out for text in ("plain text", "second line"))


@pytest.mark.parametrize("columns", [60, 80, 140])
@pytest.mark.parametrize("command", ["head", "sample", "stats", "summary"])
def test_tables_fit_the_width_and_cut_no_number(cli, tmp_path, monkeypatch, command, columns):
    def record(number):
        values = {f"a/long/prefix/to/feature_{at}": 1234567890 + at for at in range(12)}
        return values | {"서울": "특별시 " * 40, "list": [0.123456] * 50, "n": number}

    write(tmp_path / "wide", map(record, range(30)))
    monkeypatch.setenv("COLUMNS", str(columns))
    out = cli(command, "wide").out
    lines = [line for line in out.splitlines() if not line.startswith("Ran ")]  # Prose, in a pipe.
    assert max(map(cell_len, lines)) <= columns
    assert "1234567890" in out
    assert "feature_11" in out


def test_names_may_hold_commas_and_spaces(cli, tmp_path):
    write(tmp_path / "a", [{"price, usd": 1, "price": 2, " padded": 3, "b": 4}])

    def keys(*flags):
        return list(cli("head", "a", "--json", *flags).json)

    assert keys("--features", "b,price, usd") == ["b", "price, usd"]
    assert keys("--features", "price, b", "--features", " padded") == ["price", "b", " padded"]


def test_a_feature_that_starts_late_can_be_selected(cli, tmp_path):
    write(tmp_path / "a", [{"filler": "x" * 10_000}] * 400 + [{"late, one": 1}])
    assert cli("head", "a", "-n", 1, "--json", "--features", "late, one").json == {
        "late, one": None
    }


def test_sample_follows_its_seed(cli, trips):
    one, again, other = (
        [record["id"] for record in cli("sample", trips, "-n", 40, "--seed", seed, "--json").lines]
        for seed in (1, 1, 2)
    )
    assert one == again != other
    assert len(set(one)) == 40
    assert min(one) < 300 <= max(one)


def test_count(cli, trips, tmp_path):
    assert cli("count", trips, "--json").json == {"train": 300, "eval": 100}
    assert cli("count", trips, "--split", "eval").out == "100 records\n"
    assert cli("count", trips).row("total") == ["total", "400"]
    paths = [write(tmp_path / f"a [1] é/{name}", [{"x": 1}] * 3) for name in ("b c", "ü[0]")]
    assert cli("count", *paths, "--json").json == {"all": 6}


def test_stats_agree_with_numpy(cli, trips):
    fares = np.arange(300) / 4
    [feature] = cli("stats", trips, "--features", "fare", "--json").json["features"]
    assert feature["splits"]["train"]["numbers"]["mean"] == pytest.approx(fares.mean())
    table = cli("stats", trips)
    assert table.row("fare")[2:5] == [f"{fares.mean():.4g}", f"{fares.std():.4g}", "0.0"]
    assert "Blue (66.7%), Red (33.3%)" in table.out
    assert cli("stats", trips, "--features", "fare").row("Maximum")[1:] == ["74.75", "99.75"]


def test_stats_of_a_few_features_are_those_of_the_whole(cli, trips):
    """The others are not decoded."""
    whole = cli("stats", trips, "--by", "company", "--json").json
    few = cli("stats", trips, "--by", "company", "--features", "fare", "--json").json
    assert few["splits"] == whole["splits"]
    for part, every in ((few, whole), (few["groups"], whole["groups"])):
        assert part["features"] == [each for each in every["features"] if each["name"] == "fare"]


def test_a_bare_path_gives_one_screen(cli, trips, tmp_path, monkeypatch):
    result = cli(trips)
    assert "400 records · 4 features" in result.out
    assert "train 300 · eval 100" in result.out
    assert "25%" in result.row("company")
    write(tmp_path / "wide", [{f"f{at}": at + n for at in range(100)} for n in range(5)])
    monkeypatch.setenv("LINES", "24")
    out = cli("wide").out
    assert len(out.splitlines()) < 24
    assert "more features" in out


def test_spec_is_python_with_the_right_compression(cli, trips):
    code = cli("spec", trips, "--features", "fare,company").out
    ast.parse(code)
    assert "'fare': tf.io.FixedLenFeature([], tf.float32)" in code
    assert "'company': tf.io.VarLenFeature(tf.string)" in code
    assert "compression_type='GZIP'" in code
    assert "longitude" not in code


def test_vocab(cli, tmp_path):
    write(tmp_path / "texts/train/a", [{"text": "The cat and the hat"}, {"text": "the cat"}])
    write(tmp_path / "texts/test/a", [{"text": "dog " * 9}])

    def tokens(*flags):
        return cli("vocab", "texts", "text", "--json", *flags).json["tokens"]

    assert tokens("--size", 2) == [["the", 3], ["cat", 2]]
    assert tokens("--min-count", 2, "--keep-case") == [["cat", 2], ["the", 2]]
    assert tokens("--size", 2, "--split", "train,test") == [["dog", 9], ["the", 3]]
    assert "only 'train'" in cli("vocab", "texts", "text", "-o", "vocab.txt").err
    assert cli("vocab", "texts", "text", "--size", 1, "-o", "vocab.txt").status == 2
    assert (tmp_path / "vocab.txt").read_text() == "the\ncat\nand\nhat\n"


@pytest.mark.slow
def test_every_corpus_set_can_be_shown(cli, corpus):
    for folder in sorted(corpus.iterdir()):
        refused = folder.name in ("csv", "not-tfrecord", "tfx-taxi-schema")
        for command in ("head", "summary") if folder.is_dir() else ():
            result = cli(command, folder)
            assert (result.status == 2) == refused, result.err
            assert bool(result.out) != refused
