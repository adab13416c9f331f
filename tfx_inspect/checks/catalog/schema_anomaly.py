"""Records that break a TFX schema.

Why it hurts: Transform and Trainer parse by the schema, and a model has not seen what it rules out.

Example: The schema's domain for `payment` is `card` and `cash`, and today's span has `voucher`.

Remedy: Fix the data, or update the schema if the change is meant. It runs only in ExampleInspector,
since it needs TFDV.
"""

from __future__ import annotations

from tfx_inspect.checks.base import Check, Problem, skipped

ANOMALY = Problem(
    "anomaly",
    "error",
    "TFDV finds an anomaly. The schema may make it a warning.",
    "{subject} does not fit the schema: {description}",
    "Fix the data, or update the schema if the change is intended.",
    "none",
)

# The component gives it a finder.
CHECK = Check(
    "schema-anomaly",
    __doc__,
    (ANOMALY,),
    lambda scan: (),
    scope=lambda scan: skipped("It needs ExampleInspector with a schema."),
    adds_counts=False,
)
