"""The names of classes by id, from `labels.txt`, `label_map.pbtxt` or the user."""

from __future__ import annotations

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property

from tfx_inspect.errors import InspectError
from tfx_inspect.sources.companions import companion_lines
from tfx_inspect.storage.files import base_name

_NUMBERED = re.compile(r"\s*(\d{1,9})\s*[:,\t ]\s*(\S.*)")
# A string, a comment, a bracket, or a word or number.
_PBTXT_TOKEN = re.compile(r""""(?:[^"\\\n]|\\.)*"|'(?:[^'\\\n]|\\.)*'|#.*|[{}]|[-\w]+""")


@dataclass(frozen=True)
class ClassList:
    """`origin` names the list in a message. `other_names` has a label map's second name for an id.

    A name is "" where only the number of classes is known.
    """

    origin: str
    names: Mapping[int, str]
    other_names: Mapping[int, str] = field(default_factory=dict)
    by_line: bool = False  # The ids are line numbers, which some count from 1.
    redacted: bool = False  # The names are for the checks alone.

    def shown_name(self, id_: int) -> str:
        return "" if self.redacted else self.names.get(id_, "")

    def text(self, value: object) -> str:
        """Such as `3 (cat)`, for an id or its printed form. Any other value stays as it is."""
        name = self._by_text.get(str(value))
        return f"{value} ({name})" if name else str(value)

    def has_name(self, name: bytes, id_: int | None = None) -> bool:
        """Whether the list has the name, whatever its case, and with `id_` whether for that id."""
        ids = self._ids.get(name.decode(errors="replace").strip().casefold(), ())
        return bool(ids) if id_ is None else id_ in ids

    @cached_property
    def _by_text(self) -> dict[str, str]:
        return {str(id_): self.shown_name(id_) for id_ in self.names}

    @cached_property
    def _ids(self) -> dict[str, set[int]]:
        ids: dict[str, set[int]] = {}
        for id_, name in (*self.names.items(), *self.other_names.items()):
            ids.setdefault(name.casefold(), set()).add(id_)
        return ids


def read_class_list(path: str) -> ClassList:
    """A label map, or a name on each line. If every line starts with its own id, that counts."""
    lines = companion_lines(path)
    if re.search(r"^\s*item\s*:?\s*\{", text := "\n".join(lines), re.MULTILINE):
        return _label_map(path, text)
    if path.endswith(".pbtxt"):
        raise InspectError(f"{path} is no label map: it has no item.")
    numbered = [_NUMBERED.fullmatch(line) for line in lines if line.strip()]
    names = {int(match[1]): match[2].strip() for match in numbered if match}
    if len(set(names.values())) == len(numbered):  # "2 stars" and "3 stars" are names.
        return ClassList(base_name(path), names)
    return ClassList(base_name(path), dict(enumerate(map(str.strip, lines))), by_line=True)


def _label_map(path: str, text: str) -> ClassList:
    """The Object Detection API's text form. An item's keypoints have ids of their own."""
    tokens = [token for token in _PBTXT_TOKEN.findall(text) if not token.startswith("#")]
    items: list[dict[str, str]] = []
    depth = 0
    for token, following in zip(tokens, [*tokens[1:], ""], strict=True):
        depth += (token == "{") - (token == "}")
        if token == "{" and depth == 1:
            items.append({})
        elif depth == 1 and items and token in ("id", "name", "display_name"):
            quoted = following[:1] in ("'", '"')
            items[-1][token] = re.sub(r"\\(.)", r"\1", following[1:-1]) if quoted else following
    if depth or not all(re.fullmatch(r"\d{1,9}", item.get("id", "")) for item in items):
        raise InspectError(f"{path} is no whole label map: an item is not closed, or has no id.")
    names = {int(item["id"]): item.get("display_name") or item.get("name", "") for item in items}
    return ClassList(base_name(path), names, {int(i["id"]): i.get("name", "") for i in items})
