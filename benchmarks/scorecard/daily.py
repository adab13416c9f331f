"""Daily spans that are cut from a real table, and incidents to plant in one of them."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import pandas as pd

from tfx_inspect.util.names import named_like_an_id

CALENDAR = ("date", "weekday", "sequence")

_SIZE_BY_WEEKDAY = (1.0, 1.04, 1.06, 1.05, 1.12, 0.7, 0.62)
_GROWTH_A_DAY, _SIZE_NOISE = 0.004, 0.04
# How far the mix of records leans towards high values of a feature, in that feature's ranks.
_WEEKEND_LEAN, _LEAN_A_DAY, _LEAN_NOISE = 0.4, 0.004, 0.04
_MOST_RECORDS, _PART, _TENTH = 2000, 0.25, 0.1


def drawn_spans(table: pd.DataFrame, days: int, seed: int) -> list[pd.DataFrame]:
    """Each day is a sample with its own size and mix: a weekly rhythm, slow growth, and noise."""
    random = np.random.default_rng(seed)
    ranks = (table.select_dtypes("number").rank(pct=True).fillna(0.5) - 0.5).to_numpy() * 12**0.5
    weekly, slow, noisy = ranks[:, random.integers(ranks.shape[1], size=3)].T
    spans, made = [], 0
    for day in range(days):
        size = min(_MOST_RECORDS, len(table) / 4) * _SIZE_BY_WEEKDAY[day % 7]
        size = round(size * (1 + _GROWTH_A_DAY) ** day * random.lognormal(0, _SIZE_NOISE))
        lean = weekly * _WEEKEND_LEAN * (day % 7 >= 5) + slow * _LEAN_A_DAY * day
        weights = np.exp(lean + noisy * random.normal(0, _LEAN_NOISE))
        span = table.sample(size, weights=weights, random_state=random).reset_index(drop=True)
        date = str((pd.Timestamp("2024-01-01") + pd.Timedelta(days=day)).date())
        spans.append(span.assign(date=date, weekday=day % 7, sequence=made + span.index))
        made += size
    return spans


@dataclass(frozen=True)
class Day:
    """The span that an incident is planted in."""

    span: pd.DataFrame
    before: pd.DataFrame
    label: str
    random: np.random.Generator

    def features(self, test: Callable[[pd.Series], bool]) -> list[str]:
        """In random order. Ids and the calendar are left out, as their values are not compared."""
        names = [n for n in self.span if n not in (*CALENDAR, self.label) and test(self.span[n])]
        names = [name for name in names if not named_like_an_id(name)]
        return [str(name) for name in self.random.permutation(names)]

    def part(self, share: float) -> np.ndarray:
        return self.random.random(len(self.span)) < share


# The changed span and the features to blame, or None if the table has nothing to plant it in.
Planted = tuple[pd.DataFrame, list[str]] | None


def _is_amount(column: pd.Series) -> bool:
    is_number = pd.api.types.is_numeric_dtype(column)
    return is_number and column.nunique() > 20 and (column.fillna(0) != 0).mean() > 0.8


def _varies(column: pd.Series) -> bool:
    return column.notna().mean() > 0.8 and column.value_counts(normalize=True).max() < 0.7


def _half(day: Day) -> Planted:
    return day.span[day.part(0.5)], []


def _twice(day: Day) -> Planted:
    return pd.concat([day.span, day.span]), []


def _yesterday(day: Day) -> Planted:
    """It is stamped with today's date, and comes in another order."""
    stamps = {name: day.span[name].iloc[0] for name in CALENDAR[:2] if name in day.span}
    return day.before.sample(frac=1, random_state=day.random).assign(**stamps), []


def _unit(day: Day) -> Planted:
    """Cents, thousands, minutes, feet or pounds."""
    for name in day.features(_is_amount):
        column, factor = day.span[name], day.random.choice([100, 0.001, 60, 3.28, 2.2])
        changed = column.mask(day.part(_TENTH), column * factor)
        is_whole = pd.api.types.is_integer_dtype(column)
        return day.span.assign(**{name: changed.round().astype(int) if is_whole else changed}), [
            name
        ]
    return None


def _quiet(day: Day) -> Planted:
    for name in day.features(_varies):
        column = day.span[name]
        column = column.astype("Int64") if pd.api.types.is_integer_dtype(column) else column
        return day.span.assign(**{name: column.mask(day.part(_PART))}), [name]
    return None


def _constant(day: Day) -> Planted:
    """It sticks at the value of one record."""
    for name in day.features(_varies):
        column = day.span[name]
        stuck = column.dropna().sample(1, random_state=day.random).iloc[0]
        return day.span.assign(**{name: column.mask(day.part(_PART), stuck)}), [name]
    return None


def _swapped(day: Day) -> Planted:
    names = day.features(_varies)
    for one in names:
        for other in (n for n in names if n != one and day.span[n].dtype == day.span[one].dtype):
            return day.span.rename(columns={one: other, other: one}), [one, other]
    return None


def _renamed(day: Day) -> Planted:
    for name in day.features(lambda c: c.dtype == object and 1 < c.nunique() <= 100):
        column = day.span[name]
        old = column.dropna().sample(1, random_state=day.random).iloc[0]
        return day.span.assign(**{name: column.mask(column == old, f"{old}_v2")}), [name]
    return None


def _label(day: Day) -> Planted:
    """A fifth of the records get a label from the rarest class, or from the highest tenth."""
    column = day.span[day.label]
    rarest = column == column.value_counts().idxmin()
    pool = column[column >= column.quantile(0.9)] if _is_amount(column) else column[rarest]
    drawn = pool.sample(len(column), replace=True, random_state=day.random).to_numpy()
    return day.span.assign(**{day.label: column.mask(day.part(0.2), drawn)}), [day.label]


INCIDENTS: dict[str, Callable[[Day], Planted]] = {
    "Half the volume": _half,
    "A span written twice": _twice,
    "Yesterday's data again": _yesterday,
    "Another unit in a tenth": _unit,
    "Quiet in a quarter": _quiet,
    "Constant in a quarter": _constant,
    "Two columns swapped": _swapped,
    "A renamed category": _renamed,
    "A label that shifts": _label,
}
