"""Selectors, which name cases in `ignore`, `drop` and `flagged`: `code/problem@split:feature`."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterable
from dataclasses import replace
from typing import NamedTuple
from urllib.parse import quote, unquote

from tfx_inspect.checks.base import Case

_PARTS = re.compile(r"([^/@:]*)(?:/([^@:]*))?(?:@([^:]*))?(?::(.*))?", re.DOTALL)


class Selector(NamedTuple):
    """All cases of a code, or only those of a problem, in a split or of a feature."""

    code: str
    problem: str | None = None
    split: str | None = None
    feature: str | None = None

    @classmethod
    def of(cls, text: str) -> Selector:
        match = _PARTS.fullmatch(text)
        assert match  # Every part may be empty.
        code, problem, split, feature = match.groups()
        return cls(code, problem, split and unquote(split, errors="surrogateescape"), feature)

    def __str__(self) -> str:
        split = self.split and quote(self.split, errors="surrogateescape")
        parts = zip("/@:", (self.problem, split, self.feature), strict=True)
        return self.code + "".join(mark + part for mark, part in parts if part is not None)

    @property
    def is_whole_code(self) -> bool:
        return self == Selector(self.code)

    def takes(self, problem: str, split: str | None, feature: str | None) -> bool:
        """Whether it names this case of its own code."""
        wanted = zip(self[1:], (problem, split, feature), strict=True)
        return all(own is None or own == part for own, part in wanted)

    def drops(self, case: Case, split: str | None) -> bool:
        """As `takes`, but records that are not at fault must be asked for by name."""
        is_named = self.problem is not None or self.feature is not None
        is_meant = is_named or case.problem.remedy != "keep"
        return is_meant and self.takes(case.problem.name, split, case.feature)


def parsed(items: Iterable[str], codes: Collection[str]) -> list[Selector]:
    """Commas part the items. After a colon, one is part of the name unless a code follows it."""
    texts: list[str] = []
    for item in items:
        for at, part in enumerate(item.split(",")):
            if at and ":" in texts[-1] and Selector.of(part).code not in codes:
                texts[-1] += f",{part}"
            else:
                texts.append(part)
    return list(dict.fromkeys(map(Selector.of, texts)))


def in_splits(case: Case, splits: Collection[str | None]) -> Case | None:
    """The case in some of its splits, or None if that leaves nothing."""
    if len(splits) == len(case.hits):
        return case
    return replace(case, hits={split: case.hits[split] for split in splits}) if splits else None
