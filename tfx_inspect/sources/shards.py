"""Sets of files named like `data-00002-of-00008`."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Callable, Iterable

from tfx_inspect.records.faults import Fault

_SHARD = re.compile(r"(.*[-_.]|.*/|)(\d{1,7})([-_]of[-_])(\d{1,7})([^/]*)", re.DOTALL)
_MAX_LISTED = 10_000


def missing_shards(
    paths: Iterable[str], exists: Callable[[str], bool] = lambda path: False, at_least: int = 1
) -> list[Fault]:
    """A fault for each shard that is lacking from a set with `at_least` members here."""
    sets: dict[tuple[str, ...], dict[int, str]] = defaultdict(dict)
    for path in paths:
        if match := _SHARD.fullmatch(path):
            sets[match.group(1, 3, 4, 5)][int(match[2])] = match[2]
    faults = []
    for (prefix, middle, total, suffix), present in sets.items():
        if len(present) < at_least:
            continue
        width = min(map(len, present.values()))

        def path_of(
            number: int, start: str = prefix, end: str = middle + total + suffix, width: int = width
        ) -> str:
            return f"{start}{number:0{width}}{end}"

        count = int(total)
        # Some writers count from 1.
        first = int(0 not in present and (count in present or exists(path_of(count))))
        numbers = range(first, first + min(count, len(present) + _MAX_LISTED))
        lacking = [path_of(n) for n in numbers if n not in present and not exists(path_of(n))]
        message = (
            f"This shard is missing from a set of {count:,}. A writer probably failed, or the "
            "copy is incomplete."
        )
        faults += [Fault(path, None, None, "missing-shard", message) for path in lacking]
    return faults
