"""What a TFDS folder declares: the records in each shard, and each feature's form."""

from __future__ import annotations

import os
import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from tfx_inspect.formats.base import PartLog
from tfx_inspect.records.faults import Fault
from tfx_inspect.sources.class_lists import ClassList
from tfx_inspect.sources.companions import (
    TFDS_INFO_NAME,
    TFDS_LABELS_NAME,
    Companions,
    companion_json,
    companion_lines,
)
from tfx_inspect.sources.source import Source
from tfx_inspect.sources.split_names import TFDS_SHARD
from tfx_inspect.storage import files
from tfx_inspect.util.printing import counted

_FEATURES = re.compile(r"features\.json")
_MAX_UNNAMED_CLASSES = 1 << 20


@dataclass(frozen=True)
class Declared:
    """One stored feature. -1 is a size that varies, and `steps` counts the sequences around it."""

    shape: tuple[int, ...] = ()
    dtype: str = ""
    encoding: str = "none"
    steps: int = 0
    classes: int | None = None
    is_audio: bool = False
    rate: int | None = None


@dataclass(frozen=True)
class ListedSplit:
    """The records of a split, and those of each shard. Old releases list only the first."""

    records: int
    shards: tuple[int, ...] = ()


def declared_features(companions: Companions) -> dict[str, Declared]:
    """By their stored names. There are none unless the data has one features.json."""
    paths = companions.named(_FEATURES)
    if len(paths) != 1 or not companions.named(TFDS_INFO_NAME):
        return {}
    return companions.parsed(paths[0], _read_features) or {}


def _read_features(path: str) -> dict[str, Declared]:
    fault = "is not a list of features as TFDS writes it"
    return companion_json(path, lambda root: dict(_flattened("", root)), fault)


def declared_classes(companions: Companions, names: Collection[str]) -> dict[str, ClassList]:
    """The classes of each of these features that is a class label.

    Their names are in a file of their own. features.json has only their number, and old releases
    do not write it.
    """
    found = {
        name: ClassList("features.json", dict.fromkeys(range(count), ""))
        for name, declared in declared_features(companions).items()
        if name in names and (count := min(declared.classes or 0, _MAX_UNNAMED_CLASSES))
    }
    paths = {_dashed(files.base_name(path)): path for path in companions.named(TFDS_LABELS_NAME)}
    for name in names if paths else ():
        path = paths.get(_dashed(f"{name}.labels.txt"))
        if path and (lines := companions.parsed(path, companion_lines)):
            listed = filter(None, map(str.strip, lines))
            found[name] = ClassList(files.base_name(path), dict(enumerate(listed)))
    return found


def _dashed(name: str) -> str:
    """In a file's name, TFDS writes `-` between nested keys, and `.` for a `/` inside a key."""
    return re.sub(r"[/.]", "-", name)


def _flattened(name: str, node: Mapping[str, Any]) -> Iterator[tuple[str, Declared]]:
    kind, body = _kind_and_body(node)
    if kind == "featuresdict":
        for key, inner in body.items():
            yield from _flattened(f"{name}/{key}".lstrip("/"), inner)
    elif kind in ("sequence", "dataset"):
        for key, each in _flattened(name, body["feature"]):
            yield key, replace(each, steps=each.steps + 1)
    elif kind == "classlabel":
        count = body.get("numClasses", body.get("num_classes"))
        yield name, Declared(classes=int(count) if count else None)
    elif kind == "audio":
        rate = body.get("sampleRate", body.get("sample_rate"))
        yield name, Declared(is_audio=True, rate=int(rate) if rate else None)
    elif kind == "tensor" and body:
        shape = body.get("shape") or ()
        sizes = shape.get("dimensions", ()) if isinstance(shape, Mapping) else shape
        dtype, encoding = str(body.get("dtype", "")), str(body.get("encoding") or "none").lower()
        yield name, Declared(tuple(int(size or -1) for size in sizes), dtype, encoding)


