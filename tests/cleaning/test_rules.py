"""Rules, and the config file."""

import pandas as pd
import pytest

import tfx_inspect
from tests.checks.blaming import findings, only, saved, sharded, table
from tfx_inspect import InspectError

CONFIG = """
label = "member"
ignore = ["constant"]
drop = ["duplicates"]
fail_on = "warning"

[severity]
duplicates = "error"

[rules]
adult = { expression = "age >= 20", severity = "warning" }
light = { expression = "weight < 70", tolerance = 0.02 }
placed = "city != 'Lima'"
"""


@pytest.fixture
def folder(tmp_path):
    records = [r | {"member": r.pop("label"), "version": 1} for r in table()]
    return saved(tmp_path / "data", [*records, records[0]])


def config(tmp_path, text, encoding="utf-8"):
    (tmp_path / "config.toml").write_text(text, encoding)
    return tmp_path / "config.toml"


def test_each_broken_rule_is_one_error_and_null_passes(tmp_path):
    train, held_out = table(), table(500, seed=1)
    for record in train[::4]:
        record["age"] = None
    rules = ["age >= 20", "amount > weight", "age > 0"]
    found = findings(
        saved(tmp_path, train, held_out), rules=rules, ignore=["missing-values", "split-drift"]
    )
    frame = pd.DataFrame(train + held_out).astype({"amount": "f4", "weight": "f4"})
    assert [(f.code, f.severity, f.feature, f.count) for f in found] == [
        ("rule-violation", "error", "age", (frame.age < 20).sum()),
        ("rule-violation", "error", None, (frame.amount <= frame.weight).sum()),
    ]
    assert "`age >= 20`" in found[0].message
    assert {tfx_inspect.load(tmp_path).at(r)["age"] for r in found[0].records} <= {18, 19}


def test_rules_take_no_pass_of_their_own(tmp_path, monkeypatch):
    from tfx_inspect.passes import driver as passes

    actions, run = [], passes._run_whole
    monkeypatch.setattr(passes, "_run_whole", lambda w, r: actions.append(w.action) or run(w, r))
    only(saved(tmp_path, table()), "rule-violation", rules="age >= 20")
    assert actions == ["Inspecting"]


def test_a_rule_whose_feature_changes_late(tmp_path, short_first_look):
    shards = [table(100), [r | {"age": r["age"] - 30.5} for r in table(100, 1)]]
    found = findings(sharded(tmp_path, shards), rules=["age > 1", "_index != 99"])
    counts = [finding.count for finding in found if finding.code == "rule-violation"]
    assert counts == [sum(record["age"] <= 1 for record in shards[1]), 2]


@pytest.mark.parametrize(
    ("rules", "words"),
    [
        ("agee > 0", "Did you mean 'age'"),
        ("age >", "The rule `age >` cannot run"),
        ("random() < 2", "The rule cannot call random"),
        ([3], "A rule must be text"),
        ({"x": {"expresion": "age > 0"}}, "Did you mean 'expression'"),
        ({"x": {"expression": "age > 0", "tolerance": 5}}, "a share from 0 to 1"),
    ],
)
def test_a_wrong_rule_is_refused(folder, rules, words):
    with pytest.raises(InspectError, match=words):
        findings(folder, rules=rules)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig"])
def test_a_config_file(folder, tmp_path, encoding):
    report = tfx_inspect.inspect(folder, config=config(tmp_path, CONFIG, encoding))
    assert report.contents.label == "member"
    assert [(f.code, f.severity, f.feature) for f in report.findings] == [
        ("rule-violation", "error", "city"),
        ("duplicates", "error", None),
        ("rule-violation", "warning", "age"),
    ]
    assert "The rule 'adult', `age >= 20`," in report.findings[2].message
    [check] = (check for check in report.checks if check.code == "rule-violation")
    assert "'light'" in check.reason


def test_arguments_come_before_the_file_and_rules_add_up(folder, tmp_path):
    given = {"label": "city", "rules": "amount > 30", "severity": {"duplicates": "info"}}
    report = tfx_inspect.inspect(folder, config=config(tmp_path, CONFIG), **given)
    assert report.contents.label == "city"
    assert [f.feature for f in report.findings if f.severity == "error"] == ["city", "amount"]
    assert "constant" not in [finding.code for finding in report.findings]


def test_no_file_is_picked_up_unasked(folder, monkeypatch):
    (folder / "tfx-inspect.toml").write_text(CONFIG)
    monkeypatch.chdir(folder)
    assert [finding.code for finding in findings(folder)] == ["duplicates", "constant"]


def test_a_severity_applies_to_a_stored_report(folder, tmp_path):
    tfx_inspect.inspect(folder).save(tmp_path / "report.json")
    first = findings(tmp_path / "report.json", severity={"constant": "error"})[0]
    assert (first.code, first.severity) == ("constant", "error")


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ('lable = "y"', "config.toml: There is no option 'lable'. Did you mean 'label'"),
        ('[severity]\nduplicate = "error"', "Did you mean 'duplicates'"),
        ('[severity]\nduplicates = "fatal"', "'error', 'warning' or 'info', not 'fatal'"),
        ('[rules]\nadult = "age > 0"\nlabel = "y"', "Move it above the first table"),
        ('deep = "false"', "true or false"),
        ('ignore = ["constnt"]', "Did you mean 'constant'"),
        ("label = y", r"not valid TOML.*line 1"),
    ],
)
def test_a_wrong_config_names_the_cause(folder, tmp_path, text, words):
    with pytest.raises(InspectError, match=words):
        findings(folder, config=config(tmp_path, text))


def test_a_config_that_cannot_be_read(folder, tmp_path):
    with pytest.raises(InspectError, match="not UTF-8"):
        findings(folder, config=config(tmp_path, CONFIG, "utf-16"))
    with pytest.raises(InspectError, match="There is no config file"):
        findings(folder, config=tmp_path / "other.toml")


def test_a_rules_own_severity_is_not_lost_to_a_stored_report(folder):
    rules, lowered = (
        {"none": {"expression": "false", "severity": "error"}},
        {"rule-violation": "info"},
    )
    report = tfx_inspect.inspect(folder, rules=rules, severity=lowered)
    assert report.findings[0].severity == "error"
    with pytest.raises(InspectError, match="severity"):
        tfx_inspect.inspect(report, severity=lowered)
