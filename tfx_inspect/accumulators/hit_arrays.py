"""Many `RecordHits` as one array, whose last axis has a count and then the lowest ids."""

from __future__ import annotations

import numpy as np

from tfx_inspect.accumulators.hits import RecordHits
from tfx_inspect.records.summaries import HIT_IDS, NO_HITS, NO_ID


def hits_array(hits: RecordHits) -> np.ndarray:
    return np.array([hits.count, *hits.ids, *[NO_ID] * (HIT_IDS - len(hits.ids))])


def record_hits(hits: np.ndarray) -> RecordHits:
    count, *ids = hits.tolist()
    return RecordHits(count, ids if ids[-1] != NO_ID else ids[: ids.index(NO_ID)])


def merged_hits(ours: np.ndarray, theirs: np.ndarray) -> np.ndarray:
    """As `RecordHits.merge`, for each pair."""
    merged = np.where(ours[..., 1:2] == NO_ID, theirs, ours)
    merged[..., 0] = ours[..., 0] + theirs[..., 0]
    mixed = (theirs[..., 1] < ours[..., -1]) & (ours[..., 1] != NO_ID)
    if mixed.any():
        ids = np.sort(np.hstack((ours[mixed][:, 1:], theirs[mixed][:, 1:])))
        ids[:, 1:][ids[:, 1:] == ids[:, :-1]] = NO_ID
        merged[..., 1:][mixed] = np.sort(ids)[:, : len(NO_HITS) - 1]
    return merged
