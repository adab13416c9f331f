"""The text of an expression or a query, as DuckDB's own tokens."""

from __future__ import annotations

import re
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import duckdb

from tfx_inspect.errors import InspectError
from tfx_inspect.expressions.database import connection
from tfx_inspect.util.names import sql_name

# DuckDB ignores case, so names that differ only in that get this invisible mark, once or more.
MARK = "\u2063"

QUERY_STARTS = ("select", "from", "with", "pivot", "pivot_wider")

_PLAIN_NAME = re.compile(r"[A-Za-z_][A-Za-z0-9_]*")
_WORD = re.compile(r'"((?:[^"]|"")*)"|[\w$\x80-\U0010ffff]+')


class Token(NamedTuple):
    """A token and where it lies. A `word` is a name or a keyword, without its quotes."""

    start: int
    end: int
    word: str | None
    symbol: str | None


@dataclass(frozen=True)
class QueryText:
    """What the user wrote."""

    text: str

    @classmethod
    def of(cls, argument: str, text: object, example: str) -> QueryText:
        if not isinstance(text, str) or not text.strip():
            raise InspectError(f"{argument} must be text such as {example!r}, not {text!r:.60}.")
        if re.search("[\0\ud800-\udfff]", text):
            raise InspectError(f"{argument} holds a NUL or a byte that is not UTF-8: {text!r:.60}.")
        return cls(text)

    @cached_property
    def starts(self) -> list[tuple[int, str]]:
        """Where every token starts, with DuckDB's name for its kind, such as "string_const"."""
        data, starts = self.text.encode(), []
        start = previous = 0
        for offset, kind in duckdb.tokenize(self.text):
            start, previous = start + len(data[previous:offset].decode(errors="ignore")), offset
            starts.append((start, kind.name))
        return starts

    @cached_property
    def tokens(self) -> list[Token]:
        """Names, keywords and symbols. Literals and comments are left out."""
        tokens = []
        for start, kind in self.starts:
            if kind == "operator":
                tokens.append(Token(start, start + 1, None, self.text[start : start + 1]))
            elif kind in ("identifier", "keyword") and (word := _WORD.match(self.text, start)):
                name = word[0] if word[1] is None else word[1].replace('""', '"')
                tokens.append(Token(start, word.end(), name, None))
        return tokens

    @cached_property
    def words(self) -> frozenset[str]:
        return frozenset(token.word for token in self.tokens if token.word is not None)

    @cached_property
    def calls(self) -> set[Token]:
        """The words that a bracket follows, such as the names of functions."""
        pairs = zip(self.tokens, self.tokens[1:], strict=False)
        return {token for token, after in pairs if token.word and after.symbol == "("}

    def with_aliases(self, aliases: Mapping[str, str]) -> str:
        """The text with these names replaced, in just that case."""
        text = self.text
        for token in reversed(self.tokens):
            if token.word in aliases and self._is_name(token):
                text = text[: token.start] + sql_name(aliases[str(token.word)]) + text[token.end :]
        return text

    def _is_name(self, token: Token) -> bool:
        if self.text[token.start] == '"':
            return True
        reserved = "from duckdb_keywords() where keyword_category = 'reserved' and keyword_name = ?"
        with connection() as database:
            found = database.execute(reserved, [str(token.word).lower()]).fetchall()
        return not found and token not in self.calls


def without_needless_quotes(expression: str) -> str:
    """The same expression, as a person would write it."""
    for token in reversed(QueryText(expression).tokens):
        word = token.word or ""
        if _PLAIN_NAME.fullmatch(word) and duckdb.tokenize(word)[0][1].name == "identifier":
            expression = expression[: token.start] + word + expression[token.end :]
    return expression
