"""The entry point `explore`."""

from __future__ import annotations

import sys
import uuid
from typing import Any

from tfx_inspect.dataset.dataset import Dataset
from tfx_inspect.errors import InspectError
from tfx_inspect.exploring.explored import ExploreTarget, explored, variable_name
from tfx_inspect.exploring.session import Session
from tfx_inspect.options.declarations import FOR_CSV, FOR_INSPECTING
from tfx_inspect.options.keywords import csv_keywords, keyword_values, takes_options
from tfx_inspect.report.html import render_fragment
from tfx_inspect.report.report import Report


class Explorer:
    """A report that answers from all the records. It displays itself in a notebook."""

    def __init__(self, data: ExploreTarget) -> None:
        from tfx_inspect.exploring.bridge import Bridge

        self._contents = data.contents
        self._bridge = Bridge(channel=f"tfx-inspect-{uuid.uuid4().hex}")
        self._session = Session(data, self._bridge.send)
        self._bridge.on_msg(lambda _, text, buffers: self._session.receive(text))

    @property
    def selection(self) -> Dataset:
        """The records that pass the page's filters, in the order of their files."""
        return Dataset(self._session.selection().view)

    @property
    def report(self) -> Report:
        """The report of all the records."""
        return Report(self._contents)

    def __repr__(self) -> str:
        return repr(self.report)

    def _repr_mimebundle_(self, **_: Any) -> dict[str, str]:
        page = render_fragment(self._contents, self._bridge.channel)
        return {"text/html": page, "text/plain": repr(self)}


@takes_options(FOR_INSPECTING + FOR_CSV)
def explore(source: Any, *, component: str | None = None, **options: Any) -> Explorer:
    """The report in a notebook, where each click, search and sort is answered from all the records.

    This needs the `explore` extra. With no kernel, the saved notebook shows the plain report.

    Args:
        source: Anything that `load` takes or returns. For an ExampleInspector that has run, it is
            that one's report and the Examples that it read.
        component: As for `load`.
    """
    keywords, options = options, keyword_values("explore", options, FOR_INSPECTING + FOR_CSV)
    try:
        import anywidget  # noqa: F401
    except ImportError as error:
        raise InspectError(
            f"explore needs anywidget ({error}). In a clone of tfx-inspect, run: "
            'pip install ".[explore]". Then start Jupyter again.'
        ) from None
    name = variable_name(source, sys._getframe(1))
    return Explorer(explored(source, component, options, name, csv_keywords(keywords)))
