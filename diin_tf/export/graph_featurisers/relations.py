"""WordNet's relations in a graph.

A table of all related words would be large. So each lemma offers keys and wants keys, such as the
synsets above it and its own, and two words are related where one offers what the other wants.
"""

from collections.abc import Iterator, Sequence
from functools import cache
from typing import NamedTuple

import numpy as np
import tensorflow as tf

from diin_data.text import wordnet
from diin_data.text.relations import ANTONYM, CO_HYPONYM, SEVERAL, SYNONYM, lemma, links
from diin_tf.export.graph_featurisers.strings import (
    CharacterMap,
    frozen_integers,
    in_pair,
    lookup_table,
)

# A key is a synset's or a lemma's number times `_KINDS`, plus one of these.
_KINDS = 3
_SYNSET, _PARENT, _LEMMA = range(_KINDS)
_Entry = tuple[int, int]  # a key and a value: for a parent the synset below it, else the relation


class _Entries(NamedTuple):
    sentences: tf.Tensor
    positions: tf.Tensor
    lemmas: tf.Tensor
    keys: tf.Tensor
    values: tf.Tensor


class _EntryTable(tf.Module):
    """A list of entries for each lemma, and a last, empty one for all other words."""

    def __init__(self, lists: Sequence[Sequence[_Entry]]) -> None:
        super().__init__()
        self.starts = frozen_integers(np.cumsum([0, *map(len, lists), 0]))
        self.entries = frozen_integers(np.array([entry for row in lists for entry in row]))

    def __call__(self, lemmas: tf.Tensor) -> _Entries:
        """All entries of the tokens (sentences, length)."""
        flat, length = tf.reshape(lemmas, [-1]), lemmas.shape[1]
        spans = tf.ragged.range(tf.gather(self.starts, flat), tf.gather(self.starts, flat + 1))
        tokens, found = spans.value_rowids(), tf.gather(self.entries, spans.values)
        place = tokens // length, tokens % length
        return _Entries(*place, tf.gather(flat, tokens), *tf.unstack(found, axis=1))


class GraphRelations(tf.Module):
    def __init__(self, length: int) -> None:
        super().__init__()
        self.length = length
        rows, offered, wanted = _tables()
        self.lower = CharacterMap(str.lower)
        self.no_lemma = len(offered)
        self.lemmas = lookup_table(rows, self.no_lemma)
        self.offered, self.wanted = _EntryTable(offered), _EntryTable(wanted)

    def __call__(self, tokens: tf.Tensor) -> tf.Tensor:
        distinct, indices = tf.unique(tf.reshape(tokens, [-1]))
        common = self.lemmas.lookup(self.lower(distinct))
        lemmas = tf.where(common == self.no_lemma, self.lemmas.lookup(distinct), common)
        lemmas = tf.reshape(tf.gather(lemmas, indices), (-1, self.length))
        return self._relations(lemmas)

    def _relations(self, lemmas: tf.Tensor) -> tf.Tensor:
        sentences, length = tf.shape(lemmas, tf.int64)[0], self.length
        a, b = _joined(self.offered(lemmas), self.wanted(tf.roll(lemmas, sentences // 2, 0)))
        is_co_hyponym = (a.values != b.values) | (a.values == SEVERAL)
        codes = tf.where(
            a.keys % _KINDS == _PARENT, tf.where(is_co_hyponym, CO_HYPONYM, 0), a.values
        )
        codes = tf.where((a.lemmas == b.lemmas) & (codes != SYNONYM), 0, codes)

        # Of each relation the strongest finding counts, and a cell is the sum of its relations.
        cells = (a.sentences * length + a.positions) * length + b.positions
        distinct, groups = tf.unique(in_pair(cells, codes // CO_HYPONYM))
        strongest = tf.math.unsorted_segment_max(codes, groups, tf.size(distinct))
        sums = tf.math.unsorted_segment_sum(strongest, distinct // 2**32, sentences * length**2)
        return tf.reshape(sums, (-1, length, length))


def _joined(first: _Entries, second: _Entries) -> tuple[_Entries, _Entries]:
    """Every two entries that have the same sentence and key, side by side."""
    ours, theirs = in_pair(first.sentences, first.keys), in_pair(second.sentences, second.keys)
    order = tf.argsort(theirs)
    bounds = (tf.searchsorted(tf.gather(theirs, order), ours, side) for side in ("left", "right"))
    spans = tf.ragged.range(*bounds)
    return (
        _Entries(*(tf.gather(x, spans.value_rowids()) for x in first)),
        _Entries(*(tf.gather(x, tf.gather(order, spans.values)) for x in second)),
    )


@cache
def _tables() -> tuple[dict[str, int], list[list[_Entry]], list[list[_Entry]]]:
    """Each word's lemma, and what each lemma offers and wants."""
    names = {name: row for row, name in enumerate(sorted(wordnet.names()))}
    lemmas = {word: lemma(word) for word in sorted(wordnet.known_words() | names.keys())}

    def parents(name: str) -> Iterator[_Entry]:
        return ((n * _KINDS + _PARENT, below) for n, below in links(name).parents.items())

    def own_synsets(name: str) -> Iterator[_Entry]:
        return ((n * _KINDS + _SYNSET, SYNONYM) for n in sorted(links(name).synsets))

    def offered(name: str) -> Iterator[_Entry]:
        yield from (*parents(name), *own_synsets(name))
        yield from ((n * _KINDS + _SYNSET, value) for n, value in links(name).ancestors.items())
        antonyms = sorted(links(name).antonyms & names.keys())
        yield from ((names[other] * _KINDS + _LEMMA, ANTONYM) for other in antonyms)

    return (
        {word: names[name] for word, name in lemmas.items() if name in names},
        [list(offered(name)) for name in names],
        [[*parents(x), *own_synsets(x), (row * _KINDS + _LEMMA, 0)] for x, row in names.items()],
    )
