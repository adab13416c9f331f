"""What people type: filters, queries, addresses, flags and config files."""

import contextlib
import functools
import io
import tempfile
from pathlib import Path

from fuzz.mutation import mutated
from tests.writing import write
from tfx_inspect.cli import main

_CONFIG = """label = "label"
ignore = ["constant:a b"]
redact = ["word"]
images = { pixels = { shape = [2, -1], dtype = "uint8" } }
[severity]
duplicates = "error"
[rules.small]
expression = "x < 3"
tolerance = 0.5
"""
# The last word of each is what gets changed.
_COMMANDS = (
    ("count", "--where", """x > 1.5 and "a b" in (1, 2) or word like 'it''s%' -- note"""),
    ("count", "--where", "len(list) = 2 and list[1] = _index /* c */ and $$a$$ < _file"),
    ("sql", "--json", "select word, avg(x), max(list[-1]) from records r group by all order by 1"),
    ("head", "--at", "data#2"),
    ("head", "--image", "pixels=2x2x1:uint8"),
    ("head", "--array", "pixels=label,-1:int16"),
    ("head", "--waveform", "pixels=8000:int16:2"),
    ("check", "--ignore", "constant:a b,duplicates"),
    ("check", "--config", _CONFIG),
)
_WORDS = (*"'\"`?#=:,;()[]{}-\\\n", "--", "/*", "$1", "-1", "1e999", "9" * 30, "true", "null", "é")


@functools.cache
def _folder():
    folder = tempfile.TemporaryDirectory()
    records = [
        {"x": n / 2, "a b": n, "word": "it's", "list": [n, 1], "label": n % 2, "pixels": bytes(4)}
        for n in range(6)
    ]
    write(Path(folder.name, "data"), records)
    return folder


def make(random):
    at = random.randrange(len(_COMMANDS))
    text = _COMMANDS[at][-1]
    for _ in range(random.choice((0, 1, 2))):
        start = random.randint(0, len(text))
        text = text[:start] + random.choice(_WORDS) + text[start + random.choice((0, 1, 4)) :]
    return bytes([at]) + (
        mutated(random, text.encode()) if random.random() < 0.5 else text.encode()
    )


def check(data):
    folder, (command, flag, _) = Path(_folder().name), _COMMANDS[data[0]]
    # A shell passes no NUL, and Python keeps other odd bytes as surrogates.
    text = data[1:].replace(b"\0", b"").decode(errors="surrogateescape")
    if flag == "--config":
        (text := folder / "config.toml").write_bytes(data[1:])
    rest = [flag, "--", text] if command == "sql" else [f"{flag}={text}"]
    runs_or_is_refused([command, str(folder / "data"), *rest])


def runs_or_is_refused(arguments):
    """The status of a command, which must end with a result or a message, and no traceback."""
    with (
        contextlib.redirect_stdout(io.TextIOWrapper(io.BytesIO(), encoding="utf-8")),
        contextlib.redirect_stderr(said := io.StringIO()),
    ):
        status = main(arguments)
    assert status in (0, 1, 2) and "Traceback" not in said.getvalue(), said.getvalue()
    return status
