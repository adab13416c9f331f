"""Lists of token ids as a `FeatureRole`."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import numpy as np

from tfx_inspect.errors import InspectError, quoted_list
from tfx_inspect.first_look.presample import Presample
from tfx_inspect.records.batch import Batch
from tfx_inspect.records.columns import Column
from tfx_inspect.records.example import Example
from tfx_inspect.results.rows import Cell
from tfx_inspect.roles.base import CellContext
from tfx_inspect.roles.examined import Examination, ExaminedProfile, ExaminedRole, binned
from tfx_inspect.roles.figures import range_text
from tfx_inspect.roles.tokens.padding import IGNORE_INDEX, Padding, find_padding
from tfx_inspect.roles.tokens.recognition import token_evidence
from tfx_inspect.roles.tokens.sources import Pieces, found_vocabulary, knows, stored_pieces
from tfx_inspect.roles.tokens.tags import Tags, find_tags, tag_text
from tfx_inspect.roles.tokens.vocabularies import TokenTable, read_tokens
from tfx_inspect.storage.files import base_name
from tfx_inspect.util.names import words_in
from tfx_inspect.util.printing import clipped, share_text, visible

if TYPE_CHECKING:
    from tfx_inspect.options.declarations import Options

_SHOWN_TOKENS = 1000
_CELL_TOKENS = 128


@dataclass(frozen=True)
class Tokens(ExaminedRole):
    """`vocabulary` is a path. Workers need only its `size`, and the id of its `unknown` token."""

    name = "tokens"
    can_be_label = False
    measure = "tokens"

    evidence: str
    padding: Padding
    vocabulary: str | None = None
    size: int | None = None
    unknown: int | None = None
    pieces: str | None = None  # A feature that has each token as a string.
    is_contradicted: bool = False  # By those strings.
    tags: tuple[Tags, ...] = ()

    @classmethod
    def recognise(cls, presample: Presample, options: Options) -> dict[str, Tokens]:
        lists, companions = _integer_lists(presample, options), presample.companions
        found = {name: e for name, own in lists.items() if (e := _evidence(name, own, options))}
        pieces = {name: each for name in found if (each := stored_pieces(name, presample.examples))}
        paths = {name: path for name, path in options.tokens.items() if isinstance(path, str)}
        if (rest := sorted(found.keys() - paths.keys())) and (
            beside := found_vocabulary(
                companions, [pieces[name] for name in rest if name in pieces]
            )
        ):
            paths |= {name: beside for name in rest if knows(beside, name, lists[name], companions)}
        return {
            name: cls.of(name, presample.examples, evidence, paths.get(name), pieces.get(name))
            for name, evidence in found.items()
        }

    @classmethod
    def of(
        cls,
        name: str,
        examples: Sequence[Example],
        evidence: str,
        path: str | None,
        pieces: Pieces | None,
    ) -> Tokens:
        stored = pieces.feature if pieces else None
        if path is None:
            padding = find_padding(name, examples, None)
            role = cls(evidence, padding, pieces=stored)
        else:
            table = read_tokens(path)
            padding = find_padding(name, examples, table.id_of("[pad]", "<pad>"))
            is_unknown = padding.id is not None and padding.id == table.unknown
            padding = replace(padding, is_token=is_unknown or table.is_word(padding.id))
            differ = bool(pieces and pieces.contradict(table))
            role = cls(evidence, padding, path, len(table.pieces), table.unknown, stored, differ)
        return replace(role, tags=tuple(find_tags(name, examples, padding)))

    @property
    def examined_features(self) -> list[str]:
        return [*filter(None, [self.padding.mask]), *(each.feature for each in self.tags)]

    @property
    def judged_features(self) -> list[str]:
        return self.examined_features

    @property
    def decoded_type(self) -> str | None:
        return "text" if self.vocabulary or self.pieces else None

    def fits(self, mostly_numbers: bool) -> bool:
        return mostly_numbers

    def describe(self) -> str:
        side = " on the left" if self.padding.on_left else ""
        padded = "" if self.padding.id is None else f", padded{side} with {self.padding.id}"
        if self.vocabulary is None and self.pieces:
            return f"Token ids{padded}, with their text in {self.pieces!r}. {self.evidence}."
        if self.vocabulary is None:
            advice = "To read them as text, give a vocabulary with tokens= or --tokens."
            return f"Token ids{padded}. {self.evidence}. {advice}"
        of = f"{visible(base_name(self.vocabulary))} ({self.size:,} tokens)"
        return f"Token ids of {of}{padded}. {self.evidence}."

    def examine(self, name: str, batch: Batch) -> Examination:
        found = Examination()
        for column in batch.columns_named(name):
            if column.kind == "int":
                self._examine(_whole_lists(column), batch, found)
        return found

    def figures(self, profile: ExaminedProfile) -> dict[str, str]:
        lengths, totals = profile.numbers["tokens"], profile.totals
        if not lengths.count:
            return {}
        about = "" if lengths.points().exact else "≈"
        # With no mask, a token that has the padding's id and ends its list is taken for padding.
        rough = "≈" if totals["lookalikes"] and self.padding.is_token else ""
        figures = {
            "Tokens": range_text(lengths, "{:,}".format),
            "Median tokens": f"{about}{lengths.quantiles(2)[1]:,}",
            "Padding": rough + share_text(totals["padding"], totals["ids"]),
        }
        if len(widths := profile.traits["width"].cases) == 1 and (width := next(iter(widths))):
            figures[f"Fill all {width:,}"] = share_text(totals["full"], lengths.count)
        if self.unknown is not None:
            figures["Unknown tokens"] = rough + share_text(
                totals["unknown"], totals["ids"] - totals["padding"]
            )
        return figures | {"Highest id": f"{profile.numbers['highest'].maximum:,}"}

    def summary(self, example: Example, name: str) -> str | None:
        """The text, or each token with its tags, as in `Oslo/3`."""
        if tagged := self._tagged(example, name, _SHOWN_TOKENS):
            return " ".join(f"{token}/{tag}" if tag else token for token, tag in tagged)
        table, ids = self._readable(example, name)
        return (table.text(ids[:_SHOWN_TOKENS]) or "<all padding>") if table else None

    def cell(self, cell: Cell, context: CellContext) -> Cell:
        if cell.kind != "int":
            return cell
        example, name = context.example, context.feature.name
        count = len(self.padding.token_places(context.items))
        cell = replace(binned(cell, context.feature, [count]), token_count=count)
        room = context.characters * len(cell.values)
        shown = min(_CELL_TOKENS, room // 8)
        table, ids = self._readable(example, name)
        if table and ids:
            pieces = [clipped(table.piece(id_), 40) for id_ in ids[:shown]]
            cell = replace(cell, text=clipped(table.text(ids[:_SHOWN_TOKENS]), room), tokens=pieces)
        if tagged := self._tagged(example, name, shown):
            pieces, tags = (
                [clipped(text, 40) for text in own] for own in zip(*tagged, strict=True)
            )
            cell = replace(cell, tokens=pieces, tags=tags)
        return cell

    def decoded(self, example: Example, name: str) -> str | None:
        table, ids = self._readable(example, name)
        return table.text(ids) if table else None

    def _readable(self, example: Example, name: str) -> tuple[TokenTable | None, list[int]]:
        """A table for the record's tokens, if there is one, and their ids in it without padding."""
        ids = example.items_of(name)
        if not ids or not isinstance(ids[0], int):
            return None, []
        places = self.padding.token_places(ids)
        if self.vocabulary:
            return read_tokens(self.vocabulary), [ids[at] for at in places]
        stored = example.items_of(self.pieces) if self.pieces else []
        if len(stored) != len(ids) or not isinstance(stored[0], bytes):
            return None, []
        return TokenTable([piece.decode(errors="replace") for piece in stored]), places

    def _tagged(self, example: Example, name: str, limit: int) -> list[tuple[str, str]]:
        """The first tokens, as text or else as ids, each with its tags. Empty if there are none."""
        ids = example.items_of(name)
        lists = [
            own for each in self.tags if len(own := example.items_of(each.feature)) == len(ids)
        ]
        if not lists or not ids or not isinstance(ids[0], int):
            return []
        table, keys = self._readable(example, name)
        return [
            (
                table.piece(keys[number]) if table else str(ids[at]),
                "/".join(filter(None, (tag_text(own[at]) for own in lists))),
            )
            for number, at in enumerate(self.padding.token_places(ids)[:limit])
        ]

    def _examine(self, column: Column, batch: Batch, found: Examination) -> None:
        ids, padded = column.values, self._padded(column, batch, found)
        ignored = _count_in_each(column, ids == IGNORE_INDEX)
        unused = ignored if self.padding.id == IGNORE_INDEX else padded + ignored
        lengths = column.lengths - unused
        found.numbers["tokens"].append(lengths)
        found.measured_rows.append(column.rows)
        found.numbers["highest"].append(ids[[ids.argmax()]] if len(ids) else ids)
        found.totals.update(ids=len(ids), padding=int(unused.sum()), full=int((unused == 0).sum()))
        widths = set(column.lengths[column.lengths > 0].tolist())
        found.mark(("width", widths.pop() if len(widths) == 1 else 0), column.rows[:1])
        found.mark(("empty", None), column.rows[(lengths == 0) & (unused > 0)])
        if self.unknown is not None:
            as_padding = int(padded.sum()) if self.unknown == self.padding.id else 0
            found.totals["unknown"] += int(np.count_nonzero(ids == self.unknown)) - as_padding
        if self.size is not None:
            beyond = (
                ((ids >= self.size) | (ids < 0)) & (ids != IGNORE_INDEX) & (ids != self.padding.id)
            )
            found.numbers["beyond"].append(ids[beyond])
            found.mark(("beyond", None), column.rows_of(np.flatnonzero(beyond)))
        for tags in self.tags:
            for own in batch.columns_named(tags.feature):
                if own.kind in ("int", "bytes"):
                    for how, picked in tags.alignments(
                        column, padded, self.padding, _whole_lists(own)
                    ):
                        found.mark(("tags", (tags.feature, how)), column.rows[picked])

    def _padded(self, column: Column, batch: Batch, found: Examination) -> np.ndarray:
        """The length of each list's padding. It notes the tokens that look like padding."""
        padding = self.padding
        padded, is_mistaken = padding.counts(column), np.full(len(column.rows), not padding.mask)
        for marks in batch.columns_for((padding.mask, False)) if padding.mask else ():
            if marks.kind in ("int", "float"):
                padded, hides, keeps, alike = padding.masked(column, padded, marks)
                found.mark(("mask", "hides tokens"), column.rows[hides])
                found.mark(("mask", "keeps padding"), column.rows[keeps & ~hides])
                is_mistaken |= alike
        # A decoder's input starts with the padding's id by design.
        if padding.is_token or (padding.id == 0 and "decoder" not in words_in(column.name)):
            alike = (_count_in_each(column, column.values == padding.id) - padded) * is_mistaken
            found.totals["lookalikes"] += int(alike.sum())
            found.mark(("lookalikes", None), column.rows[alike > 0])
        return padded


