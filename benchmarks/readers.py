"""The contenders that filter, query and read the table's records. `contenders` times them."""

from __future__ import annotations

from collections.abc import Callable
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np

Contender = tuple[Callable[[], Any], Callable[[Any], dict[str, Any]]]

FILTER = "float_feature_0 > 2 and int_feature_1 = 0"
QUERY = "select int_feature_2, count(*) n, avg(float_feature_3) mean from records group by 1"
_GROUPS, _BATCH = 24, 1024


def _load() -> Any:
    """`load`, with the lazy imports done. The data is opened in the timed work."""
    import pandas  # noqa: F401

    import tfx_inspect.dataset.querying
    import tfx_inspect.query.where

    return tfx_inspect.load


def _count(records: Any) -> dict[str, Any]:
    return {"records": int(records)}


def where(folder: Path) -> Contender:
    load = _load()
    return lambda: len(load(folder).where(FILTER)), _count


def verify_alone(folder: Path, _: str) -> Contender:
    """Its fact is what pandas makes of the filter, which is not timed."""
    import tfx_inspect

    load, verify = _load(), tfx_inspect.verify

    def matches(_: Any) -> dict[str, Any]:
        frame = load(folder).select("float_feature_0", "int_feature_1").to_pandas()
        return _count(len(frame.query(FILTER.replace(" = ", " == "))))

    return lambda: verify(folder), matches


def sql(folder: Path) -> Contender:
    load = _load()

    def facts(frame: Any) -> dict[str, Any]:
        frame = frame.sort_values("int_feature_2")
        return _group_facts(frame["n"], frame["mean"])

    return lambda: load(folder).sql(QUERY), facts


def tf_group_by(folder: Path, setting: str) -> Contender:
    parsed = _parsed(folder, setting, 8 * _BATCH, ["int_feature_2", "float_feature_3"])

    def work() -> Any:
        counts, sums = np.zeros(_GROUPS), np.zeros(_GROUPS)
        for batch in parsed.as_numpy_iterator():
            counts += np.bincount(batch["int_feature_2"], minlength=_GROUPS)
            sums += np.bincount(batch["int_feature_2"], batch["float_feature_3"], _GROUPS)
        return counts, sums / counts

    return work, lambda result: _group_facts(*result)


def _group_facts(counts: Any, means: Any) -> dict[str, Any]:
    facts = {f"group {at} records": int(count) for at, count in enumerate(counts)}
    return facts | {f"group {at} mean": float(mean) for at, mean in enumerate(means)}


def batches(folder: Path) -> Contender:
    load = _load()
    return lambda: _sum_of(load(folder).batches(_BATCH)), _total


def tf_batches(folder: Path, setting: str) -> Contender:
    parsed = _parsed(folder, setting, _BATCH)
    return lambda: _sum_of(parsed.as_numpy_iterator()), _total


def _sum_of(batches: Any) -> int:
    return sum(int(batch["int_feature_5"].sum()) for batch in batches)


def _total(total: Any) -> dict[str, Any]:
    return {"sum": int(total)}


def records(folder: Path) -> Contender:
    load = _load()
    return lambda: sum(len(list(record.values())) for record in load(folder)), _total


def tf_records(folder: Path, _: str) -> Contender:
    import tensorflow as tf

    dataset = tf.data.TFRecordDataset(_files(folder), "GZIP", buffer_size=1 << 20)
    # Fetching one record at a time from the iterator would cost more than parsing it.
    dataset = dataset.batch(_BATCH).prefetch(2)

    def work() -> int:
        total, example = 0, tf.train.Example()
        for serialized in chain.from_iterable(dataset.as_numpy_iterator()):
            example.ParseFromString(serialized)
            features = example.features.feature.values()
            total += len([getattr(each, each.WhichOneof("kind")).value[0] for each in features])
        return total

    return work, _total


def to_tf_dataset(folder: Path) -> Contender:
    import tensorflow  # noqa: F401

    load = _load()
    return lambda: _sum_in_tensorflow(load(folder).to_tf_dataset()), _total


def tf_unbatched(folder: Path, setting: str) -> Contender:
    import tensorflow  # noqa: F401

    return lambda: _sum_in_tensorflow(_parsed(folder, setting, _BATCH).unbatch()), _total


def _sum_in_tensorflow(dataset: Any) -> int:
    """As training takes the records: batched again, with no Python for each one."""
    return _sum_of(dataset.batch(_BATCH).as_numpy_iterator())


def _files(folder: Path) -> list[str]:
    return sorted(map(str, folder.glob("*/*")))


def _parsed(folder: Path, files_at_once: str, size: int, names: list[str] | None = None) -> Any:
    import tensorflow as tf

    kinds = {"float": (8, tf.float32), "int": (6, tf.int64), "text": (4, tf.string)}
    spec = {
        f"{kind}_feature_{number}": tf.io.FixedLenFeature([], dtype)
        for kind, (count, dtype) in kinds.items()
        for number in range(count)
    }
    spec = {name: spec[name] for name in names or spec}

    def read(path: Any) -> Any:
        return tf.data.TFRecordDataset(path, "GZIP", buffer_size=1 << 20).batch(size)

    paths, at_once = tf.data.Dataset.from_tensor_slices(_files(folder)), int(files_at_once)
    return (
        paths.interleave(read, at_once, num_parallel_calls=at_once, deterministic=False)
        .map(lambda batch: tf.io.parse_example(batch, spec), tf.data.AUTOTUNE, deterministic=False)
        .prefetch(tf.data.AUTOTUNE)
    )
