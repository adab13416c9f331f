"""The fingerprints of a split's records, by each of the scan's identities."""

from __future__ import annotations

import sys

import numpy as np

from tfx_inspect.profile.config import ScanConfig
from tfx_inspect.profile.hashes import EVERYTHING, BatchHashes, Identity
from tfx_inspect.records.batch import Batch
from tfx_inspect.sketches.fingerprints import Fingerprints
from tfx_inspect.sketches.keyed import KeyedRecords


class CopyProfile:
    """`inputs` are keyed by a record's inputs, and tagged with a hash of its label."""

    def __init__(self, config: ScanConfig) -> None:
        identities, label = config.identities, config.label
        compared = [EVERYTHING, *filter(None, [identities.records]), *identities.features]
        self.fingerprints = {identity: Fingerprints() for identity in compared}
        self.inputs = {identity: KeyedRecords() for identity in identities.inputs}
        self._label = Identity(() if label is None else (label,))
        for fingerprints in self.fingerprints.values():
            if config.exact & {"duplicates", "split-overlap"}:
                fingerprints.limit = sys.maxsize
        for records in self.inputs.values():
            records.is_bounded = "label-conflict" not in config.exact

    def new_hashes(self, batch: Batch) -> BatchHashes:
        """To be given the batch's columns, and then to `add`."""
        identities = (*self.fingerprints, *self.inputs, self._label)
        return BatchHashes(len(batch), {name for each in identities for name in each.names})

    def add(self, hashes: BatchHashes, ids: np.ndarray) -> None:
        for identity, fingerprints in self.fingerprints.items():
            rows, found = hashes.for_identity(identity)
            fingerprints.add(found, ids if len(rows) == len(ids) else ids[rows])
        if self.inputs:
            labels = np.zeros(len(ids), np.uint64)
            labelled, found = hashes.for_identity(self._label)
            labels[labelled] = found
            for identity, records in self.inputs.items():
                rows, keys = hashes.for_identity(identity)
                kept = labels[rows] != 0
                records.add(ids[rows[kept]], keys[kept], labels[rows[kept]])

    def merge(self, other: CopyProfile) -> None:
        for identity, fingerprints in self.fingerprints.items():
            fingerprints.merge(other.fingerprints[identity])
        for identity, records in self.inputs.items():
            records.merge(other.inputs[identity])
