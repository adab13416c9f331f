"""Records that a feature spec cannot parse.

Why it hurts: TensorFlow fails on the first such record, with a message that names no file or
record.

Example: The `spec` has `FixedLenFeature([], tf.float32)` for `tip`, and 5 records have no tip.

Remedy: Change the spec to fit the data. Drop the records only if they are the ones that are wrong.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from tfx_inspect.accumulators.hits import RecordHits, Tally, combined
from tfx_inspect.checks.base import Case, Check, Problem, Scope, skipped
from tfx_inspect.checks.common.spec_fit import Misfit, misfits_in
from tfx_inspect.errors import nearest, quoted_list
from tfx_inspect.first_look.shapes import FeatureKey
from tfx_inspect.measures.needs import FirstLook, Measure, Start
from tfx_inspect.measures.scan import Scan
from tfx_inspect.options.spec import Expected
from tfx_inspect.passes.selection import Filter
from tfx_inspect.records.batch import Batch
from tfx_inspect.records.example import KIND_NAMES
from tfx_inspect.statistics.across import total
from tfx_inspect.util.printing import counted

_DTYPES = {"bytes": "tf.string", "float": "tf.float32", "int": "tf.int64"}
_NOUNS = {"bytes": "string", "float": "float", "int": "integer"}

ABSENT = Problem(
    "absent",
    "error",
    "A required key has no value.",
    "The spec requires {feature}, which is missing from {where}.{hint}",
    "Give the feature a default value, or parse it with VarLenFeature.",
)
UNKNOWN_KEY = replace(
    ABSENT,
    name="unknown-key",
    when="No record has a required key.",
    advice="Use the stored name, or give the feature a default value.",
)
KIND = Problem(
    "kind",
    "error",
    "A feature has another kind.",
    "{feature} is {found} in {where}, and the spec wants {wanted}. Use {fitting}.",
    "Parse a feature as the kind that it was written with, then cast or decode it.",
)
SOME_KINDS = replace(
    KIND,
    name="some-kinds",
    when="Only some records have another kind.",
    says="{feature} is {found} in {where}, and the spec wants {wanted}.",
    advice="No spec parses both kinds. Drop those records, or write them again.",
)
LENGTH = Problem(
    "length",
    "error",
    "A list has another length.",
    "{feature} has {found} in {where}, and the spec wants {wanted}.",
    "Give the spec the shape that was written, or use VarLenFeature if it varies.{hint}",
)
INDICES = Problem(
    "indices",
    "error",
    "The lists of a sparse feature differ in length.",
    "{feature} and its indices {keys:q} differ in length in {where}.",
    "A SparseFeature needs an index for each value.",
)
PARTITION = Problem(
    "partition",
    "error",
    "A partition of a ragged feature does not fit its values.",
    "The partition {keys:q} does not fit the values of {feature} in {where}.",
    "TensorFlow will fail there, or build a ragged tensor with the wrong rows. A partition must "
    "account for every value, in order.",
)
MISPLACED = Problem(
    "misplaced",
    "warning",
    "An optional feature is in the other half of a SequenceExample.",
    "{feature} is stored as {stored}, where the spec does not look.",
    "It will be parsed as missing from every record. Move it to the other half of the spec.",
    "none",
)


class SpecMisfits(Measure):
    """For each key of the spec, the records that do not fit it, by how."""

    def __init__(self, spec: Sequence[Expected]) -> None:
        self._spec = spec
        self.tallies = [Tally[Misfit](limit=16) for _ in spec]

    @classmethod
    def planned(cls, look: FirstLook) -> Start | None:
        return partial(cls, look.config.options.spec) if look.config.options.spec else None

    def add(self, batch: Batch) -> None:
        for expected, tally in zip(self._spec, self.tallies, strict=True):
            for misfit, rows in misfits_in(batch, expected):
                tally.of(misfit).add(batch.ids[rows])

    def merge(self, other: SpecMisfits) -> None:
        for mine, theirs in zip(self.tallies, other.tallies, strict=True):
            mine.merge(theirs)


def find(scan: Scan) -> Iterator[Case]:
    keys = {key for split in scan.splits.values() for key in split.features}
    keys |= {(name, False) for split in scan.splits.values() for name in split.other_names}
    for position, expected in enumerate(scan.config.options.spec):
        if not expected.required and (expected.name, expected.sequence) not in keys:
            yield _misplaced(scan, expected)
        tallies = {
            name: each.tallies[position] for name, each in scan.measured(SpecMisfits).items()
        }
        for how in ("absent", "kind", "length", "misfit"):
            found = [m for tally in tallies.values() for m, _ in tally.commonest() if m[0] == how]
            if particulars := list(dict.fromkeys(particular for _, particular in found)):
                hits = {name: own for name, tally in tallies.items() if (own := _hits(tally, how))}
                problem, figures = _described(scan, expected, how, particulars, keys)
                is_all = total(hits) == scan.examples
                figures["where"] = "every record" if is_all else counted(total(hits), "record")
                mask = Filter(partial(_has_misfit, expected, how))
                yield Case(problem, expected.name, hits, mask, figures)


def _hits(tally: Tally[Misfit], how: str) -> RecordHits:
    """Only lengths can be so many that the tally overflows."""
    own = [hits for misfit, hits in tally.cases.items() if misfit[0] == how]
    return combined([*own, tally.rest] if how == "length" else own)


def _misplaced(scan: Scan, expected: Expected) -> Case:
    """TensorFlow gives an optional feature as empty, with no error, if it is in the other place."""
    other = expected.name, not expected.sequence
    hits = {
        name: s.features[other].present for name, s in scan.splits.items() if other in s.features
    }
    return Case(MISPLACED, expected.name, hits, figures={"stored": _other_place(expected)})


def _other_place(expected: Expected) -> str:
    return "a context feature" if expected.sequence else "a feature list"


def _described(
    scan: Scan, expected: Expected, how: str, found: list[Any], keys: set[FeatureKey]
) -> tuple[Problem, dict[str, Any]]:
    key = expected.name, expected.sequence
    if how == "kind":
        profiles = filter(None, (split.features.get(key) for split in scan.splits.values()))
        problem = SOME_KINDS if any(expected.kind in each.kinds for each in profiles) else KIND
        kinds = {"wanted": _DTYPES[expected.kind], "fitting": _DTYPES[found[0]]}
        return problem, {"found": KIND_NAMES[found[0]], **kinds}
    if how == "length":
        lengths = " or ".join(f"{length:,}" for length in found[:4])
        lengths += " or other counts of" if found[4:] else ""
        noun = _NOUNS[expected.kind] + ("" if lengths == "1" else "s")
        return LENGTH, {
            "found": f"{lengths} {noun}{' a step' if expected.sequence else ''}",
            "wanted": f"{'a multiple of ' if expected.repeats else ''}{expected.length:,}",
            "hint": " A default value does not stand in for an empty list." if 0 in found else "",
        }
    if how == "misfit":
        return INDICES if expected.same_length_as else PARTITION, {"keys": found}
    if key in keys:
        return ABSENT, {"hint": ""}
    if (expected.name, not expected.sequence) in keys:
        hint = f" It is stored as {_other_place(expected)}, for tf.io.parse_sequence_example."
    else:
        match = nearest(expected.name, sorted(name for name, _ in keys))
        hint = "" if match is None else f" The nearest key is {quoted_list([match])}."
    return UNKNOWN_KEY, {"hint": hint}


def _has_misfit(expected: Expected, how: str, batch: Batch) -> np.ndarray:
    mask = np.zeros(len(batch), bool)
    for misfit, rows in () if batch.opaque else misfits_in(batch, expected):
        mask[rows] |= misfit[0] == how
    return mask


def scope(scan: Scan) -> Scope:
    return Scope() if scan.config.options.spec else skipped("No spec was given.")


_PROBLEMS = (ABSENT, UNKNOWN_KEY, KIND, SOME_KINDS, LENGTH, INDICES, PARTITION, MISPLACED)
CHECK = Check("spec-mismatch", __doc__, _PROBLEMS, find, (SpecMisfits,), scope)
