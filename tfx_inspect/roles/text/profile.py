"""Statistics of free text."""

from __future__ import annotations

from dataclasses import dataclass, field

from tfx_inspect.accumulators.counter import TailCounter
from tfx_inspect.accumulators.hashes import content_hashes
from tfx_inspect.accumulators.likeness import Likenesses
from tfx_inspect.accumulators.numbers import NumberProfile
from tfx_inspect.records.batch import Batch
from tfx_inspect.records.columns import Strings
from tfx_inspect.roles.gathering import Effort, RoleAccumulator
from tfx_inspect.roles.text.likeness import SameTokens, SimilarTokens, TokenHashes
from tfx_inspect.roles.text.tokens import TokenCounts, count_tokens


@dataclass
class TextProfile:
    """The tokens of some texts, and each text's length in characters and in tokens."""

    vocabulary: TailCounter
    characters: NumberProfile = field(default_factory=NumberProfile)
    tokens: NumberProfile = field(default_factory=NumberProfile)

    def add(self, strings: Strings, counted: TokenCounts) -> None:
        self.characters.add(strings.traits[1])
        self.tokens.add(counted.per_string)
        self.vocabulary.add(counted.tokens, counts=counted.counts)

    def seal(self) -> None:
        self.characters.seal()
        self.tokens.seal()
        self.vocabulary.flush()

    def merge(self, other: TextProfile) -> None:
        self.vocabulary.merge(other.vocabulary)
        self.characters.merge(other.characters)
        self.tokens.merge(other.tokens)


class TextAccumulator(RoleAccumulator):
    """`profiles` is keyed by `sequence`, since a feature and a feature list may share a name."""

    def __init__(self, name: str, effort: Effort) -> None:
        self._name = name
        self.profiles = {key: TextProfile(TailCounter(effort.capacity)) for key in (False, True)}
        self._sketches: list[SameTokens | SimilarTokens] = []
        if effort.likenesses:
            self._sketches = [SameTokens(), SimilarTokens()] if effort.thorough else [SameTokens()]

    def add(self, batch: Batch) -> None:
        columns = [column for column in batch.columns_named(self._name) if column.kind == "bytes"]
        self.latest = columns[0].measured("characters") if columns else None
        for column in columns:
            counted = count_tokens(column.values)
            self.profiles[column.sequence].add(column.values, counted)
            if self._sketches and column is columns[0]:
                texts = TokenHashes(batch, column, counted, content_hashes(batch, self._name))
                for sketch in self._sketches:
                    sketch.add_texts(texts)

    def likenesses(self) -> list[Likenesses]:
        return list(self._sketches)

    def flush(self) -> None:
        for profile in self.profiles.values():
            profile.vocabulary.flush()

    def seal(self) -> None:
        for profile in self.profiles.values():
            profile.seal()

    def merge(self, other: TextAccumulator) -> None:
        for key, profile in self.profiles.items():
            profile.merge(other.profiles[key])
        for mine, theirs in zip(self._sketches, other._sketches, strict=True):
            mine.merge(theirs)
