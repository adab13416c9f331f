"""The commands on CSV files."""

import shlex

import pytest

import tfx_inspect
from tests.writing import write

TEXT = "Köln|1.234\nUlm|5\n"
FLAGS = ["--delimiter", "|", "--decimal", ",", "--encoding", "cp1252", "--column-names", "town,n"]
CONFIG = 'delimiter = "|"\ndecimal = ","\nencoding = "cp1252"\ncolumn_names = ["town", "n"]\n'
COMMANDS = {
    "summary": [],
    "head": [],
    "sample": [],
    "count": [],
    "stats": [],
    "check": [],
    "verify": [],
    "diff": ["a.csv"],
    "sql": ["select sum(n) from records"],
    "vocab": ["town"],
    "report": ["-o", "out.json"],
    "export": ["-o", "out.jsonl"],
    "clean": ["--dry-run", "--where", "n > 0"],
}


@pytest.mark.parametrize("command", COMMANDS)
@pytest.mark.parametrize("options", [FLAGS, ["--config", "c.toml"]], ids=["flags", "config"])
def test_every_command_takes_the_options(cli, tmp_path, command, options):
    (tmp_path / "a.csv").write_text(TEXT, encoding="cp1252")
    (tmp_path / "c.toml").write_text(CONFIG)
    refused = cli(command, "a.csv", *COMMANDS[command])
    assert refused.status == 2
    assert "line 1 is not valid utf-8" in refused.err
    result = cli(command, "a.csv", *COMMANDS[command], *options)
    assert result.status == 0, result.err
    assert "decimal comma as plain numbers in 'n'" in result.err


def test_check_reports_a_ragged_row_and_goes_on(cli, tmp_path):
    rows = [f"{at},t{at}" for at in [*range(50), 3]]
    (tmp_path / "a.csv").write_text(
        "\n".join(["Secret", "a,b", "secret", *rows[:1], "secret", *rows[1:]])
    )
    result = cli("check", "a.csv", "--header-line", 2, "--identity", "b", "--redact-all")
    assert result.status == 1
    assert "a.csv: #0 on line 3, #2 on line 5" in result.out
    assert "a.csv: #5 on line 8, #52 on line 55" in result.out
    assert "secret" not in (result.out + result.err).lower()
    assert "ragged-row  record 2 on line 5" in cli("verify", "a.csv", "--header-line", 2).out


def test_a_flag_for_csv_is_refused_on_other_data(cli, tmp_path):
    write(tmp_path / "a.tfrecord", [{"a": 1}])
    result = cli("count", "a.tfrecord", "--header-line", 0)
    assert result.status == 2
    assert "applies to CSV files alone" in result.err


def test_a_printed_line_reads_the_file_in_the_same_way(cli, tmp_path):
    rows = [f"Köln {at}\t{at}" for at in range(9)]
    (tmp_path / "a.csv").write_text("\n".join([*rows, "short"]), encoding="cp1252")
    flags = [
        "--encoding",
        "cp1252",
        "--delimiter",
        "tab",
        "--header-line",
        0,
        "--column-names",
        "a,b",
    ]
    [finding] = cli("check", "a.csv", *flags, "--json").json["findings"]
    result = cli(*shlex.split(finding["clean"])[1:], "--json")
    assert result.json == {"kept": {"all": 9}, "dropped": {"ragged-row": 1}}
    assert "missing" not in result.err
    options = {"encoding": "cp1252", "header_line": 0, "drop": "ragged-row", "dry_run": True}
    with pytest.warns(tfx_inspect.InspectWarning):
        assert tfx_inspect.clean("a.csv", **options).kept == {"all": 9}


def test_clean_redacts_what_reading_says(tmp_path):
    (tmp_path / "a.csv").write_text("Secret\na,b\n1,2\n")
    with pytest.warns(tfx_inspect.InspectWarning, match="starting with <redacted>"):
        tfx_inspect.clean(tmp_path / "a.csv", where="a > 0", redact=True, dry_run=True)


def test_a_query_has_the_line_and_obeys_redaction(cli, tmp_path):
    (tmp_path / "a.csv").write_text("a,b\n\n1,2\n")
    query = "select _offset, _line, * from records"
    assert cli("sql", "a.csv", "select _offset, _line from records", "--json").json == {
        "_offset": None,
        "_line": 3,
    }
    (tmp_path / "c.toml").write_text('redact = ["b"]')
    assert "b" not in cli("sql", "a.csv", query, "--json", "--config", "c.toml").json
    assert cli("sql", "a.csv", "select b from records", "--config", "c.toml").status == 2
    assert tfx_inspect.load("a.csv").to_pandas(addresses=True)["_line"].tolist() == [3]


def test_explore_reads_as_the_config_file_says(tmp_path):
    pytest.importorskip("anywidget")
    (tmp_path / "a.csv").write_text(TEXT, encoding="cp1252")
    (tmp_path / "c.toml").write_text(CONFIG)
    with pytest.warns(tfx_inspect.InspectWarning):
        view = tfx_inspect.explore(tmp_path / "a.csv", config=tmp_path / "c.toml")
    assert [record["n"] for record in view.selection] == [1234, 5]
