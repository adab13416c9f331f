"""Reads the templates, styles and scripts that ship with the package."""

from __future__ import annotations

import functools
import hashlib
import re
from graphlib import TopologicalSorter
from importlib import resources
from typing import NamedTuple

from tfx_inspect.report.html.budget import script_json

# Later styles override earlier ones.
_STYLES = (
    *("tokens", "base", "controls", "summary", "table", "charts", "cards", "groups"),
    *("transform", "trends"),
    *("pictures", "sounds", "record"),
)
_MAIN_SCRIPT = "element"
_IMPORT = re.compile(r'^import (\{[^}]*\}) from "\./(\w+)\.js";', re.MULTILINE)
_EXPORT = re.compile(r"^export ((?:async )?(?:function|class|const) (\w+))", re.MULTILINE)
_COMMENT = re.compile(r"^(//[^\n]*|/\*\*(?:(?!\*/).)*\*/)\n", re.MULTILINE | re.DOTALL)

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
    scripts = _bundled_scripts()
    # A page defines an element only once, and a notebook may hold reports of several releases.
    version = hashlib.sha256((styles + scripts).encode()).hexdigest()[:8]
    page_styles = _read("styles", "page.css")
    return Assets(f"tfx-inspect-{version}", script_json(styles).decode(), scripts, page_styles)


def _bundled_scripts() -> str:
    """The ES modules as one script, in which each keeps its own scope.

    A page that is one file cannot import, and a real bundler would make installing need Node.
    """
    texts, waiting = {}, [_MAIN_SCRIPT]
    imports: dict[str, list[str]] = {}
    for name in waiting:
        texts[name] = _COMMENT.sub("", _read("scripts", f"{name}.js"))
        imports[name] = [other for _, other in _IMPORT.findall(texts[name])]
        waiting += [other for other in imports[name] if other not in waiting]

    def scoped(name: str) -> str:
        exported = ", ".join(each for _, each in _EXPORT.findall(texts[name]))
        body = _EXPORT.sub(r"\1", _IMPORT.sub(r"const \1 = $\2;", texts[name]))
        return f"const ${name} = (() => {{{body}return {{ {exported} }};\n}})();\n"

    return "".join(map(scoped, TopologicalSorter(imports).static_order()))


def template_text(name: str) -> str:
    return _read("templates", name)


def _read(folder: str, name: str) -> str:
    text = (resources.files("tfx_inspect.report.html") / folder / name).read_text("utf-8")
    return _INDENT.sub("", text)
