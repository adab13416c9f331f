"""The user's own checks: functions that mark the faulty records of a DataFrame."""

from __future__ import annotations

import ast
import functools
import inspect
import sys
import types
import zlib
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import partial
from traceback import walk_tb
from typing import Any

import numpy as np

from tfx_inspect.checks.base import Case, Check, Problem
from tfx_inspect.errors import InspectError, quoted_list
from tfx_inspect.measures.needs import FirstLook, Start
from tfx_inspect.measures.picked import Picked
from tfx_inspect.measures.scan import Scan
from tfx_inspect.options.own_checks import CheckSource, OwnCheck
from tfx_inspect.passes.selection import Filter
from tfx_inspect.query.known import KnownShapes
from tfx_inspect.records.batch import Batch
from tfx_inspect.statistics.across import total

# Where each check that this process has run came from, so that `flagged` can take its findings. The
# count of a finding tells apart the versions of a check that a notebook has redefined.
_RUN: dict[tuple[str, int], CheckSource] = {}


def own_checks(sources: Iterable[CheckSource]) -> list[Check]:
    return [_as_check(own) for _, own in _loaded(sources).values()]


def source_of(code: str, sources: Iterable[CheckSource]) -> CheckSource | None:
    return found[0] if (found := _loaded(sources).get(code)) else None


def source_that_found(code: str, count: int) -> CheckSource:
    if (code, count) not in _RUN:
        raise InspectError(f"{code} is a check of your own. Pass it again, as checks= or --checks.")
    return _RUN[code, count]


def _loaded(sources: Iterable[CheckSource]) -> dict[str, tuple[CheckSource, OwnCheck]]:
    found: dict[str, tuple[CheckSource, OwnCheck]] = {}
    for source in sources:
        for own in [source.function] if source.function else _in_file(source.path, source.text):
            if found.setdefault(own.code, (source, own))[1] is not own:
                raise InspectError(f"Two of your checks have the code {own.code}. Rename one.")
    return found


@functools.lru_cache(maxsize=32)
def _in_file(path: str, text: str) -> list[OwnCheck]:
    """Runs the text as it was when the user named the file. Workers need no copy of the file."""
    module = types.ModuleType(f"_tfx_inspect_checks_{zlib.crc32(text.encode()):x}")
    module.__file__, sys.modules[module.__name__] = path, module
    try:
        exec(compile(text, path, "exec"), vars(module))
    except (Exception, SystemExit) as error:
        where = _line_in(path, error)
        raise InspectError(f"{path} failed to load{where}. {_told(error)}") from error
    found = [each for each in vars(module).values() if isinstance(each, OwnCheck)]
    if not found:
        raise InspectError(f"{path} has no function with @tfx_inspect.check.")
    names = Counter(each.name for each in ast.parse(text).body if isinstance(each, ast.FunctionDef))
    for own in found:
        if names[own.function.__name__] > 1:
            raise InspectError(f"{path} defines {own.function.__name__} twice. Rename one.")
    return list(dict.fromkeys(found))


def _line_in(path: str, error: BaseException) -> str:
    lines = [n for frame, n in walk_tb(error.__traceback__) if frame.f_code.co_filename == path]
    return f" at line {lines[-1]}" if lines else ""


def _told(error: BaseException) -> str:
    return (
        "It calls sys.exit."
        if isinstance(error, SystemExit)
        else f"{type(error).__name__}: {error}"
    )


@functools.lru_cache(maxsize=256)
def _as_check(own: OwnCheck) -> Check:
    doc = inspect.getdoc(own.function) or own.code
    summary, _, rest = (" ".join(part.split()) for part in doc.partition("\n\n"))
    figures = {"summary": summary.removesuffix("."), "advice": rest}
    problem = Problem("marked", own.severity, summary, "{summary}: {some}.", "{advice}")
    find = partial(_cases, own, problem, figures)
    return Check(own.code, f"{summary}\n\n{rest}", (problem,), find, (OwnCheckHits,))


