"""Checks for values that were stored in a form that cannot be read back."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial

import numpy as np

from tfx_inspect.checks.base import Check, Observation, observe
from tfx_inspect.engine.selection import Filter
from tfx_inspect.model.finding import Severity
from tfx_inspect.profile.malformed import (
    PRINTED,
    REPR,
    SPLIT_INTO_INTEGERS,
    UNKNOWN_BYTES,
    Form,
    malformed,
)
from tfx_inspect.profile.scan import Scan
from tfx_inspect.records.batch import Batch
from tfx_inspect.sketches.hits import RecordHits


def _malformed_values(scan: Scan) -> Iterator[Observation]:
    found: dict[tuple[str, Form], dict[str, RecordHits]] = {}
    for name, split in scan.splits.items():
        for key, hits in split.malformed.cases.items():
            found.setdefault(key, {})[name] = hits
    features = {feature.name: feature for feature in reversed(scan.features)}
    for (name, form), cases in found.items():
        if (feature := features.get(name)) is None:
            continue
        how, what = form
        if how == PRINTED:
            held = "an array as it prints, cut short with '...',"
            advice = (
                "The numbers in the middle are lost. An array was turned into text, often by way "
                "of a CSV file: write it from its source, as a list of numbers."
            )
            is_certain = feature.role.role != "text"
        elif how == REPR:
            held = "what Python prints for bytes or an object, and not the value itself,"
            advice = "Its writer called str() on it. Write the bytes, or decode them to text."
            is_certain = False
        else:
            item = "an integer" if how == SPLIT_INTO_INTEGERS else "a string"
            held = f"one {what} as {item} for each byte"
            advice = (
                "A decoder needs it as one string. Write BytesList(value=[data]), with the "
                "brackets."
            )
            is_certain = how != SPLIT_INTO_INTEGERS and what != UNKNOWN_BYTES
        severity: Severity = "error" if is_certain else "warning"
        detail = f"{feature.quoted} holds {held} in {feature.how_many(cases)}."
        mask = Filter(partial(_has_form, name, form), features=[name])
        yield from observe(feature, cases, detail, advice, severity, mask)


def _has_form(name: str, form: Form, batch: Batch) -> np.ndarray:
    mask = np.zeros(len(batch), bool)
    for column in batch.columns_named(name):
        mask[[row for found, row in malformed(column) if found == form]] = True
    return mask


CHECKS = (
    Check(
        "malformed-value",
        105,
        "error",
        "Files split into bytes, and values stored as printed",
        _malformed_values,
    ),
)
