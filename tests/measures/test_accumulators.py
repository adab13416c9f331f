"""Accumulators against NumPy and Counter, fed in pieces and merged."""

import pickle
from collections import Counter

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tfx_inspect.accumulators.counter import ValueCounter
from tfx_inspect.accumulators.numbers import NumberProfile
from tfx_inspect.records.columns import Strings
from tfx_inspect.roles.text.tokens import count_tokens, tokenize

RNG = np.random.default_rng(0)
N = 400_000


def merged(make, pieces, add):
    whole = make()
    for piece in pieces:
        part = make()
        add(part, piece)
        whole.merge(pickle.loads(pickle.dumps(part)))
    return whole


@pytest.mark.parametrize(
    "values",
    [
        RNG.normal(size=N).astype("f4"),
        np.sort(RNG.lognormal(0, 5, N)).astype("f4"),
        np.where(RNG.random(N) < 0.4, 5.0, RNG.normal(5, 1, N)).astype("f4"),
        RNG.integers(1_700_000_000_000, 1_700_000_900_000, N),
        RNG.integers(-(2**63), 2**63 - 1, N),
        RNG.integers(-3, 4, N),
    ],
    ids=["normal", "sorted-tail", "spike", "timestamps", "all-int64", "few"],
)
@pytest.mark.parametrize("pieces", [1, 300])
def test_numbers(values, pieces):
    profile = merged(NumberProfile, np.array_split(values, pieces), NumberProfile.add)
    profile.seal()
    doubles, ordered = values.astype("f8"), np.sort(values)
    assert (profile.minimum, profile.maximum) == (values.min().item(), values.max().item())
    assert (profile.count, profile.zeros) == (N, np.sum(values == 0))
    assert profile.mean == pytest.approx(doubles.mean(), rel=1e-9)
    assert profile.deviation == pytest.approx(doubles.std(), rel=1e-9)
    quantiles, shares = np.array(profile.quantiles(100), values.dtype), np.arange(101) / 100
    assert np.all(np.searchsorted(ordered, quantiles, "left") / N <= shares + 0.005)
    assert np.all(np.searchsorted(ordered, quantiles, "right") / N >= shares - 0.005)


def test_nanosecond_times_keep_their_deviation():
    steps = np.arange(100)
    profile = merged(
        NumberProfile, np.split(steps + 1_700_000_000_000_000_000, 4), NumberProfile.add
    )
    assert profile.deviation == pytest.approx(steps.std())


def test_non_finite_values_are_counted_apart():
    profile = NumberProfile()
    profile.add(np.array([1, np.nan, -np.inf, 3, np.inf, np.nan], "f4"), np.arange(100, 106))
    profile.seal()
    assert (profile.count, profile.mean, profile.nan, profile.infinite) == (2, 2.0, 2, 2)
    assert profile.non_finite.ids == [101, 102, 104, 105]


@given(st.lists(st.lists(st.binary(max_size=3), max_size=200), max_size=5), st.integers(1, 30))
def test_counts_are_exact_and_ties_go_to_the_larger_value(pieces, limit):
    counter = merged(lambda: ValueCounter(2048), pieces, lambda c, p: c.add(Strings.of(p)))
    truth = Counter(value for piece in pieces for value in piece)
    assert (counter.exact, counter.distinct, counter.total) == (True, len(truth), truth.total())
    top = sorted(truth.items(), key=lambda pair: (pair[1], pair[0]), reverse=True)[:limit]
    assert [(row.value, row.times) for row in counter.top(limit)] == top


def test_top_among_many_ties():
    values = [f"id{number}".encode() for number in range(20_000)]
    counter = ValueCounter(1 << 16)
    counter.add(Strings.of(values))
    counter.flush()
    assert [row.value for row in counter.top(1000)] == sorted(values, reverse=True)[:1000]


def test_past_its_capacity_the_counter_is_a_marked_and_bounded_sketch():
    values = [str(number).encode() for number in RNG.zipf(1.15, N)]
    pieces = [values[start : start + 20_000] for start in range(0, N, 20_000)]
    counter = merged(lambda: ValueCounter(1 << 14), pieces, lambda c, p: c.add(Strings.of(p)))
    truth = Counter(values)
    assert not counter.exact
    assert len(counter.counts) <= 1 << 14
    assert counter.distinct == pytest.approx(len(truth), rel=0.03)
    assert [(row.value, row.times) for row in counter.top(20)] == truth.most_common(20)


@given(st.lists(st.text("aB z_9-.’éÉİहिं中\n\x00"), max_size=8))
def test_bulk_token_counts_equal_the_plain_tokenizer(texts):
    counted = count_tokens(Strings.of([text.encode() for text in texts]))
    found = Counter()
    for token, times in zip(counted.tokens, counted.counts.tolist(), strict=True):
        found[token.decode()] += times
    assert found == Counter(token for text in texts for token in tokenize(text))
    assert counted.per_string.tolist() == [len(tokenize(text)) for text in texts]
    in_order = [token.decode() for token in counted.tokens.take(counted.sequence)]
    assert in_order == [token for text in texts for token in tokenize(text)]


def test_millions_of_floats_at_once_keep_exact_figures_and_tails():
    values = np.random.default_rng(0).standard_t(3, 1_500_000).astype(np.float32)
    values[::7] = 0
    profile = NumberProfile()
    profile.add(values)
    ordered, points = np.sort(values), profile.points()

    assert (profile.count, profile.zeros) == (len(values), np.count_nonzero(values == 0))
    assert profile.mean == pytest.approx(values.mean(dtype=float), rel=1e-9)
    assert profile.deviation == pytest.approx(values.std(dtype=float), rel=1e-9)
    assert points.values[:128].tolist() == ordered[:128].tolist()
    assert points.values[-128:].tolist() == ordered[-128:].tolist()
    assert points.total == pytest.approx(len(values))
    assert profile.chance_of_a_tie == pytest.approx(1 / 49, rel=0.05)
    for share, value in zip(np.arange(11) / 10, profile.quantiles(10), strict=True):
        assert np.mean(values < value) - 0.005 <= share <= np.mean(values <= value) + 0.005
