"""Changes since earlier spans.

Why it hurts: A model that was trained on earlier spans may no longer fit, or a source has broken.

Example: `fare` has had a mean of 11 to 14 for a month, and has one of 1,200 today, because it is
now in cents.

Remedy: Find out what changed upstream, or retrain. If the change is meant, accept it as a known
finding. The check runs only with a `baseline`, and learns what is usual from a week of spans.
"""

from __future__ import annotations

from tfx_inspect.checks.base import Check, Problem, skipped
from tfx_inspect.measures.config import Extra
from tfx_inspect.results.finding import Severity

_RETRAIN = "Find out what changed upstream, or retrain."


def _problem(name: str, severity: Severity, when: str, advice: str = _RETRAIN) -> Problem:
    """`spans/wording.py` words the change, since `history` tells it too, and has no scan."""
    return Problem(name, severity, when, "{change}", advice, "none")


VOLUME = _problem(
    "volume",
    "warning",
    "The count of records is unusual. With one or two baselines, that is a note.",
    "Look for a source that is late or cut short, or was written twice.",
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
    "The share of gaps is unusual. Against a single baseline of 100 records with none, any counts.",
)
NAN = _problem("nan", "warning", "The share of NaN is unusual.")
VALUES = _problem(
    "values",
    "warning",
    "The mean, a percentile, or the share of a value is unusual. For a feature named like a time, "
    "with one or two baselines, that is a note.",
)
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
    (VOLUME, REPEAT, GAPS, NAN, VALUES, RANGE, KIND, GONE, NEW),
    lambda scan: (),
    (Extra.ROLES,),
    lambda scan: skipped("No baseline was given."),
    adds_counts=False,
)
