"""One record's value of one feature, in a few characters."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from tfx_inspect.cli.views.terminal import Span, cut, cut_list, length
from tfx_inspect.first_look.shapes import FeatureKey
from tfx_inspect.records.example import Example, Values
from tfx_inspect.util.printing import counted, visible
from tfx_inspect.util.values import ABSENT, NO_KIND, list_parts, value_text

if TYPE_CHECKING:
    from tfx_inspect.roles.base import FeatureRole

_ITEMS = 40
_CHARACTERS = 400
_TEXT_WIDTH, _SUMMARY_WIDTH = 15, 48


@dataclass(frozen=True)
class Shown:
    """A value as a terminal cell.

    The `text` may be cut, unless it is `whole`. What comes `after` it never is.
    """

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


def shown_value(
    example: Example, key: FeatureKey, is_list: bool, role: FeatureRole | None
) -> Shown:
    name, sequence = key
    if name not in (example.feature_lists if sequence else example.features):
        return Shown(ABSENT, "faint")
    if role and (summary := role.summary(example, name)):
        if role.name == "tokens":
            return Shown(visible(summary[:_CHARACTERS]))
        return Shown(visible(summary), "chart", whole=len(summary) <= _SUMMARY_WIDTH)
    if sequence:
        steps = example.feature_lists[name]
        start, _ = list_parts([_step(step, is_list) for step in steps[:_ITEMS]], len(steps))
        return Shown(start, after=f"] {counted(len(steps), 'step')}")
    values = example.features[name]
    if not values.items:
        return Shown(NO_KIND if values.kind is None else "[]", "faint")
    if is_list or len(values.items) > 1:
        start, end = _listed(values.items)
        return Shown(start, after=end)
    return Shown(_item(values.items[0]), whole=values.kind != "bytes")


def _step(values: Values, is_list: bool) -> str:
    if values.kind is None:
        return NO_KIND
    if is_list or len(values.items) != 1:
        return _listed(values.items)[0] + "]"
    return _item(values.items[0])


def _listed(items: list[Any]) -> tuple[str, str]:
    return list_parts([_item(item) for item in items[:_ITEMS]], len(items))


def _item(item: Any) -> str:
    """Quotes show where an empty or padded string ends."""
    text = value_text(item, _CHARACTERS, brief=True)
    is_padded = isinstance(item, bytes) and not text.binary and (not item or item != item.strip())
    return f'"{text.text}"' if is_padded or text.text != text.text.strip() else text.text
