"""The target that TFDS's `supervised_keys` name, in dataset_info.json."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from typing import Any


def supervised_targets(info: Mapping[str, Any]) -> list[str]:
    """The features of the target.

    Older releases write an `input` and an `output`. Newer ones write a tuple of the input, the
    target and perhaps a weight, each of which may be nested.
    """
    keys = info.get("supervisedKeys") or info.get("supervised_keys") or {}
    if output := keys.get("output"):
        return [str(output)]
    return [key for nest in keys.get("tuple", {}).get("items", [])[1:2] for key in _leaves(nest)]


def _leaves(nest: Mapping[str, Any]) -> Iterator[str]:
    if key := nest.get("featureKey") or nest.get("feature_key"):
        yield str(key)
    by_name = nest.get("dict", {}).get("dict", {})
    for inner in (*nest.get("tuple", {}).get("items", ()), *by_name.values()):
        yield from _leaves(inner)
