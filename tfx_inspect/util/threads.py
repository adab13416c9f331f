"""Runs reading on threads. The hot loops release the GIL, so they use every core."""

from __future__ import annotations

import os
import threading
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator
from typing import TypeVar

from tfx_inspect.formats.tfrecord.streams import Progress

Item = TypeVar("Item")
Result = TypeVar("Result")

# Each unit keeps three threads busy, and holds about 100 MB.
MAX_WORKERS = 8


class _CancelledError(Exception):
    pass


def prefetch(items: Iterator[Item]) -> Iterator[Item]:
    """The same items, each made on another thread while the one before is in use."""
    from concurrent.futures import ThreadPoolExecutor  # Here, since `head` must start at once.

    with ThreadPoolExecutor(1) as pool:
        coming = pool.submit(next, items, None)
        while (item := coming.result()) is not None:
            coming = pool.submit(next, items, None)
            yield item


def ordered_map(
    work: Callable[[Item, Progress], Result],
    items: Iterable[Item],
    progress: Progress,
    max_workers: int = MAX_WORKERS,
) -> Generator[Result, None, None]:
    """Results of `work` on all cores, in the items' order. Work stops when the caller does."""
    from concurrent.futures import Future, ThreadPoolExecutor

    # Once glibc has freed a block this large, it keeps smaller ones for reuse. Otherwise it
    # returns every chunk's memory to the system, and a fifth of the time goes on page faults.
    bytes(31 << 20)
    cancelled = threading.Event()

    def advance(size: int) -> None:
        if cancelled.is_set():
            raise _CancelledError
        progress(size)

    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    workers = min(cores or 1, max_workers)
    running: deque[Future[Result]] = deque()
    with ThreadPoolExecutor(workers) as pool:
        try:
            for item in items:
                running.append(pool.submit(work, item, advance))
                if len(running) > workers:
                    yield running.popleft().result()
            while running:
                yield running.popleft().result()
        finally:
            cancelled.set()
            for future in running:
                future.cancel()
