"""The token of each id: from a list of lines, a `tokenizer.json` or a SentencePiece model."""

from __future__ import annotations

import functools
import importlib
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from tfx_inspect.errors import InspectError
from tfx_inspect.sources.companions import companion_bytes, companion_lines
from tfx_inspect.storage import files

SAVED_SUFFIX = ".info.json"  # It lies beside a vocabulary that we saved, whose ids start at 2.
_RESERVED = ["[PAD]", "[UNK]"]
_UNKNOWN = ("[unk]", "<unk>", "_unk", "[oov]", "<oov>", "<unknown>", "@@unknown@@")
_FIRST_IDS = 4  # Where the special tokens of a home-made vocabulary lie.
_SPECIAL = re.compile(r"|<.+>|\[.+\]|@@.+@@|_*(?i:pad|padding|eos)_*")

_NUMBER = r"(?:[-+]?[\d.]+(?:[eE][-+]?\d+)?|-?inf)"
# A count or a score may follow the token. Transform puts it first.
_LINE_FORMS = [
    re.compile(form, re.DOTALL)
    for form in (rf"(.*)\t{_NUMBER}", rf"{_NUMBER}[ \t](.*)", rf"(.*) {_NUMBER}")
]


@dataclass(frozen=True)
class TokenTable:
    """The tokens in the order of their ids. `decode` is a library's own way of joining them."""

    pieces: Sequence[str]
    decode: Callable[[list[int]], str] | None = None

    def piece(self, id_: int) -> str:
        return self.pieces[id_] if 0 <= id_ < len(self.pieces) else f"<id {id_}>"

    def id_of(self, *spellings: str) -> int | None:
        """That of a special token, which is among the first or the last."""
        count = len(self.pieces)
        ids = [*range(min(count, 128)), *range(max(count - 512, 0), count)]
        return next((id_ for id_ in ids if self.pieces[id_].lower() in spellings), None)

    @property
    def unknown(self) -> int | None:
        """The id of the token for unknown words. A bare `unk` further on is a word piece."""
        bare = (id_ for id_, piece in enumerate(self.pieces[:_FIRST_IDS]) if piece.lower() == "unk")
        return next(bare, self.id_of(*_UNKNOWN))

    def is_word(self, id_: int | None) -> bool:
        """Whether the id is that of an ordinary token, and no special one such as `[SEP]`."""
        is_known = id_ is not None and 0 <= id_ < len(self.pieces)
        return is_known and not _SPECIAL.fullmatch(self.pieces[id_ or 0])

    def text(self, ids: list[int]) -> str:
        if self.decode and all(0 <= id_ < len(self.pieces) for id_ in ids):
            return self.decode(ids)
        pieces = list(map(self.piece, ids))
        if not self._marks_spaces:
            return " ".join(pieces).replace(" ##", "").replace("@@ ", "")
        marked = (f" {each} " if re.fullmatch(r"<.+>", each) else each for each in pieces)
        return " ".join(re.sub("[▁Ġ]", " ", "".join(marked)).split())

    @functools.cached_property
    def _marks_spaces(self) -> bool:
        return 10 * sum(piece.startswith(("▁", "Ġ")) for piece in self.pieces) > len(self.pieces)


def read_tokens(path: str) -> TokenTable:
    """The vocabulary at a path. It is read again only once the file has changed."""
    file = files.file_at(path)
    return _read(path, file and (file.location, file.size, file.version))


@functools.lru_cache(maxsize=8)
def _read(path: str, _state: object) -> TokenTable:
    if path.lower().endswith(".json"):
        return _through(
            "tokenizers", path, "tokenizer.json of the tokenizers library", _of_tokenizer
        )
    if path.lower().endswith((".model", ".spm")):
        return _through("sentencepiece", path, "SentencePiece model", _of_sentencepiece)
    lines = companion_lines(path)
    if files.file_at(path + SAVED_SUFFIX):
        return TokenTable([*_RESERVED, *lines])
    for form in _LINE_FORMS:
        if all(map(form.fullmatch, lines)):
            return TokenTable([form.sub(r"\1", line, count=1) for line in lines])
    return TokenTable(lines)


def _through(
    name: str, path: str, what: str, read: Callable[[Any, bytes], TokenTable]
) -> TokenTable:
    content = companion_bytes(path)
    try:
        library = importlib.import_module(name)
    except ImportError:
        raise InspectError(f"Reading {path} needs {name}, from the tokenizers extra.") from None
    try:
        return read(library, content)
    except Exception as error:  # The tokenizers library raises the bare class.
        raise InspectError(f"{path} is no {what}: {str(error).strip()[:200]}.") from None


def _of_tokenizer(library: Any, content: bytes) -> TokenTable:
    tokenizer = library.Tokenizer.from_str(content.decode("utf-8-sig"))
    if hasattr(tokenizer, "compile"):  # From version 1 on, only that form decodes.
        tokenizer = tokenizer.compile()
    tokens = {id_: token for token, id_ in tokenizer.get_vocab().items()}
    pieces = [tokens.get(id_, "") for id_ in range(max(tokens) + 1)]
    return TokenTable(pieces, lambda ids: tokenizer.decode(ids, skip_special_tokens=False))


def _of_sentencepiece(library: Any, content: bytes) -> TokenTable:
    model = library.SentencePieceProcessor()
    model.LoadFromSerializedProto(content)
    return TokenTable(
        [model.IdToPiece(id_) for id_ in range(model.GetPieceSize())], model.DecodeIds
    )
