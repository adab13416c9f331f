"""The list of checks, and the validation of the options that name them."""

from __future__ import annotations

import functools
import importlib
from collections.abc import Iterable, Sequence

from tfx_inspect.checks.base import Check
from tfx_inspect.checks.own import own_checks
from tfx_inspect.checks.selectors import Selector, parsed
from tfx_inspect.errors import InspectError, UnknownNameError, suggestion, unknown_name
from tfx_inspect.options.declarations import Options

# Each is a module of `catalog`. Among findings of one severity, the earlier code comes first.
CODES = [
    "corrupt-record",
    "ragged-row",
    "truncated-file",
    "missing-shard",
    "count-mismatch",
    "not-tfrecord",
    "mixed-compression",
    "unreadable-by-tfx",
    "not-example",
    "empty-split",
    "wrong-delimiter",
    "suspect-name",
    "header-as-record",
    "lost-by-tfx",
    "transform-leak",
    "transform-label",
    "transform-nan",
    "transform-batch",
    "transform-gaps",
    "transform-vocabulary",
    "transform-collapse",
    "transform-buckets",
    "label-leak",
    "mixed-kinds",
    "malformed-value",
    "spec-mismatch",
    "bad-audio",
    "rule-violation",
    "schema-anomaly",
    "odd-length",
    "class-mismatch",
    "bad-image",
    "bad-tokens",
    "odd-audio",
    "image-size-mismatch",
    "bad-box",
    "list-mismatch",
    "bad-mask",
    "bad-episode",
    "exif-rotation",
    "class-missing",
    "label-out-of-range",
    "shard-outlier",
    "lost-zeros",
    "split-overlap",
    "near-overlap",
    "unshuffled",
    "repeated-time",
    "label-conflict",
    "duplicates",
    "near-duplicates",
    "non-finite",
    "blank-image",
    "zero-vector",
    "odd-image",
    "float32-precision",
    "numbers-as-text",
    "missing-marker",
    "category-variants",
    "outlier",
    "capped",
    "missing-values",
    "label-imbalance",
    "split-drift",
    "personal-data",
    "baseline-drift",
    "unused-companion",
    "uneven-shards",
    "constant",
]


def all_checks(options: Options | None = None) -> list[Check]:
    """The user's own checks, which come first, and ours."""
    own = own_checks(options.checks) if options else []
    for check in own:
        if check.code in CODES:
            raise InspectError(
                f"{check.code} is one of tfx-inspect's own codes. Rename your check."
            )
    return [*own, *map(_built_in, CODES)]


def check_named(code: str, options: Options | None = None) -> Check:
    checks = {check.code: check for check in all_checks(options)}
    if code not in checks:
        raise _unknown_code(code, checks)
    return checks[code]


def _unknown_code(code: str, codes: Iterable[str]) -> UnknownNameError:
    return UnknownNameError(
        f"There is no finding code {code!r}.{suggestion(code, codes)} `tfx-inspect explain` lists "
        "them all."
    )


def selectors(options: Options, items: Iterable[str], more: Sequence[str] = ()) -> list[Selector]:
    """Parses selectors, and refuses a code or a problem that does not exist.

    `more` are codes that count too, such as those of a stored report.
    """
    if not (items := list(items)):
        return []
    checks = {check.code: check for check in all_checks(options)}
    found = parsed(items, codes := [*dict.fromkeys([*checks, *more])])
    for each in found:
        if each.code not in codes:
            raise _unknown_code(each.code, codes)
        if each.problem is not None and each.code in checks:
            names = dict.fromkeys(problem.name for problem in checks[each.code].problems)
            if each.problem not in names:
                raise InspectError(
                    f"In {each.code}: {unknown_name('problem', each.problem, names)}"
                )
    return found


def validate_codes(options: Options, more: Sequence[str] = ()) -> None:
    """Raises an error if `ignore` or `severity` names no check."""
    selectors(options, options.ignore, more)
    for code in options.severity.keys() - set(more):
        check_named(code, options)


@functools.cache
def _built_in(code: str) -> Check:
    return importlib.import_module(f"{__package__}.catalog.{code.replace('-', '_')}").CHECK
