"""The command among other programs: mistakes, pipes, terminals, signals and full disks."""

import contextlib
import os
import pty
import resource
import shlex
import signal
import time
from itertools import takewhile

import pytest

from tests.writing import example, frame, write
from tfx_inspect.cli.group import group

MISTAKES = {
    "head trip": "Did you mean trips?",
    "hed trips": "Did you mean 'head'?",
    "head trips --split trian": "Did you mean 'train'?",
    "stats trips --features id,fair": "Did you mean 'fare'?",
    "check trips --label fair": "Did you mean 'fare'?",
    "check trips --key-features fair": "Did you mean 'fare'?",
    "check trips --ignore duplicate": "Did you mean 'duplicates'?",
    "check trips --image fair=2x2": "Did you mean 'fare'?",
    "diff trips trips --features fair": "Did you mean 'fare'?",
    "check trips --fail-on seldom": "'warning'",
    "head trips --image fare": "FEATURE=SHAPE:DTYPE",
    "head trips -n -1": "tfx-inspect head --help",
    "head trips --jsn": "--json",
    "head": "PATH",
    "head ''": "no file or folder",
    "sample trips --seed 99999999999999999999": "seed",
    "export trips": "--images",
    "export trips -o out.xlsx": ".parquet",
    "export trips -o gs://bucket/out.csv": "on this machine",
    "export trips -o trips/Split-eval/data.gz/out.csv": "would become input",
    "export trips --images out": "--image pixels=",
    "report trips -o out.pdf": ".html",
    "vocab trips fare": "'company'",
    "vocab trips company -o trips": "would replace the input",
    "ls trips": "ML Metadata",
    "count trips --component Transform": "ML Metadata",
    "run missing.csv": "missing.csv",
    "run missing.csv --delimiter ab": "--delimiter",
}


@pytest.mark.parametrize("command", MISTAKES)
def test_a_mistake_gets_a_message_and_leaves_nothing(cli, trips, tmp_path, command):
    result = cli(*shlex.split(command))
    assert (result.status, result.out) == (2, "")
    assert result.err.startswith("error: ")
    assert MISTAKES[command] in result.err
    assert os.listdir(tmp_path) == [trips]


def test_every_example_in_the_help_parses(cli):
    assert all(name in cli().out for name in group.commands)
    for name, command in group.commands.items():
        examples = cli(name, "--help").out.partition("Examples:")[2].strip().splitlines()
        assert examples
        for line in examples:
            _, first, *rest = takewhile(">".__ne__, shlex.split(line))
            group.commands.get(first, command).make_context(first, rest or [first])


def test_escape_sequences_never_reach_the_terminal(cli, tmp_path):
    bad = "\x1b]0;title\x07\x9b2J\u202e"
    records = [{bad: bad + str(n % 3), "text": f"some words {bad} and more {n}"} for n in range(50)]
    write(tmp_path / f"set{bad}/Split-train{bad}/a{bad}", records)
    write(tmp_path / f"set{bad}/Split-eval/lines", [b"line \r\x0c\xc2\x85"])
    (tmp_path / f"set{bad}/Split-eval/cut{bad}.tfrecord").write_bytes(frame(example({"x": 1}))[:-1])
    commands = ["head -n 60", "head --json", "summary", "stats", f"stats --features {bad}", "spec"]
    commands += ["count", "check", "verify", "repair -o out", "head --split x", f"diff set{bad}"]
    for command in commands:
        result = cli(*command.split(" "), f"set{bad}")
        assert result.out + result.err
        assert not set(result.out + result.err) & set("\x1b\x07\x9b\u202e\r\x0c\x85"), command


def on_a_terminal(start, *arguments, env):
    ours, theirs = pty.openpty()
    process = start(*arguments, env=env, stdout=theirs, stderr=theirs)
    os.close(theirs)
    shown = b""
    with contextlib.suppress(OSError):  # Linux ends a terminal's output with an error.
        while piece := os.read(ours, 1 << 16):
            shown += piece
    os.close(ours)
    process.wait()
    return shown


def test_colour_is_for_terminals_that_want_it(start, trips):
    assert b"\x1b[" in on_a_terminal(start, trips, env={})
    plain = on_a_terminal(start, trips, env={"NO_COLOR": "1", "PYTHONIOENCODING": "ascii"})
    assert b"400 records | 4 features" in plain
    assert b"\x1b" not in plain


def test_head_imports_nothing_heavy(start, trips):
    out, err = start("head", trips, python=["-X", "importtime"]).communicate()
    imported = {line.split("|")[-1].strip() for line in err.decode().splitlines()}
    assert b"-122.05" in out
    assert "numpy" in imported
    assert not imported & {"pyarrow", "pandas", "PIL", "jinja2", "regex", "rich", "msgspec"}


@pytest.fixture
def large(tmp_path):
    record = example({f"feature {at}": at / 3 for at in range(20)})
    # A kind that varies is exported slowly, which leaves a signal time to arrive.
    odd = example({"feature 1": "text"})
    (tmp_path / "large").write_bytes(frame(record) * 50_000 + frame(odd))
    return "large"


def test_a_closed_pipe_ends_it_quietly(start, large):
    process = start("head", large, "-n", 50_000, "--json")
    assert process.stdout.readline().startswith(b'{"feature 0": 0.0')
    process.stdout.close()
    assert (process.stderr.read(), process.wait()) == (b"", 141)


@pytest.mark.parametrize(
    ("number", "status"), [(signal.SIGINT, 130), (signal.SIGTERM, 143), (signal.SIGKILL, -9)]
)
def test_a_stopped_export_leaves_no_output(start, cli, large, tmp_path, number, status):
    process = start(
        *("export", large, "-o", "out/a.jsonl"),
        preexec_fn=lambda: signal.signal(
            signal.SIGINT, signal.SIG_DFL
        ),  # A background job has none.
    )
    while process.poll() is None and not any(p.stat().st_size for p in tmp_path.glob("out/.*")):
        time.sleep(0.005)
    process.send_signal(number)

    assert b"Traceback" not in process.communicate()[1]
    assert process.returncode == status
    left = os.listdir(tmp_path / "out")
    assert [name.endswith(".partial") for name in left] == [True] * (number == signal.SIGKILL)
    assert cli("export", large, "-o", "out/a.jsonl", "--features", "feature 0").status == 0


@pytest.mark.parametrize(
    "command", ["export -o old.parquet --force", "report -o old.html --force", "repair -o new"]
)
def test_a_full_disk_keeps_the_old_output(start, trips, tmp_path, command):
    for name in ("old.parquet", "old.html"):
        (tmp_path / name).write_text("old")
    process = start(
        *command.split(),
        trips,
        env={"PYTHONDONTWRITEBYTECODE": "1"},
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (1000, 1000)),
    )
    [line] = process.communicate()[1].decode().splitlines()
    assert (process.returncode, line[:19]) == (2, "error: Cannot write")
    assert sorted(os.listdir(tmp_path)) == ["old.html", "old.parquet", "trips"]
    assert {path.read_text() for path in tmp_path.glob("old.*")} == {"old"}


@pytest.mark.skipif(not os.path.exists("/dev/full"), reason="needs /dev/full")
def test_a_full_standard_output_is_an_error(start, trips):
    with open("/dev/full", "wb") as full:
        process = start("count", trips, stdout=full)
    assert (
        process.communicate()[1]
        == b"error: The output cannot be written: No space left on device.\n"
    )
    assert process.returncode == 2
