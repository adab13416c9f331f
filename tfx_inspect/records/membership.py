"""Which records of a batch have each value of a feature."""

from __future__ import annotations

from collections.abc import Collection
from dataclasses import dataclass
from hashlib import blake2b

import numpy as np

from tfx_inspect.records import kernels
from tfx_inspect.records.batch import Batch
from tfx_inspect.records.columns import Column, counting_up
from tfx_inspect.util.printing import float_text

# Records can be grouped by these parts of the address too.
ADDRESS_GROUPS = ("_split", "_file")

# A group is a value as text, or one of these two, which no value can be taken for.
MISSING, OTHER = 0, 1
Group = str | int

_LONGEST_BYTES = 200


@dataclass(frozen=True, eq=False)
class Membership:
    """Record `rows[i]` is in `groups[codes[i]]`. No such pair repeats.

    A record with several values is in the group of each, and one with none is MISSING.
    """

    groups: list[Group]
    rows: np.ndarray
    codes: np.ndarray

    def counts(self) -> dict[Group, int]:
        counts = np.bincount(self.codes, minlength=len(self.groups)).tolist()
        return {group: count for group, count in zip(self.groups, counts, strict=True) if count}

    def pooled(self, kept: Collection[Group]) -> Membership:
        """With every value but these as OTHER."""
        groups = [group if group in kept or group == MISSING else OTHER for group in self.groups]
        return _distinct(groups, self.rows, self.codes)


def membership(batch: Batch, name: str) -> Membership:
    columns = [column for column in batch.columns_named(name) if column.kind is not None]
    if name in ADDRESS_GROUPS and not columns:
        paths, codes = batch.files()
        places = paths if name == "_file" else [batch.origin.split] * len(paths)
        return _distinct(list(places), counting_up(len(batch)), codes)
    groups: list[Group] = []
    rows, all_codes = [], []
    lacking = np.ones(len(batch), bool)
    for column in columns:
        texts, codes = _coded(column)
        rows.append(column.rows if column.single else np.repeat(column.rows, column.lengths))
        all_codes.append(codes + len(groups))
        groups += texts
        lacking[rows[-1]] = False
    rows.append(np.flatnonzero(lacking))
    all_codes.append(np.full(len(rows[-1]), len(groups)))
    return _distinct([*groups, MISSING], np.concatenate(rows), np.concatenate(all_codes))


def _coded(column: Column) -> tuple[list[str], np.ndarray]:
    """The distinct values as text, and the position of each value among them."""
    values = column.values
    if column.kind == "bytes":
        codes, firsts = kernels.group_keys(values.hashes())
        return list(map(_text, values.take(firsts))), codes
    with np.errstate(invalid="ignore"):
        distinct, codes = np.unique(values + 0, return_inverse=True)  # The sum makes -0.0 into 0.0.
    return list(map(float_text if column.kind == "float" else str, distinct.tolist())), codes


def _text(value: bytes) -> str:
    """A long value is known by its start and a hash."""
    if len(value) <= _LONGEST_BYTES:
        return value.decode(errors="backslashreplace")
    start = value[: _LONGEST_BYTES // 4].decode(errors="ignore")
    return f"{start}… ({blake2b(value, digest_size=8).hexdigest()})"


def _distinct(groups: list[Group], rows: np.ndarray, codes: np.ndarray) -> Membership:
    """Joins groups that are equal, and drops the pairs that repeat."""
    numbers: dict[Group, int] = {}
    codes = np.array([numbers.setdefault(group, len(numbers)) for group in groups])[codes]
    if np.bincount(rows).max() > 1:
        rows, codes = np.divmod(
            np.unique(rows.astype(np.int64) * len(numbers) + codes), len(numbers)
        )
    return Membership(list(numbers), rows, codes)
