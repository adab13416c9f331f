"""One record's value of one feature, in a few characters."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import Any

from tfx_inspect.cli.views.terminal import Span, cut, cut_list, length
from tfx_inspect.kinds.image.layout import Layout
from tfx_inspect.kinds.image.values import shape_in, stored_values
from tfx_inspect.profile.shapes import FeatureKey
from tfx_inspect.records.example import Example, Values
from tfx_inspect.util.printing import as_text, counted, float_text, size_text, visible

_ITEMS = 40
_CHARACTERS = 400
_TEXT_WIDTH = 15


@dataclass(frozen=True)
class Shown:
    """The `text` may be cut, unless it is `whole`. What comes `after` it never is."""

    text: str
    style: str = ""
    after: str = ""
    whole: bool = False

    @property
    def natural(self) -> int:
        return length(self.text) + len(self.after)

    @property
    def least(self) -> int:
        """The width below which it says too little."""
        return self.natural if self.whole else min(self.natural, _TEXT_WIDTH + len(self.after))

    def within(self, width: int) -> Span:
        if self.natural <= width or not self.after:
            return Span(cut(self.text + self.after, width), self.style)
        return Span(cut_list(self.text, width - len(self.after)) + self.after, self.style)


def shown_value(example: Example, key: FeatureKey, is_list: bool, layout: Layout | None) -> Shown:
    name, sequence = key
    if name not in (example.feature_lists if sequence else example.features):
        return Shown("absent", "faint")
    if layout and (media := _media(example, name, layout)):
        return media
    if sequence:
        steps = example.feature_lists[name]
        texts = [_step(step, is_list) for step in steps[:_ITEMS]] + ["…"] * (len(steps) > _ITEMS)
        return Shown(f"[{', '.join(texts)}", after=f"] {counted(len(steps), 'step')}")
    kind, items = example.features[name]
    if kind is None or not items:
        return Shown("no kind" if kind is None else "[]", "faint")
    if is_list or len(items) > 1:
        count = f" ({len(items):,})" if len(items) > 3 else ""
        return Shown(f"[{_listed(items)}", after=f"]{count}")
    return Shown(_item(items[0]), whole=kind != "bytes")


def _step(values: Values, is_list: bool) -> str:
    if values.kind is None:
        return "no kind"
    text = _listed(values.items)
    return f"[{text}]" if is_list or len(values.items) != 1 else text


def _listed(items: list[Any]) -> str:
    return ", ".join([*map(_item, items[:_ITEMS]), *["…"] * (len(items) > _ITEMS)])


def _item(item: Any) -> str:
    if not isinstance(item, bytes):
        return float_text(item) if isinstance(item, float) else str(item)
    text = as_text(item)
    if text is None:
        return f"0x{item.hex()}" if len(item) <= 8 else f"<{size_text(len(item))} binary>"
    shown = visible(text[:_CHARACTERS]) + "…" * (len(text) > _CHARACTERS)
    return shown if text and text == text.strip() else f'"{shown}"'


def _media(example: Example, name: str, layout: Layout) -> Shown | None:
    from tfx_inspect.kinds.image.encoded import BadImageError

    values = stored_values(example, name)
    if not values or not values[0]:
        return None
    try:
        text = _described(example, values, layout)
    except BadImageError:
        return None
    shown = Shown(f"<{text}>", "chart", whole=True)
    return shown if len(values) == 1 else replace(shown, text=f"{len(values):,} × {shown.text}")


def _described(example: Example, values: list[Any], layout: Layout) -> str:
    from tfx_inspect.kinds.image.decoding import checked_shape, content_of, tensor_in
    from tfx_inspect.kinds.image.encoded import BadImageError
    from tfx_inspect.kinds.image.headers import read_header

    content = content_of(values[0], layout)
    if layout.storage == "encoded":
        header = read_header(content)
        if header is None:
            raise BadImageError("has no header")
        return f"{header.format} {header.width}×{header.height}, {size_text(len(content))}"
    if layout.storage == "tensor":
        shape = tensor_in(content, layout).shape
    else:
        shape = checked_shape(len(content), layout, shape_in(example, layout, 0, len(values)))
    sizes = "≈" * (layout.certainty == "guess") + ("×".join(map(str, shape)) or "scalar")
    return f"{'image' if layout.is_image else 'tensor'} {sizes} {layout.dtype}"
