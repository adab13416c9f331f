"""Lists of token ids as a `FeatureRole`."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import numpy as np

from tfx_inspect.errors import InspectError, quoted_list
from tfx_inspect.first_look.presample import Presample
from tfx_inspect.records.batch import Batch
from tfx_inspect.records.columns import Column, offsets_of
from tfx_inspect.records.example import Example
from tfx_inspect.results.rows import Cell
from tfx_inspect.roles.base import CellContext
from tfx_inspect.roles.examined import Examination, ExaminedProfile, ExaminedRole, binned
from tfx_inspect.roles.figures import range_text
from tfx_inspect.roles.tokens.padding import IGNORE_INDEX, Padding, find_padding
from tfx_inspect.roles.tokens.recognition import token_evidence
from tfx_inspect.roles.tokens.sources import Pieces, found_vocabulary, knows, stored_pieces
from tfx_inspect.roles.tokens.vocabularies import TokenTable, read_tokens
from tfx_inspect.storage.files import base_name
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
            return cls(evidence, find_padding(name, examples, None), pieces=stored)
        table = read_tokens(path)
        padding = find_padding(name, examples, table.id_of("[pad]", "<pad>"))
        unknown, differ = table.id_of("[unk]", "<unk>"), bool(pieces and pieces.contradict(table))
        return cls(evidence, padding, path, len(table.pieces), unknown, stored, differ)

    @property
    def examined_features(self) -> list[str]:
        return [self.padding.mask] if self.padding.mask else []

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
        figures = {
            "Tokens": range_text(lengths, "{:,}".format),
            "Median tokens": f"{about}{lengths.quantiles(2)[1]:,}",
            "Padding": share_text(totals["padding"], totals["ids"]),
        }
        if len(widths := profile.traits["width"].cases) == 1 and (width := next(iter(widths))):
            figures[f"Fill all {width:,}"] = share_text(totals["full"], lengths.count)
        if self.unknown is not None:
            figures["Unknown tokens"] = share_text(
                totals["unknown"], totals["ids"] - totals["padding"]
            )
        return figures | {"Highest id": f"{profile.numbers['highest'].maximum:,}"}

    def summary(self, example: Example, name: str) -> str | None:
        table, ids = self._readable(example, name)
        return (table.text(ids[:_SHOWN_TOKENS]) or "<all padding>") if table else None

    def cell(self, cell: Cell, context: CellContext) -> Cell:
        if cell.kind != "int":
            return cell
        count = len(self.padding.stripped(context.items))
        cell = replace(binned(cell, context.feature, [count]), token_count=count)
        table, ids = self._readable(context.example, context.feature.name)
        if table is None or not ids:
            return cell
        room = context.characters * len(cell.values)
        pieces = [clipped(table.piece(id_), 40) for id_ in ids[: min(_CELL_TOKENS, room // 8)]]
        return replace(cell, text=clipped(table.text(ids[:_SHOWN_TOKENS]), room), tokens=pieces)

    def decoded(self, example: Example, name: str) -> str | None:
        table, ids = self._readable(example, name)
        return table.text(ids) if table else None

    def _readable(self, example: Example, name: str) -> tuple[TokenTable | None, list[int]]:
        """A table for the record's tokens, if there is one, and their ids in it without padding."""
        ids = example.items_of(name)
        if not ids or not isinstance(ids[0], int):
            return None, []
        if self.vocabulary:
            return read_tokens(self.vocabulary), self.padding.stripped(ids)
        stored = example.items_of(self.pieces) if self.pieces else []
        if len(stored) != len(ids) or not isinstance(stored[0], bytes):
            return None, []
        table = TokenTable([piece.decode(errors="replace") for piece in stored])
        return table, [at for at, id_ in enumerate(ids) if id_ != self.padding.id]

    def _examine(self, column: Column, batch: Batch, found: Examination) -> None:
        ids, padded = column.values, self.padding.counts(column)
        ignored = np.diff(offsets_of(ids == IGNORE_INDEX)[column.offsets])
        unused = ignored if self.padding.id == IGNORE_INDEX else padded + ignored
        lengths = column.lengths - unused
        found.numbers["tokens"].append(lengths)
        found.measured_rows.append(column.rows)
        found.numbers["highest"].append(ids[[ids.argmax()]] if len(ids) else ids)
        found.totals.update(ids=len(ids), padding=int(unused.sum()), full=int((unused == 0).sum()))
        widths = set(column.lengths[column.lengths > 0].tolist())
        found.mark(("width", widths.pop() if len(widths) == 1 else 0), column.rows[:1])
        found.mark(("empty", None), column.rows[(lengths == 0) & (unused > 0)])
        if self.unknown not in (None, self.padding.id):
            found.totals["unknown"] += int(np.count_nonzero(ids == self.unknown))
        if self.size is not None:
            beyond = (
                ((ids >= self.size) | (ids < 0)) & (ids != IGNORE_INDEX) & (ids != self.padding.id)
            )
            found.numbers["beyond"].append(ids[beyond])
            found.mark(("beyond", None), column.rows_of(np.flatnonzero(beyond)))
        for marks in (
            batch.columns_for((str(self.padding.mask), False)) if self.padding.mask else ()
        ):
            if marks.kind in ("int", "float"):
                hides, keeps = self.padding.disagreements(column, padded, marks)
                found.mark(("mask", "hides tokens"), column.rows[hides])
                found.mark(("mask", "keeps padding"), column.rows[keeps & ~hides])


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
