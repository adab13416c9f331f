"""`--where`, `--by`, `--at` and `sql`."""

import csv
import json

import pyarrow.parquet as pq
import pytest

from tests.writing import write

RED = "company = 'Red' and fare >= 70"
RED_IDS = [n for n in range(280, 400) if n % 4 == 2]


def test_where_on_each_command(cli, trips, tmp_path):
    def run(*arguments):
        result = cli(arguments[0], trips, *arguments[1:], "--where", RED)
        assert result.status == 0, result.err
        return result

    assert [line["id"] for line in run("head", "-n", 2, "--json").lines] == RED_IDS[:2]
    assert {line["id"] for line in run("sample", "--json").lines} < set(RED_IDS)
    assert run("count", "--json").json == {"train": 5, "eval": 25}
    assert [split["records"] for split in run("stats", "--json").json["splits"]] == [5, 25]
    assert run("vocab", "company", "--json").json == {"tokens": [["red", 5]]}
    run("export", "-o", "out.parquet", "--features", "id")
    assert pq.read_table(tmp_path / "out.parquet").to_pydict() == {"id": RED_IDS}
    run("report", "-o", "report.json")
    for result in (run("check"), run("stats"), run("summary"), cli("check", "report.json")):
        assert RED in result.out
    assert RED in str(run("check", "--json").json["left_out"])


def test_a_stored_report_cannot_be_filtered_or_grouped(cli, trips):
    cli("report", trips, "-o", "report.json")
    for command in ("count", "stats"):
        for flag in (["--where", "id > 1"], ["--by", "company"]):
            result = cli(command, "report.json", *flag)
            assert result.status == 2 and "stored report" in result.err


def test_a_match_is_shown_with_its_file(cli, tmp_path):
    for number in range(3):
        write(tmp_path / f"shards/part{number}", [{"x": 0}, {"x": number}])
    assert cli("head", "shards", "--where", "x = 2").row("#1") == ["#1", "part2", "2"]


def test_several_filters_must_all_hold(cli, trips):
    result = cli("count", trips, "--where", "id < 10 or id > 390", "--where", "id > 5", "--json")
    assert result.json == {"train": 4, "eval": 9}


def test_at_a_damaged_record(cli, damaged):
    result = cli("head", "--at", "damaged.tfrecord#7", "--at", "damaged.tfrecord#8", "--json")
    assert (result.status, result.json["id"]) == (1, 8) and "on_error" not in result.err


def test_at(cli, trips):
    assert cli("head", trips, "--at", "Split-eval/data.gz#5", "--json").json["id"] == 305
    assert cli("head", "--at", "trips/Split-train/data.gz#5", "--json").json["id"] == 5
    assert (
        "left out: 'eval'"
        in cli("head", trips, "--split", "train", "--at", "Split-eval/data.gz#5").err
    )


def test_count_by(cli, trips):
    assert cli("count", trips, "--by", "company", "--json").json == {
        "train": {"Blue": 150, "Red": 75, "(missing)": 75},
        "eval": {"Blue": 50, "Red": 25, "(missing)": 25},
    }
    assert cli("count", trips, "--by", "company").row("Red")[:4] == ["Red", "75", "25", "100"]


def test_count_by_file_shows_uneven_and_empty_shards(cli, tmp_path):
    sizes = {"shards/a": 90, "shards/b": 0, "shards/c": 10}
    for name, size in sizes.items():
        write(tmp_path / name, [{"x": 1}] * size)
    assert cli("count", "shards", "--by", "_file", "--json").json == {"all": sizes}


def test_count_by_pools_the_rarest_values(cli, tmp_path, monkeypatch):
    monkeypatch.setattr("tfx_inspect.dataset.full_pass.MAX_COUNTED_GROUPS", 2)
    monkeypatch.setattr("tfx_inspect.accumulators.group_counts._CAPACITY", 10)
    write(
        tmp_path / "data", [{"x": x} for x in ["other"] * 50 + ["b"] * 40 + [*map(str, range(99))]]
    )
    assert cli("count", "data", "--by", "x", "--json").json == {
        "all": {"other": 50, "b": 40, "(other)": 99}
    }


