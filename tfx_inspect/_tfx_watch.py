"""Adds our views to `InteractiveContext.show`, whichever package is imported first.

Importing TFX takes many seconds, so this waits until something else loads TFX's view registry.
"""

from __future__ import annotations

import importlib
import sys
import warnings
from importlib.machinery import ModuleSpec, PathFinder
from typing import Any

_INTERACTIVE = "tfx.orchestration.experimental.interactive"
# The module of ours that follows each of TFX's.
_FOLLOWERS = {
    f"{_INTERACTIVE}.visualizations": "tfx_inspect.component.views",
    f"{_INTERACTIVE}.interactive_context": "tfx_inspect.component.empty_channels",
}


def register_views_with_tfx(has_tfx: bool) -> None:
    """Registers the views now if TFX's notebook code is loaded, and otherwise as soon as it is."""
    for name in _FOLLOWERS:
        if name in sys.modules:
            _register(name)
        elif has_tfx:
            sys.meta_path.insert(0, _Finder(name))


def _register(name: str) -> None:
    try:
        importlib.import_module(_FOLLOWERS[name])
    except Exception as error:  # A missing view must not stop TFX from loading.
        warnings.warn(f"context.show() will not show records: {error!r}", stacklevel=2)


class _Finder:
    """An import hook for one module. It is removed once the module has loaded."""

    def __init__(self, name: str) -> None:
        self.name = name

    def find_spec(self, name: str, path: Any = None, target: Any = None) -> ModuleSpec | None:
        spec = PathFinder.find_spec(name, path, target) if name == self.name else None
        if spec is not None:
            spec.loader = _ThenRegister(spec.loader)  # type: ignore[assignment]
        return spec


class _ThenRegister:
    """Loads the module as usual, and leaves no trace in it."""

    def __init__(self, loader: Any) -> None:
        self._loader = loader

    def create_module(self, spec: ModuleSpec) -> Any:
        return self._loader.create_module(spec)

    def exec_module(self, module: Any) -> None:
        module.__loader__ = module.__spec__.loader = self._loader
        self._loader.exec_module(module)
        name = module.__name__
        sys.meta_path[:] = [
            f for f in sys.meta_path if not isinstance(f, _Finder) or f.name != name
        ]
        _register(name)
