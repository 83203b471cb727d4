"""The tables and the operations on text that the graph featurisers share."""

import sys
from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import cache

import numpy as np
import tensorflow as tf
from numpy.typing import ArrayLike

Entry = str | bytes | int

MOST_BYTES = 1 << 20  # that are read of a text
MARK = "\x01"  # no cleaned text has it
_FIRST_BYTES, _GROWTH = 1 << 12, 16
_SAME = "<same>"
_SPARE_TOKENS = 8  # the last tokens of a cut text may differ from those of the whole


def lookup_table(entries: Mapping[str, Entry], default: Entry) -> tf.lookup.StaticHashTable:
    keys, values = tf.constant(list(entries)), tf.constant(list(entries.values()))
    return tf.lookup.StaticHashTable(tf.lookup.KeyValueTensorInitializer(keys, values), default)


def frozen_integers(values: ArrayLike) -> tf.Variable:
    """A variable is stored once, where a constant is copied into each function that reads it."""
    return tf.Variable(np.array(values, np.int32), trainable=False)


def in_pair(pair: tf.Tensor, ids: tf.Tensor) -> tf.Tensor:
    """Keys that are equal only for the same id in the same pair."""
    return pair * 2**32 + tf.cast(ids, tf.int64)


def all_characters() -> Iterator[str]:
    yield from map(chr, range(0xD800))
    yield from map(chr, range(0xE000, sys.maxunicode + 1))  # after the surrogates


@cache
def tabulated(rule: Callable[[str], str], default: str | None) -> dict[str, str]:
    """Python's rule wherever it gives other than the default; None is the character itself."""
    return {
        character: result
        for character in all_characters()
        if (result := rule(character)) != (character if default is None else default)
    }


class CharacterMap(tf.Module):
    """Applies a Python function to each character. `tf.strings.lower` depends on the locale."""

    def __init__(self, rule: Callable[[str], str], default: str | None = None) -> None:
        super().__init__()
        self.keeps_others = default is None
        self.table = lookup_table(tabulated(rule, default), _SAME if default is None else default)

    def __call__(self, texts: tf.Tensor) -> tf.Tensor:
        parts = characters(texts)
        mapped = self.table.lookup(parts.values)
        if self.keeps_others:
            mapped = tf.where(mapped == _SAME, parts.values, mapped)
        return joined_rows(parts.with_values(mapped))


def joined_rows(rows: tf.RaggedTensor, separator: str = "") -> tf.Tensor:
    return tf.strings.unsorted_segment_join(
        rows.values, rows.value_rowids(), rows.nrows(), separator
    )


def substituted(texts: tf.Tensor, rules: Iterable[tuple[str, str]]) -> tf.Tensor:
    for pattern, replacement in rules:
        texts = tf.strings.regex_replace(texts, pattern, replacement)
    return texts


def bounded(texts: tf.Tensor, sizes: tf.Tensor | int = MOST_BYTES) -> tf.Tensor:
    start = tf.strings.substr(texts, tf.zeros_like(sizes), sizes)
    return tf.strings.unicode_transcode(start, "UTF-8", "UTF-8")  # mends a split character


def characters(texts: tf.Tensor) -> tf.RaggedTensor:
    return tf.strings.unicode_split(texts, "UTF-8")


def first_characters(texts: tf.Tensor, count: int) -> tf.Tensor:
    return tf.strings.substr(texts, 0, count, unit="UTF8_CHAR")


def last_characters(texts: tf.Tensor, count: int) -> tf.Tensor:
    start = tf.maximum(tf.strings.length(texts, unit="UTF8_CHAR") - count, 0)
    return tf.strings.substr(texts, start, tf.fill(tf.shape(start), count), unit="UTF8_CHAR")


def leading_part(
    texts: tf.Tensor, tokenize: Callable[[tf.Tensor], tf.RaggedTensor], needed: int
) -> tf.Tensor:
    """A start of each text that holds its first `needed` tokens, so that the rest costs nothing."""
    lengths = tf.strings.length(texts)

    def grow(sizes: tf.Tensor, undecided: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
        counts = tokenize(bounded(texts, tf.where(undecided, sizes, 0))).row_lengths()
        too_short = undecided & (counts < needed + _SPARE_TOKENS)
        sizes = tf.where(too_short, sizes * _GROWTH, sizes)
        return sizes, too_short & (lengths > sizes) & (sizes < MOST_BYTES)

    first = tf.fill(tf.shape(lengths), _FIRST_BYTES)
    sizes, _ = tf.while_loop(
        lambda _, undecided: tf.reduce_any(undecided), grow, (first, lengths > first)
    )
    return bounded(texts, sizes)