def _cases(own: OwnCheck, problem: Problem, figures: Any, scan: Scan) -> Iterator[Case]:
    measured = scan.measured(OwnCheckHits)
    at = next(iter(measured.values())).codes.index(own.code)
    hits = {split: each.hits[at] for split, each in measured.items() if each.hits[at]}
    _RUN[own.code, total(hits)] = _loaded(scan.config.options.checks)[own.code][0]
    feature = own.features[0] if own.features and len(own.features) == 1 else None

    def lister(split: str, _: Mapping[str, np.ndarray]) -> np.ndarray:
        return measured[split].ids(at)

    yield Case(problem, feature, hits, figures=figures, lister=lister)


class OwnCheckHits(Picked):
    """The records that each of the user's checks marks, in the order of `codes`."""

    sees_any_payload = False

    def __init__(self, masks: Sequence[_Marks], every: bool) -> None:
        super().__init__(masks, every)
        self.codes = [mask.code for mask in masks]

    @classmethod
    def planned(cls, look: FirstLook) -> Start:
        options = look.config.options
        masks = [
            _Marks(source, own, look.known, bool(options.redact))
            for code, (source, own) in _loaded(options.checks).items()
            if code in look.codes
        ]
        return partial(cls, masks, look.config.exact)


class _Marks(Filter):
    """Calls one check on each batch. With `hidden`, no error quotes a value of the data."""

    def __init__(
        self, source: CheckSource, own: OwnCheck, known: KnownShapes, hidden: bool
    ) -> None:
        super().__init__(self._mask, features=own.features)
        self.code, self._source, self._known, self._hidden = own.code, source, known, hidden
        for name in own.features or ():
            try:
                known.check_name(name)
            except InspectError as error:
                raise InspectError(f"In the check {own.code}: {error}") from None

    def settle(self) -> None:
        self._known.settle()

    def _mask(self, batch: Batch) -> np.ndarray:
        from tfx_inspect.query.tables import batch_frame

        frame = batch_frame(batch, self._known.shapes, self.features)
        try:
            marks = _loaded([self._source])[self.code][1].function(frame)
        except (Exception, SystemExit) as error:
            told = f"{type(error).__name__}: To see more, run it without redact."
            told = told if self._hidden else _told(error)
            if self.features is not None and isinstance(error, KeyError | AttributeError):
                told += f" (Its frame has only its features: {quoted_list(self.features)}.)"
            raise InspectError(
                f"The check {self.code} failed{_line_in(self._source.path, error)} on records of "
                f"{' and '.join(batch.files()[0][:3])}. {told}"
            ) from (None if self._hidden else error)
        return _as_mask(self.code, marks, frame)


def _as_mask(code: str, marks: Any, frame: Any) -> np.ndarray:
    """A gap among the marks passes, as NULL passes a rule."""
    import pandas as pd

    wanted = f"The check {code} must return one True or False for each record"
    if not isinstance(marks, pd.Series | pd.Index | np.ndarray | list) or np.ndim(marks) != 1:
        raise InspectError(f"{wanted}, as a Series, an array or a list. It gave {_named(marks)}.")
    if len(marks) != len(frame):
        raise InspectError(f"{wanted}. It gave {len(marks):,} for {len(frame):,} records.")
    marks = pd.Series(marks)
    if not marks.index.sort_values().equals(frame.index):
        raise InspectError(f"{wanted}, under the index of the frame. It gave another index.")
    if pd.api.types.infer_dtype(marks.dropna()) not in ("boolean", "empty"):
        raise InspectError(f"{wanted}. It gave values of the type {marks.dtype}.")
    return marks.sort_index().astype("boolean").to_numpy(bool, na_value=False)


def _named(result: Any) -> str:
    return "None" if result is None else f"a {type(result).__name__}"


def check(
    function: Callable[[Any], Any] | None = None,
    *,
    severity: str = "warning",
    features: str | Sequence[str] | None = None,
) -> Any:
    """Makes a function a check of your own, for `checks=` and `--checks`.

    The function gets a batch of records as a pandas DataFrame, and returns True for each that is at
    fault. Its name is the finding's code, with hyphens for underscores. Its docstring's first
    paragraph says what is wrong, and the rest what to do.

    Args:
        severity: "error", "warning" or "info".
        features: The columns of the DataFrame. By default it has all.
    """
    make = partial(OwnCheck.of, severity=severity, features=features)
    return make if function is None else make(function)
