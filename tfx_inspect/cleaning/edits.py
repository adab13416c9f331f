"""What `set` and `drop_features` do to each record that is kept."""

from __future__ import annotations

from collections import Counter
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

import numpy as np

from tfx_inspect.errors import InspectError
from tfx_inspect.formats.stored import StoredRows
from tfx_inspect.options.declarations import Options
from tfx_inspect.passes.selection import features_of
from tfx_inspect.query.known import KnownShapes
from tfx_inspect.records.batch import Batch

if TYPE_CHECKING:
    from tfx_inspect.query.setting import Setting
    from tfx_inspect.records.changes import Change


@dataclass
class EditCounts:
    """By feature: the records whose value is `changed`, and those that it is `removed` from.

    Among the changes, a value was `emptied` into a gap, or a gap was `filled`.
    """

    changed: Counter[str] = field(default_factory=Counter)
    removed: Counter[str] = field(default_factory=Counter)
    emptied: Counter[str] = field(default_factory=Counter)
    filled: Counter[str] = field(default_factory=Counter)

    def merge(self, other: EditCounts) -> None:
        self.changed.update(other.changed)
        self.removed.update(other.removed)
        self.emptied.update(other.emptied)
        self.filled.update(other.filled)


@dataclass(frozen=True)
class Edits:
    """Each setting sees the original record, and the features are removed last."""

    settings: tuple[Setting, ...] = ()
    removed: tuple[str, ...] = ()

    @classmethod
    def of(cls, options: Options, known: KnownShapes) -> Edits:
        """It refuses a wrong name or expression."""
        for name in options.drop_features:
            if name not in options.set:
                known.check_name(name)
        if options.drop_features and not options.set and not _has_others(options, known):
            known.settle()
            if not _has_others(options, known):
                raise InspectError("drop_features names every feature, which would leave nothing.")
        if not options.set:
            return cls((), options.drop_features)
        from tfx_inspect.query.setting import Setting

        settings = (Setting(*item, known, bool(options.redact)) for item in options.set.items())
        return cls(tuple(settings), options.drop_features)

    def lasting(self) -> Edits:
        """Without the features that are set only for `resplit` to go by."""
        made = {each.name for each in self.settings if each.is_new}
        settings = tuple(each for each in self.settings if each.name not in self.removed)
        return Edits(settings, tuple(name for name in self.removed if name not in made))

    def __bool__(self) -> bool:
        return bool(self.settings or self.removed)

    @property
    def features(self) -> set[str]:
        """Those that have to be decoded."""
        return {*self.removed, *(features_of(self.settings) or ())}

    def changes(self, batch: Batch, counts: EditCounts) -> list[Change]:
        """The change of each setting. What they and the removals do is counted."""
        changes = [setting.change(batch) for setting in self.settings]
        counts.changed.update({change.name: len(change.rows) for change in changes})
        for change in changes:
            had, has = batch.has_values((change.name, False))[change.rows], change.has_values
            counts.emptied[change.name] += int((had & ~has).sum())
            counts.filled[change.name] += int((has & ~had).sum())
        for name in self.removed:
            has = np.zeros(len(batch), bool)
            for column in batch.columns_named(name):
                has[column.rows] = True
            if name in batch.steps:
                has[batch.steps[name].rows] = True
            counts.removed[name] += int(has.sum())
        return changes

    def stored(self, rows: StoredRows, batch: Batch, changes: list[Change]) -> StoredRows:
        """The batch's records, as they are to be written."""
        from tfx_inspect.records.changes import Misfit

        for setting, change in zip(self.settings, changes, strict=True):
            try:
                rows = rows.changed(change)
            except Misfit as misfit:
                raise setting.error(misfit, batch) from None
        return rows.without(self.removed) if self.removed else rows


def with_changes(batch: Batch, changes: list[Change]) -> Batch:
    for change in changes:
        batch = change.applied(batch)
    return batch


def _has_others(options: Options, known: KnownShapes) -> bool:
    return bool(set(known.shapes.names) - set(options.drop_features))
