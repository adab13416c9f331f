"""Runs the examples on a page of the manual, in the current folder, and compares their output.

A command's output follows it in its `console` block, and Python's is in a `text` block right after
it. Spaces and line breaks do not count, and `...` stands for any text. A command must exit with 0,
unless a comment such as `# Exit status 1` says otherwise.
"""

import contextlib
import doctest
import importlib.util
import io
import re
import shlex
from pathlib import Path
from typing import NamedTuple

import pytest

from tfx_inspect.cli import main

ROOT = Path(__file__).parents[1]
COLUMNS = 92

_BLOCK = re.compile(r"^```(\w*)\n(.*?)^```\n(?:\n```text\n(.*?)^```)?", re.MULTILINE | re.DOTALL)
_COMMAND = re.compile(r"^\$ (.*)\n((?:(?!\$ ).*\n)*)", re.MULTILINE)
_NEEDS = {
    "tensorflow": r"^import tensorflow",
    # Reading a past run needs no TFX, but there is none to read without it.
    "tfx": r"^from tfx\b|csv_example_gen|^tfx-inspect run | --component ",
    "anywidget": r"explore\(",
}


class Example(NamedTuple):
    page: str
    language: str
    source: str
    shown: str

    @property
    def needs_a_kernel(self):
        """Outside one, an InteractiveContext does nothing."""
        return self.language == "python" and bool(
            re.search(r"context\.|trace\(after\b", self.source)
        )

    @property
    def is_ours(self):
        return self.language == "python" or self.source.startswith("tfx-inspect ")


def examples(page):
    for language, source, shown in _BLOCK.findall((ROOT / page).read_text()):
        if language == "console":
            yield from (Example(page, language, *parts) for parts in _COMMAND.findall(source))
        elif language == "python":
            yield Example(page, language, source, shown)


def blocks(page, language):
    found = _BLOCK.findall((ROOT / page).read_text())
    return [source for own, source, _ in found if own == language]


def compare(example, output):
    flags = doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE
    assert not example.shown or doctest.OutputChecker().check_output(
        example.shown, output, flags
    ), f"{example.page}:\n{example.source}\nshows:\n{example.shown}\nbut prints:\n{output}"


def run_example(example, names):
    with (
        contextlib.redirect_stdout(output := io.StringIO()),
        contextlib.redirect_stderr(output),
    ):
        if example.language == "python":
            exec(compile(example.source, example.page, "exec"), names)
        else:
            status = main(shlex.split(example.source, comments=True)[1:])
            stated = re.search(r"# Exit status (\d)", example.source)
            assert status == (int(stated[1]) if stated else 0), (example.source, output.getvalue())
    compare(example, output.getvalue())


def run_page(page):
    """Gives the names that its blocks share. If one lacks a library, it runs the rest and skips."""
    names, lacking = {}, set()
    for example in examples(page):
        if not example.is_ours or example.needs_a_kernel:
            continue
        needs = {name for name, sign in _NEEDS.items() if re.search(sign, example.source, re.M)}
        lacks = {name for name in needs if not importlib.util.find_spec(name)}
        lacking |= lacks
        if not (lacking if example.language == "python" else lacks):
            run_example(example, names)
    if lacking:
        pytest.skip(f"some examples need {' and '.join(sorted(lacking))}")
    return names