def _kind_and_body(node: Mapping[str, Any]) -> tuple[str, Any]:
    """The older dialect has a `type` and its `content`. The newer has a key for the kind."""
    if node.get("type"):
        kind, body = node["type"].rpartition(".")[2].lower(), node.get("content") or {}
        is_nested = kind == "featuresdict" and "type" not in body.get("features", {"type": ""})
        return kind, body["features"] if is_nested else body
    for key in ("featuresDict", "sequence", "classLabel", "audio", "tensor"):
        if key in node:
            return key.lower(), node[key]["features"] if key == "featuresDict" else node[key]
    return "", {}


def listed_splits(source: Source, companions: Companions) -> dict[str, dict[str, ListedSplit]]:
    """The splits that each dataset_info.json lists, by its path and their names."""
    has_shards = any(TFDS_SHARD.fullmatch(file.name) for file in source.files)
    paths = companions.named(TFDS_INFO_NAME) if has_shards else []
    return {path: found for path in paths if (found := companions.parsed(path, _read_splits))}


def _read_splits(path: str) -> dict[str, ListedSplit]:
    return companion_json(path, _splits_in, "does not list splits as TFDS writes them")


def _splits_in(info: Mapping[str, Any]) -> dict[str, ListedSplit]:
    listed = {}
    for split in info["splits"]:
        if shards := tuple(map(int, split.get("shardLengths", ()))):
            listed[str(split["name"])] = ListedSplit(sum(shards), shards)
        elif records := int(split.get("statistics", {}).get("numExamples", 0)):
            listed[str(split["name"])] = ListedSplit(records)
    return listed


def count_faults(
    source: Source, companions: Companions, logs: Mapping[str, Sequence[PartLog]]
) -> list[tuple[str | None, Fault]]:
    """Each shard or split that lacks the records listed for it, with our name for its split.

    A damaged shard or a missing one is a fault already, and is passed over.
    """
    faults: list[tuple[str | None, Fault]] = []
    for path, listed in listed_splits(source, companions).items():
        found: dict[str, list[tuple[str, PartLog]]] = defaultdict(list)
        for split, log in ((split, log) for split, own in logs.items() for log in own):
            if name := _split_of(log.part.file.path, os.path.dirname(path), listed):
                found[name].append((split, log))
        for name, wanted in listed.items():
            if name in found:
                own = [log for _, log in found[name]]
                faults += [(found[name][0][0], f) for f in _mismatches(path, name, wanted, own)]
            elif found and wanted.records and _is_whole_folder(source, path):
                text = (
                    f"It lists {counted(wanted.records, 'record')} for {name!r}, which has no file."
                )
                faults.append((None, Fault(path, None, None, "count-mismatch", text)))
    return faults


def _is_whole_folder(source: Source, info: str) -> bool:
    given = source.description.rstrip("/")
    return source.is_one_path and not source.left_out and os.path.dirname(info).startswith(given)


def _split_of(path: str, folder: str, listed: Mapping[str, Any]) -> str | None:
    shard = os.path.dirname(path) == folder and TFDS_SHARD.fullmatch(files.base_name(path))
    fitting = (name for name in listed if shard and f"-{shard[1]}".endswith(f"-{name}"))
    return max(fitting, key=len, default=None)


def _mismatches(info: str, name: str, listed: ListedSplit, logs: list[PartLog]) -> Iterator[Fault]:
    counts, lengths = Counter[str](), listed.shards
    for log in logs:
        counts[log.part.file.path] += log.indices
    doubtful = {log.part.file.path for log in logs if log.framing.counts or not log.finished}
    shards = {path: TFDS_SHARD.fullmatch(files.base_name(path)) for path in counts}
    places = {path: (int(shard[2]), int(shard[3])) for path, shard in shards.items() if shard}
    for path, (number, of) in places.items():
        if number < of == len(lengths) and path not in doubtful and counts[path] != lengths[number]:
            has, lists = counted(counts[path], "record"), f"{lengths[number]:,}"
            text = f"It has {has}, but dataset_info.json lists {lists}."
            yield Fault(path, None, None, "count-mismatch", text)
    only_total_fits = {of for _, of in places.values()} == {len(places)} != {len(lengths)}
    if only_total_fits and not doubtful and counts.total() != listed.records:
        has = counted(counts.total(), "record")
        text = f"It lists {listed.records:,} for {name!r}, which has {has}."
        yield Fault(info, None, None, "count-mismatch", text)
