"""Changes since an earlier run.

Why it hurts: A model that was trained on the baseline may no longer fit, or a source has broken.

Example: `fare` had a mean of 12 yesterday, and has one of 1,200 today, because it is now in cents.

Remedy: Find out what changed upstream, or retrain. Any gap counts in a feature that had none in 100
or more records. It runs only in ExampleInspector, with a
`baseline`.
"""

from __future__ import annotations

from tfx_inspect.checks.base import Check, Problem, skipped
from tfx_inspect.checks.common.drift import drift_problems
from tfx_inspect.measures.config import Extra

_ADVICE = (
    "A model that was trained on the baseline may no longer fit. Find out what changed upstream, "
    "or retrain."
)
DRIFT = drift_problems("the baseline", _ADVICE)
KIND = Problem(
    "kind",
    "warning",
    "A feature has another kind.",
    "{feature} holds {now} values, against {then} values in the baseline.",
    _ADVICE,
    "none",
)
GONE = Problem(
    "gone",
    "warning",
    "No record has a feature that the baseline has.",
    "{feature} is in 0% of the records, against {before:%} in the baseline.",
    _ADVICE,
    "none",
)
NEW = Problem(
    "new", "info", "A feature is new.", "{feature} is new since the baseline.", _ADVICE, "none"
)

# The component gives it a finder.
CHECK = Check(
    "baseline-drift",
    __doc__,
    (*DRIFT, KIND, GONE, NEW),
    lambda scan: (),
    (Extra.ROLES,),
    lambda scan: skipped("It needs ExampleInspector with a baseline."),
    adds_counts=False,
)
