"""From a command's paths and flags to the files, records or report that they stand for."""

from __future__ import annotations

import os
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any

from tfx_inspect.cli.damage import Damage
from tfx_inspect.dataset.dataset import Dataset
from tfx_inspect.dataset.loading import load
from tfx_inspect.dataset.reading import Glance, Reading
from tfx_inspect.errors import InspectError
from tfx_inspect.kinds.image.layout import parse_override_flag
from tfx_inspect.records.faults import Fault
from tfx_inspect.sources.artifacts import EXAMPLES
from tfx_inspect.sources.metadata import REPORT_TYPE, latest_artifacts
from tfx_inspect.sources.resolve import resolve
from tfx_inspect.sources.source import Source
from tfx_inspect.storage.files import is_uri, join
from tfx_inspect.util.limits import MAX_RECORD_BYTES

if TYPE_CHECKING:
    from tfx_inspect.model.report import Contents


@dataclass(eq=False)
class _Watched(Reading):
    damage: Damage = field(default_factory=Damage)

    def meet(self, faults: Iterable[Fault]) -> None:
        self.damage.add(faults)


@dataclass
class Request:
    """The fields are the flags in `flags`, by name, and the damage that reading has met."""

    paths: Sequence[str]
    splits: Sequence[str] = ()
    features: Sequence[str] = ()
    layouts: Sequence[str] = ()
    component: str | None = None
    max_record_bytes: int = MAX_RECORD_BYTES
    label: str | None = None
    key_features: Sequence[str] = ()
    ignore: Sequence[str] = ()
    deep: bool = False
    sample_size: int | None = None
    seed: int | None = None
    damage: Damage = field(default_factory=Damage)

    @cached_property
    def stored_report(self) -> str | None:
        """The path of the report's JSON, if the request is for a stored report."""
        path = self.paths[0]
        if len(self.paths) > 1:
            return None
        if self.component is not None:
            artifact = latest_artifacts(path, self.component, (REPORT_TYPE, EXAMPLES))[-1]
            return join(artifact.uri, "report.json") if artifact.type_name == REPORT_TYPE else None
        # The report's model is slow to import, and most paths plainly need none of it.
        inside = os.path.join(os.path.expanduser(path), "report.json")
        if not (path.lower().endswith(".json") or is_uri(path) or os.path.exists(inside)):
            return None
        from tfx_inspect.report.storage import stored_report_path

        return stored_report_path(path)

    @cached_property
    def source(self) -> Source:
        if self.component is None and self.stored_report:
            raise InspectError(
                f"{self.paths[0]} is a stored report, and this command needs the records "
                f"themselves. The report was made from {self._read_stored().source}."
            )
        found = resolve(self.paths[0] if len(self.paths) == 1 else self.paths, self.component)
        return found.only(names_from(self.splits, found.splits)) if self.splits else found

    def check_paths(self) -> None:
        """Raises now what a long scan of other data would otherwise put off."""
        if not self.stored_report:
            self.dataset()

    @property
    def inputs(self) -> list[str]:
        """Every file that may be read, in any split. No output may replace one."""
        if self.stored_report:
            return [self.stored_report]
        source = replace(self, splits=()).source if self.splits else self.source
        return [file.path for file in source.files] + [fault.file for fault in source.strays]

    @property
    def images(self) -> dict[str, Any]:
        return dict(map(parse_override_flag, self.layouts))

    def dataset(self, *, quick: bool = False) -> Dataset:
        """The records. Reading goes on past damage, which it adds to `damage`.

        With `quick`, fewer records settle which features are lists, and which hold images.
        """
        data = load(self.source, images=self.images, max_record_bytes=self.max_record_bytes)
        glance = replace(data._reading.glance, quick=quick)
        reading = _Watched(glance, "skip", damage=self.damage)
        return self._selected(Dataset(self.source, reading))

    def contents(self, *, records_required: bool = False) -> Contents:
        """A stored report, or a new one. A foreign file is a finding, unless it is refused."""
        from tfx_inspect.cli.stored import narrowed
        from tfx_inspect.inspection import inspect

        if self.stored_report:
            return narrowed(self._read_stored(), self)
        if records_required:
            data = self.dataset()
        else:
            glance = Glance(self.source, self.max_record_bytes, self.images or None)
            data = self._selected(
                Dataset(self.source, _Watched(glance, "skip", damage=self.damage))
            )
        given: dict[str, Any] = {"sample_size": self.sample_size, "seed": self.seed}
        report = inspect(
            data,
            label=self.label,
            key_features=self.key_features and _features_named(self.key_features, data),
            ignore=self.silenced,
            deep=self.deep,
            **{name: value for name, value in given.items() if value is not None},
        )
        return report.contents

    @property
    def silenced(self) -> list[str]:
        """Commas part codes, but after a colon they belong to the feature's name."""
        items = ([item] if ":" in item else item.split(",") for item in self.ignore)
        return [code for codes in items for code in codes]

    def _selected(self, data: Dataset) -> Dataset:
        return data.select(*_features_named(self.features, data)) if self.features else data

    def _read_stored(self) -> Contents:
        from tfx_inspect.report.storage import read_stored

        return read_stored(str(self.stored_report))


def _features_named(given: Sequence[str], data: Dataset) -> list[str]:
    glance = data._reading.glance
    names = names_from(given, glance.shapes.names)
    if glance.complete or set(names) <= set(glance.shapes.names) or "," not in "".join(given):
        return names
    return names_from(given, data._whole.shapes.names)


def names_from(given: Iterable[str], known: Collection[str]) -> list[str]:
    """The names in flags such as `a,b`. A comma or a space that is part of a known name stays."""
    names = []
    for text in given:
        pieces = text.split(",")
        while pieces:
            runs = ((end, ",".join(pieces[:end])) for end in range(len(pieces), 0, -1))
            matches = ((end, n) for end, run in runs for n in (run, run.strip()) if n in known)
            end, name = next(matches, (1, pieces[0].strip()))
            if name or not text.strip(", "):
                names.append(name)
            del pieces[:end]
    return list(dict.fromkeys(names))
