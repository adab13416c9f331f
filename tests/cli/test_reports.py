import json

import pytest

from tests.writing import write


@pytest.fixture
def leaky(tmp_path):
    """One infinite value, a rare class, and 20 customers who are in both splits."""

    def record(number, customer):
        score = float("inf") if number == 123 else (number * 37 % 101) / 7
        return {
            "customer": f"c{customer}",
            "score": score,
            "won": int(number % 200 == 0),
            "n": number,
        }

    write(tmp_path / "data/train/a", (record(2 * n + 1, n) for n in range(1000)))
    write(tmp_path / "data/test/a", (record(2 * n, n + 980) for n in range(1000)))
    return "data"


def found(result):
    return {(finding["code"], finding["feature"]): finding for finding in result.json["findings"]}


def test_check_points_to_the_record_and_fails_at_the_chosen_severity(cli, leaky):
    finding = found(cli("check", leaky, "--json"))["non-finite", "score"]
    [record] = finding["records"]
    assert (record["file"], record["index"]) == ("data/train/a", 61)
    assert f"data/train/a: #61 at byte {record['offset']}" in cli("check", leaky).out

    only = [leaky, "--features", "score"]
    assert cli("check", *only, "--fail-on", finding["severity"]).status == 1
    for ignored in ("non-finite:score", "constant,non-finite"):
        assert cli("check", *only, "--fail-on", "warning", "--ignore", ignored).status == 0


def test_only_errors_fail_by_default(cli, tmp_path):
    write(tmp_path / "a", [{"x": n, "version": 3} for n in range(200)])
    assert list(found(cli("check", "a", "--json"))) == [("constant", "version")]
    assert (cli("check", "a").status, cli("check", "a", "--fail-on", "info").status) == (0, 1)


def test_label_and_key_features(cli, leaky):
    findings = found(
        cli("check", leaky, "--json", "--label", "won", "--key-features", "customer,n")
    )
    assert findings["split-overlap", "customer"]["count"] == 20
    assert ("label-imbalance", "won") in findings


def test_a_stored_report_answers_as_its_data_does(cli, leaky):
    assert cli("report", leaky, "-o", "r.json").status == 0
    for command in ("count", "check --json", "stats", "spec", "summary"):
        assert cli(*command.split(), "r.json") == cli(*command.split(), leaky)
    assert cli("count", "r.json", "--split", "test", "--json").json == {"test": 1000}
    for flags in (["--ignore", "non-finite"], ["--split", "test"], ["--features", "won"]):
        assert ("non-finite", "score") not in found(cli("check", "r.json", "--json", *flags))
    assert cli("report", "r.json", "-o", "r.html", "--features", "won").status == 0
    for command in ("head", "verify", "check --label won"):
        result = cli(*command.split(), "r.json")
        assert result.status == 2
        assert "made from data" in result.err


def test_report_replaces_only_a_report(cli, trips, tmp_path):
    for _ in range(2):
        assert cli("report", trips, "-o", "new folder/r.html").status == 0
    assert "-122.05" in (tmp_path / "new folder/r.html").read_text()

    mine = tmp_path / "mine.json"
    mine.write_text("{}")
    assert "--force" in cli("report", trips, "-o", mine).err
    assert mine.read_text() == "{}"
    cli("report", trips, "-o", mine, "--force", "--sample-size", 7, "--seed", 3, "--deep")
    stored = json.loads(mine.read_text())
    assert (stored["splits"][0]["sampled"], stored["seed"], stored["deep"]) == (7, 3, True)
    assert "would replace the input" in cli("report", mine, "-o", mine, "--force").err


def test_diff_takes_data_or_a_stored_report(cli, tmp_path):
    write(tmp_path / "old", [{"x": n % 50 / 2, "kind": n, "gone": 1} for n in range(1000)])
    write(tmp_path / "new", [{"x": n % 50 / 2 + 10, "kind": "a", "new": 1} for n in range(800)])
    cli("report", "old", "-o", "old.json")

    result = cli("diff", "old.json", "new", "--json")

    assert result == cli("diff", "old", "new", "--json")
    assert result.json["records"] == {"before": {"all": 1000}, "after": {"all": 800}}
    assert (result.json["added"], result.json["removed"]) == (["new"], ["gone"])
    assert result.json["retyped"] == [{"feature": "kind", "before": "int", "after": "bytes"}]
    shown = cli("diff", "old", "new")
    assert shown.row("x ")[:4] == ["x", "values", "0.40", "drift"]
    assert shown.row("all") == ["all", "1,000", "800", "-200"]
    narrow = cli("diff", "old", "new", "--features", "gone", "--json").json
    assert (narrow["added"], narrow["removed"], narrow["moved"]) == ([], ["gone"], [])


def test_check_says_what_it_checked(cli, leaky):
    assert "No label found" in " ".join(cli("check", leaky).out.split())
    result = cli("check", leaky, "--label", "won", "-v")
    statuses = [result.row(f"{code} ")[1] for code in ("non-finite", "outlier", "bad-image")]
    assert statuses == ["found", "passed", "skipped"]
    answer = cli("check", leaky, "--label", "won", "--json").json
    assert answer["label"] == "won"
    assert {"code": "bad-image", "reason": "There are no images."}.items() <= next(
        check for check in answer["checks"] if check["code"] == "bad-image"
    ).items()


def test_identity(cli, leaky):
    overlap = found(cli("check", leaky, "--json", "--identity", "customer"))["split-overlap", None]
    assert overlap["count"] == 20
