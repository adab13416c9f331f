"""Answers a page's queries, one at a time, on a thread of its own."""

from __future__ import annotations

import sys
import threading
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import msgspec

from tfx_inspect.dataset.flagged import BlamesNoRecords
from tfx_inspect.errors import InspectError
from tfx_inspect.exploring.explored import ExploreTarget
from tfx_inspect.exploring.query import Query, Selected, Selector
from tfx_inspect.exploring.tally import HeaderTally
from tfx_inspect.exploring.windows import PageBuffer, SortedPageBuffer, SortPosition, sort_key
from tfx_inspect.report.html.budget import Budget, script_json
from tfx_inspect.report.html.row_data import Index, row_data
from tfx_inspect.report.rows import every_row
from tfx_inspect.results.report import Contents
from tfx_inspect.results.rows import MAX_SHOWN_FEATURES
from tfx_inspect.util.progress import Progress, progress_bar, watched_by
from tfx_inspect.util.threads import CancelledError

# A page has this many records, or fewer if they have many features, are large or hold media.
_PAGE_RECORDS, _PAGE_CELLS, _PAGE_BYTES, _PAGE_OF_MEDIA = 100, 10_000, 16_000_000, 24
_PAGES_HELD = 4
_TICK_SECONDS = 0.25
_TICKS_BETWEEN_ROWS = 4


@dataclass(frozen=True)
class PageMessage:
    """A message from the page. It says `hello` to learn whether there is a kernel."""

    hello: bool = False
    stop: bool = False
    id: str = ""
    query: Query = Query()
    page: int = 0


@dataclass
class Result:
    """What is known of one query, so that turning a page need not work it out again."""

    query: Query
    selected: Selected
    totals: dict[str, Any] | None = None  # The count and the header's figures.
    window: PageBuffer | None = None
    cursors: dict[int, SortPosition | None] = field(default_factory=lambda: {0: None})  # By start.


class Session:
    """`send` takes a message for the page, as JSON, and may be called on any thread."""

    def __init__(self, data: ExploreTarget, send: Callable[[str], None]) -> None:
        self.data, self.selector = data, Selector(data)
        self.page_size = _page_size(data.contents)
        self.result: Result | None = None
        self._send, self._latest = send, PageMessage()
        self._cancelled, self._turn = threading.Event(), threading.Lock()

    def receive(self, text: str) -> None:
        request = msgspec.json.decode(text, type=PageMessage)
        if request.hello:
            self.send({"hello": True, "request": msgspec.to_builtins(self._latest)})
            return
        self._cancelled.set()
        if request.stop:
            self.send({"id": self._latest.id, "stopped": True})
            return
        self._latest, self._cancelled = request, threading.Event()
        # Any other page that shows this explorer follows the request.
        echo = msgspec.to_builtins(request)
        self.send({"id": request.id, "request": echo, "progress": {"share": 0}})
        reply = Reply(self, request, self._cancelled)
        threading.Thread(target=self._run, args=(reply,), name="explore", daemon=True).start()

    def send(self, message: dict[str, Any]) -> None:
        self._send(script_json(message).decode())

    def selection(self) -> Selected:
        """That of the latest query, even if it has not been answered yet."""
        query, result = self._latest.query, self.result
        return (
            result.selected if result and result.query == query else self.selector.selected(query)
        )

    def _run(self, reply: Reply) -> None:
        with self._turn:
            reply.run()


