"""Gives each record its new split, from the keys of all the records."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from tfx_inspect.accumulators.sample import mixed
from tfx_inspect.cleaning.resplit_keys import ResplitKeys
from tfx_inspect.errors import InspectError, quoted_list
from tfx_inspect.options.mending import Shares
from tfx_inspect.util.printing import counted

_MAX_CLASSES = 100_000
_AT_ONCE = 1 << 20  # Records. Hashing all of them in one go would take three times the memory.


def new_splits(
    keys: ResplitKeys, columns: list[np.ndarray], shares: Shares, seed: int
) -> np.ndarray:
    """The position among `shares` of each record's split. It refuses to leave one empty."""
    # The order in which the splits were named matters only to `order_by`.
    order = sorted(range(len(shares)), key=lambda at: (-shares[at][1], shares[at][0]))
    order = list(range(len(shares))) if keys.order_by else order
    ends = np.cumsum([shares[at][1] for at in order])
    ends, salt = ends / ends[-1], mixed(np.array([seed]).view(np.uint64))
    if keys.order_by:
        codes = _in_order(columns[0], ends)
    elif keys.stratify:
        content, classes = columns
        classes = classes if keys.copies.covers(keys.stratify) else _least_of(content, classes)
        codes = _stratified(content, classes, ends, salt, keys.stratify)
    else:
        codes = _by_hash(_linked([*columns[1:], columns[0]]), ends, salt)
    codes = np.array(order, np.uint16)[codes]
    counts = np.bincount(codes, minlength=len(shares))
    if empty := [name for (name, _), count in zip(shares, counts, strict=True) if not count]:
        raise InspectError(
            f"resplit would leave {quoted_list(empty)} empty: {_why_empty(keys, len(codes))} "
            "Nothing was written."
        )
    return codes


def _why_empty(keys: ResplitKeys, records: int) -> str:
    if names := keys.together or list(filter(None, [keys.order_by])):
        return (
            f"records with the same {quoted_list(names)} stay together, and too few differ in it."
        )
    if keys.stratify:
        return f"the classes of {keys.stratify!r} have too few records each."
    return f"copies stay together, and too few of the {counted(records, 'record')} differ."


def _by_hash(labels: np.ndarray, ends: np.ndarray, salt: np.ndarray) -> np.ndarray:
    codes = np.empty(len(labels), np.uint16)
    for start in range(0, len(labels), _AT_ONCE):
        draws = mixed(labels[start : start + _AT_ONCE] ^ salt) / 2.0**64
        codes[start : start + _AT_ONCE] = np.searchsorted(ends[:-1], draws, side="right")
    return codes


def _linked(columns: Sequence[np.ndarray]) -> np.ndarray:
    """A label that records share if a chain of equal hashes, other than 0, joins them.

    It is a record's first hash, unless that is joined to a lower one. So new data seldom moves it.
    """
    labels = columns[0]
    for column in columns[1:]:
        labels = np.where(labels == 0, column, labels)
    pairs = [np.empty((2, 0), np.uint64)]
    for column in columns[1:]:
        order = np.argsort(column)
        ordered = column[order]
        at = np.flatnonzero((ordered[1:] == ordered[:-1]) & (ordered[1:] != 0))
        pair = np.array([labels[order[at]], labels[order[at + 1]]])
        pairs.append(pair[:, pair[0] != pair[1]])
    nodes, edges = np.unique(np.concatenate(pairs, axis=1).ravel(), return_inverse=True)
    if not len(nodes):
        return labels
    roots, edges = np.arange(len(nodes)), edges.reshape(2, -1)
    while (roots[edges[0]] != roots[edges[1]]).any():
        np.minimum.at(roots, roots[edges].max(axis=0), roots[edges].min(axis=0))
        while (roots[roots] != roots).any():
            roots = roots[roots]
    at = np.searchsorted(nodes, labels).clip(max=len(nodes) - 1)
    return np.where(nodes[at] == labels, nodes[roots[at]], labels)


def _runs(keys: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The order that sorts the keys, and where each run of equal ones starts and the last ends."""
    order = np.argsort(keys)
    ordered = keys[order]
    return order, np.flatnonzero(np.r_[True, ordered[1:] != ordered[:-1], True])


def _least_of(groups: np.ndarray, values: np.ndarray) -> np.ndarray:
    """For each record, the least value in its group."""
    (order, bounds), least = _runs(groups), np.empty_like(values)
    least[order] = np.repeat(np.minimum.reduceat(values[order], bounds[:-1]), np.diff(bounds))
    return least


def _stratified(
    content: np.ndarray, classes: np.ndarray, ends: np.ndarray, salt: np.ndarray, name: str
) -> np.ndarray:
    (order, bounds), codes = _runs(classes), np.empty(len(content), np.uint16)
    if len(bounds) > _MAX_CLASSES:
        raise InspectError(f"{name!r} has over {_MAX_CLASSES:,} values: too many to stratify by.")
    for rows in np.split(order, bounds[1:-1]):
        # Each class rounds its own way, or many small ones would all favour one split. The first
        # split, which is the largest, never lacks a class.
        rounding = mixed(classes[rows[:1]] ^ salt)[0] / 2.0**64
        targets = np.floor(ends * len(rows) + rounding).astype(np.int64).clip(1, len(rows))
        by_draw, copies = _runs(mixed(content[rows] ^ salt))
        codes[rows[by_draw]] = _filled(np.diff(copies), np.diff(targets, prepend=0))
    return codes


def _filled(sizes: np.ndarray, targets: np.ndarray) -> np.ndarray:
    """The split of each record in groups of these sizes. Single ones make up what copies miss."""
    codes, is_single = np.empty(len(sizes), np.uint16), sizes == 1
    lumps = sizes[~is_single]
    middles = (np.cumsum(lumps) - lumps / 2) / max(lumps.sum(), 1) * targets.sum()
    codes[~is_single] = np.searchsorted(np.cumsum(targets)[:-1], middles, side="right")
    lacking = targets - np.bincount(codes[~is_single], lumps, len(targets)).astype(np.int64)
    codes[is_single] = np.repeat(np.arange(len(targets)), lacking.clip(0))[: is_single.sum()]
    return np.repeat(codes, sizes)


def _in_order(times: np.ndarray, ends: np.ndarray) -> np.ndarray:
    """Each split ends at the change of time that is nearest to its share."""
    ordered, firsts = np.sort(times), []
    for target in ends[:-1] * len(times):
        time = ordered[min(int(target), len(times) - 1)]
        before, after = (int(np.searchsorted(ordered, time, side)) for side in ("left", "right"))  # type: ignore[call-overload]
        is_nearer = after < len(times) and (after - target < target - before or not before)
        firsts.append(ordered[after] if is_nearer else time)
    return np.searchsorted(np.sort(firsts), times, side="right").astype(np.uint16)
