"""Copies of a record.

Why it hurts: Copies weigh more in training and in metrics, and end up on both sides of a split.

Example: A day's export was appended twice, so 3,000 orders occur again, some under new row ids.

Remedy: Drop the extra copies, which are what the count gives. The first of each stays. That is safe
unless the repeats are real events, such as two equal bills.
"""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import replace

from tfx_inspect.accumulators.hashes import EVERYTHING, Identity
from tfx_inspect.accumulators.hits import RecordHits
from tfx_inspect.checks.base import Case, Check, Problem
from tfx_inspect.checks.common.copies import BY_CHANCE, HARMLESS_SHARE, TOO_FEW, Copies, going_by
from tfx_inspect.checks.common.distinct_records import DistinctRecords
from tfx_inspect.checks.common.equal_by_chance import duplicates_are_chance, ties_are_chance
from tfx_inspect.checks.common.scopes import always
from tfx_inspect.measures.scan import Scan

COPIES = Problem(
    "copies",
    "warning",
    "Records of one split have equal content, whatever their bytes and row ids.",
    "{some} {count:is a copy of another|are copies of others}{going_by}.",
    "Copies weigh more in training and in metrics. Data may have been appended twice, or "
    "multiplied by a join; unless the repeats are real, remove them.",
)
FEW = replace(
    COPIES, name="few", severity="info", when="Under 0.1% of each split are copies.", advice=TOO_FEW
)
CHANCE = replace(
    COPIES,
    name="by-chance",
    severity="info",
    when="Chance explains the equal records: the features are coarse, or only common rows recur.",
    advice=BY_CHANCE,
    remedy="keep",
)


def find(scan: Scan) -> Iterator[Case]:
    copies = scan.measured(Copies)
    identity, found = _fullest(scan, copies)
    problem = COPIES
    if identity == EVERYTHING and all(
        duplicates_are_chance(scan, name, identity, each.count) for name, each in found.items()
    ):
        problem = CHANCE
    elif all(m.count < HARMLESS_SHARE * scan.splits[n].records for n, m in found.items()):
        problem = FEW
    # The ids are those of a record and then its copy.
    shown = tuple((name, id_) for name, each in found.items() for id_ in each.ids)
    yield Case(
        problem,
        None,
        found,
        figures={"going_by": going_by(identity)},
        lister=lambda split, gone: copies[split].by[identity].all_copies(gone.get(split)),
        shown=shown,
        pairs=tuple(zip(shown[::2], shown[1::2], strict=False)),
    )


def _fullest(scan: Scan, copies: Mapping[str, Copies]) -> tuple[Identity, dict[str, RecordHits]]:
    """By the user's identity; or without row ids, if that shows more than chance; or else whole."""

    def by(identity: Identity) -> dict[str, RecordHits]:
        found = {name: each.by[identity].copies for name, each in copies.items()}
        return {name: matches for name, matches in found.items() if matches}

    identity = next((each.identities.records for each in copies.values()), None)
    if identity and scan.config.options.identity:
        return identity, by(identity)
    whole = by(EVERYTHING)
    if identity:
        found = by(identity)
        for name, matches in found.items():
            split = scan.splits[name]
            more = matches.count - (whole[name].count if name in whole else 0)
            if more > 0 and not ties_are_chance(scan, name, identity, split.records**2 / 2, more):
                return identity, found
    return EVERYTHING, whole


_NEEDS = (Copies, DistinctRecords)
CHECK = Check("duplicates", __doc__, (COPIES, FEW, CHANCE), find, _NEEDS, always, about_copies=True)