class Reply:
    """The messages that answer one request: progress, then rows, and at last the totals."""

    def __init__(self, session: Session, request: PageMessage, cancelled: threading.Event) -> None:
        self._session, self._request, self._cancelled = session, request, cancelled
        self._data, self._size = session.data, session.page_size
        self._span = request.page * self._size, (request.page + 1) * self._size
        self._lock = threading.RLock()  # Progress comes from the threads that read.
        self._window: PageBuffer | None = None
        self._count, self._share, self._code = 0, 0.0, ""
        self._next_tick, self._ticks_to_rows = time.monotonic() + _TICK_SECONDS, 1
        self._sent_changes, self._has_sent_all = 0, False

    def run(self) -> None:
        try:
            self._check()
            with watched_by(self._watch):
                self._answer()
        except CancelledError:
            return
        except BlamesNoRecords as error:
            self._send(progress=None, rows=None, note=f"These are only examples. {error}")
        except Exception as error:  # A thread's traceback would reach no one.
            text = str(error) if isinstance(error, InspectError) else repr(error)
            self._send(progress=None, error=text, rows=[], files=[], count=0, page_size=self._size)

    def _answer(self) -> None:
        session, query = self._session, self._request.query
        if (result := session.result) is None or result.query != query:
            if query.finding is not None:
                self._send(progress={"share": 0}, rows=None)  # The report's own come at once.
            result = session.result = Result(query, session.selector.selected(query))
            if not query.is_filtered:
                splits = self._data.contents.splits
                own = splits if query.split is None else [splits[query.split]]
                result.totals = {"count": sum(split.records or 0 for split in own)}
        self._code, size = result.selected.code, self._size * _PAGES_HELD
        start = self._span[0] // size * size
        if result.window is None or result.window.start != start:
            result.window = None
            result.window = self._read(result, self._new_window(result, start, size))
        self._window = result.window
        self._send(
            progress=None, **({} if self._has_sent_all else self._rows()), **result.totals or {}
        )

    def _new_window(self, result: Result, start: int, size: int) -> PageBuffer:
        by, order = result.query.sort or ("address", "ascending")
        if (by, order) == ("address", "ascending"):
            return PageBuffer(start, size)
        if start not in result.cursors:  # Another view of the same explorer asked in between.
            self._read(result, self._new_window(result, start - size, size), quietly=True)
        features, conditions = self._data.contents.features, self._session.selector.conditions
        key = None if by == "address" else sort_key(features[int(by)], conditions)
        return SortedPageBuffer(start, size, key, order, result.cursors[start])

    def _read(self, result: Result, window: PageBuffer, quietly: bool = False) -> PageBuffer:
        view, features = result.selected.view, self._data.contents.features[:MAX_SHOWN_FEATURES]
        tally = None if result.totals else HeaderTally(features, view.first.roles)
        self._window, self._count = None if quietly else window, 0
        with progress_bar("Querying", view.selection.size) as progress:
            for batch in view.batches(progress):
                with self._lock:
                    self._check()
                    window.add(batch)
                    self._count += len(batch)
                    self._send_rows_if_settled()
                if tally:
                    tally.add(batch)
                elif window.is_settled(window.start + window.size):
                    break
        with self._lock:
            self._window = None
        if tally:
            result.totals = {"count": self._count, **tally.figures()}
        if isinstance(window, SortedPageBuffer) and window.changes:
            result.cursors[window.start + window.size] = window.last
        return window

    def _watch(self, action: str, total: int) -> Progress:
        self._share = 0.0

        def advance(size: int) -> None:
            with self._lock:
                self._check()
                self._share += size / max(total, 1)
                if time.monotonic() >= self._next_tick:
                    self._tick()

        return advance

    def _tick(self) -> None:
        """Rows that may yet change go less often than progress, since each redraws the table."""
        self._ticks_to_rows -= 1
        window, rows = self._window, {}
        is_new = window and (window.changes > self._sent_changes or not self._sent_changes)
        if window and is_new and self._ticks_to_rows <= 0 and not self._has_sent_all:
            rows, self._ticks_to_rows = self._rows(), _TICKS_BETWEEN_ROWS
            self._sent_changes = window.changes
        self._send(progress=self._progress(), **rows)
        self._next_tick = time.monotonic() + _TICK_SECONDS

    def _send_rows_if_settled(self) -> None:
        if self._window and self._window.is_settled(self._span[1]) and not self._has_sent_all:
            self._has_sent_all = True
            self._send(progress=self._progress(), **self._rows())

    def _progress(self) -> dict[str, Any]:
        result = self._session.result
        is_known = result and result.totals and result.query == self._request.query
        count = result.totals["count"] if result and result.totals and is_known else self._count
        return {"share": round(min(self._share, 1), 3), "count": count}

    def _rows(self) -> dict[str, Any]:
        assert self._window is not None
        contents, roles = self._data.contents, self._data.view.first.roles
        index = Index(contents, len(contents.splits), MAX_SHOWN_FEATURES, Budget(sys.maxsize))
        rows = every_row(self._window.records(*self._span), contents.features, roles)
        return {
            "rows": [row_data(row, index) for row in rows],
            "files": index.files,
            "first": self._span[0],
            "page_size": self._size,
            "is_filtered": self._request.query.is_filtered,
            "code": self._code,
        }

    def _check(self) -> None:
        if self._cancelled.is_set():
            raise CancelledError

    def _send(self, **message: Any) -> None:
        self._session.send({"id": self._request.id, **message})


def _page_size(contents: Contents) -> int:
    has_media = any(feature.role in ("image", "audio") for feature in contents.features)
    size = sum(row.size for row in contents.rows) // max(len(contents.rows), 1)
    limits = (_PAGE_CELLS // (len(contents.features) + 1), _PAGE_BYTES // (size + 1))
    return max(1, min(_PAGE_OF_MEDIA if has_media else _PAGE_RECORDS, *limits))
