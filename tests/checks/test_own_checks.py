"""The user's own checks are like any of ours."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import tfx_inspect
from tests.checks.blaming import saved, table
from tests.cleaning.test_lines import dropped_by, places
from tests.writing import write
from tfx_inspect import InspectError
from tfx_inspect.cli import main

FILE = '''
import tfx_inspect

@tfx_inspect.check(severity="error", features=["age"])
def too_old(frame):
    """A customer is over {limit}.

    Check the year of birth.
    """
    return frame["age"] > LIMIT

LIMIT = 87
'''


@tfx_inspect.check
def heavy_child(frame):
    """A child weighs over 40 kg."""
    return (frame["age"] < 21) & (frame["weight"] > 40)


@pytest.fixture
def data(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("checks.py").write_text(FILE)
    return saved(Path("data"), table(), table(500, seed=1))


def expected(test):
    frames = {"train": pd.DataFrame(table()), "eval": pd.DataFrame(table(500, seed=1))}
    return {(split, n) for split, frame in frames.items() for n in frame.index[test(frame)]}


def test_a_function_gets_counts_addresses_flagged_and_clean(data):
    report, right = tfx_inspect.inspect(data, checks=[heavy_child]), expected(heavy_child)
    [finding] = report.findings
    assert (finding.code, finding.severity, finding.count) == ("heavy-child", "warning", len(right))
    assert finding.message.startswith(f"A child weighs over 40 kg: {len(right)} records")
    assert {(Path(r.file).parent.name, r.index) for r in finding.records} <= right
    assert "A child weighs over 40 kg" in report.to_html()
    for what, more in ((finding, {}), ("heavy-child", {"checks": heavy_child})):
        flagged = tfx_inspect.load(data).flagged(what, **more)
        assert {(each.address.split, each.address.index) for each in flagged} == right
    assert places(dropped_by(finding.clean, heavy_child=heavy_child)) == right


def test_a_file_serves_the_command_and_its_gate(data, capsys):
    assert main(["check", "data", "--checks", "checks.py", "--json"]) == 1
    [finding] = json.loads(capsys.readouterr().out)["findings"]
    assert finding["message"].startswith("A customer is over {limit}: ")
    assert finding["message"].endswith("Check the year of birth.") and finding["feature"] == "age"
    assert places(dropped_by(finding["clean"])) == expected(lambda frame: frame["age"] > 87)
    assert main(["check", "data", "--checks", "checks.py", "--ignore", "too-old"]) == 0
    assert main(["explain", "too-old", "--checks", "checks.py"]) == 0
    assert "Check the year of birth." in capsys.readouterr().out
    Path("checks.py").write_text(FILE.replace("87", "99"))
    assert main(["check", "data", "--checks", "checks.py"]) == 0


def test_neither_a_stored_report_nor_a_config_file_names_code(data, monkeypatch):
    tfx_inspect.inspect(data, checks="checks.py").save("report.json")
    stored = json.loads(Path("report.json").read_text())
    stored["findings"][0]["options"]["checks"] = [{"path": "a.py", "text": "open('ran', 'w')"}]
    Path("report.json").write_text(json.dumps(stored))
    monkeypatch.setattr("tfx_inspect.checks.own._RUN", {})
    [finding] = tfx_inspect.inspect("report.json").findings
    with pytest.raises(InspectError, match="Pass it again"):
        tfx_inspect.load(data).flagged(finding)
    assert len(tfx_inspect.load(data).flagged(finding, checks="checks.py")) == finding.count
    assert not Path("ran").exists()
    assert tfx_inspect.inspect("report.json", ignore="too-old").findings == []
    Path("config.toml").write_text('checks = "checks.py"')
    with pytest.raises(InspectError, match="never names code"):
        tfx_inspect.inspect(data, config="config.toml")


def named(function, **options):
    function.__name__ = "mine"
    return tfx_inspect.check(**options)(function)


@pytest.mark.parametrize(
    ("function", "words"),
    [
        (lambda frame: 1 / 0, r"mine failed on records of data/\w+/data. ZeroDivisionError"),
        (lambda frame: None, "It gave None"),
        (lambda frame: True, "It gave a bool"),
        (lambda frame: frame[["age"]] > 1, "It gave a DataFrame"),
        (lambda frame: frame["age"], "values of the type int64"),
        (lambda frame: (frame["age"] > 1)[1:], "It gave (1,999|499) for (2,000|500) records"),
        (lambda frame: (frame["age"] > 1).set_axis(frame.index + 1), "another index"),
    ],
)
def test_a_faulty_check_fails_the_run(data, function, words):
    with pytest.raises(InspectError, match=words):
        tfx_inspect.inspect(data, checks=named(function))


@pytest.mark.parametrize(
    "function",
    [
        lambda frame: (frame["age"] > 87).tolist(),
        lambda frame: np.asarray(frame["age"]) > 87,
        lambda frame: frame.sort_values("amount")["age"] > 87,
        lambda frame: frame["age"].map(lambda age: True if age > 87 else None),
    ],
)
def test_marks_in_any_usual_form(data, function):
    flagged = tfx_inspect.load(data).flagged("mine", checks=named(function))
    found = {(each.address.split, each.address.index) for each in flagged}
    assert found == expected(lambda frame: frame["age"] > 87)


def test_every_batch_has_every_column(tmp_path):
    write(tmp_path / "train/data", [{"a": n, "b": "x"} for n in range(30)])
    write(tmp_path / "eval/data", [{"a": 100 + n} for n in range(20)])
    [found] = tfx_inspect.inspect(tmp_path, checks=named(lambda f: f["b"].isna())).findings[:1]
    assert (found.code, found.split, found.count) == ("mine", "eval", 20)


def test_wrong_requests(data):
    def duplicates(frame):
        return []

    for checks, words in [
        (named(lambda frame: [], features="agge"), "In the check mine.*Did you mean 'age'"),
        (tfx_inspect.check(duplicates), "one of tfx-inspect's own codes"),
        ([named(lambda frame: []), named(lambda frame: [])], "Two of your checks"),
        (duplicates, "takes functions with @tfx_inspect.check"),
        ("none.py", "no file of checks"),
    ]:
        with pytest.raises(InspectError, match=words):
            tfx_inspect.inspect(data, checks=checks)
    for text, words in (
        ("x = 1", "has no function with"),
        ("def (", "failed to load. SyntaxError"),
    ):
        Path("checks.py").write_text(text)
        with pytest.raises(InspectError, match=words):
            tfx_inspect.inspect(data, checks="checks.py")


def test_with_redaction_an_error_quotes_no_value(data):
    with pytest.raises(InspectError, match="without redact") as raised:
        tfx_inspect.inspect(data, checks=named(lambda frame: frame["city"].map(int)), redact="city")
    assert raised.value.__cause__ is None and "Oslo" not in str(raised.value)


def test_a_finding_keeps_to_the_version_of_its_check(tmp_path):
    def finding(limit):
        @tfx_inspect.check
        def redefined(frame):
            return frame["n"] < limit

        return tfx_inspect.inspect(data, checks=[redefined]).findings[0]

    data = tfx_inspect.load(write(tmp_path / "numbers", [{"n": n} for n in range(50)]))
    assert [len(data.flagged(each)) for each in (finding(3), finding(7))] == [3, 7]


@pytest.mark.parametrize(
    ("end", "words"),
    [
        ("raise SystemExit(0)", "failed to load at line 4. It calls sys.exit"),
        (
            "@tfx_inspect.check\ndef ends(frame): raise SystemExit",
            "line 5 .*sys.exit",
        ),
        ("@tfx_inspect.check\ndef low(frame): return frame.n < 9", "defines low twice"),
    ],
)
def test_a_file_of_checks_cannot_pass_by_mistake(tmp_path, end, words):
    start = "import tfx_inspect\n@tfx_inspect.check\ndef low(frame): return frame.n < 3\n"
    (tmp_path / "mine.py").write_text(start + end)
    with pytest.raises(tfx_inspect.InspectError, match=words):
        tfx_inspect.inspect(write(tmp_path / "numbers", [{"n": 1}]), checks=tmp_path / "mine.py")
