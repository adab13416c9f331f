"""Puts off the garbage collector's full passes while a report is made."""

from __future__ import annotations

import contextlib
import gc
from collections.abc import Iterator

_NEVER = 1 << 30


@contextlib.contextmanager
def no_full_collections() -> Iterator[None]:
    """Wide data makes millions of lasting objects, and walking them took a quarter of the time.

    Young objects are still collected, and the thresholds are put back at the end.
    """
    young, middle, old = gc.get_threshold()
    gc.set_threshold(young, middle, _NEVER)
    try:
        yield
    finally:
        if old != _NEVER:  # Or another thread is inside, and will put them back.
            gc.set_threshold(*gc.get_threshold()[:2], old)
