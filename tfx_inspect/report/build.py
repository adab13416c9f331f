"""Turns a finished scan into a report's contents."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

from tfx_inspect import __version__
from tfx_inspect.checks.damage import faults_by_split
from tfx_inspect.checks.observation import Observation
from tfx_inspect.checks.run import run_checks
from tfx_inspect.formats.logs import EXAMPLE, SEQUENCE_EXAMPLE, PartLog
from tfx_inspect.model.report import Contents, SplitSummary
from tfx_inspect.model.rows import Reason
from tfx_inspect.profile.across import features_across
from tfx_inspect.profile.plan import check_names
from tfx_inspect.profile.scan import Scan
from tfx_inspect.profile.shapes import Shapes
from tfx_inspect.records.stored import StoredRecord
from tfx_inspect.report.code import parsing_code
from tfx_inspect.report.evidence import Key, extra_records, fetched_records, sampled_records
from tfx_inspect.report.features import describe_feature
from tfx_inspect.report.rows import build_rows
from tfx_inspect.sketches.sample import SAMPLE_BYTES
from tfx_inspect.sources.source import SplitFiles
from tfx_inspect.util.printing import counted, size_text

_KEPT_FAULTS = 200
_DETAILED_FEATURES = 300


def build_contents(scan: Scan, extra: Iterable[Observation] = ()) -> Contents:
    """`extra` are observations made elsewhere, such as by TFDV."""
    source, recipe = scan.plan.source, scan.plan.recipe
    across = features_across(scan)
    names = [feature.name for feature in across]
    names += sorted({name for split in scan.splits.values() for name in split.other_names})
    if names:
        check_names(recipe.options, names)
    records = sampled_records(scan)
    _decode_sampled_images(scan, records)
    drafts = run_checks(scan, extra)

    reasons: dict[Key, Reason] = dict.fromkeys(records, "sample")
    others = extra_records(scan, across) | {key: "finding" for d in drafts for key in d.ids}
    reasons |= {key: reason for key, reason in others.items() if key not in records}  # type: ignore[misc]
    records |= fetched_records(scan, reasons.keys() - records.keys())
    findings = [
        replace(
            d.finding, records=[records[key].address.location for key in d.ids if key in records]
        )
        if d.ids
        else d.finding
        for d in drafts
    ]
    features = [describe_feature(f, detailed=len(across) <= _DETAILED_FEATURES) for f in across]
    chosen = [(records[key], reason) for key, reason in reasons.items() if key in records]
    rows, notes = build_rows(chosen, features, recipe.layouts, recipe.annotations, findings)
    faults = [fault for faults in faults_by_split(scan).values() for fault in faults]
    logs = {name: split.logs for name, split in scan.splits.items()}
    return Contents(
        source=source.description,
        splits=[
            split_summary(
                name, source.splits[name], split.logs, split.records, len(split.sample.items)
            )
            for name, split in scan.splits.items()
        ],
        features=features,
        rows=rows,
        findings=findings,
        faults=faults[:_KEPT_FAULTS],
        label=recipe.label,
        code=parsing_code(_shapes(scan), recipe.layouts, logs),
        seed=recipe.options.seed,
        deep=recipe.options.deep,
        notes=[*_notes(scan, len(faults)), *notes],
        produced_by=f"tfx-inspect {__version__}",
    )


def split_summary(
    name: str, split: SplitFiles, logs: Sequence[PartLog], records: int | None, sampled: int
) -> SplitSummary:
    payloads = list(dict.fromkeys(log.payload for log in logs if log.payload))
    if SEQUENCE_EXAMPLE in payloads and EXAMPLE in payloads:
        payloads.remove(EXAMPLE)
    return SplitSummary(
        name,
        records,
        len(split.files),
        sum(file.size for file in split.files),
        " and ".join(payloads) or "no records",
        sorted({log.compression for log in logs if log.compression and log.payload}),
        sampled,
    )


def _decode_sampled_images(scan: Scan, records: dict[Key, StoredRecord]) -> None:
    if scan.plan.recipe.options.deep:
        return
    for (split, identifier), record in records.items():
        if record.example is not None:
            for images in scan.splits[split].images.values():
                images.check_decoding(identifier, record.example)


def _shapes(scan: Scan) -> Shapes:
    shapes = Shapes()
    for split in scan.splits.values():
        features = {key: feature.shape for key, feature in split.features.items()}
        shapes.merge(Shapes(split.examples.count, features))
    return shapes


def _notes(scan: Scan, faults: int) -> Iterator[str]:
    wanted = scan.plan.recipe.options.sample_size
    for name, split in scan.splits.items():
        if len(split.sample.items) < min(wanted, split.records):
            kept = counted(len(split.sample.items), "record")
            budget = size_text(SAMPLE_BYTES)
            yield f"The sample of {name!r} stops at {kept}, to stay within {budget}."
    if faults > _KEPT_FAULTS:
        yield f"Only the first {_KEPT_FAULTS} faults are listed. `tfx-inspect verify` lists all."
