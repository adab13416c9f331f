"""`clean`, `--flagged`, `--rule`, `--config` and `--redact`."""

import math
import os
import resource
import shlex
import signal
import time

import pytest

from tests.checks.blaming import saved, table
from tests.writing import write


@pytest.fixture
def data(tmp_path):
    train = [r | {"email": f"zqx{n}@example.org"} for n, r in enumerate(table(1000))]
    held_out = [r | {"email": f"zqx{n}@example.com"} for n, r in enumerate(table(300, seed=1))]
    train[9]["amount"], train[11]["weight"] = math.nan, math.inf
    saved(tmp_path / "my data", train + train[100:130], held_out + train[200:220])
    return "my data"


def test_clean(cli, data):
    arguments = ["clean", data, "--drop", "duplicates,split-overlap", "--rule", "age != -1"]
    counts = {
        "kept": {"train": 1000, "eval": 300},
        "dropped": {"rule-violation": 0, "duplicates": 30, "split-overlap": 20},
    }
    assert cli(*arguments, "--dry-run", "--json").json == counts
    result = cli(*arguments, "-o", "out/")
    assert (result.status, result.row("duplicates")) == (0, ["duplicates", "30"])
    assert cli("count", "out", "--json").json == counts["kept"]
    assert cli("count", "out-rejected", "--json").json == {"train": 30, "eval": 20}
    assert (cli(*arguments, "-o", "out").status, cli(*arguments).status) == (2, 2)


@pytest.mark.parametrize("items", ["duplicates,non-finite:amount", "non-finite:amount,duplicates"])
def test_codes_and_features_in_one_flag(cli, data, items):
    dropped = cli("clean", data, "--drop", items, "--dry-run", "--json").json["dropped"]
    assert dropped == {"duplicates": 30, "non-finite": 1}


def test_a_comma_in_a_features_name(cli, tmp_path):
    write(tmp_path / "data", [{"a,b": math.inf if n == 3 else n / 2} for n in range(30)])
    assert cli("count", "data", "--flagged", "non-finite:a,b", "--json").json == {"all": 1}


def test_each_findings_line_removes_it(cli, data, tmp_path):
    flags = ["--rule", "age > 18", "--identity", "amount,weight"]
    found = [f for f in cli("check", data, *flags, "--json").json["findings"] if f["clean"]]
    assert len(found) == 5
    for number, finding in enumerate(found):
        assert finding["clean"] in cli("check", data, *flags).out
        assert cli(*shlex.split(finding["clean"])[1:]).status == 0
        left = cli("check", "cleaned", *flags, "--json").json["findings"]
        assert (finding["code"], finding["feature"]) not in [
            (f["code"], f["feature"]) for f in left
        ]
        logs = [path.read_text() for path in (tmp_path / "cleaned-rejected").glob("*.jsonl")]
        counted = cli("count", "cleaned-rejected", "--json")
        assert "".join(logs).count("\n") == finding["count"] and not counted.err
        assert any(counted.json.values()) == (finding["remedy"] == "drop them")
        for name in ("cleaned", "cleaned-rejected"):
            os.rename(tmp_path / name, tmp_path / f"{name}-{number}")


def test_damage_stops_it_with_status_1(cli, damaged):
    stopped = cli("clean", damaged[0], "-o", "out", "--drop", "duplicates")
    assert (stopped.status, os.path.exists("out")) == (1, False)
    [line, _] = (f["clean"] for f in cli("check", damaged[0], "--json").json["findings"][:2])
    assert cli(*shlex.split(line)[1:], "--json").json["kept"] == {"all": 98}


def test_flagged_works_wherever_where_does(cli, data):
    flagged = [data, "--flagged", "split-overlap"]
    assert cli("count", *flagged, "--json").json == {"train": 0, "eval": 20}
    assert cli("count", *flagged, "--split", "eval", "--where", "_index < 305", "--json").json == {
        "eval": 5
    }
    assert cli("head", *flagged, "--features", "email", "--json").lines[0] == {
        "email": "zqx200@example.org"
    }
    assert len(cli("sample", *flagged, "-n", 99, "--json").lines) == 20
    assert "20 records" in cli("export", *flagged, "-o", "a.csv").out
    assert "flagged as split-overlap" in cli("stats", *flagged).out
    assert cli("vocab", *flagged, "email", "--split", "eval", "--json").json["tokens"][0][1] == 20
    broken = cli("count", data, "--flagged", "rule-violation", "--rule", "_index > 2", "--json")
    assert broken.json == {"train": 3, "eval": 3}
    assert "only to --flagged" in cli("count", data, "--rule", "age > 0").err
    assert "blames no records" in cli("head", data, "--flagged", "constant").err


def test_one_config_serves_check_and_clean(cli, data, tmp_path):
    (tmp_path / "c.toml").write_text(
        'fail_on = "warning"\ndrop = ["duplicates", "split-overlap", "non-finite"]\n'
        'redact = ["email"]\nsample_size = 5\n[[rules]]\nname = "adult"\nexpression = "age > 18"\n'
    )
    config = ["--config", "c.toml"]
    assert cli("check", data, *config).status == 1
    assert cli("check", data, *config, "--fail-on", "never").status == 0
    assert cli("clean", data, *config, "-o", "out").status == 0
    assert cli("check", "out", *config).status == 0
    for command in (
        ["head"],
        ["sample"],
        ["stats"],
        ["vocab", "email"],
        ["count", "--by", "email"],
    ):
        result = cli(command[0], data, *command[1:], *config)
        assert "zqx" not in result.out + result.err


