"""Tokens to ids with TensorFlow ops.

TensorFlow's own Unicode tables differ from Python's, and its lower-casing stops at a NUL. So the
graph works on code points, with tables taken from the code that `encode` runs.
"""

from __future__ import annotations

import functools
import sys
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import tensorflow as tf

from tfx_inspect.roles.text.tokens import tokenize
from tfx_inspect.vocab.tokenizing import FIRST_ID, PADDING_ID, UNKNOWN_ID

# A character's role. Whether a capital sigma ends a word depends on the nearest characters on
# each side that are not SKIPPED.
_SEPARATOR, _UNCASED, _CASED, _SKIPPED = range(4)


@dataclass(frozen=True)
class _Tables:
    """From `starts[i]` on, code points have `roles[i]`, and `shifts[i]` lowers their case."""

    starts: np.ndarray
    roles: np.ndarray
    shifts: np.ndarray
    expansions: dict[str, str]  # Capitals whose lower case is several characters, such as İ.


def graph_encoder(tokens: Sequence[str], lowercase: bool) -> Callable[[Any], Any]:
    """A function from a string tensor to ids, made of TensorFlow ops alone."""
    with tf.init_scope():
        ids = tf.range(FIRST_ID, FIRST_ID + len(tokens), dtype=tf.int64)
        initializer = tf.lookup.KeyValueTensorInitializer(tf.constant(tokens, tf.string), ids)
        table = tf.lookup.StaticHashTable(initializer, UNKNOWN_ID)

    def encode(texts: Any) -> tuple[Any, Any]:
        spaced = _spaced(texts, lowercase)
        places, found, _ = tf.raw_ops.StringSplit(input=spaced, delimiter=" ", skip_empty=True)
        return table.lookup(found), places[:, 0]

    return functools.partial(_padded_ids, encode)


def python_encoder(encode_one: Callable[[bytes], list[int]]) -> Callable[[Any], Any]:
    """As `graph_encoder`, but calling back into Python."""

    def in_python(texts: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        rows = [encode_one(text) for text in texts]
        owners = np.repeat(np.arange(len(rows), dtype=np.int64), np.fromiter(map(len, rows), int))
        return np.array([number for row in rows for number in row], np.int64), owners

    def encode(texts: Any) -> tuple[Any, Any]:
        ids, owners = tf.numpy_function(in_python, [texts], [tf.int64, tf.int64], stateful=False)
        return tf.ensure_shape(ids, [None]), tf.ensure_shape(owners, [None])

    return functools.partial(_padded_ids, encode)


def _padded_ids(encode: Callable[[Any], tuple[Any, Any]], column: Any) -> Any:
    """`encode` takes a vector of strings, and gives all ids and the string that each is from."""
    if isinstance(column, tf.SparseTensor):
        column = _lists_as_texts(tf.sparse.to_dense(column, "", validate_indices=False))
    elif isinstance(column, tf.RaggedTensor):
        column = _lists_as_texts(column.to_tensor(""))
    elif (column.shape.rank or 0) > 1 and column.shape[-1] == 1:
        column = tf.squeeze(column, -1)  # As TextVectorization does.
    texts = tf.reshape(column, [-1])
    ids, owners = encode(texts)
    count = tf.size(texts, tf.int64)
    rows = tf.RaggedTensor.from_value_rowids(ids, owners, count, validate=False)
    padded = rows.to_tensor(PADDING_ID)
    shaped = tf.reshape(padded, tf.concat([tf.shape(column), tf.shape(padded)[1:]], 0))
    return tf.ensure_shape(shaped, column.shape.concatenate([None]))


def _lists_as_texts(lists: Any) -> Any:
    joined = tf.strings.reduce_join(lists, axis=-1, separator=" ")
    return tf.strings.regex_replace(joined, " +$", "")


def _spaced(texts: Any, lowercase: bool) -> Any:
    """The texts with a space for each character that is no part of a token."""
    tables = _tables()
    # The added space keeps one text's last letter apart from the next one's first.
    decoded = tf.strings.unicode_decode(texts + " ", "UTF-8", errors="replace")
    points = decoded.values
    runs = tf.searchsorted(tables.starts, points, side="right") - 1
    roles = tf.gather(tables.roles, runs)
    if lowercase:
        points = _with_final_sigmas(points + tf.gather(tables.shifts, runs), points, roles)
    points = tf.where(roles == _SEPARATOR, ord(" "), points)
    spaced = tf.strings.unicode_encode(decoded.with_values(points), "UTF-8")
    for capital, lower in tables.expansions.items() if lowercase else ():
        spaced = tf.strings.regex_replace(spaced, capital, lower)
    return spaced


def _with_final_sigmas(lowered: Any, points: Any, roles: Any) -> Any:
    places = tf.where(roles != _SKIPPED)
    cased = tf.pad(tf.gather_nd(roles, places), [[1, 1]]) == _CASED
    final = (tf.gather_nd(points, places) == ord("Σ")) & cased[:-2] & ~cased[2:]
    at = tf.boolean_mask(places, final)
    return tf.tensor_scatter_nd_update(lowered, at, tf.fill(tf.shape(at)[:1], ord("ς")))


@functools.cache
def _tables() -> _Tables:
    roles, shifts = np.zeros((2, sys.maxunicode + 1), np.int32)
    expansions = {}
    everything = "".join(map(chr, range(sys.maxunicode + 1)))
    for character in "".join(tokenize(everything, lowercase=False)):
        point, lower = ord(character), character.lower()
        if f"{character}Σ".lower()[-1] == "ς":
            roles[point] = _CASED
        else:
            roles[point] = _SKIPPED if f"A{character}Σ".lower()[-1] == "ς" else _UNCASED
        if len(lower) > 1:
            expansions[character] = lower
        elif lower != character:
            shifts[point] = ord(lower) - point
    changes = (np.diff(roles, prepend=-1) != 0) | (np.diff(shifts, prepend=0) != 0)
    starts = np.flatnonzero(changes).astype(np.int32)
    return _Tables(starts, roles[starts], shifts[starts], expansions)
