"""The raw side of a scan of Transform's output."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, field

import numpy as np

from tfx_inspect.first_look.presample import Presample
from tfx_inspect.lineage.graph import TransformGraph
from tfx_inspect.measures.feature_table import FeatureTable
from tfx_inspect.measures.scanned_feature import ScannedFeature
from tfx_inspect.passes.fetch import Locator
from tfx_inspect.records.stored import StoredRecord
from tfx_inspect.sources.source import Source


@dataclass(frozen=True)
class Lineage:
    """The graph, the `first` records of the raw `source`, and their features in `raw`.

    `whole` has those of all records, for the features that a fault was suspected in. `label` is the
    raw feature that is the label, if that is known.
    """

    graph: TransformGraph
    source: Source
    first: Presample
    raw: FeatureTable
    label: str | None
    whole: FeatureTable | None = None
    locators: Mapping[str, Locator] = field(default_factory=dict)

    def feature(self, name: str) -> ScannedFeature | None:
        """A raw feature, over all records if they were read."""
        tables = filter(None, (self.whole, self.raw))
        found = (table.named(name, sequence) for table in tables for sequence in (False, True))
        return next(filter(None, found), None)

    @property
    def is_preliminary(self) -> bool:
        """Whether more raw records will be read for any case that is found now."""
        return not self.first.complete and self.whole is None

    def records(self, keys: Collection[tuple[str, int]]) -> dict[tuple[str, int], StoredRecord]:
        """Raw records by the splits and ids that a `feature` gave. It may read their files."""
        wanted = {split: [id_ for own, id_ in keys if own == split] for split in self.source.splits}
        return {(s, id_): record for s, ids in wanted.items() for id_, record in self._at(s, ids)}

    def _at(self, split: str, ids: list[int]) -> Iterator[tuple[int, StoredRecord]]:
        if self.locators:
            yield from self.locators[split].fetch(ids)
            return
        for batch in (each for each in self.first.batches if each.origin.split == split):
            for row in np.flatnonzero(np.isin(batch.ids, ids)).tolist():
                yield batch.ids.item(row), batch.record(row)
