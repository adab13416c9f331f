"""The widget that carries messages between a page and the kernel."""

from __future__ import annotations

from importlib import resources

import anywidget
import traitlets


class Bridge(anywidget.AnyWidget):
    """A widget that carries messages. It is never shown: a saved one would be an error."""

    _esm = (resources.files("tfx_inspect.exploring") / "bridge.js").read_text("utf-8")
    channel = traitlets.Unicode().tag(sync=True)
