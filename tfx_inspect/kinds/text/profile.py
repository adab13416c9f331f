"""Statistics of free text."""

from __future__ import annotations

from dataclasses import dataclass, field

from tfx_inspect.kinds.text.tokens import count_tokens
from tfx_inspect.profile.features import KindAccumulator
from tfx_inspect.records.batch import Batch
from tfx_inspect.records.columns import Strings
from tfx_inspect.sketches.counter import ValueCounter
from tfx_inspect.sketches.numbers import NumberProfile


@dataclass
class TextProfile:
    """The tokens of some texts, and each text's length in characters and in tokens."""

    vocabulary: ValueCounter
    characters: NumberProfile = field(default_factory=NumberProfile)
    tokens: NumberProfile = field(default_factory=NumberProfile)

    def add(self, strings: Strings) -> None:
        counted = count_tokens(strings)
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


class TextAccumulator(KindAccumulator):
    """`profiles` is keyed by `sequence`, since a feature and a feature list may share a name."""

    def __init__(self, name: str, capacity: int) -> None:
        self._name = name
        self.profiles = {key: TextProfile(ValueCounter(capacity)) for key in (False, True)}

    def add(self, batch: Batch) -> None:
        for column in batch.columns_named(self._name):
            if column.kind == "bytes":
                self.profiles[column.sequence].add(column.values)

    def flush(self) -> None:
        for profile in self.profiles.values():
            profile.vocabulary.flush()

    def seal(self) -> None:
        for profile in self.profiles.values():
            profile.seal()

    def merge(self, other: TextAccumulator) -> None:
        for key, profile in self.profiles.items():
            profile.merge(other.profiles[key])
