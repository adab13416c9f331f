"""Runs the examples on a page of the manual, in the current folder."""

import importlib.util
import re
import shlex
from pathlib import Path

from tfx_inspect.cli import main

ROOT = Path(__file__).parents[1]


def blocks(page, language):
    text = (ROOT / page).read_text()
    return re.findall(rf"^```{language}\n(.*?)^```", text, re.MULTILINE | re.DOTALL)


def installed(module):
    return importlib.util.find_spec(module) is not None


def run_python(page, skip=()):
    """Blocks share their names. It stops at the first whose library is not installed."""
    names = {}
    for block in blocks(page, "python"):
        needs = re.findall(r"^(?:import|from) (tensorflow|tfx)\b", block, re.MULTILINE)
        needs += ["anywidget"] * ("explore(" in block)
        if not all(map(installed, needs + ["tfx"] * ("csv_example_gen" in block))):
            break
        if not any(word in block for word in skip):
            exec(compile(block, page, "exec"), names)
    return names


def run_commands(page):
    """The exit status of each `tfx-inspect` command."""
    statuses = []
    for line in re.findall(r"^\$ tfx-inspect (.*)", "".join(blocks(page, "console")), re.MULTILINE):
        if line.startswith("run ") and not installed("tfx"):
            break
        statuses.append(main(shlex.split(line, comments=True)))
    return statuses
