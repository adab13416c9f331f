"""Finds the records that a user's feature spec would fail to parse."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Literal

import numpy as np

from tfx_inspect.records.batch import Batch
from tfx_inspect.sketches.hits import Tally

if TYPE_CHECKING:
    from tfx_inspect.options.spec import Expected

# What is wrong, and the kind or length that was found.
Problem = tuple[Literal["absent", "kind", "length"], str | int]


@dataclass
class SpecProfile:
    """The records that break one expectation, by what is wrong with them."""

    expected: Expected
    problems: Tally[Problem] = field(default_factory=lambda: Tally(limit=16))

    def add(self, batch: Batch) -> None:
        wanted = self.expected
        found = np.zeros(len(batch), bool)
        if wanted.sequence and wanted.name in batch.steps:
            found[batch.steps[wanted.name].rows] = True
        for column in batch.columns_named(wanted.name):
            # TensorFlow takes a feature with no kind as absent, and such a step as empty.
            if column.sequence != wanted.sequence or not (column.kind or column.sequence):
                continue
            found[column.rows] = True
            ids = batch.ids[column.rows]
            if column.kind and column.kind != wanted.kind:
                self.problems.of(("kind", column.kind)).add(ids)
            elif wanted.length is not None:
                self._check_lengths(column.lengths, ids, wanted.length)
        if wanted.required and not found.all():
            self.problems.of(("absent", "")).add(batch.ids[~found])

    def merge(self, other: SpecProfile) -> None:
        self.problems.merge(other.problems)

    def _check_lengths(self, lengths: np.ndarray, ids: np.ndarray, wanted: int) -> None:
        wrong = lengths % max(wanted, 1) != 0 if self.expected.repeats else lengths != wanted
        lengths, ids = lengths[wrong], ids[wrong]
        for length in np.unique(lengths)[: self.problems.limit].tolist():
            self.problems.of(("length", length)).add(ids[lengths == length])
            lengths, ids = lengths[lengths != length], ids[lengths != length]
        self.problems.rest.add(ids)