def test_stats_by(cli, trips):
    result = cli("stats", trips, "--by", "company")
    assert result.row("records") == ["records", "200", "100", "100"]
    groups = cli("stats", trips, "--by", "company", "--json").json["groups"]
    assert groups["records"] == {"Blue": 200, "Red": 100, "(missing)": 100}


class TestSql:
    QUERY = (
        "select company, count(*) n, max(fare) most, list(id)[:2] ids "
        "from records group by 1 order by 1"
    )
    ROWS = [
        {"company": "Blue", "n": 200, "most": 99.25, "ids": [0, 1]},
        {"company": "Red", "n": 100, "most": 99.5, "ids": [2, 6]},
        {"company": None, "n": 100, "most": 99.75, "ids": [3, 7]},
    ]

    def test_a_table(self, cli, trips):
        assert cli("sql", trips, self.QUERY).row("NULL") == ["NULL", "100", "99.75", "[3,", "7]"]
        assert "first 1,000 rows" in cli("sql", trips, "select 1 from records, records b").out

    def test_json(self, cli, trips):
        assert cli("sql", trips, self.QUERY, "--json").lines == self.ROWS
        odd = "select 'nan'::double a, '\\xFF'::blob b, date '2020-01-02' c, sum(id) d from records"
        expected = {"a": "NaN", "b": {"base64": "/w=="}, "c": "2020-01-02", "d": 79_800}
        assert cli("sql", trips, odd, "--json").json == expected

    def test_files(self, cli, trips, tmp_path):
        for name in ("out.parquet", "out.jsonl"):
            assert cli("sql", trips, self.QUERY, "-o", name).status == 0
        assert pq.read_table(tmp_path / "out.parquet").to_pylist() == self.ROWS
        assert list(map(json.loads, (tmp_path / "out.jsonl").read_text().splitlines())) == self.ROWS
        cli("sql", trips, "select '=1+1' a, -2 b, [1] c", "-o", "out.csv")
        lines = (tmp_path / "out.csv").read_text().splitlines()
        assert list(csv.reader(lines)) == [["a", "b", "c"], ["'=1+1", "-2", "[1]"]]
        assert cli("sql", trips, self.QUERY, "-o", "out.csv").status == 2

    @pytest.mark.parametrize(
        "query", ["select fares from records", "selec 1", "select company::int from records"]
    )
    def test_a_wrong_query_writes_nothing(self, cli, trips, tmp_path, query):
        result = cli("sql", trips, query, "-o", "out.csv")
        assert (result.status, result.out) == (2, "") and "Traceback" not in result.err
        assert [path.name for path in tmp_path.iterdir()] == ["trips"]

    def test_damage(self, cli, damaged):
        result = cli("sql", damaged[0], "select count(*) n from records", "--json")
        assert (result.status, result.json) == (1, {"n": 98}) and "damaged.tfrecord" in result.err

    @pytest.mark.usefixtures("short_first_look")
    def test_a_query_that_starts_again_prints_each_row_once(self, cli, tmp_path):
        write(tmp_path / "data/a", [{"x": n} for n in range(20_000)])
        write(tmp_path / "data/b", [{"x": 0.5}])
        lines = cli("sql", "data", "select x from records", "--json").lines
        assert [line["x"] for line in lines] == [*range(20_000), 0.5]


def test_count_takes_its_groups_from_the_config_too(cli, trips, tmp_path):
    (tmp_path / "c.toml").write_text('by = "company"')
    expected = cli("count", trips, "--by", "company", "--json").json
    assert cli("count", trips, "--config", "c.toml", "--json").json == expected


@pytest.mark.parametrize(
    ("flags", "words"),
    [
        (["--rule", "fare > 0"], "--rule applies only to --flagged"),
        (["--tokens", "fare", "--waveform", "fare=8000"], "both tokens and waveforms"),
        (["--array", "fare"], "'fare' is not a layout"),
    ],
)
def test_stats_refuses_flags_that_it_cannot_apply(cli, trips, flags, words):
    result = cli("stats", trips, *flags)
    assert (result.status, words in result.err) == (2, True)


def test_our_own_csv_is_read_back_with_no_warning(cli, trips):
    cli("export", trips, "--split", "train", "--features", "fare,company", "-o", "out.csv")
    assert cli("head", "out.csv").err == ""
