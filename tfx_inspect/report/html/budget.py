"""Keeps what goes into a page small and inert."""

from __future__ import annotations

import json
from collections.abc import Iterable
from typing import Any, TypeVar

import msgspec

Item = TypeVar("Item")


def script_json(value: Any) -> bytes:
    """JSON with no `<`, so that nothing in it can end or alter the script element around it."""
    try:
        data = msgspec.json.encode(value)
    except UnicodeEncodeError:  # A file name that is not UTF-8 holds lone surrogates.
        data = json.dumps(msgspec.to_builtins(value), separators=(",", ":")).encode()
    return data.replace(b"<", b"\\u003c")


def embedded_image(uri: str | None) -> str | None:
    """A stored report may come from anywhere, and must not make the page fetch anything."""
    return uri if uri and uri.startswith(("data:image/png;", "data:image/jpeg;")) else None


def embedded_sound(uri: str) -> str:
    return uri if uri.startswith(("data:audio/wav;", "data:audio/mpeg;")) else ""


class Budget:
    """Bytes of JSON that may still go into the page."""

    def __init__(self, size: int) -> None:
        self.left = size

    def take(self, value: Any) -> bool:
        """Pays for the value if it fits."""
        size = len(script_json(value)) + 1
        if size > self.left:
            return False
        self.left -= size
        return True

    def leading(self, items: Iterable[Item], limit: int) -> list[Item]:
        """Pays for the first items that fit in `limit` bytes."""
        reserve = max(0, self.left - limit)
        self.left -= reserve
        kept = []
        for item in items:
            if not self.take(item):
                break
            kept.append(item)
        self.left += reserve
        return kept
