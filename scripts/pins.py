"""Rewrites the files in constraints/: python3 -m scripts.pins [options for uv pip compile]"""

from __future__ import annotations

import sys
import tempfile

from scripts.installer import uv
from scripts.stacks import STACKS, SetupError, Stack


def write_pins(stack: Stack, options: list[str]) -> None:
    # A universal file has no newest Python, so it does not suit a stack that has just one.
    platforms = "--universal" if len(stack.pythons) > 1 else "--python-platform=linux"
    with tempfile.NamedTemporaryFile("w", suffix=".txt") as wanted:
        print(f"tfx=={stack.tfx}.*" if stack.tfx else "", file=wanted, flush=True)
        uv(
            *("pip", "compile", "pyproject.toml", *stack.requirements),
            *("--constraint", wanted.name, f"--python-version={stack.pythons[0]}", platforms),
            *("--no-annotate", "--custom-compile-command=make pins", "--output-file", stack.pins),
            "--no-emit-package=pyfarmhash",  # The set-up picks it, by whether there is a compiler.
            "--quiet",
            *options,
        )
    # Drop uv's closing note about the package left out.
    stack.pins.write_text(stack.pins.read_text().split("\n\n")[0].rstrip() + "\n")


if __name__ == "__main__":
    try:
        for stack in STACKS.values():
            write_pins(stack, sys.argv[1:])
    except SetupError as error:
        sys.exit(str(error))
