"""Finds a sum or a product of a few features that gives a label, by a small fit on a sample."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from tfx_inspect.util.printing import number_text

_MAX_COLUMNS, _MAX_STEPS, _MAX_TERMS = 256, 24, 8
_ROWS_A_TERM = 8
_MAX_POWER = 4
_FILLED = 0.9  # A feature must have a number in this share of the records.
# A formula holds in this share of the records, to within that share of the label's usual spread.
_HOLDS_IN, _WITHIN = 0.9, 0.03
# Without any one of its terms, it is off by this many times as much.
_NEEDED = 10
_ROUNDING = 1e-6  # Of the label's spread.
_PROMISING = 1  # A fit that is off by more than the spread is not refined.


class Formula(NamedTuple):
    """A weight for each term, and a constant. In a product they are powers and a factor.

    `holds` has the positions of the records that it fits.
    """

    weights: dict[str, float]
    constant: float
    is_product: bool
    holds: np.ndarray

    def __str__(self) -> str:
        terms = sorted(self.weights.items(), key=lambda term: term[1] < 0)
        terms = [(name, float(f"{weight:.3g}")) for name, weight in terms]
        if self.is_product:
            text = "".join(
                f" {'×' if power > 0 else '/'} {name}" + f"^{abs(power):g}" * (abs(power) != 1)
                for name, power in terms
            )
            return (number_text(float(f"{self.constant:.3g}")) + text).removeprefix("1 × ")
        text = "".join(
            f" {'+' if weight > 0 else '-'} " + f"{abs(weight):g} × " * (abs(weight) != 1) + name
            for name, weight in terms
        )
        return (number_text(self.constant) + text).removeprefix("0 + ").strip()


@np.errstate(all="ignore")
def find_formula(columns: Mapping[str, np.ndarray], labels: np.ndarray) -> Formula | None:
    """The formula of two or more `columns` that all but gives the labels, if there is one."""
    for is_product, scaled in ((False, np.asarray), (True, np.log)):
        target = scaled(labels)
        lines = {name: scaled(line) for name, line in [*columns.items()][:_MAX_COLUMNS]}
        known = np.isfinite(target)
        names = [n for n, line in lines.items() if np.isfinite(line[known]).mean() >= _FILLED]
        if len(names) < 2 or known.mean() < _FILLED / 2:
            continue
        table = np.array([lines[name][known] for name in names])
        if found := _fitted(table, target[known]):
            terms, weights, holds = found
            if is_product and np.abs(weights[:-1]).max() > _MAX_POWER:
                break
            constant = float(np.exp(weights[-1]) if is_product else weights[-1])
            by_name = dict(zip((names[at] for at in terms), weights.tolist(), strict=False))
            return Formula(by_name, constant, is_product, np.flatnonzero(known)[holds])
    return None


def _fitted(
    table: np.ndarray, target: np.ndarray
) -> tuple[list[int], np.ndarray, np.ndarray] | None:
    """The lines that are needed, their weights and then a constant, and the records that fit."""
    spread = float(np.median(np.abs(target - np.median(target))))
    is_known = np.isfinite(table)
    medians = np.nanmedian(np.where(is_known, table, np.nan), axis=1, keepdims=True)
    table, rows = np.where(is_known, table, medians), np.arange(len(target))
    if not spread or not np.isfinite(table.std() + target.std()):
        return None
    for _ in range(3):  # Each round leaves out the records that fit worst.
        terms = _chosen(table[:, rows], target[rows])
        error, misses, weights = _fit(table, target, terms, rows)
        if error > _PROMISING * spread:
            return None
        rows = np.flatnonzero(misses <= error)
    error = max(_fit(table, target, terms, rows)[0], _ROUNDING * spread)
    if error > _WITHIN * spread:
        return None
    for term in terms[::-1]:
        fewer = [other for other in terms if other != term]
        terms = fewer if _fit(table, target, fewer, rows)[0] < _NEEDED * error else terms
    error, misses, weights = _fit(table, target, terms, rows)
    if error > _WITHIN * spread or not 2 <= len(terms) <= _MAX_TERMS:
        return None
    weights[-1] = weights[-1] if abs(weights[-1]) > max(error, _ROUNDING * spread) else 0
    return terms, weights, np.flatnonzero(misses <= _WITHIN * spread)


def _chosen(table: np.ndarray, target: np.ndarray) -> list[int]:
    """Forward selection: each step takes the line that explains most of what is left."""
    lines, left = table - table.mean(axis=1, keepdims=True), target - target.mean()
    sizes, least = (lines**2).sum(axis=1), _ROUNDING**2 * (left @ left)
    terms: list[int] = []
    while len(terms) < min(_MAX_STEPS, len(target) // _ROWS_A_TERM) and left @ left > least:
        own = np.einsum("ij,ij->i", lines, lines)
        gains = np.where(own > _ROUNDING**2 * sizes, (lines @ left) ** 2 / own, 0)
        if not gains.max() > 0:
            break
        terms.append(best := int(gains.argmax()))
        unit = lines[best] / np.sqrt(own[best])
        lines, left = lines - np.outer(lines @ unit, unit), left - (left @ unit) * unit
    return terms


def _fit(
    table: np.ndarray, target: np.ndarray, terms: Sequence[int], rows: np.ndarray
) -> tuple[float, np.ndarray, np.ndarray]:
    """Least squares on some `rows`. Gives the usual error, each record's own, and the weights."""
    lines = table[list(terms)]
    centres, scales = lines[:, rows].mean(axis=1), lines[:, rows].std(axis=1) + 1e-300
    design = np.c_[(lines.T - centres) / scales, np.ones(len(target))]
    weights = np.linalg.lstsq(design[rows], target[rows], rcond=None)[0]
    misses = np.abs(design @ weights - target)
    slopes = weights[:-1] / scales
    weights = np.append(slopes, weights[-1] - slopes @ centres)
    return float(np.quantile(misses, _HOLDS_IN)), misses, weights
