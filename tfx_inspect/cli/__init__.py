"""The `tfx-inspect` command.

`commands` declares the flags and calls the library, and `views` draws the results. Every command
is declared on every start, so each imports what it needs inside its own function.
"""

from tfx_inspect.cli.process import main

__all__ = ["main"]
