"""The names of classes by id, from `labels.txt`, `label_map.pbtxt` or the user."""

from __future__ import annotations

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property

from tfx_inspect.errors import InspectError
from tfx_inspect.records.messages import message_classes
from tfx_inspect.sources.companions import companion_lines
from tfx_inspect.storage.files import base_name
from tfx_inspect.util.printing import clipped

_ID = re.compile("0|-?[1-9][0-9]{0,18}")
_NUMBERED = re.compile(r"\s*(\d{1,9})\s*[:,\t ]\s*(\S.*)")
_ITEM = re.compile(r"^\s*item\s*:?\s*\[?\s*[{<]", re.MULTILINE)
# The Object Detection API's StringIntLabelMap. The id is in a oneof so that 0 differs from none.
_label_map_class = message_classes(
    {
        "LabelMap": [(1, "repeated", "Item", "item")],
        "Item": [
            (2, "oneof", "int32", "id"),
            (1, "optional", "string", "name"),
            (3, "optional", "string", "display_name"),
            (5, "repeated", "int32", "ancestor_ids"),
            (6, "repeated", "int32", "descendant_ids"),
        ],
    }
)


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
        name = self.shown_name(int(text)) if _ID.fullmatch(text := str(value)) else ""
        return f"{value} ({name})" if name else str(value)

    def has_name(self, name: bytes, id_: int | None = None) -> bool:
        """Whether the list has the name, whatever its case, and with `id_` whether for that id."""
        ids = self._ids.get(name.decode(errors="replace").strip().casefold(), ())
        return bool(ids) if id_ is None else id_ in ids

    @cached_property
    def _ids(self) -> dict[str, set[int]]:
        ids: dict[str, set[int]] = {}
        for id_, name in (*self.names.items(), *self.other_names.items()):
            ids.setdefault(name.casefold(), set()).add(id_)
        return ids


def read_class_list(path: str) -> ClassList:
    """A label map, or a name on each line. If every line starts with its own id, that counts."""
    lines = companion_lines(path)
    if _ITEM.search(text := "\n".join(lines)):
        return _label_map(path, text)
    if path.endswith(".pbtxt"):
        raise InspectError(f"{path} is no label map: it has no item.")
    numbered = [_NUMBERED.fullmatch(line) for line in lines if line.strip()]
    names = {int(match[1]): match[2].strip() for match in numbered if match}
    if len(set(names.values())) == len(numbered):  # "2 stars" and "3 stars" are names.
        return ClassList(base_name(path), names)
    return ClassList(base_name(path), dict(enumerate(map(str.strip, lines))), by_line=True)


def _label_map(path: str, text: str) -> ClassList:
    """A label map in protobuf's text format. Other fields, such as keypoints, are passed over."""
    from google.protobuf import text_format

    try:
        items = text_format.Merge(
            text, _label_map_class("LabelMap")(), allow_unknown_field=True
        ).item
    except (text_format.ParseError, RecursionError) as error:
        raise InspectError(
            f"{path} does not parse as a label map: {clipped(str(error), 200)}"
        ) from None
    if not all(item.HasField("id") for item in items):
        raise InspectError(f"{path} is no whole label map: an item has no id.")
    names = {item.id: item.display_name or item.name for item in items}
    return ClassList(base_name(path), names, {item.id: item.name for item in items})
