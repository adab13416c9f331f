"""What the page asks for, and the selection of records that it comes to."""

from __future__ import annotations

import contextlib
import functools
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Literal

from tfx_inspect.checks.registry import all_checks
from tfx_inspect.dataset.flagged import BlamesNoRecords, flagged_view
from tfx_inspect.dataset.view import View
from tfx_inspect.exploring.conditions import Conditions
from tfx_inspect.exploring.explored import ExploreTarget, call_text, where_text
from tfx_inspect.results.finding import Finding
from tfx_inspect.results.report import Contents


@dataclass(frozen=True)
class Query:
    """The page's filters and order. Splits, features and findings are given by position."""

    split: int | None = None
    search: str = ""
    where: str = ""
    bins: tuple[tuple[int, int | Literal["missing", "NaN"]], ...] = ()
    finding: int | None = None
    label: tuple[int, str] | None = None
    token: tuple[int, str] | None = None
    faulty: int | None = None  # The feature of the pictures.
    sort: tuple[int | Literal["address"], Literal["ascending", "descending"]] | None = None

    @property
    def is_filtered(self) -> bool:
        return self != Query(self.split, sort=self.sort)


@dataclass(frozen=True)
class Selected:
    """Some records, and the Python that gives them."""

    view: View
    code: str


class Selector:
    """Turns queries into selections."""

    def __init__(self, data: ExploreTarget) -> None:
        self._data = data
        # Finding a finding's records takes a scan, and the next query is often within them.
        self._flagged = functools.lru_cache(maxsize=2)(self._flagged_anew)

    @functools.cached_property
    def conditions(self) -> Conditions:
        return Conditions(self._data.view, self._data.contents)

    def selected(self, query: Query) -> Selected:
        chosen = self._flagged(query.finding, query.faulty)
        view, code = chosen.view, chosen.code
        if query.split is not None:
            name = self._data.contents.splits[query.split].name
            view, code = view.only(name), f"{code}[{name!r}]"
        for expression in self._expressions(query):
            view, code = view.where(expression), code + where_text(expression)
        return Selected(view, code)

    def _expressions(self, query: Query) -> Iterator[str]:
        features = self._data.contents.features
        clicked = [self.conditions.in_bin(features[at], bin_) for at, bin_ in query.bins]
        if query.label:
            clicked.append(self.conditions.with_label(features[query.label[0]], query.label[1]))
        if query.token:
            clicked.append(self.conditions.with_token(features[query.token[0]], query.token[1]))
        searched = query.search and self.conditions.containing(query.search)
        return filter(None, (" and ".join(clicked), query.where, searched))

    def _flagged_anew(self, finding: int | None, faulty: int | None) -> Selected:
        data = self._data
        view, code, findings = data.view, data.code, data.contents.findings
        if finding is not None:
            view = _behind(view, findings[finding])
            code = _flagging_code(data, finding)
        if faulty is not None:
            items, options = _picture_faults(data.contents, faulty)
            if not items:
                return Selected(view.where("false"), f"{code}.where('false')")
            view = flagged_view(view, items, options)
            code = call_text(f"{code}.flagged", repr(items), options)
        return Selected(view, code)


def _blames(finding: Finding) -> bool:
    return any(check.code == finding.code and check.blames for check in all_checks())


def _behind(view: View, finding: Finding) -> View:
    if _blames(finding):
        with contextlib.suppress(BlamesNoRecords):
            return flagged_view(view, finding, {})
    raise BlamesNoRecords(
        f"This {finding.code} finding blames no records, so it selects none. Remove it from the "
        "page's filters."
    )


def _flagging_code(data: ExploreTarget, position: int) -> str:
    """By its code, or by its features too, where that tells it from the other findings."""
    finding = data.contents.findings[position]
    others = [f for f in data.contents.findings if f.code == finding.code and f is not finding]
    if not others:
        return call_text(f"{data.code}.flagged", repr(finding.code), finding.options)
    if finding.features and all(set(finding.features).isdisjoint(f.features) for f in others):
        items = [f"{finding.code}:{name}" for name in finding.features]
        return call_text(f"{data.code}.flagged", _one_or_list(items), finding.options)
    report = call_text("tfx_inspect.inspect", data.code, data.options)
    return f"{data.code}.flagged({report}.findings[{position}])"


def _one_or_list(items: Sequence[str]) -> str:
    return repr(items if len(items) > 1 else items[0])


def _picture_faults(contents: Contents, position: int) -> tuple[list[str], dict[str, object]]:
    """The errors and warnings about pictures and what is drawn on them, as `flagged` takes them."""
    feature = contents.features[position]
    names = {feature.name, *(feature.drawn or ())}
    serious = (f for f in contents.findings if f.at_least("warning") and _blames(f))
    own = [finding for finding in serious if not names.isdisjoint(finding.features)]
    options = {key: value for finding in own for key, value in finding.options.items()}
    items = (f"{f.code}:{name}" for f in own for name in f.features if name in names)
    return list(dict.fromkeys(items)), options
