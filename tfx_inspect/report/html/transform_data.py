"""What Transform did, in the form that the page's script reads."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

from tfx_inspect.errors import quoted_list
from tfx_inspect.report.html.budget import Budget
from tfx_inspect.report.html.feature_data import feature_data
from tfx_inspect.report.html.row_data import Index, row_data
from tfx_inspect.results.report import Contents, TracedRow, Transformation
from tfx_inspect.util.printing import clipped, counted

_RAW_BYTES, _STEP_BYTES, _ROW_BYTES = 600_000, 300_000, 900_000
_NAMED_UNUSED = 12


def transform_data(
    contents: Contents, made: Transformation, index: Index, budget: Budget, notes: list[str]
) -> dict[str, Any]:
    """`derivations` has the raw features and the steps of each of the page's first features."""
    raw_contents = replace(contents, features=made.raw_features, findings=[], label=None)
    own = feature_data(raw_contents, list(index.splits), Budget(_RAW_BYTES), [])
    features = budget.leading(own, _RAW_BYTES)
    raw = index.with_features(made.raw_features[: len(features)])
    derivations = budget.leading(
        (
            {
                "sources": raw.positions(each.sources),
                "steps": [clipped(step, 300) for step in each.steps],
            }
            for each in made.derivations[: len(index.features)]
        ),
        _STEP_BYTES,
    )
    if len(derivations) < len(made.derivations) or len(features) < len(made.raw_features):
        notes.append("This page traces only some of the features. The report's JSON has them all.")
    ordered = sorted(made.rows, key=lambda each: each.raw.reason != "finding")
    rows = (_row(each, raw, index) for each in ordered if each.raw.address.split in index.splits)
    read = counted(sum(made.raw_records.values()), "raw record")
    data = {
        "about": f"before: {'all' if made.all_read else 'the first'} {read}",
        "unused": clipped(quoted_list(made.unused, _NAMED_UNUSED), 1000),
        "note": clipped(made.note, 500),
    }
    budget.take(data)
    kept = budget.leading((row for row in rows if row["raw"]["file"] is not None), _ROW_BYTES)
    return data | {"features": features, "derivations": derivations, "rows": kept}


def _row(row: TracedRow, raw: Index, index: Index) -> dict[str, Any]:
    return {
        "raw": row_data(row.raw, raw),
        "cells": row_data(replace(row.raw, cells=row.cells, namesakes={}), index)["cells"],
        "result": row.result and (index.file(row.result.file), row.result.index),
    }
