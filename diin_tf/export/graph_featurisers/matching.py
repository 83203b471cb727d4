"""Exact match in a graph, from tables of what `diin_data.text.matching` says of each word."""

from collections.abc import Iterable
from functools import cache

import numpy as np
import tensorflow as tf

from diin_data.text import wordnet
from diin_data.text.matching import NEGATIONS, accepted_stems, stem
from diin_tf.export.graph_featurisers.strings import frozen_integers, in_pair, lookup_table

_Entry = tuple[str, frozenset[str]]  # a word's stem, and the stems that it accepts


class GraphMatcher(tf.Module):
    """A word that is in neither WordNet nor the vocabulary matches only itself."""

    def __init__(self, vocabulary: Iterable[str]) -> None:
        super().__init__()
        entries = _wordnet_entries()
        entries = entries | _entries({*map(str.lower, vocabulary), *NEGATIONS} - entries.keys())
        stems = {name: i for i, name in enumerate(dict.fromkeys(s for s, _ in entries.values()))}
        # Inflections share a row. The last row is that of unknown words.
        rows = {entry: row for row, entry in enumerate(dict.fromkeys(entries.values()))}
        accepted = [
            sorted(stems[s] for s in these if s in stems and s != own) for own, these in rows
        ]
        self.stem_count = len(stems)
        self.rows = lookup_table({word: rows[entry] for word, entry in entries.items()}, len(rows))
        self.stems = frozen_integers([*(stems[own] for own, _ in rows), -1])
        self.synonyms = frozen_integers(np.concatenate(accepted))
        self.synonym_starts = frozen_integers(np.cumsum([0, *map(len, accepted), 0]))

    def __call__(self, lowered: tf.Tensor, indices: tf.RaggedTensor) -> tf.RaggedTensor:
        """Flags the tokens `lowered[indices]`, of all premises and then all hypotheses."""
        rows = self.rows.lookup(lowered)
        known_stems = tf.gather(self.stems, rows)
        stems = tf.where(known_stems < 0, self.stem_count + tf.unique(lowered).idx, known_stems)

        sentence, pairs = indices.value_rowids(), indices.nrows() // 2
        cut = indices.row_splits[pairs]
        premise, premise_pair = indices.values[:cut], sentence[:cut]
        hypothesis, hypothesis_pair = indices.values[cut:], sentence[cut:] - pairs

        # Each hypothesis token accepts its own stem, and those of its synonyms.
        token_rows = tf.gather(rows, hypothesis)
        spans = tf.ragged.range(*(tf.gather(self.synonym_starts, token_rows + i) for i in (0, 1)))
        accepted = tf.concat(
            [tf.gather(stems, hypothesis), tf.gather(self.synonyms, spans.values)], 0
        )
        owner = tf.concat([tf.range(tf.size(hypothesis, tf.int64)), spans.value_rowids()], 0)

        offered = in_pair(premise_pair, tf.gather(stems, premise))
        wanted = in_pair(tf.gather(hypothesis_pair, owner), accepted)
        hits = tf.math.unsorted_segment_sum(_is_in(wanted, offered), owner, tf.size(hypothesis))
        flags = tf.concat([_is_in(offered, wanted), hits], 0)

        # A negation's number is 1 or 2 in a premise, and the other way round in a hypothesis.
        number = sum(n * tf.cast(lowered == word, tf.int32) for n, word in enumerate(NEGATIONS, 1))
        first = in_pair(premise_pair, tf.gather(number, premise))
        second = in_pair(hypothesis_pair, 3 - tf.gather(number, hypothesis))
        flags += tf.concat([_is_in(first, second), _is_in(second, first)], 0)
        return indices.with_values(tf.minimum(flags, 1))


def spelling_matches(lowered: tf.Tensor, indices: tf.RaggedTensor) -> tf.RaggedTensor:
    """As `GraphMatcher`, but a word matches only itself."""
    pairs = indices.nrows() // 2
    words = tf.gather(tf.unique(lowered).idx, indices.values)
    keys = in_pair(indices.value_rowids() % tf.maximum(pairs, 1), words)
    cut = indices.row_splits[pairs]
    premise, hypothesis = keys[:cut], keys[cut:]
    return indices.with_values(
        tf.concat([_is_in(premise, hypothesis), _is_in(hypothesis, premise)], 0)
    )


def _is_in(keys: tf.Tensor, others: tf.Tensor) -> tf.Tensor:
    others = tf.unique(others).y
    numbers = tf.unique(tf.concat([others, keys], 0)).idx  # in the order of first appearance
    return tf.cast(numbers[tf.size(others) :] < tf.size(others), tf.int32)


def _entries(words: Iterable[str]) -> dict[str, _Entry]:
    return {word: (stem(word), accepted_stems(word)) for word in sorted(words)}


@cache
def _wordnet_entries() -> dict[str, _Entry]:
    return _entries(wordnet.known_words())
