"""Turns a finished scan into a report's contents."""

from __future__ import annotations

import os
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from typing import Literal

from msgspec import UNSET, UnsetType

from tfx_inspect._version import __version__
from tfx_inspect.accumulators.sample import SAMPLE_BYTES
from tfx_inspect.checks.base import Check
from tfx_inspect.checks.registry import all_checks
from tfx_inspect.findings.checking import matched_ignores, run_checks
from tfx_inspect.findings.grouping import finding_of
from tfx_inspect.formats.base import PartLog
from tfx_inspect.formats.logs import EXAMPLE, SEQUENCE_EXAMPLE
from tfx_inspect.measures.scan import RecordKey, Scan, ScannedGroups
from tfx_inspect.report.cleaning_line import with_cleaning
from tfx_inspect.report.code import parsing_code
from tfx_inspect.report.evidence import Extras
from tfx_inspect.report.features import describe_features, with_class_figures
from tfx_inspect.report.known import with_known
from tfx_inspect.report.redaction import redaction_text
from tfx_inspect.report.rows import build_rows
from tfx_inspect.report.transformation import transformation, with_traced_rows
from tfx_inspect.results.report import Contents, Feature, Groups, LeftOut, SplitSummary
from tfx_inspect.results.rows import Reason
from tfx_inspect.sources.editions import short_names
from tfx_inspect.sources.source import Source, SplitFiles
from tfx_inspect.storage.files import base_name, is_uri
from tfx_inspect.util.collector import no_full_collections
from tfx_inspect.util.printing import counted, size_text

_KEPT_FAULTS = 200
_DETAILED_FEATURES = 300

# How much of a report a command shows. Each includes those before it, and takes longer.
Needs = Literal["figures", "findings", "rows", "traces"]


@no_full_collections()
def build_contents(scan: Scan, supplied: Iterable[Check] = (), needs: Needs = "traces") -> Contents:
    """`supplied` are checks that need more than the scan. Each replaces the one with its code."""
    source, config, with_rows = scan.source, scan.config, needs in ("rows", "traces")
    checks = {check.code: check for check in (*all_checks(config.options), *supplied)}
    extras = Extras(scan, described_features(scan), with_rows)
    outcome = run_checks(scan, [] if needs == "figures" else [*checks.values()], extras.reasons)
    groups, records = outcome.groups, outcome.records
    named = [key for group in groups for key in chain(group.shown(), *group.pairs())]
    reasons: dict[RecordKey, Reason] = dict.fromkeys(scan.shown, "sample")
    others = extras.reasons | dict.fromkeys(named, "finding")
    reasons |= {key: reason for key, reason in others.items() if key not in scan.shown}  # type: ignore[misc]
    raw = outcome.raw_records
    findings = [with_cleaning(finding_of(scan, g, records, raw), scan, g, outcome) for g in groups]
    ignored, unmatched = matched_ignores(config.options, scan.names, [*scan.splits])
    features = extras.with_extremes(records)
    chosen = [(records[key], reason) for key, reason in reasons.items() if key in records]
    options = config.options
    hidden = {f.name for f in features if options.hides(f.name)} if options.redact else None
    rows, notes = build_rows(chosen if with_rows else [], features, config.roles, findings, hidden)
    faults = [fault for faults in scan.faults().values() for fault in faults]
    stopping = [f for f, group in zip(findings, groups, strict=True) if group.stops_reading]
    transform = transformation(scan, features) if with_rows else None
    if transform and needs == "traces":
        kept = {row.address for row in rows}
        shown = [record for record, _ in chosen if record.address in kept]
        transform = with_traced_rows(transform, scan, features, shown, [*raw.values()])
    notes += filter(None, [scan.lineage_problem, transform.note if transform else ""])
    contents = Contents(
        source=source.description,
        splits=split_summaries(scan),
        features=features,
        rows=rows,
        findings=findings,
        faults=faults[:_KEPT_FAULTS],
        label=config.label,
        label_guess=config.label_choice.guess or UNSET,
        # The code would read every record, and is known to fit only those that were scanned.
        code=None if scan.filters else parsing_code(scan, stopping),
        seed=options.seed,
        deep=options.deep,
        notes=[*_notes(scan, len(faults)), *notes, *unmatched],
        produced_by=f"tfx-inspect {__version__}",
        left_out=_left_out(scan, ignored) or UNSET,
        groups=_groups(scan.groups) if scan.groups else UNSET,
        checks=outcome.results,
        working_directory=UNSET if options.redact else working_directory(source),
        redacted=UNSET if hidden is None else sorted(hidden),
        transform=transform or UNSET,
        span=source.span_number or UNSET,
    )
    return with_known(contents, options.known)


def described_features(scan: Scan) -> list[Feature]:
    detailed = len(scan.features) <= _DETAILED_FEATURES
    return with_class_figures(describe_features(scan.features, detailed), scan)


def split_summaries(scan: Scan) -> list[SplitSummary]:
    return [
        split_summary(
            name, scan.source.splits[name], scan.logs[name], split.records, len(split.sample.items)
        )
        for name, split in scan.splits.items()
    ]


def working_directory(source: Source) -> str | UnsetType:
    """The folder that the source's paths start from, if any of them is relative."""
    is_relative = any(not (is_uri(file.path) or os.path.isabs(file.path)) for file in source.files)
    return os.getcwd() if is_relative else UNSET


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


def _left_out(scan: Scan, ignored: list[str]) -> LeftOut:
    features = sorted({name for split in scan.splits.values() for name in split.other_names})
    source, filters = scan.source, [each.description for each in scan.filters]
    keys = list(scan.config.options.key_features) if len(scan.splits) < 2 else []
    unread, spans = [base_name(each.path) for each in source.unread], short_names(source.spans)
    return LeftOut(
        list(source.left_out), features, ignored, list(source.pooled), filters, keys, unread, spans
    )


def _groups(groups: ScannedGroups) -> Groups:
    features = describe_features(groups.features, detailed=False)
    return Groups(groups.by, groups.records, features, groups.pooled)


def _notes(scan: Scan, faults: int) -> Iterator[str]:
    wanted, stratify = scan.config.options.sample_size, scan.config.options.stratify
    if scan.source.sample:
        yield f"This data is {scan.source.sample}."
    if scan.config.options.redact:
        yield redaction_text(scan.config.options)
    if wanted and stratify is not None:
        yield f"The sample keeps every value of {stratify!r}, so rare ones are over-represented."
    for name, split in scan.splits.items():
        if len(split.sample.items) < min(wanted, split.records):
            kept = counted(len(split.sample.items), "record")
            budget = size_text(SAMPLE_BYTES)
            yield f"The sample of {name!r} stops at {kept}, to stay within {budget}."
    if faults > _KEPT_FAULTS:
        yield f"Only the first {_KEPT_FAULTS} faults are listed. `tfx-inspect verify` lists all."
