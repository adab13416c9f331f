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
from tfx_inspect.report.html.page_data import page_data
from tfx_inspect.results.report import Contents

__all__ = ["render_fragment", "render_page"]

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
    return (
        _environment()
        .get_template(template)
        .render(
            **assets()._asdict(),
            standalone=standalone,
            heading=heading,
            plain=plain_view(contents),
            data=script_json(data).decode(),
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
