"""Where the text of token ids comes from: a vocabulary beside the data, or the records."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from tfx_inspect.errors import quoted_list
from tfx_inspect.records.example import Example
from tfx_inspect.roles.tokens.vocabularies import TokenTable, read_tokens
from tfx_inspect.sources.companions import VOCABULARY_NAME, Companions
from tfx_inspect.storage.files import base_name

# A vocabulary that was only found beside the data must know this share of the first ids.
_KNOWN = 0.9
_CONSISTENT = 0.98


class Pieces(NamedTuple):
    """A feature that has each token as a string, and what the first records have for each id."""

    feature: str
    by_id: Mapping[int, bytes]

    def contradict(self, table: TokenTable) -> bool:
        same = sum(table.piece(id_).encode() == piece for id_, piece in self.by_id.items())
        return 2 * same < len(self.by_id)


def stored_pieces(name: str, examples: Sequence[Example]) -> Pieces | None:
    """A list of strings in which each id always has the same one, and no other id has it."""
    examples = [example for example in examples if example.items_of(name)]
    for other, values in sorted(examples[0].features.items()) if examples else ():
        lists = [(example.items_of(name), example.items_of(other)) for example in examples]
        if values.kind != "bytes" or any(len(ids) != len(texts) for ids, texts in lists):
            continue
        pairs = {pair for ids, texts in lists for pair in zip(ids, texts, strict=True)}
        by_id = dict(sorted(pairs, key=repr))
        is_one_to_one = len(set(by_id.values())) >= _CONSISTENT * len(pairs)
        if is_one_to_one and len(by_id) < sum(len(ids) for ids, _ in lists):
            return Pieces(other, by_id)
    return None


def found_vocabulary(companions: Companions, pieces: Sequence[Pieces]) -> str | None:
    """The one beside the data, unless the records contradict it. Several of one size are one."""
    paths = companions.named(VOCABULARY_NAME)
    tables = {path: table for path in paths if (table := companions.parsed(path, read_tokens))}
    if not tables:
        return None
    path = max(tables, key=lambda each: tables[each].decode is not None)
    if len({len(table.pieces) for table in tables.values()}) > 1:
        companions.problems[path] = (
            f"Several vocabularies lie beside the data: {quoted_list(map(base_name, tables))}. "
            "Name one with tokens= or --tokens."
        )
    elif others := [each.feature for each in pieces if each.contradict(tables[path])]:
        companions.problems[path] = (
            f"{base_name(path)} is not the vocabulary that made the ids: it has other tokens for "
            f"them than {quoted_list(others)}."
        )
    else:
        return path
    return None


def knows(path: str, name: str, lists: Sequence[Sequence[int]], companions: Companions) -> bool:
    """Whether a vocabulary that was found has most of a feature's ids."""
    size, ids = len(read_tokens(path).pieces), {id_ for each in lists for id_ in each if id_ >= 0}
    if sum(id_ < size for id_ in ids) >= _KNOWN * len(ids):
        return True
    companions.problems[f"{path}#{name}"] = (
        f"{base_name(path)} has {size:,} tokens, and many ids of {quoted_list([name])} are higher."
    )
    return False
