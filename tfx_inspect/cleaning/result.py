"""What `clean` did."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from tfx_inspect.util.printing import counted, visible


@dataclass(frozen=True)
class Cleaning:
    """What `clean` did: the records `kept` in each split, and those `dropped` for each reason.

    A record counts once, under its first reason. After a dry run, the two folders are None.
    By feature, `changed` counts the values that were set, and `removed` the records that lost it.
    Of the values that were set, `emptied` counts those that became gaps, and `filled` the gaps that
    got a value. `moved` counts the records that went to another split. `fixes` has the arguments
    that `fix` stood for.
    """

    kept: dict[str, int]
    dropped: dict[str, int]
    output: str | None = None
    rejected: str | None = None
    changed: dict[str, int] = field(default_factory=dict)
    removed: dict[str, int] = field(default_factory=dict)
    moved: int | None = None
    fixes: dict[str, Any] | None = None
    added: tuple[str, ...] = ()  # Those of the `changed` features that are new.
    emptied: dict[str, int] = field(default_factory=dict)
    filled: dict[str, int] = field(default_factory=dict)

    def to_dict(self) -> dict[str, Any]:
        """The counts as a dict: `kept`, `dropped`, and those of any other steps."""
        more = {"changed": self.changed or None, "removed": self.removed or None}
        more |= {"emptied": self.emptied or None, "filled": self.filled or None}
        steps = more | {"moved": self.moved, "fixes": self.fixes}
        found = {name: value for name, value in steps.items() if value is not None}
        return {"kept": dict(self.kept), "dropped": dict(self.dropped), **found}

    def steps(self) -> Iterator[tuple[str, str, dict[str, int]]]:
        """For each step besides dropping records: its verb, what it acted on, and its parts."""
        is_done = self.output is not None
        if self.changed:
            parts = {n + " (new)" * (n in self.added): c for n, c in self.changed.items()}
            yield "Set" if is_done else "Would set", counted(sum(parts.values()), "value"), parts
        # A cast that fails, or a function that passes over NULL, does these unasked.
        for verbs, noun, parts in (
            (("Emptied", "Would empty"), "value", self.emptied),
            (("Filled", "Would fill"), "gap", self.filled),
        ):
            if parts:
                yield verbs[not is_done], counted(sum(parts.values()), noun), parts
        if self.removed:
            verb = "Left out" if is_done else "Would leave out"
            yield verb, counted(len(self.removed), "feature"), self.removed
        if self.moved is not None:
            moved = f"{counted(self.moved, 'record')} to another split"
            yield "Moved" if is_done else "Would move", moved, {}

    def fix_lines(self) -> list[str]:
        """`fixes` as the lines of a config file."""
        if self.fixes is None:
            return []
        plain = {name: value for name, value in self.fixes.items() if name != "set"}
        lines = [f"{name} = {_toml(value)}" for name, value in plain.items()]
        lines += ["[set]"] if "set" in self.fixes else []
        return lines + [f"{_key(n)} = {_toml(e)}" for n, e in self.fixes.get("set", {}).items()]

    def __repr__(self) -> str:
        keeps, drops = ("Kept", "Dropped") if self.output else ("Would keep", "Would drop")
        lines = [
            f"{verb} {counted(sum(counts.values()), 'record')}{_listed(counts)}"
            + (f": {folder}" if folder else "")
            for verb, counts, folder in (
                (keeps, self.kept, self.output),
                (drops, self.dropped, self.rejected),
            )
        ]
        lines += [f"{verb} {what}{_listed(parts)}" for verb, what, parts in self.steps()]
        lines += [FIXES_ARE, *self.fix_lines()] if self.fixes and not self.output else []
        return "\n".join(map(visible, lines))


FIXES_ARE = "The fixes stand for these lines of a config file:"


def _listed(counts: dict[str, int]) -> str:
    listed = ", ".join(f"{name} {count:,}" for name, count in counts.items())
    return f" ({listed})" if listed else ""


def _key(name: str) -> str:
    return name if re.fullmatch(r"[A-Za-z0-9_-]+", name) else _toml(name)


def _toml(value: Any) -> str:
    """Characters that a terminal would hide are escaped, so that the line can be copied."""
    if isinstance(value, dict):
        return "{ " + ", ".join(f"{_key(k)} = {_toml(v)}" for k, v in value.items()) + " }"
    text = json.dumps(value, ensure_ascii=False)
    return "".join(c if c.isprintable() else f"\\U{ord(c):08X}" for c in text)
