"""Data that TFX's components cannot read.

Why it hurts: ExampleGen, StatisticsGen, Transform or Trainer fails, or drops part of each record.
They are stricter than tfx-inspect, which judges a file by its bytes.

Example: An imported split has gzip files named `.tfrecord`, which Beam reads as plain.

Remedy: Store every file as gzip, named `.gz`, with nothing else in the split's folder, and declare
the payload format that the records have. For ExampleGen, store a Parquet column as numbers or text.
The count is that of the files, or of the records.
"""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from tfx_inspect.accumulators.hits import RecordHits
from tfx_inspect.checks.base import Case, Check, Problem, Scope, skipped
from tfx_inspect.formats.base import PartLog
from tfx_inspect.formats.logs import SEQUENCE_EXAMPLE
from tfx_inspect.formats.parquet.format import Parquet
from tfx_inspect.measures.scan import Scan
from tfx_inspect.measures.split import SplitProfile
from tfx_inspect.records.example import is_escaped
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

FILES = Problem(
    "files",
    "error",
    "A file's suffix belies its compression, a split holds something else, or Trainer's reader "
    "does not take its compression.",
    "{split} has {many} {what}: {names:q3}.",
    "{who} {fix}",
    "none",
)
NOT_EXAMPLES = Problem(
    "not-examples",
    "error",
    "The payloads are not as declared.",
    "Records of {split} are not Examples, though the artifact says {declared}.",
    f"{_WILL_FAIL} Import them as FORMAT_PROTO, with a DataView.",
    "none",
)
BAD_NAME = Problem(
    "bad-name",
    "error",
    "A feature's name is not UTF-8.",
    "The name {name} in {split} is not UTF-8.",
    f"{_WILL_FAIL} Rename it.",
    "none",
)
FEATURE_LISTS = Problem(
    "feature-lists",
    "warning",
    "TFX would drop the feature lists.",
    "{split} has the feature list {feature} in {records}, but the artifact says {declared}.",
    "TFX's components will drop every feature list without a word. Give ExampleGen "
    "payload_format=FORMAT_TF_SEQUENCE_EXAMPLE.",
    "none",
)
DATA_VIEW = Problem(
    "data-view",
    "warning",
    "The features come from a DataView.",
    "The features of {split} come from a DataView, which is not applied here.",
    "They were not checked, and the statistics lack them. Use StatisticsGen for this artifact's "
    "statistics.",
    "none",
)
COLUMN_TYPE = Problem(
    "column-type",
    "info",
    "A Parquet column holds decimals, dates, times, nested values, bytes that are not UTF-8, "
    "integers past int64, or lists with nulls or bytes.",
    "The column {column:q} holds {what}.",
    "TFX's Parquet ExampleGen will fail on such a column. It takes only integers, floats, booleans "
    "and text, and lists of them with no nulls. To use it, cast such columns or leave them out.",
    "none",
)


class _Obstacle(NamedTuple):
    """What keeps a reader from a file. `what` follows "has 2 files"."""

    what: str
    fix: str
    stops_beam: bool = True
    noun: str = "file"


_FOLDER = _Obstacle(
    "among its files", "Its reader takes a folder for a file. Remove these.", False, "folder"
)


def find(scan: Scan) -> Iterator[Case]:
    yield from _column_types(scan)
    for name, split in scan.source.splits.items():
        logs = {log.part.file.location: log for log in reversed(scan.logs[name])}
        yield from _files(name, split.artifacts, logs)
        for artifact in split.artifacts:
            own = [logs[file.location] for file in artifact.files if file.location in logs]
            yield from _payloads(name, artifact, scan.splits[name], own)


def _column_types(scan: Scan) -> Iterator[Case]:
    """An artifact is past ExampleGen already."""
    counts: dict[tuple[str, str], Counter[str]] = defaultdict(Counter)
    for split, logs in scan.logs.items():
        for log in () if scan.source.splits[split].artifacts else logs:
            for refused in log.refused_columns.items():
                counts[refused][split] += 1
    for (column, what), files in counts.items():
        # A struct with bytes is read as a feature for each field.
        names = (name for name in scan.features.names if f"{name}/".startswith(f"{column}/"))
        if (name := next(names, None)) is not None:
            hits = {split: RecordHits(count) for split, count in files.items()}
            yield Case(COLUMN_TYPE, name, hits, figures={"column": column, "what": what})


