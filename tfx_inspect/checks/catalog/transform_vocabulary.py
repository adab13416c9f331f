"""Vocabularies that lack many of the values.

Why it hurts: All values that are out of vocabulary share a few ids, so the model cannot tell them
apart. By default they get -1, which an embedding refuses.

Example: `top_k=5` keeps 5 of 40 depots, and 43% of the records have another.

Remedy: Raise `top_k` or lower `frequency_threshold`, and set `num_oov_buckets`. Gaps do not count,
since Transform leaves empty strings out of any vocabulary.
"""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import replace

import numpy as np

from tfx_inspect.accumulators.hits import RecordHits
from tfx_inspect.checks.base import Case, Problem
from tfx_inspect.checks.common.looked_up import Words, words_by_split
from tfx_inspect.checks.common.masks import records_at
from tfx_inspect.checks.common.traced import traced, traced_case, transform_check
from tfx_inspect.errors import quoted_list
from tfx_inspect.lineage.steps import Fill, Lookup, Step, lookup_behind
from tfx_inspect.measures.scan import Scan
from tfx_inspect.measures.scanned_feature import ScannedFeature
from tfx_inspect.util.printing import quoted_value, share_text

_MANY, _SOME = 0.1, 0.05
_COVERED = (0.95, 0.99)
_AGREEMENT = 0.02  # Between the share that is worked out and the one that the ids show.

TOO_SMALL = Problem(
    "too-small",
    "warning",
    f"{_MANY:.0%} of the values in training are out of vocabulary.",
    "{feature} has a vocabulary of {size:#word} for {raw:q}, and {about}{shares} are out of it."
    "{sizes}",
    "A model cannot tell such values apart. In preprocessing_fn, raise top_k or lower "
    "frequency_threshold.",
    "none",
)
RATHER_SMALL = replace(
    TOO_SMALL,
    name="rather-small",
    severity="info",
    when=f"{_SOME:.0%} of the values in training are out of vocabulary.",
)
OTHER_WORDS = replace(
    TOO_SMALL,
    name="other-words",
    when=f"{_MANY:.0%} of the values are out of a vocabulary that is large enough to hold them.",
    advice="So it was made from other values. In preprocessing_fn, give tft.vocabulary and "
    "tft.apply_vocabulary the same tensor.",
)
UNLISTED = replace(
    TOO_SMALL,
    name="unlisted",
    when=f"{_MANY:.0%} of the values are not in a table that `preprocessing_fn` lists itself.",
    says="{feature} is looked up in a table of {size:#key}, such as {key}, and {about}{shares} of "
    "{raw:q} are not in it{missing}.",
    advice="In preprocessing_fn, add those values to the table, or spell its keys as the data "
    "does.",
)
UNSEEN = replace(
    TOO_SMALL,
    name="unseen",
    severity="info",
    when=f"{_MANY:.0%} of another split's values are out of vocabulary, and few of training's are.",
    advice="The model meets no such id in training, so it learns nothing for them. In "
    "preprocessing_fn, set frequency_threshold, so that rare values stand in.",
)
MINUS_ONE = Problem(
    "minus-one",
    "warning",
    "Some record has the negative id that stands for all other values.",
    "{feature} is {id} in {some}, where {raw:q} is out of vocabulary.",
    "An embedding fails on that id, or on a GPU gives zeros. In preprocessing_fn, set "
    "num_oov_buckets=1, or give a table of your own another default.",
    "none",
)


def find(scan: Scan) -> Iterator[Case]:
    for feature, last in traced(scan):
        behind = lookup_behind(last)
        for step in last.every(Lookup):
            # What fills gaps or pads a list may look like a word that is out of vocabulary.
            added = behind[1] if behind and behind[0] is step and not last.every(Fill) else None
            yield from _coverage(scan, feature, step, _shares_of_ids(feature, step, added))
        if not behind or behind[0].buckets or (id_ := behind[0].default + behind[1]) >= 0:
            continue
        if id_ not in (each.value for each in last.every(Fill)):  # Or it is also the padding.
            yield from _negative(scan, feature, last, id_)


def _shares_of_ids(feature: ScannedFeature, step: Lookup, added: int | None) -> dict[str, float]:
    """The share that is out of vocabulary in each split, if the feature's own values show it."""
    words = step.vocabulary.words
    if added is None or (step.default in words and not step.buckets):
        return {}
    ids = np.fromiter(words, np.int64, len(words)) + added
    points = {split: each.points() for split, each in feature.numbers().items() if each.count}
    return {
        split: float(own.weights[~np.isin(own.values, ids)].sum() / own.total)
        for split, own in points.items()
    }


def _coverage(
    scan: Scan, feature: ScannedFeature, step: Lookup, of_ids: Mapping[str, float]
) -> Iterator[Case]:
    assert scan.lineage
    if of_ids and max(of_ids.values()) < _SOME:
        return
    known, counted = set(step.vocabulary.words.values()), words_by_split(step, scan.lineage)
    shares = {
        split: 1 - sum(each.counts[word] for word in known & each.counts.keys()) / each.total
        for split, each in counted.items()
    }
    if any(abs(share - of_ids.get(split, share)) > _AGREEMENT for split, share in shares.items()):
        counted, shares = {}, {}
    shares = shares or dict(of_ids)
    training, words = shares.get(scan.main_split, 0), counted.get(scan.main_split)
    if training < _SOME and max(shares.values(), default=0) < _MANY:
        return
    problem = TOO_SMALL if training >= _MANY else RATHER_SMALL if training >= _SOME else UNSEEN
    if problem == TOO_SMALL and words and (words.size_for(_COVERED[0]) or np.inf) <= len(known):
        problem = OTHER_WORDS
    problem = UNLISTED if step.vocabulary.file is None and training >= _MANY else problem
    missing = [word for word, _ in words.counts.most_common() if word not in known] if words else []
    parts = [
        f"{share_text(share, 1)} of the values in {quoted_list([s])}" for s, share in shares.items()
    ]
    figures = {
        "size": len(known),
        "shares": " and ".join([parts[0], *(p.replace(" of the values", "") for p in parts[1:])]),
        "sizes": _sizes_text(words, scan.main_split) if words and problem != UNSEEN else "",
    }
    yield traced_case(
        scan,
        problem,
        feature,
        step,
        hits={
            s: RecordHits(round(share * scan.splits[s].records))
            for s, share in shares.items()
            if share
        },
        figures=figures,
        values={
            "key": min(known, default=b""),
            "missing": f", such as {quoted_value(missing[0])}" if missing else "",
        },
        approximate=not all(each.is_exact for each in counted.values()),
        explains=("constant", "transform-collapse"),
    )


def _sizes_text(words: Words, split: str) -> str:
    sizes = [words.size_for(share) for share in _COVERED]
    first, second = (f"{size:,}" if size else f"over {len(words.counts):,}" for size in sizes)
    return f" To cover 95% of {quoted_list([split])} takes {first} words, and 99% takes {second}."


def _negative(scan: Scan, feature: ScannedFeature, step: Step, id_: int) -> Iterator[Case]:
    if feature.points and feature.points.values[0] == id_:
        yield traced_case(
            scan,
            MINUS_ONE,
            feature,
            step,
            hits=records_at(feature, id_),
            figures={"id": id_},
            explains=("label-out-of-range",),
        )


_PROBLEMS = (TOO_SMALL, OTHER_WORDS, UNLISTED, MINUS_ONE, RATHER_SMALL, UNSEEN)
CHECK = transform_check("transform-vocabulary", __doc__, _PROBLEMS, find)
