"""Checks that TFX's own components can read an artifact. They are stricter than we are."""

from __future__ import annotations

from collections.abc import Iterator

from tfx_inspect.checks.base import Check, Grouping, Observation
from tfx_inspect.checks.scope import Scope, skipped
from tfx_inspect.errors import quoted_list
from tfx_inspect.formats.logs import SEQUENCE_EXAMPLE, PartLog
from tfx_inspect.profile.scan import Scan
from tfx_inspect.profile.split import SplitProfile
from tfx_inspect.records.example import is_escaped
from tfx_inspect.sketches.hits import RecordHits
from tfx_inspect.sources.source import ArtifactSplit
from tfx_inspect.storage.files import DataFile
from tfx_inspect.util.printing import counted

# Beam, and so TFX, goes by a file's suffix alone. The first of each is the usual one.
_SUFFIXES = {
    "gzip": (".gz",),
    "zlib": (".deflate",),
    "bzip2": (".bz2",),
    "xz": (".xz", ".lzma"),
    "zstd": (".zst", ".zstd"),
}
_EXAMPLES = ("FORMAT_TF_EXAMPLE", "FORMAT_TF_SEQUENCE_EXAMPLE")
_WILL_FAIL = "StatisticsGen, Transform and Trainer will fail."


def _unreadable(scan: Scan) -> Iterator[Observation]:
    for name, split in scan.source.splits.items():
        logs = {log.part.file.location: log for log in reversed(scan.logs[name])}
        for artifact in split.artifacts:
            yield from _files(name, artifact, logs)
            own = [logs[file.location] for file in artifact.files if file.location in logs]
            yield from _payloads(name, artifact, scan.splits[name], own)


def _files(split: str, artifact: ArtifactSplit, logs: dict[str, PartLog]) -> Iterator[Observation]:
    by_problem: dict[tuple[str, str], list[str]] = {}
    for file in artifact.files:
        if problem := _problem(file, logs.get(file.location), artifact.payload_format):
            by_problem.setdefault(problem, []).append(file.name)
    for (what, fix), names in by_problem.items():
        detail = f"{quoted_list([split])} has {counted(len(names), 'file')} {what}: "
        detail += f"{quoted_list(names, 3)}."
        yield Observation(split, None, RecordHits(len(names)), detail, f"{_WILL_FAIL} {fix}")


def _problem(file: DataFile, log: PartLog | None, declared: str) -> tuple[str, str] | None:
    """Words that follow "has 2 files", and the fix. An empty file is a valid TFRecord file."""
    if not file.size and declared != "FORMAT_PARQUET":
        return None
    if log is None or log.format is None:
        return "of another kind", "They read every file in a split, hidden ones too. Remove these."
    stored = log.format.tfx_payload_format
    if stored != declared and (stored or declared == "FORMAT_PARQUET"):
        return (
            f"in {log.format.name}, though the artifact says {declared}",
            "Give the artifact the payload_format of its files.",
        )
    by_name = next((c for c, ends in _SUFFIXES.items() if file.name.lower().endswith(ends)), "none")
    if stored or log.compression == by_name:
        return None
    fix = "They take the compression from the suffix. Rename the files."
    if log.compression == "none":
        return f"named as {by_name} but not compressed", fix
    return f"in {log.compression} but not named {_SUFFIXES[str(log.compression)][0]}", fix


def _payloads(
    split: str, artifact: ArtifactSplit, profile: SplitProfile, logs: list[PartLog]
) -> Iterator[Observation]:
    declared, where = artifact.payload_format, quoted_list([split])
    if artifact.has_data_view and declared == "FORMAT_PROTO":
        detail = f"The features of {where} come from a DataView, which is not applied here."
        advice = (
            "They were not checked, and the statistics lack them. Use StatisticsGen for this "
            "artifact's statistics."
        )
        yield Observation(split, None, profile.foreign, detail, advice, "warning")
    if declared not in _EXAMPLES:
        return
    if any(log.opaque for log in logs):
        detail = f"Records of {where} are not Examples, though the artifact says {declared}."
        advice = f"{_WILL_FAIL} Import them as FORMAT_PROTO, with a DataView."
        yield Observation(split, None, profile.foreign, detail, advice)
    for (name, _), feature in profile.features.items():
        if is_escaped(name):
            detail = f"The name {name} in {where} is not UTF-8."
            yield Observation(split, name, feature.present, detail, f"{_WILL_FAIL} Rename it.")
    if declared == "FORMAT_TF_EXAMPLE" and any(log.payload == SEQUENCE_EXAMPLE for log in logs):
        lists = {name: f.present for (name, sequence), f in profile.features.items() if sequence}
        for name, hits in lists.items():
            detail = (
                f"{where} has the feature list {quoted_list([name])} in "
                f"{counted(hits.count, 'record')}, but the artifact says {declared}."
            )
            advice = (
                "TFX's components will drop every feature list without a word. Give ExampleGen "
                "payload_format=FORMAT_TF_SEQUENCE_EXAMPLE."
            )
            yield Observation(split, name, hits, detail, advice, "warning")


def _with_artifact(scan: Scan) -> Scope:
    is_artifact = any(split.artifacts for split in scan.source.splits.values())
    return Scope() if is_artifact else skipped("The data was not given as a TFX artifact.")


CHECKS = (
    Check(
        "unreadable-by-tfx",
        45,
        "error",
        "Artifacts that TFX's components cannot read",
        _unreadable,
        Grouping(merge_from=2, add_features=False),
        _with_artifact,
        blames=False,
    ),
)
