"""Leaves the values of redacted features out of what the checks observe."""

from __future__ import annotations

import re
from dataclasses import replace

from tfx_inspect.checks.base import Check, Observation
from tfx_inspect.checks.damage import DAMAGE
from tfx_inspect.errors import quoted_list
from tfx_inspect.profile.scan import Scan

# These speak only of names, kinds, counts and sizes. Any other check is taken to quote values.
_WITHOUT_VALUES = frozenset({
    *DAMAGE, "empty-split", "unreadable-by-tfx", "wrong-delimiter", "suspect-name",
    "header-as-record", "mixed-kinds", "odd-length", "list-mismatch", "malformed-value",
    "missing-values", "spec-mismatch", "rule-violation", "non-finite", "lost-zeros", "label-leak",
    "label-conflict", "duplicates", "split-overlap", "near-duplicates", "near-overlap", "odd-image",
    "blank-image", "exif-rotation", "personal-data", "count-mismatch", "unused-companion",
    "bad-audio", "odd-audio", "zero-vector",
})  # fmt: skip
_LITERAL = re.compile(
    r"""'(?:[^']|'')*'?|\$\$.*?\$\$|--[^\n]*|/\*.*?\*/|(?<![\w"])[\d.][\d_.]{2,}(?:e[-+]?\d+)?""",
    re.DOTALL,
)
REDACTION_MARK = "…"


def redacted(scan: Scan, check: Check, seen: Observation) -> Observation:
    """The observation with a plain detail, if its own may quote a value that is to be hidden."""
    options = scan.config.options
    if not options.redact or check.code in _WITHOUT_VALUES:
        return seen
    if options.redact is not True and seen.feature is not None:
        kind = scan.config.kinds.get(seen.feature)
        quoted = {seen.feature, *(kind.shown_features if kind else ())}
        if not any(n in quoted or quoted_list([n]) in seen.detail for n in options.redact):
            return seen
    subject = "the data" if seen.feature is None else quoted_list([seen.feature])
    return replace(seen, detail=f"{check.about}, in {subject}. The values are redacted.")


def without_literals(expression: str) -> str:
    """A filter or rule without its strings, comments and numbers of over two characters."""
    return _LITERAL.sub(REDACTION_MARK, expression)
