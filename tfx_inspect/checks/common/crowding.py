"""Whether repeated records lie where the data is crowded, as those that coincide by chance do.

Copying takes a record whatever its values. Chance repeats only a record that has many near
neighbours: passengers of one class and fare, of whom some also share an age.
"""

from __future__ import annotations

import math

import numpy as np

_PROBES = 192  # So many repeated records are looked at, and so many of any sort.
_MAX_ODDS = 4  # A neighbour that differs in an all but constant feature would count for too much.
# A record is lonely if chance gives it fewer twins than this, and remote with fewer than that.
_LONELY, _REMOTE = 1e-3, 1e-6
# Copies are lonely at least this share as often as other records are.
_AS_LONELY = 0.4
# So many repeats that are remote, and more so than most records, are copies among any others.
_MIN_REMOTE = 5
_FALSE_ALARMS = 0.005
_UNIQUE = 0.98  # A feature that tells this share of the records apart does not tie by chance.


def repeats_are_crowded(
    values: np.ndarray, is_repeated: np.ndarray, share: float, margin: float
) -> bool:
    """`values` has a line for each feature, of a random `share` of the distinct records.

    Lonely repeats must be unlikely even if chance gives `margin` times what is estimated.
    """
    numbers = np.nan_to_num(values, nan=-1e301)
    codes = np.array([np.unique(line, return_inverse=True)[1] for line in numbers], np.int32)
    codes, repeated = codes[codes.any(axis=1)], np.flatnonzero(is_repeated)
    if not len(codes) or not len(repeated) or codes.max() + 1 >= _UNIQUE * len(is_repeated):
        return False
    own = _expected_twins(codes, _spread(repeated)) / share
    usual = _expected_twins(codes, _spread(np.arange(len(is_repeated)))) / share
    limit = max(_LONELY, float(np.quantile(usual, 0.25)))
    lonely, usually = np.mean(own <= limit), np.mean(usual <= limit)
    remote = np.mean(own <= min(_REMOTE, np.median(usual))) * len(repeated)
    if lonely < _AS_LONELY * usually and remote < _MIN_REMOTE:
        return True
    expected = margin * len(is_repeated) * float(np.mean(usual * (usual <= limit))) / 2
    return _poisson_tail(round(lonely * len(repeated)), expected) > _FALSE_ALARMS


def _spread(positions: np.ndarray) -> np.ndarray:
    return positions[:: math.ceil(len(positions) / _PROBES)]


def _expected_twins(codes: np.ndarray, probes: np.ndarray) -> np.ndarray:
    """How many equal records chance gives each of the `probes`, judging by its neighbours.

    A record that differs in k features might have matched, at the odds of the probe's values in
    those. The mean over all sets of k features is one estimate, and the highest of any k is taken.
    """
    features, records = codes.shape
    differing = np.zeros((len(probes), records), np.uint8)
    log_odds = np.zeros(differing.shape, np.float32)
    for line in codes:
        counts = np.bincount(line)
        unseen = np.clip(counts @ (counts - 1) / records, 1 / records, 1)
        chance = np.maximum(counts[line[probes]] - 1, unseen) / records
        differs = line[probes, None] != line
        differing += differs
        log_odds += (
            differs * np.log(np.minimum(chance / (1 - chance), _MAX_ODDS), dtype="f")[:, None]
        )
    sets = np.array([math.comb(features, k) for k in range(features + 1)], float)
    pairs = zip(differing, log_odds, strict=True)
    sums = np.array([np.bincount(k, np.exp(logs, dtype=float), len(sets)) for k, logs in pairs])
    return (sums / sets)[:, 1:].max(axis=1)


def _poisson_tail(count: int, mean: float) -> float:
    """The chance of this count or more."""
    if not count or not mean:
        return float(not count)
    return 1 - sum(math.exp(k * math.log(mean) - mean - math.lgamma(k + 1)) for k in range(count))
