"""The statistics of each group of records that share a feature's value."""

from __future__ import annotations

from collections.abc import Collection
from dataclasses import replace

import numpy as np

from tfx_inspect.accumulators.group_counts import GroupCounts
from tfx_inspect.measures.config import MIN_DISTINCT, Extra, ScanConfig
from tfx_inspect.measures.features import FLUSH_BYTES, FeatureProfiles
from tfx_inspect.passes.driver import Accumulator
from tfx_inspect.records.batch import Batch
from tfx_inspect.records.membership import Group

MAX_GROUPS = 32


class GroupProfiles(Accumulator):
    """A profile for each value of the feature `by`, or for those `kept` and one for the rest.

    Which values are the commonest is known only at the end. So past MAX_GROUPS it drops the
    profiles and only counts, for a second pass to start from.
    """

    def __init__(self, config: ScanConfig, by: str, kept: Collection[Group] | None = None) -> None:
        self._config = replace(
            config,
            thorough=False,
            extras=frozenset([Extra.ROLES]),
            capacity=max(MIN_DISTINCT, config.capacity // MAX_GROUPS),
        )
        self.counter = GroupCounts(by, kept)
        self.profiles: dict[Group, FeatureProfiles] = {}

    def add(self, batch: Batch) -> None:
        members = self.counter.count(batch)
        if self._gave_up() or batch.opaque:
            return
        for code in np.unique(members.codes).tolist():
            mask = np.zeros(len(batch), bool)
            mask[members.rows[members.codes == code]] = True
            self._profile(members.groups[code]).add(batch.subset(mask))
        if sum(profile.waiting_bytes for profile in self.profiles.values()) >= FLUSH_BYTES:
            self.flush()

    def flush(self) -> None:
        for profile in self.profiles.values():
            profile.flush()

    def seal(self) -> None:
        for profile in self.profiles.values():
            profile.seal()

    def merge(self, other: GroupProfiles) -> None:
        self.counter.merge(other.counter)
        if not self._gave_up():
            for group, profile in other.profiles.items():
                self._profile(group).merge(profile)

    def _gave_up(self) -> bool:
        if too_many := self.counter.exceeds(MAX_GROUPS):
            self.profiles.clear()
        return too_many

    def _profile(self, group: Group) -> FeatureProfiles:
        if group not in self.profiles:
            self.profiles[group] = FeatureProfiles(self._config)
        return self.profiles[group]