@pytest.mark.parametrize("flags", [["--redact", "email,age"], ["--redact-all"]])
def test_redact(cli, data, flags):
    assert "zqx" in cli("stats", data, "--json").out
    for command in (
        "summary",
        "stats",
        "stats --json",
        "stats --features email --by email",
        "check -v",
    ):
        result = cli(*command.split(), data, *flags)
        assert result.status == 0
        assert "zqx" not in result.out + result.err
    assert cli("report", data, "-o", "r.json", *flags).status == 0
    assert cli("diff", "r.json", data).status == 0


@pytest.fixture
def large(tmp_path):
    for number in range(40):
        write(tmp_path / f"large/{number:02}", [{"n": number, "blob": os.urandom(1 << 20)}] * 2)
    return ["clean", "large", "-o", "out", "--where", "_index = 0"]


def test_a_full_disk_leaves_nothing(start, large, tmp_path):
    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (1 << 19, 1 << 19))

    process = start(*large, preexec_fn=limit)
    assert b"Cannot write" in process.communicate()[1]
    assert (process.returncode, os.listdir(tmp_path)) == (2, ["large"])


def test_a_kill_leaves_nothing_that_passes_for_whole(start, cli, large, tmp_path):
    process = start(*large)
    while process.poll() is None and not any(tmp_path.glob(".out.*/Split-all/data*")):
        time.sleep(0.001)
    process.send_signal(signal.SIGKILL)
    process.wait()
    if not (tmp_path / "out").exists():
        assert cli(*large).status == 0
    assert cli("verify", "out", "--json").json == {"records": 40, "faults": []}


def test_diff_names_what_is_redacted(cli, data):
    cli("report", data, "--redact", "amount", "-o", "a.json")
    assert cli("diff", "a.json", data, "--json").json["redacted"] == ["amount"]
    assert "No distribution moved" not in cli("diff", "a.json", data).out


def test_features_in_a_config_do_not_narrow_the_cleaning(cli, data, tmp_path):
    (tmp_path / "c.toml").write_text('features = ["age"]\ndrop = "non-finite,duplicates"')
    result = cli("clean", data, "--config", "c.toml", "--dry-run", "--json")
    assert result.json["dropped"] == {"non-finite": 2, "duplicates": 30}


def test_a_findings_line_keeps_to_its_splits(cli, data):
    [line] = {
        f["clean"]
        for f in cli("check", data, "--split=train", "--json").json["findings"]
        if f["code"] == "duplicates"
    }
    assert cli(*shlex.split(line)[1:], "--json").json["kept"] == {"train": 1000}


def test_it_says_when_records_are_lost_unseen(cli, tmp_path):
    write(tmp_path / "in/part-00000-of-00002", table(50))
    result = cli("clean", "in", "-o", "out", "--drop", "missing-shard")
    assert "missing from 'part-00001-of-00002'" in " ".join(result.err.split())


@pytest.mark.parametrize("rule", ["city != NULL", "age=null", "city = 'a' or age <> Null"])
def test_a_comparison_with_null_is_refused(cli, data, rule):
    assert "is not null" in cli("check", data, "--rule", rule).err
    assert cli("count", data, "--where", "city != '= null'").status == 0


def test_a_findings_line_runs_on_damaged_data(cli, tmp_path):
    path = write(tmp_path / "cut", table(500) + table(20) + [{"amount": -1.0}] * 2)
    path.write_bytes(path.read_bytes()[:-3])
    findings = cli("check", "cut", "--rule", "amount != -1", "--json").json["findings"]
    lines = {finding["code"]: finding["clean"] for finding in findings}
    for code, count in (("duplicates", 20), ("rule-violation", 1)):
        result = cli(*shlex.split(lines[code])[1:], "--dry-run", "--json").json
        assert result["dropped"][code] + sum(result.get("changed", {}).values()) == count
        assert result["dropped"]["truncated-file"] == 1


def test_a_config_that_redacts_also_covers_filters_and_is_not_taken_for_cleaning(
    cli, data, tmp_path
):
    (tmp_path / "c.toml").write_text('redact = ["email"]')
    failed = cli("head", data, "--config", "c.toml", "--where", "email::int > 0")
    assert (failed.status, "zqx" in failed.err) == (2, False)
    cleaned = cli("clean", data, "--config", "c.toml", "--drop", "duplicates", "-o", "out")
    assert "whole records" in cleaned.err


def test_a_misspelt_name_is_never_passed_over(cli, data, tmp_path):
    (tmp_path / "c.toml").write_text('redact = ["emial"]')
    shown = cli("count", data, "--by", "email", "--config", "c.toml")
    assert (shown.status, shown.out) == (2, "") and "Did you mean 'email'" in shown.err
    spared = cli("clean", data, "--dry-run", "--drop", "outlier", "--ignore", "outlier:amont")
    assert "matched nothing" in spared.err
