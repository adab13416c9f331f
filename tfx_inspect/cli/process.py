"""The command as a process: its exit status, signals, streams, errors and warnings."""

from __future__ import annotations

import atexit
import contextlib
import gc
import io
import os
import signal
import sys
import warnings
from collections.abc import Iterator, Sequence
from typing import Any

from tfx_inspect.cli.streams import COULD_NOT_RUN, print_notice
from tfx_inspect.errors import InspectError, InspectWarning

# Shells report a process that a signal ended as 128 plus the signal's number.
_SIGNALLED = 128
_SIGPIPE = 13
_LARGEST_REUSED_BLOCK = 31 << 20
_OBJECTS_BETWEEN_COLLECTIONS = 100_000


def main(arguments: Sequence[str] | None = None) -> int:
    """Runs one command, and returns the exit status."""
    # NumPy's start-up otherwise spins a BLAS thread for each core, and nothing here uses them.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "3")  # TensorFlow is loud as it starts.
    # Imports make many objects and little garbage. Collecting as usual adds a tenth to `head`.
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    atexit.register(gc.freeze)
    # Once glibc has freed a block this large, it keeps smaller ones for reuse. Otherwise it
    # returns each chunk's memory to the system, and time goes on page faults.
    bytes(_LARGEST_REUSED_BLOCK)
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")
    try:
        with _tidy_warnings(), _unwinding_on_terminate():
            status = _run(list(sys.argv[1:] if arguments is None else arguments))
            sys.stdout.flush()
        return status
    except KeyboardInterrupt:
        print_notice("Interrupted.")
        return _SIGNALLED + signal.SIGINT
    except BrokenPipeError:
        _drop_output()
        return _SIGNALLED + _SIGPIPE
    except InspectError as error:
        print_notice(str(error), "error")
    except MemoryError:
        print_notice("Out of memory. Narrow the work with --split or --features.", "error")
    except OSError as error:
        where = error.filename or "The output cannot be written"
        print_notice(f"{where}: {error.strerror or error}.", "error")
        _drop_output()
    return COULD_NOT_RUN


def _run(arguments: list[str]) -> int:
    import click

    from tfx_inspect.cli.group import group, with_command

    try:
        # Click's own `main` would turn Ctrl-C and a closed pipe into 1, which here means faults.
        with group.make_context("tfx-inspect", with_command(arguments)) as context:
            return int(group.invoke(context) or 0)
    except click.exceptions.Exit as end:
        return end.exit_code
    except click.UsageError as error:
        command = error.ctx.command_path if error.ctx else "tfx-inspect"
        print_notice(f"{error.format_message()}\nSee `{command} --help`.", "error")
        return COULD_NOT_RUN


@contextlib.contextmanager
def _tidy_warnings() -> Iterator[None]:
    def show(message: Warning | str, category: type[Warning], *_: Any, **__: Any) -> None:
        if issubclass(category, InspectWarning):
            print_notice(str(message), "warning")

    with warnings.catch_warnings():
        warnings.simplefilter("default", InspectWarning)
        warnings.showwarning = show
        yield


@contextlib.contextmanager
def _unwinding_on_terminate() -> Iterator[None]:
    """SIGTERM unwinds the stack as Ctrl-C does, which removes half-written drafts."""
    before = signal.signal(signal.SIGTERM, lambda number, _: sys.exit(_SIGNALLED + number))
    try:
        yield
    finally:
        signal.signal(signal.SIGTERM, before)


def _drop_output() -> None:
    """Python would try the failed write again on exit, and complain."""
    try:
        sys.stdout.flush()
    except OSError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
