"""Keeps `list(data)` from reading the data twice.

`list`, `tuple` and `sorted` take an iterator, and then call `len` only to reserve room. They go
on without it if it raises TypeError. So `len` does that when it is called by the very instruction
that has just taken an iterator, and that iterator is still unused.
"""

from __future__ import annotations

import inspect
import threading
import weakref
from collections.abc import Generator
from types import FrameType
from typing import Any

_latest = threading.local()


def note_iterator(data: object, iterator: Generator[Any, None, None], caller: FrameType) -> None:
    _latest.call, _latest.iterator = (id(data), id(caller), caller.f_lasti), weakref.ref(iterator)


def is_only_a_hint(data: object, caller: FrameType) -> bool:
    if getattr(_latest, "call", None) != (id(data), id(caller), caller.f_lasti):
        return False
    iterator = _latest.iterator()
    return iterator is not None and inspect.getgeneratorstate(iterator) == inspect.GEN_CREATED
