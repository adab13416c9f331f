"""What a dataset's Parquet files settle together: partition columns, and the kind of uint64."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import replace
from urllib.parse import unquote

from tfx_inspect.errors import InspectError
from tfx_inspect.formats.parquet.shared import Partition, SharedColumns
from tfx_inspect.sources.patterns import folders_below
from tfx_inspect.storage.files import DataFile
from tfx_inspect.storage.reading import open_data

_NULL = "__HIVE_DEFAULT_PARTITION__"
_WHOLE = re.compile(r"-?0*[0-9]{1,10}")
_OTHER_FORMAT = re.compile(r"record|\.(gz|tfr|csv)$", re.IGNORECASE)


def with_shared_columns(found: Sequence[DataFile], root: Sequence[str]) -> dict[str, DataFile]:
    """The files that need `SharedColumns`, by path. Partitions are the folders below `root`.

    A file that has been here before, as part of a smaller source, keeps its partitions.
    """
    found = [f for f in found if f.prepared is None or isinstance(f.prepared, SharedColumns)]
    partitions = [f.prepared.partitions if f.prepared else _partitions(f, root) for f in found]
    numeric: dict[str, bool] = {}
    for each in (each for own in partitions for each in own if each.text is not None):
        numeric[each.name] = numeric.get(each.name, True) and _is_int32(str(each.text))
    wide = _past_int64([file for file in found if _may_be_parquet(file)])
    settled = {}
    for file, own in zip(found, partitions, strict=True):
        typed = tuple(replace(each, is_number=numeric.get(each.name, False)) for each in own)
        settled[file.path] = replace(file, prepared=SharedColumns(typed, wide))
    return settled


def _partitions(file: DataFile, root: Sequence[str]) -> tuple[Partition, ...]:
    pairs = (name.partition("=") for name in folders_below(root, file.path))
    texts = {unquote(key): unquote(text) for key, sign, text in pairs if key and sign}
    return tuple(Partition(name, None if text == _NULL else text) for name, text in texts.items())


def _is_int32(text: str) -> bool:
    return bool(_WHOLE.fullmatch(text)) and -(1 << 31) <= int(text) < 1 << 31


def _may_be_parquet(file: DataFile) -> bool:
    is_named = ".parq" in file.name or not _OTHER_FORMAT.search(file.name)
    return is_named and file.size > 0 and not file.special


def _past_int64(found: Sequence[DataFile]) -> frozenset[str]:
    """Only as many footers are read as it takes, which for most data is the first."""
    wide: set[str] = set()
    for file in sorted(found, key=lambda file: ".parq" not in file.name):
        with open_data(file) as stream:
            if stream.read(4) != b"PAR1":
                break
            import pyarrow as pa

            from tfx_inspect.formats.parquet.reading import uint64_columns

            try:
                columns = uint64_columns(stream)
            except InspectError:
                raise
            except (pa.ArrowException, OSError, ValueError):
                continue  # Reading it will report the damage.
        wide |= {name for name, is_wide in columns.items() if is_wide}
        if wide >= columns.keys():
            break
    return frozenset(wide)
