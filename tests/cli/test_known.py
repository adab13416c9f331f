"""Known findings, and the forms for continuous integration."""

import json
from pathlib import Path
from xml.etree import ElementTree

import pandas as pd
import pytest

import tfx_inspect
from tests.writing import write

FIXTURES = Path(__file__).parents[1] / "fixtures"
GATE = "--known", "known.json", "--fail-on", "warning"


def table(path, size=1000, **nan):
    """So many of each named feature's values are NaN."""
    rows = [{name: n * 1.5 + at for at, name in enumerate("abcd")} for n in range(size)]
    for name, count in nan.items():
        for row in rows[:: size // count][:count]:
            row[name] = float("nan")
    return write(path, rows)


@pytest.fixture
def check(cli, tmp_path):
    def run(*flags, **data):
        return cli("check", table(tmp_path / "data", **data), *GATE, *flags)

    assert run("--update-known", a=50).status == 0
    return run


@pytest.mark.parametrize(
    ("data", "status", "words"),
    [
        ({"a": 50}, 0, "1 known"),
        ({"a": 70}, 0, "known warning non-finite"),
        ({"a": 200, "size": 4000}, 0, "1 known"),
        ({"a": 100}, 1, "grown from 5% (50) to 10% (100)"),
        ({"a": 50, "b": 1}, 1, "1 warning, 1 known"),
        ({"a": 50, "b": 1, "c": 1}, 1, "known, but not for 'b', 'c'"),
        ({}, 0, "removed from the known findings: 'non-finite/"),
    ],
)
def test_the_gate(check, data, status, words):
    result = check(**data)
    assert result.status == status and words in result.out


def test_a_finding_stays_known_however_it_is_grouped(check):
    check("--update-known", a=50, b=20, c=10)
    assert check(b=20).status == 0
    assert check(a=10, b=20, c=50).status == 1


def test_updating_keeps_figures_and_what_was_not_looked_for(check, tmp_path):
    before = (tmp_path / "known.json").read_text()
    for flags in ((), ("--features", "b"), ("--ignore", "non-finite")):
        assert "No longer found" not in check("--update-known", *flags, a=60).out
        assert (tmp_path / "known.json").read_text() == before
    check("--update-known")
    assert json.loads((tmp_path / "known.json").read_text())["findings"] == []


def test_each_rule_is_known_apart_and_its_values_stay_out(check, tmp_path):
    check("--update-known", "--rule", "b > 77.25")
    assert "77.25" not in (tmp_path / "known.json").read_text()
    assert check("--rule", "b > 77.25").status == 0
    assert check("--rule", "b < 1450").status == 1


def test_the_library_a_stored_report_and_the_config_file(check, cli, tmp_path):
    tfx_inspect.inspect("data").save("report.json")
    for source in ("data", "report.json"):
        [finding] = tfx_inspect.inspect(source, known="known.json").findings
        assert finding.known and finding.at_least("warning") and not finding.fails("info")
    (tmp_path / "c.toml").write_text('known = "other.json"')
    assert cli("check", "report.json", "--config", "c.toml", "--update-known").status == 0
    assert (tmp_path / "other.json").read_text() == (tmp_path / "known.json").read_text()
    assert cli("check", "data", "--config", "c.toml").status == 0


def test_version_1_opens(tmp_path):
    data = table(tmp_path / "data", a=50)
    [finding] = tfx_inspect.inspect(data, known=FIXTURES / "known-v1.json").findings
    assert finding.known


@pytest.mark.parametrize(
    ("old", "new", "words"),
    [
        ('version": 1', 'version": 2', "Upgrade tfx-inspect"),
        ('"feature"', '"feture"', "unknown key 'feture'"),
        ('"count": 50', '"count": -1', "negative"),
        ("known_findings_version", "format_version", "no known_findings_version"),
        ("]", "", "not a file of known findings"),
    ],
)
def test_a_bad_file_is_refused_and_never_replaced(check, tmp_path, old, new, words):
    path = tmp_path / "known.json"
    path.write_text(text := path.read_text().replace(old, new))
    for result in (check(), check("--update-known")):
        assert result.status == 2 and words in result.err
    assert path.read_text() == text


HOSTILE = "``` @all <b>x</b> [a](http://x) ]]> \x01\uffff é"


def test_junit_has_a_test_for_each_check(cli, tmp_path):
    data = write(
        tmp_path / "data", [{HOSTILE: float("nan") if n < 5 else n / 2} for n in range(99)]
    )
    result = cli("check", data, "--format", "junit", "--fail-on", "warning")
    suite = ElementTree.fromstring(result.out.encode()).find("testsuite")
    checks = tfx_inspect.inspect(data).checks
    assert [case.get("name") for case in suite.iter("testcase")] == [c.code for c in checks]
    assert sorted(case.get("name") for case in suite.findall("*[failure]")) == [
        "duplicates",
        "non-finite",
    ]
    assert suite.get("skipped") == str(sum(check.status == "skipped" for check in checks))
    assert result.status == 1 and "<b>x</b>" in suite.find("*[@name='non-finite']/failure").get(
        "message"
    )
    assert "<failure" not in cli("check", data, "--format", "junit", "--fail-on", "never").out


def test_markdown_keeps_the_datas_text_in_code_blocks(cli, tmp_path):
    from markdown_it import MarkdownIt

    data = write(
        tmp_path / "data", [{HOSTILE: float("nan") if n < 5 else n / 2} for n in range(99)]
    )
    result = cli("check", data, "--format", "markdown", "--fail-on", "warning")
    assert result.out.startswith("### tfx-inspect failed: 2 warnings") and result.status == 1
    tokens = MarkdownIt().parse(result.out)
    assert {token.type for token in tokens if "@all" in token.content} == {"fence"}


def test_findings_and_statistics_as_frames(tmp_path):
    report = tfx_inspect.inspect(path := table(tmp_path / "data", a=50))
    assert report.findings_to_pandas()[["code", "feature", "count"]].values.tolist() == [
        ["non-finite", "a", 50]
    ]
    ours, frame = (
        report.statistics_to_pandas().set_index("feature"),
        tfx_inspect.load(path).to_pandas(),
    )
    for column, expected in (("mean", frame.mean()), ("nan", frame.isna().sum())):
        pd.testing.assert_series_equal(
            ours[column], expected, check_names=False, check_dtype=False, check_index_type=False
        )
    assert tfx_inspect.inspect(table(tmp_path / "sound")).findings_to_pandas().empty


def test_a_known_check_of_your_own_that_did_not_run_is_named(tmp_path):
    entry = {"code": "bad-iban", "severity": "error", "count": 1, "records": 9}
    known = tmp_path / "own.json"
    known.write_text(json.dumps({"known_findings_version": 1, "findings": [entry]}))
    with pytest.warns(tfx_inspect.InspectWarning, match="'bad-iban', which did not run"):
        tfx_inspect.inspect(table(tmp_path / "data"), known=known)
