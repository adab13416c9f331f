"""The report as HTML that uses no network.

Python turns the contents into JSON (`page_data`) and a plain table (`fallback`). In the browser,
a custom element draws the JSON into its shadow root, which hides the plain table.
"""

from __future__ import annotations

import functools
from typing import Any

from tfx_inspect.report.html.assets import assets, template_text
from tfx_inspect.report.html.budget import script_json
from tfx_inspect.report.html.fallback import plain_view
from tfx_inspect.report.html.heading import heading_of
from tfx_inspect.report.html.history_data import history_data
from tfx_inspect.report.html.page_data import page_data
from tfx_inspect.results.report import Contents
from tfx_inspect.results.trend import Timeline

__all__ = ["render_fragment", "render_history", "render_page"]

# With the assets and the plain table, a page stays under 5 MB.
_DATA_BYTES = 4_300_000


def render_page(contents: Contents) -> str:
    """A whole HTML file."""
    return _render("page.html", contents, standalone=True)


def render_fragment(contents: Contents, channel: str | None = None) -> str:
    """HTML to put in another page, such as a notebook's. It goes live if a `channel` answers."""
    return _render("fragment.html", contents, standalone=False, channel=channel)


def _render(template: str, contents: Contents, standalone: bool, channel: str | None = None) -> str:
    heading = heading_of(contents)
    data = page_data(contents, heading, _DATA_BYTES) | {"channel": channel}
    return _filled(
        template, data, heading.title, standalone, heading=heading, plain=plain_view(contents)
    )


def render_history(timeline: Timeline, standalone: bool) -> str:
    """A whole HTML file, or HTML to put in another page."""
    data = history_data(timeline, _DATA_BYTES)
    template = "page.html" if standalone else "fragment.html"
    return _filled(template, data, data["title"], standalone, history=data)


def _filled(template: str, data: Any, title: str, standalone: bool, **fallback: Any) -> str:
    return (
        _environment()
        .get_template(template)
        .render(
            **assets()._asdict(),
            standalone=standalone,
            title=title,
            data=script_json(data).decode(),
            **fallback,
        )
    )


@functools.cache
def _environment() -> Any:
    import jinja2

    return jinja2.Environment(
        loader=jinja2.FunctionLoader(template_text),
        autoescape=True,
        trim_blocks=True,
        undefined=jinja2.StrictUndefined,
    )
