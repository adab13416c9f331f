"""Thread pools for reading. The hot loops release the GIL, so threads use every core."""

from __future__ import annotations

import os
import threading
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator
from typing import TypeVar

from tfx_inspect.util.progress import Progress

Item = TypeVar("Item")
Result = TypeVar("Result")

# Each unit keeps three threads busy, and holds about 100 MB.
MAX_WORKERS = 8


class CancelledError(Exception):
    """Ends the work of a thread whose result is no longer wanted."""


def worker_count(limit: int = MAX_WORKERS) -> int:
    """The cores that this process may use, up to `limit`."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return min(cores or 1, limit)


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

    cancelled = threading.Event()

    def advance(size: int) -> None:
        if cancelled.is_set():
            raise CancelledError
        progress(size)

    workers = worker_count(max_workers)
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
