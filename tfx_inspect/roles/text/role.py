"""Free text as a `FeatureRole`."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import numpy as np

from tfx_inspect.accumulators.counter import TailCounter
from tfx_inspect.first_look.presample import Presample
from tfx_inspect.results.report import FeatureStats, TextStats
from tfx_inspect.results.rows import Cell
from tfx_inspect.roles.base import CellContext, FeatureRole
from tfx_inspect.roles.charts import Charted, number_chart
from tfx_inspect.roles.figures import spread_of, string_frequencies
from tfx_inspect.roles.gathering import Effort
from tfx_inspect.roles.text.likeness import MIN_BYTES
from tfx_inspect.roles.text.profile import TextAccumulator, TextProfile
from tfx_inspect.roles.text.recognition import is_free_text
from tfx_inspect.roles.text.tokens import tokenize
from tfx_inspect.sources.split_names import training_split
from tfx_inspect.statistics.across import FeatureAcrossSplits

if TYPE_CHECKING:
    from tfx_inspect.options.declarations import Options

_QUANTILES = 20
_TOP_TOKENS = 50
_CELL_TOKENS = 60
_TOKENIZED_BYTES = 100_000


@dataclass(frozen=True)
class Text(FeatureRole):
    name = "text"
    identity_bytes = MIN_BYTES
    listed_values = 5

    @classmethod
    def recognise(cls, presample: Presample, options: Options) -> dict[str, Text]:
        return {name: cls() for name, values in presample.strings.items() if is_free_text(values)}

    def fits(self, mostly_numbers: bool) -> bool:
        return not mostly_numbers

    def accumulator(self, name: str, effort: Effort) -> TextAccumulator:
        return TextAccumulator(name, effort)

    def chart(self, feature: FeatureAcrossSplits) -> Charted:
        lengths = {split: _profile(feature, split).characters for split in feature.splits}
        return number_chart("characters", lengths)

    def statistics(
        self, stats: FeatureStats, feature: FeatureAcrossSplits, split: str
    ) -> FeatureStats:
        text = _profile(feature, split)
        characters, tokens = (spread_of(n, _QUANTILES) for n in (text.characters, text.tokens))
        if not characters or not tokens:
            return stats
        vocabulary = string_frequencies(text.vocabulary, _TOP_TOKENS)
        unseen = _unseen_in_training(feature, split)
        coverage = _coverage(text.vocabulary, _ranking(feature, split))
        return replace(stats, text=TextStats(characters, tokens, vocabulary, coverage, unseen))

    def cell(self, cell: Cell, context: CellContext) -> Cell:
        if cell.kind != "bytes" or not context.items or 0 in (cell.binary or ()):
            return cell
        first = context.items[0]
        tokens = tokenize(first[:_TOKENIZED_BYTES].decode(errors="ignore"))
        shown = [token[:40] for token in tokens[: min(_CELL_TOKENS, context.characters // 4)]]
        total = len(tokens) if len(first) <= _TOKENIZED_BYTES else None
        return replace(cell, tokens=shown, token_count=total)


def _profile(feature: FeatureAcrossSplits, split: str) -> TextProfile:
    return feature.accumulators[split].profiles[feature.sequence]


def _unseen_in_training(feature: FeatureAcrossSplits, split: str) -> float | None:
    training, tokens = training_split(feature.splits), _profile(feature, split).vocabulary
    if training is None or training == split:
        return None
    if not tokens.total or not feature.splits[training].shape.records:
        return None
    return tokens.share_lacking_from(_profile(feature, training).vocabulary)


def _ranking(feature: FeatureAcrossSplits, split: str) -> TailCounter:
    """The tokens that a vocabulary would be made from: those of training, if it has any."""
    training = training_split(feature.splits)
    own, theirs = (_profile(feature, name).vocabulary for name in (split, training or split))
    return theirs if theirs.total else own


def _coverage(tokens: TailCounter, ranking: TailCounter) -> list[tuple[int, float]]:
    if not tokens.total:
        return []
    if ranking is tokens:
        running = np.cumsum(np.sort(tokens.full_counts(tokens))[::-1])
    else:
        running = np.cumsum(tokens.full_counts(ranking)[_vocabulary_order(ranking)])
    rungs = (factor * 10**power for power in range(7) for factor in (1, 2, 5))
    sizes = [*(size for size in rungs if size < len(running)), len(running)]
    return [(size, round(int(running[size - 1]) / tokens.total, 6)) for size in sizes]


def _vocabulary_order(tokens: TailCounter) -> np.ndarray:
    """Commonest first, and ties by code point, as `tfx_inspect.vocabulary` has them."""
    texts = list(tokens.values)
    by_text = np.array(sorted(range(len(texts)), key=texts.__getitem__))
    return by_text[np.argsort(-tokens.full_counts(tokens)[by_text], kind="stable")]
