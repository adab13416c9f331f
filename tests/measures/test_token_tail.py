"""Figures of text whose tokens outnumber the table that counts them."""

from collections import Counter

import numpy as np
import pytest

import tfx_inspect
from tests.writing import write
from tfx_inspect.accumulators.counter import TailCounter
from tfx_inspect.records.columns import Strings
from tfx_inspect.report.figures import text_figures


def zipf(seed, count, words):
    weights = 1 / np.arange(1, words + 1)
    drawn = np.random.default_rng(seed).choice(words, count, p=weights / weights.sum())
    return [f"w{number}" for number in drawn]


def counter_of(tokens, capacity):
    whole = TailCounter(capacity)
    for part in np.array_split(np.array(tokens, "S"), 4):
        counter = TailCounter(capacity)
        for batch in np.array_split(part, 5):
            counter.add(Strings.of(batch.tolist()))
            counter.flush()
        whole.merge(counter)
    return whole


def share_unseen(tokens, training):
    known = set(training)
    return sum(token not in known for token in tokens) / len(tokens)


@pytest.mark.parametrize(("capacity", "error"), [(16_384, 1e-9), (4096, 0.1), (2048, 0.1)])
@pytest.mark.parametrize("new", [0, 3000])
def test_the_share_that_training_lacks(capacity, error, new):
    train, test = zipf(0, 150_000, 60_000), zipf(1, 40_000, 60_000) + ["new"] * new
    counters = counter_of(test, capacity), counter_of(train, capacity)
    assert not counters[1].exact
    expected = share_unseen(test, train)
    assert counters[0].share_lacking_from(counters[1]) == pytest.approx(expected, rel=error)


def test_a_small_split_s_figures_are_marked_if_training_overflowed(tmp_path, monkeypatch):
    monkeypatch.setattr("tfx_inspect.measures.config.MAX_DISTINCT", 4096)
    splits = {"train": zipf(0, 30_000, 20_000), "eval": zipf(1, 3000, 20_000)}
    for name, tokens in splits.items():
        texts = (" ".join(tokens[at : at + 20]) for at in range(0, len(tokens), 20))
        write(tmp_path / f"Split-{name}/data", ({"text": text} for text in texts))
    [feature] = tfx_inspect.inspect(tmp_path).contents.features
    figures = dict(text_figures(feature, ["eval"])["vocabulary"])
    assert figures["Distinct"] == f"{len(Counter(splits['eval'])):,}"
    assert figures["Not in training"] == f"≈{share_unseen(splits['eval'], splits['train']):.1%}"
    assert figures["In the top 1,000"].startswith("≈")
