"""A saved vocabulary: a plain list of tokens, and a JSON file beside it for the rest.

Keras and tf.lookup take every line of the list for a token, so it can have no header.
"""

from __future__ import annotations

import json
import os
from collections import Counter

import msgspec

from tfx_inspect.errors import InspectError, warn
from tfx_inspect.roles.tokens.vocabularies import SAVED_SUFFIX
from tfx_inspect.storage import files
from tfx_inspect.storage.output import atomic_output, check_outside_splits
from tfx_inspect.storage.reading import read_file
from tfx_inspect.vocab.tokenizing import UNKNOWN

FORMAT_VERSION = 1


class Saved(msgspec.Struct):
    """The JSON form of a vocabulary.

    Later releases may add fields, with defaults. `counts` is in the order of the ids.
    """

    lowercase: bool
    custom_tokenizer: bool
    splits: tuple[str, ...]
    counts: dict[str, int]


def write(saved: Saved, path: str | os.PathLike[str]) -> None:
    path = files.plain_path(path)
    if files.is_uri(path) or (os.path.exists(path) and not os.path.isfile(path)):
        raise InspectError(f"Cannot save a vocabulary as {path}. Give the path of a local file.")
    check_outside_splits(path)
    for token in saved.counts:
        if "\n" in token or "\r" in token:
            raise InspectError(
                f"Cannot save the token {token!r:.60}, since the file has one token a line. "
                "Have the tokenizer drop or rename line breaks."
            )
    settings = {"format_version": FORMAT_VERSION, **msgspec.to_builtins(saved)}
    with atomic_output(path) as tokens, atomic_output(path + SAVED_SUFFIX) as beside:
        tokens.write_bytes("".join(f"{token}\n" for token in saved.counts).encode())
        beside.write_bytes(f"{json.dumps(settings, ensure_ascii=False, indent=1)}\n".encode())


def read(path: str | os.PathLike[str]) -> Saved:
    path = files.plain_path(path).removesuffix(SAVED_SUFFIX)
    tokens, beside = _tokens_in(path), path + SAVED_SUFFIX
    if files.file_at(beside):
        saved = _settings_in(beside)
        doubt = tokens != list(saved.counts) and (
            f"{path} has changed since it was saved. Ids follow its lines as they are now, and "
            "new tokens have the count 0."
        )
    else:
        saved = Saved(all(token == token.lower() for token in tokens), False, (), {})
        doubt = (
            f"{beside} is missing, so all counts are 0, and lowercase={saved.lowercase} is a "
            "guess from the tokens. Keep the two files together."
        )
    if doubt:
        warn(doubt)
    saved.counts = {token: saved.counts.get(token, 0) for token in tokens}
    return saved


def _content(path: str) -> bytes:
    if not files.file_at(path):
        raise InspectError(f"There is no vocabulary file at {path}.")
    return read_file(path)


def _tokens_in(path: str) -> list[str]:
    try:
        # tf.lookup drops carriage returns too, and ends lines at nothing but a line feed.
        tokens = _content(path).decode().replace("\r", "").removesuffix("\n").split("\n")
    except UnicodeDecodeError:
        raise InspectError(f"{path} is not a vocabulary, since it is not UTF-8 text.") from None
    for token, times in Counter(tokens).items():
        if times > 1 or token in ("", UNKNOWN):
            what = f"the line {token!r:.60}" if token else "an empty line"
            raise InspectError(
                f"{path} has {what}{' more than once' if times > 1 else ''}. "
                "A vocabulary file lists each token once, with no line for padding or unknown "
                "tokens."
            )
    return tokens


def _settings_in(path: str) -> Saved:
    content = _content(path)
    try:
        plain = json.loads(content)
        version = msgspec.convert(plain, dict).get("format_version")
        if msgspec.convert(version, int) <= FORMAT_VERSION:
            return msgspec.convert(plain, Saved)
    except (ValueError, RecursionError, msgspec.ValidationError) as error:
        raise InspectError(
            f"{path} is damaged: {error}. Delete it to load the tokens without their counts."
        ) from error
    raise InspectError(f"{path} was saved by a later release. Upgrade tfx-inspect to open it.")
