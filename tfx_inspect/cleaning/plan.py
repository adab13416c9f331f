"""The plan of a cleaning: what is dropped and why, and what is done to the rest."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from tfx_inspect.cleaning.edits import EditCounts, Edits
from tfx_inspect.findings.blaming import (
    FLAGGED_AS,
)
from tfx_inspect.formats.base import PartLog
from tfx_inspect.options.declarations import Options
from tfx_inspect.passes.record_set import FileKey, RecordSet
from tfx_inspect.records.faults import (
    Fault,
)
from tfx_inspect.sources.source import Source
from tfx_inspect.util.printing import share_text


class Dropped(NamedTuple):
    """Records that go for one reason: a code, or "where". `detail` names a feature or a rule."""

    reason: str
    detail: str
    records: RecordSet


class Lost(NamedTuple):
    """Damage that is left out. Its bytes cannot be trusted, and stay in the input alone."""

    reason: str
    split: str | None
    fault: Fault


@dataclass
class Plan:
    """What is to be dropped from a source, and what is to be done to the rest.

    A record goes under the first of `reasons` that has it, which may have it in several `dropped`.
    """

    source: Source
    options: Options
    reasons: list[str]
    logs: dict[str, list[PartLog]] = field(default_factory=dict)
    dropped: list[Dropped] = field(default_factory=list)
    lost: list[Lost] = field(default_factory=list)
    by_reason: dict[str, RecordSet] = field(default_factory=dict)
    all_dropped: RecordSet = field(default_factory=RecordSet)
    fixes: dict[str, Any] | None = None  # The arguments that the option `fix` stands for.
    edits: Edits = Edits()
    edited: EditCounts | None = None  # None until a pass has counted them.
    codes: np.ndarray | None = None  # Each kept record's new split, by its position in `resplit`.
    record_bytes: float = 0  # The mean size of the first records.

    def drop(self, reason: str, found: Iterable[tuple[str, RecordSet]]) -> None:
        """Takes all of one reason's records at once, each set with its detail."""
        new = [Dropped(reason, detail, each.without(self.all_dropped)) for detail, each in found]
        self.dropped += [each for each in new if len(each.records)]
        earlier = self.by_reason.get(reason, RecordSet())
        self.by_reason[reason] = RecordSet.union([earlier, *(each.records for each in new)])
        self.all_dropped = RecordSet.union([self.all_dropped, self.by_reason[reason]])

    def causes(self, key: FileKey) -> list[tuple[str, str]]:
        """The reason and the detail of each record that is dropped from a file, in order."""
        indices = self.all_dropped.in_file(key)
        reasons, details = [""] * len(indices), [dict[str, None]() for _ in indices]
        for reason, detail, records in self.dropped:
            for at in np.searchsorted(indices, records.in_file(key)).tolist():
                reasons[at], details[at][detail] = reason, None
        return list(zip(reasons, (", ".join(filter(None, own)) for own in details), strict=True))

    def kept(self) -> dict[str, int]:
        gone = self.all_dropped.by_split()
        return {name: sum(map(intact, logs)) - gone[name] for name, logs in self.logs.items()}

    def written(self) -> dict[str, int]:
        """The records in each split of the output."""
        if self.codes is None:
            return self.kept()
        return dict(zip(dict(self.options.resplit), np.bincount(self.codes).tolist(), strict=True))

    def moved(self) -> int:
        """The records whose split gets another name."""
        if self.codes is None:
            return 0
        codes, kept = {name: at for at, (name, _) in enumerate(self.options.resplit)}, self.kept()
        parts = np.split(self.codes, np.cumsum(list(kept.values()))[:-1])
        pairs = zip(kept, parts, strict=True)
        return sum(int((own != codes.get(name, len(codes))).sum()) for name, own in pairs)

    def counts(self) -> dict[str, int]:
        """The records that go for each reason. A fault of a whole file is no record."""
        counts = Counter(each.reason for each in self.lost if each.fault.index is not None)
        counts["corrupt-record"] += sum(unlisted(log) for own in self.logs.values() for log in own)
        counts.update({reason: len(records) for reason, records in self.by_reason.items()})
        return {reason: counts[reason] for reason in self.reasons}

    def refusal(self) -> str | None:
        """Why the plan is not to be carried out, if it drops too much."""
        lost = Counter(each.split for each in self.lost if each.fault.index is not None)
        gone, limit = self.all_dropped.by_split(), self.options.max_share
        for split, kept in self.kept().items():
            count = gone[split] + lost[split] + sum(map(unlisted, self.logs[split]))
            if not count or (kept and count / (kept + count) <= limit):
                continue
            text = (
                f"Cleaning would drop {count:,} of the {kept + count:,} records of "
                f"{split!r} ({share_text(count, kept + count)}): {self._causes(split)}."
            )
            if any(each.detail.startswith(FLAGGED_AS) for each in self.dropped):
                return (
                    f"{text} A flagged record is one that is kept. To drop it, use drop or --drop."
                )
            if not kept:
                return f"{text} That leaves the split empty. Fix its source, or drop less."
            return (
                f"{text} That is over the limit of {share_text(limit, 1)}. If it is meant, raise "
                "max_share or --max-share."
            )
        return None

    def _causes(self, split: str) -> str:
        counts = Counter(each.reason for each in self.lost if each.split == split)
        counts["corrupt-record"] += sum(map(unlisted, self.logs[split]))
        counts.update({reason: own.by_split()[split] for reason, own in self.by_reason.items()})
        return ", ".join(f"{count:,} for {reason}" for reason, count in (+counts).most_common())


def intact(log: PartLog) -> int:
    """The records of a part whose bytes are sound, Examples or not."""
    return log.records + log.fault_counts["bad-payload"]


def unlisted(log: PartLog) -> int:
    """Records that fail their checksum, past those that are listed. One row group can hold many."""
    return log.fault_counts["bad-crc"] - sum(fault.kind == "bad-crc" for fault in log.faults)
