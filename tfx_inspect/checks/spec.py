"""Checks of the records against what the user expects: a feature spec, or a schema."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

from tfx_inspect.checks.base import Check, Observation
from tfx_inspect.errors import nearest, quoted_list
from tfx_inspect.profile.scan import Scan
from tfx_inspect.profile.shapes import FeatureKey
from tfx_inspect.profile.spec import Problem
from tfx_inspect.records.example import KIND_NAMES
from tfx_inspect.sketches.hits import RecordHits, combined
from tfx_inspect.util.printing import counted

if TYPE_CHECKING:
    from tfx_inspect.options.spec import Expected

_DTYPES = {"bytes": "tf.string", "float": "tf.float32", "int": "tf.int64"}


def _mismatches(scan: Scan) -> Iterator[Observation]:
    keys = {key for split in scan.splits.values() for key in split.features}
    keys |= {(name, False) for split in scan.splits.values() for name in split.other_names}
    records = sum(split.examples.count for split in scan.splits.values())
    for position, expected in enumerate(scan.config.options.spec):
        tallies = {name: split.spec[position].problems for name, split in scan.splits.items()}
        for what in ("absent", "kind", "length"):
            found = {
                name: [(problem, w) for problem, w in tally.commonest() if problem[0] == what]
                for name, tally in tallies.items()
            }
            problems = list(dict.fromkeys(p for pairs in found.values() for p, _ in pairs))
            if not problems:
                continue
            cases = {
                name: combined(
                    [
                        *(w for _, w in pairs),
                        tallies[name].rest if what == "length" else RecordHits(),
                    ]
                )
                for name, pairs in found.items()
            }
            count = sum(hits.count for hits in cases.values())
            where = "every record" if count == records else counted(count, "record")
            detail, advice = _explained(expected, problems, where, keys)
            for name, hits in cases.items():
                if hits:
                    yield Observation(name, expected.name, hits, detail, advice)


def _explained(
    expected: Expected, problems: list[Problem], where: str, keys: set[FeatureKey]
) -> tuple[str, str]:
    name, (what, found) = quoted_list([expected.name]), problems[0]
    if what == "kind":
        detail = (
            f"{name} is {KIND_NAMES[str(found)]} in {where}, and the spec wants "
            f"{_DTYPES[expected.kind]}. Use {_DTYPES[str(found)]}."
        )
        return (
            detail,
            "Parse a feature as the kind that it was written with, then cast or decode it.",
        )
    if what == "length":
        lengths = " or ".join(f"{length:,}" for _, length in problems[:4])
        lengths += " or other counts of" if len(problems) > 4 else ""
        noun = {"bytes": "string", "float": "float", "int": "integer"}[expected.kind]
        noun += "" if lengths == "1" else "s"
        noun += " a step" if expected.sequence else ""
        wanted = f"{'a multiple of ' if expected.repeats else ''}{expected.length:,}"
        advice = "Give the spec the shape that was written, or use VarLenFeature if it varies."
        if ("length", 0) in problems:
            advice += " A default value does not stand in for an empty list."
        return f"{name} has {lengths} {noun} in {where}, and the spec wants {wanted}.", advice
    detail = f"The spec requires {name}, which is missing from {where}."
    if (expected.name, expected.sequence) in keys:
        return detail, "Give the feature a default value, or parse it with VarLenFeature."
    if (expected.name, not expected.sequence) in keys:
        place = "a context feature" if expected.sequence else "a feature list"
        detail += f" It is stored as {place}, for tf.io.parse_sequence_example."
    else:
        match = nearest(expected.name, sorted(name for name, _ in keys))
        detail += f" The nearest key is {quoted_list([match])}." if match is not None else ""
    return detail, "Use the stored name, or give the feature a default value."


# It needs TFDV and a schema, so the component gives it a finder.
SCHEMA_ANOMALY = Check("schema-anomaly", 120, "error", lambda scan: ())

CHECKS = (Check("spec-mismatch", 110, "error", _mismatches), SCHEMA_ANOMALY)
