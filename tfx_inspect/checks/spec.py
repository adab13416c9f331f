"""Checks of the records against what the user expects: a feature spec, or a schema."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial
from typing import TYPE_CHECKING

import numpy as np

from tfx_inspect.checks.base import Check, Grouping, Observation
from tfx_inspect.checks.scope import Scope, skipped
from tfx_inspect.engine.selection import Filter
from tfx_inspect.errors import nearest, quoted_list
from tfx_inspect.profile.scan import Scan
from tfx_inspect.profile.shapes import FeatureKey
from tfx_inspect.profile.spec import Problem, problems_in
from tfx_inspect.records.batch import Batch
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
        yield from _misplaced(scan, expected, keys)
        tallies = {name: split.spec[position].problems for name, split in scan.splits.items()}
        for what in ("absent", "kind", "length", "misfit"):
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
            if what == "kind" and _has_the_kind(scan, expected):
                advice = "No spec parses both kinds. Drop those records, or write them again."
            elif what == "kind":
                detail += f" Use {_DTYPES[str(problems[0][1])]}."
            mask = Filter(partial(_has_problem, expected, what))
            for name, hits in cases.items():
                if hits:
                    yield Observation(name, expected.name, hits, detail, advice, mask=mask)


def _has_the_kind(scan: Scan, expected: Expected) -> bool:
    """Whether any record has the feature as the kind that the spec wants."""
    found = (
        split.features.get((expected.name, expected.sequence)) for split in scan.splits.values()
    )
    return any(profile and expected.kind in profile.kinds for profile in found)


def _has_problem(expected: Expected, what: str, batch: Batch) -> np.ndarray:
    mask = np.zeros(len(batch), bool)
    for problem, rows in () if batch.opaque else problems_in(batch, expected):
        mask[rows] |= problem[0] == what
    return mask


def _misplaced(scan: Scan, expected: Expected, keys: set[FeatureKey]) -> Iterator[Observation]:
    """TensorFlow gives an optional feature as empty, with no error, if it is in the other place."""
    other = expected.name, not expected.sequence
    if expected.required or (expected.name, expected.sequence) in keys:
        return
    stored = "a context feature" if expected.sequence else "a feature list"
    detail = f"{quoted_list([expected.name])} is stored as {stored}, where the spec does not look."
    advice = (
        "It will be parsed as missing from every record. Move it to the other half of the spec."
    )
    for name, split in scan.splits.items():
        if feature := split.features.get(other):
            yield Observation(name, expected.name, feature.present, detail, advice, "warning")


def _explained(
    expected: Expected, problems: list[Problem], where: str, keys: set[FeatureKey]
) -> tuple[str, str]:
    name, (what, found) = quoted_list([expected.name]), problems[0]
    if what == "kind":
        detail = (
            f"{name} is {KIND_NAMES[str(found)]} in {where}, and the spec wants "
            f"{_DTYPES[expected.kind]}."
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
    if what == "misfit":
        keys_text = quoted_list(str(key) for _, key in problems)
        if expected.same_length_as:
            detail = f"{name} and its indices {keys_text} differ in length in {where}."
            return detail, "A SparseFeature needs an index for each value."
        return f"The partition {keys_text} does not fit the values of {name} in {where}.", (
            "TensorFlow will fail there, or build a ragged tensor with the wrong rows. A partition "
            "must account for every value, in order."
        )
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
SCHEMA_ANOMALY = Check(
    "schema-anomaly",
    120,
    "error",
    "Records that break a TFX schema",
    lambda scan: (),
    Grouping(add_features=False),
    lambda scan: skipped("It needs ExampleInspector with a schema."),
    blames=False,
)

CHECKS = (
    Check(
        "spec-mismatch",
        110,
        "error",
        "Records that a feature spec cannot parse",
        _mismatches,
        scope=lambda scan: Scope() if scan.config.options.spec else skipped("No spec was given."),
    ),
    SCHEMA_ANOMALY,
)
