"""Reads the templates, styles and scripts that ship with the package."""

from __future__ import annotations

import functools
import hashlib
import re
from importlib import resources
from typing import NamedTuple

from tfx_inspect.report.html.budget import script_json

# Later styles override earlier ones.
_STYLES = (
    *("tokens", "base", "controls", "summary", "table", "charts", "cards", "groups"),
    *("transform", "trends"),
    *("pictures", "sounds", "record"),
)
# The scripts are joined into one function scope. Each uses only names from those before it.
_SCRIPTS = (
    *("dom", "view", "format", "keyboard", "controls", "tooltip", "theme"),
    *("pictures", "sounds", "cells", "selection", "charts", "coverage", "live", "filters"),
    *("summary", "trends", "checks", "history"),
    *("table", "records", "record", "features", "groups", "transform", "images", "text", "code"),
    *("tabs", "element"),
)

# Every notebook output carries the assets, and none of them has a string that spans lines.
_INDENT = re.compile(r"^ +", re.MULTILINE)


class Assets(NamedTuple):
    """The page's styles and scripts."""

    element: str
    styles: str  # As a JavaScript string.
    scripts: str
    page_styles: str


@functools.cache
def assets() -> Assets:
    styles = "".join(_read("styles", f"{name}.css") for name in _STYLES)
    scripts = "\n".join(_read("scripts", f"{name}.js") for name in _SCRIPTS)
    # A page defines an element only once, and a notebook may hold reports of several releases.
    version = hashlib.sha256((styles + scripts).encode()).hexdigest()[:8]
    page_styles = _read("styles", "page.css")
    return Assets(f"tfx-inspect-{version}", script_json(styles).decode(), scripts, page_styles)


def template_text(name: str) -> str:
    return _read("templates", name)


def _read(folder: str, name: str) -> str:
    text = (resources.files("tfx_inspect.report.html") / folder / name).read_text("utf-8")
    return _INDENT.sub("", text)
