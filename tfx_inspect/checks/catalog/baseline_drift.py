"""Changes since earlier spans.

Why it hurts: A model that was trained on earlier spans may no longer fit, or a source has broken.

Example: `fare` has had a mean of 11 to 14 for a month, and has one of 1,200 today, because it is
now in cents.

Remedy: Find out what changed upstream, or retrain. If the change is meant, accept it as a known
finding. The check runs only with a `baseline`, and learns what is usual from a week of spans.
With one or two, a shift in a feature that is named like a time is a note.
"""

from __future__ import annotations

from tfx_inspect.checks.base import Check, Problem, skipped
from tfx_inspect.measures.config import Extra
from tfx_inspect.results.finding import Severity

_RETRAIN = "Find out what changed upstream, or retrain."


def _problem(name: str, severity: Severity, when: str, advice: str = _RETRAIN) -> Problem:
    """`spans/wording.py` words the change, since `history` tells it too, and has no scan."""
    return Problem(name, severity, when, "{change}", advice, "none")


FEWER = _problem(
    "fewer",
    "warning",
    "The span has unusually few records. With one or two baselines, that is a note.",
    "Look for a source that is late or cut short.",
)
MORE = _problem(
    "more",
    "warning",
    "The span has unusually many records. With one or two baselines, that is a note.",
    "Look for a source that was written twice.",
)
REPEAT = _problem(
    "repeat",
    "warning",
    "The span has the statistics of an earlier one, though spans usually differ.",
    "The source has probably not been updated.",
)
GAPS = _problem(
    "gaps",
    "warning",
    "The share of gaps is high. Against a single baseline of 100 records with none, any counts.",
)
NAN = _problem("nan", "warning", "The share of NaN is high.")
FILLED = _problem("filled", "warning", "The share of gaps or of NaN is low.")
VALUES = _problem("values", "warning", "The share of a category, or of one number, is unusual.")
HIGHER = _problem("higher", "warning", "The mean or a percentile of numbers or sizes has risen.")
LOWER = _problem("lower", "warning", "The mean or a percentile of numbers or sizes has fallen.")
RANGE = _problem(
    "range",
    "info",
    "A number is negative for the first time, or far outside all earlier ones. It is a warning if "
    "the whole span is, as when a timestamp turns to milliseconds.",
)
KIND = _problem("kind", "warning", "A feature has another kind.")
GONE = _problem("gone", "warning", "No record has a feature that the baselines have.")
NEW = _problem("new", "info", "A feature is new.")

# `spans/check.py` gives it a finder.
CHECK = Check(
    "baseline-drift",
    __doc__,
    (FEWER, MORE, REPEAT, GAPS, NAN, FILLED, VALUES, HIGHER, LOWER, RANGE, KIND, GONE, NEW),
    lambda scan: (),
    (Extra.ROLES,),
    lambda scan: skipped("No baseline was given."),
    merge_from=6,
    adds_counts=False,
)
