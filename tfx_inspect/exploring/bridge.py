"""The widget that carries messages between a page and the kernel."""

from __future__ import annotations

from importlib import resources

import anywidget
import traitlets


class Bridge(anywidget.AnyWidget):
    """It is never displayed, since a saved notebook would show an error in its place."""

    _esm = (resources.files("tfx_inspect.exploring") / "bridge.js").read_text("utf-8")
    channel = traitlets.Unicode().tag(sync=True)
