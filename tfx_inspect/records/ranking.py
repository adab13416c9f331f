"""Ranking lists (ExampleListWithContext), rewritten as SequenceExamples."""

from __future__ import annotations

from collections.abc import Sequence

from tfx_inspect.records.messages import message_classes

# Each Feature stays serialized, since it is only moved.
_message = message_classes({
    "Entry": [(1, "optional", "bytes", "key"), (2, "optional", "bytes", "value")],
    "Features": [(1, "repeated", "Entry", "entry")],
    "Example": [(1, "optional", "Features", "features")],
    "Steps": [(1, "repeated", "bytes", "step")],
    "ListEntry": [(1, "optional", "bytes", "key"), (2, "optional", "Steps", "value")],
    "Lists": [(1, "repeated", "ListEntry", "entry")],
    "SequenceExample": [(2, "optional", "Lists", "lists")],
    "RankingList": [(1, "repeated", "bytes", "examples"), (2, "optional", "bytes", "context")],
})  # fmt: skip


def ranking_example(payload: bytes) -> bytes:
    """The context's features, and a feature list for each feature of the examples."""
    ranking = _message("RankingList").FromString(payload)
    return ranking.context + as_feature_lists(ranking.examples)


def as_feature_lists(examples: Sequence[bytes]) -> bytes:
    """A SequenceExample with a step for each Example. One that lacks a feature gives no kind."""
    steps: dict[bytes, list[bytes]] = {}
    for at, example in enumerate(examples):
        for entry in _message("Example").FromString(example).features.entry:
            if entry.key not in steps:
                steps[entry.key] = [b""] * len(examples)
            steps[entry.key][at] = entry.value
    sequence = _message("SequenceExample")()
    for key, values in steps.items():
        sequence.lists.entry.add(key=key).value.step.extend(values)
    return sequence.SerializeToString()
