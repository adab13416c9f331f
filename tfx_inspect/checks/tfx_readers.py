"""Checks that TFX's own components can read an artifact. They are stricter than we are."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import NamedTuple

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

# Beam goes by a file's suffix alone. The first of each is the usual one.
_SUFFIXES = {
    "gzip": (".gz",),
    "zlib": (".deflate",),
    "bzip2": (".bz2",),
    "xz": (".xz", ".lzma"),
    "zstd": (".zst", ".zstd"),
}
_EXAMPLES = ("FORMAT_TF_EXAMPLE", "FORMAT_TF_SEQUENCE_EXAMPLE")
_WILL_FAIL = "StatisticsGen, Transform and Trainer will fail."
_AS_GZIP = "Store the files as gzip, named .gz."


class _Problem(NamedTuple):
    """What keeps a reader from a file. `what` follows "has 2 files"."""

    what: str
    fix: str
    stops_beam: bool = True
    noun: str = "file"


_FOLDER = _Problem(
    "among its files", "Its reader takes a folder for a file. Remove these.", False, "folder"
)


def _unreadable(scan: Scan) -> Iterator[Observation]:
    for name, split in scan.source.splits.items():
        logs = {log.part.file.location: log for log in reversed(scan.logs[name])}
        yield from _files(name, split.artifacts, logs)
        for artifact in split.artifacts:
            own = [logs[file.location] for file in artifact.files if file.location in logs]
            yield from _payloads(name, artifact, scan.splits[name], own)


def _files(
    split: str, artifacts: Sequence[ArtifactSplit], logs: dict[str, PartLog]
) -> Iterator[Observation]:
    """StatisticsGen and Transform read with Beam, and Trainer with TensorFlow.

    Trainer takes the files of all its artifacts as gzip if every name ends in `.gz`, and
    otherwise as not compressed. It has no reader for Parquet.
    """
    for_trainer = [each for each in artifacts if each.payload_format != "FORMAT_PARQUET"]
    folders = [name for each in for_trainer for name in each.folders]
    found = [file for each in for_trainer for file in each.files]
    stored = {_compression(logs.get(file.location)) for file in found if file.size}
    as_gzip = all(file.name.endswith(".gz") for file in found)
    stops_trainer = bool(folders or stored - {"gzip" if as_gzip else "none"})

    by_problem = {_FOLDER: folders} if folders else {}
    for artifact in artifacts:
        for file in artifact.files:
            log = logs.get(file.location)
            problem = _for_beam(file, log, artifact.payload_format)
            if not problem and artifact in for_trainer:
                problem = _for_trainer(file, log, "gzip" in stored)
            if problem:
                by_problem.setdefault(problem, []).append(file.name)
    for problem, names in by_problem.items():
        detail = f"{quoted_list([split])} has {counted(len(names), problem.noun)} {problem.what}: "
        detail += f"{quoted_list(names, 3)}."
        who = _WILL_FAIL if stops_trainer else "StatisticsGen and Transform will fail."
        advice = f"{who if problem.stops_beam else 'Trainer will fail.'} {problem.fix}"
        yield Observation(split, None, RecordHits(len(names)), detail, advice)


def _compression(log: PartLog | None) -> str | None:
    """None for a file that is not a TFRecord file."""
    return log.compression if log and log.format and not log.format.tfx_payload_format else None


def _for_beam(file: DataFile, log: PartLog | None, declared: str) -> _Problem | None:
    """An empty file is a valid TFRecord file."""
    if not file.size and declared != "FORMAT_PARQUET":
        return None
    if log is None or log.format is None:
        fix = "They read every file in a split, hidden ones too. Remove these."
        return _Problem("of another kind", fix)
    stored = log.format.tfx_payload_format
    if stored != declared and (stored or declared == "FORMAT_PARQUET"):
        return _Problem(
            f"in {log.format.name}, though the artifact says {declared}",
            "Give the artifact the payload_format of its files.",
        )
    by_name = next((c for c, ends in _SUFFIXES.items() if file.name.lower().endswith(ends)), "none")
    if stored or log.compression == by_name:
        return None
    why = "They take the compression from the suffix."
    if log.compression == "none":
        return _Problem(f"named as {by_name} but not compressed", f"{why} Rename the files.")
    fix = "Rename the files." if log.compression == "gzip" else _AS_GZIP
    what = f"in {log.compression} but not named {_SUFFIXES[str(log.compression)][0]}"
    return _Problem(what, f"{why} {fix}")


def _for_trainer(file: DataFile, log: PartLog | None, has_gzip: bool) -> _Problem | None:
    """For a file that Beam reads. `has_gzip` says whether any file of its split is in gzip."""
    compression = _compression(log) if file.size else "none"
    if compression not in ("none", "gzip"):
        fix = f"Its reader knows no compression but gzip. {_AS_GZIP}"
        return _Problem(f"in {compression}", fix, stops_beam=False)
    if not has_gzip or file.name.endswith(".gz"):
        return None
    why = "Its reader takes a split as gzip only if every name in it ends in .gz, in lower case."
    if compression == "gzip":
        return _Problem("in gzip but not named .gz", f"{why} Rename the files.", stops_beam=False)
    what, fix = ("with no compression", _AS_GZIP) if file.size else ("of 0 bytes", "Remove these.")
    return _Problem(f"{what} beside gzip files", f"{why} {fix}", stops_beam=False)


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