def _count_in_each(column: Column, picked: np.ndarray) -> np.ndarray:
    """How many of each list's values are picked."""
    return np.diff(np.searchsorted(np.flatnonzero(picked), column.offsets))


def _whole_lists(column: Column) -> Column:
    """The steps of a feature list, as one list for each record."""
    if not column.sequence:
        return column
    rows, firsts = np.unique(column.rows, return_index=True)
    offsets = np.append(column.offsets[firsts], column.offsets[-1])
    return Column(column.name, column.kind, False, rows, offsets, column.values)


def _integer_lists(presample: Presample, options: Options) -> dict[str, list[list[int]]]:
    """Some lists of each feature that might be tokens. It refuses a given one that cannot be."""
    lists = {}
    for (name, sequence), shape in presample.shapes.features.items():
        if options.tokens.get(name) and shape.kinds and "int" not in shape.kinds:
            raise InspectError(f"{quoted_list([name])} holds no integers, and so no token ids.")
        if name in options.tokens or (shape.kinds == {"int"} and (shape.is_list or sequence)):
            found = (example.items_of(name) for example in presample.examples)
            lists[name] = [ids[:4096] for ids in found if ids and isinstance(ids[0], int)]
    return lists


def _evidence(name: str, lists: list[list[int]], options: Options) -> str | None:
    if name in options.tokens or options.describes(name):
        return "As given" if options.tokens.get(name) else None
    found = token_evidence(name, lists) if lists else None
    return f"{'A guess' if found[0] else 'Likely'}: {found[1]}" if found else None
