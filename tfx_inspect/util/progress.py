"""A progress bar for long work, shown only in terminals and notebooks."""

from __future__ import annotations

import contextlib
import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextvars import ContextVar
from typing import Any

from tfx_inspect.util.printing import size_text

# Reading calls this with the count of bytes that it has just read.
Progress = Callable[[int], None]

_SHOW_AFTER_SECONDS = 1.0
_REDRAW_SECONDS = 0.2
_watcher: ContextVar[Callable[[str, int], Progress] | None] = ContextVar("watcher", default=None)


def no_progress(size: int) -> None:
    pass


def in_notebook() -> bool:
    ipython = sys.modules.get("IPython")
    return ipython is not None and hasattr(ipython.get_ipython(), "kernel")


@contextlib.contextmanager
def watched_by(watcher: Callable[[str, int], Progress]) -> Iterator[None]:
    """Meanwhile this thread's passes draw no bar. `watcher` is given each one's action and size."""
    token = _watcher.set(watcher)
    try:
        yield
    finally:
        _watcher.reset(token)


@contextlib.contextmanager
def progress_bar(action: str, total_bytes: int) -> Iterator[Progress]:
    """Gives a function that any thread calls with the count of bytes that it has read."""
    if watcher := _watcher.get():
        yield watcher(action, total_bytes)
        return
    bar: _TerminalBar | _NotebookBar | None = None
    if in_notebook():
        bar = _NotebookBar(action, total_bytes)
    elif sys.stderr is not None and sys.stderr.isatty():
        bar = _TerminalBar(action, total_bytes)
    lock = threading.Lock()
    done, due = 0, time.monotonic() + _SHOW_AFTER_SECONDS

    def advance(size: int) -> None:
        nonlocal done, due
        with lock:
            done += size
            if bar and time.monotonic() >= due:
                bar.draw(min(done, total_bytes))
                due = time.monotonic() + _REDRAW_SECONDS

    try:
        yield advance
    finally:
        with lock:
            if bar:
                bar.close()
            bar = None


class _TerminalBar:
    _on_screen = threading.Lock()  # One pass may start another, and there is room for one bar.

    def __init__(self, action: str, total: int) -> None:
        self._action, self._total = action, total
        self._display: Any = None

    def draw(self, done: int) -> None:
        from rich import console, progress

        if self._display is None:
            if not self._on_screen.acquire(blocking=False):
                return
            self._display = progress.Progress(
                self._action,
                progress.BarColumn(),
                progress.DownloadColumn(),
                progress.TimeRemainingColumn(),
                console=console.Console(stderr=True),
                transient=True,
                auto_refresh=False,
                redirect_stdout=False,
            )
            self._task = self._display.add_task("", total=self._total)
            self._display.start()
        self._display.update(self._task, completed=done, refresh=True)

    def close(self) -> None:
        if self._display is not None:
            self._display.stop()
            self._on_screen.release()


class _NotebookBar:
    """A plain <progress> element, which needs no widgets."""

    def __init__(self, action: str, total: int) -> None:
        self._action, self._total = action, total
        self._handle: Any = None

    def draw(self, done: int) -> None:
        from IPython.display import display

        text = f"{self._action}: {size_text(done)} of {size_text(self._total)}"
        html = f'<progress value="{done}" max="{self._total}"></progress> {text}'
        bundle = {"text/html": html, "text/plain": text}
        if self._handle is None:
            self._handle = display(bundle, raw=True, display_id=True)
        else:
            self._handle.update(bundle, raw=True)

    def close(self) -> None:
        if self._handle is not None:
            self._handle.update({"text/html": "", "text/plain": ""}, raw=True)
