"""The commands on CSV files."""

import pytest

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