def _files(
    split: str, artifacts: Sequence[ArtifactSplit], logs: dict[str, PartLog]
) -> Iterator[Case]:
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

    by_obstacle = {_FOLDER: folders} if folders else {}
    for artifact in artifacts:
        for file in artifact.files:
            log = logs.get(file.location)
            obstacle = _for_beam(file, log, artifact.payload_format)
            if not obstacle and artifact in for_trainer:
                obstacle = _for_trainer(file, log, "gzip" in stored)
            if obstacle:
                by_obstacle.setdefault(obstacle, []).append(file.name)
    for obstacle, names in by_obstacle.items():
        who = _WILL_FAIL if stops_trainer else "StatisticsGen and Transform will fail."
        advice = {"who": who if obstacle.stops_beam else "Trainer will fail.", "fix": obstacle.fix}
        figures = {
            "many": counted(len(names), obstacle.noun),
            "what": obstacle.what,
            "names": names,
        }
        hits = {split: RecordHits(len(names))}
        yield Case(FILES, None, hits, figures=figures | advice, cause=(*advice.values(),))


def _compression(log: PartLog | None) -> str | None:
    """None for a file that is not a TFRecord file."""
    return log.compression if log and log.format and not log.format.tfx_payload_format else None


def _for_beam(file: DataFile, log: PartLog | None, declared: str) -> _Obstacle | None:
    """An empty file is a valid TFRecord file."""
    if not file.size and declared != "FORMAT_PARQUET":
        return None
    if log is None or log.format is None:
        fix = "They read every file in a split, hidden ones too. Remove these."
        return _Obstacle("of another kind", fix)
    stored = log.format.tfx_payload_format
    if stored != declared and (stored or declared == "FORMAT_PARQUET"):
        return _Obstacle(
            f"in {log.format.name}, though the artifact says {declared}",
            "Give the artifact the payload_format of its files.",
        )
    by_name = next((c for c, ends in _SUFFIXES.items() if file.name.lower().endswith(ends)), "none")
    if stored or log.compression == by_name:
        return None
    why = "They take the compression from the suffix."
    if log.compression == "none":
        return _Obstacle(f"named as {by_name} but not compressed", f"{why} Rename the files.")
    fix = "Rename the files." if log.compression == "gzip" else _AS_GZIP
    what = f"in {log.compression} but not named {_SUFFIXES[str(log.compression)][0]}"
    return _Obstacle(what, f"{why} {fix}")


def _for_trainer(file: DataFile, log: PartLog | None, has_gzip: bool) -> _Obstacle | None:
    """For a file that Beam reads. `has_gzip` says whether any file of its split is in gzip."""
    compression = _compression(log) if file.size else "none"
    if compression not in ("none", "gzip"):
        fix = f"Its reader knows no compression but gzip. {_AS_GZIP}"
        return _Obstacle(f"in {compression}", fix, stops_beam=False)
    if not has_gzip or file.name.endswith(".gz"):
        return None
    why = "Its reader takes a split as gzip only if every name in it ends in .gz, in lower case."
    if compression == "gzip":
        return _Obstacle("in gzip but not named .gz", f"{why} Rename the files.", stops_beam=False)
    what, fix = ("with no compression", _AS_GZIP) if file.size else ("of 0 bytes", "Remove these.")
    return _Obstacle(f"{what} beside gzip files", f"{why} {fix}", stops_beam=False)


def _payloads(
    split: str, artifact: ArtifactSplit, profile: SplitProfile, logs: list[PartLog]
) -> Iterator[Case]:
    figures = {"declared": (declared := artifact.payload_format)}
    if artifact.has_data_view and declared == "FORMAT_PROTO":
        yield Case(DATA_VIEW, None, {split: profile.foreign})
    if declared not in _EXAMPLES:
        return
    if any(log.opaque for log in logs):
        yield Case(NOT_EXAMPLES, None, {split: profile.foreign}, figures=figures)
    drops_lists = declared == "FORMAT_TF_EXAMPLE" and any(
        log.payload == SEQUENCE_EXAMPLE for log in logs
    )
    for name, sequence in profile.features:
        if is_escaped(name):
            hits = {split: profile.features[name, sequence].present}
            yield Case(BAD_NAME, name, hits, figures={"name": name})
        if sequence and drops_lists:
            hits = {split: profile.features[name, sequence].present}
            yield Case(FEATURE_LISTS, name, hits, figures=figures)


def scope(scan: Scan) -> Scope:
    is_artifact = any(split.artifacts for split in scan.source.splits.values())
    is_parquet = any(log.payload == Parquet.name for logs in scan.logs.values() for log in logs)
    return (
        Scope()
        if is_artifact or is_parquet
        else skipped("The data is neither a TFX artifact nor Parquet.")
    )


_PROBLEMS = (FILES, NOT_EXAMPLES, BAD_NAME, FEATURE_LISTS, DATA_VIEW, COLUMN_TYPE)
CHECK = Check(
    "unreadable-by-tfx", __doc__, _PROBLEMS, find, (), scope, merge_from=2, adds_counts=False
)
