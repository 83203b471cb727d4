"""The perceptron tagger in a graph. `diin_data.text.tagger` states its features."""

from collections.abc import Mapping
from functools import cache

import numpy as np
import tensorflow as tf

from diin_data.text import tagger
from diin_data.text.tagger import REACH, SUFFIX_LENGTH
from diin_data.text.tokenizer import BRACKETS
from diin_tf.export.graph_featurisers.strings import (
    all_characters,
    first_characters,
    last_characters,
    lookup_table,
)

# NLTK's weights have three decimals, so one integer holds a weight and its tag's number.
_PRECISION, _TAG_SLOTS = 1000, 64


class GraphTagger(tf.Module):
    def __init__(self) -> None:
        super().__init__()
        model = tagger.english_tagger()
        self.tag_names = tuple(model.tags)
        self.weights = lookup_table(_packed_weights(), "")
        self.fixed = lookup_table(model.fixed, "")
        self.round_brackets = lookup_table(tagger.ROUND_BRACKETS, "")
        self.bracket_names = lookup_table(BRACKETS, "")

    def __call__(
        self, distinct: tf.Tensor, lowered: tf.Tensor, indices: tf.RaggedTensor, length: int
    ) -> tf.Tensor:
        """The tags (sentences, length) of the tokens `distinct[indices]`."""
        columns = self._columns(distinct, lowered)
        positions = self._positions(indices, tf.size(distinct), length)
        counts = tf.minimum(tf.cast(indices.row_lengths(), tf.int32), length)

        def tag_next(at: tf.Tensor, tags: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
            """Tags position `at` of the sentences whose token there has no fixed tag."""
            rows = tf.where((tags[:, at] == "") & (at - REACH < counts))[:, 0]

            def value(column: str, offset: int) -> tf.Tensor:
                if column == "tag":
                    return tf.gather(tags[:, at + offset], rows)
                return tf.gather(columns[column], tf.gather(positions[:, at + offset], rows))

            features = [
                tf.strings.join([tf.fill(tf.shape(rows), name), *(value(*p) for p in parts)], " ")
                for name, parts in tagger.FEATURES.items()
            ]
            cells = tf.stack([rows, tf.fill(tf.shape(rows), tf.cast(at, rows.dtype))], axis=1)
            return at + 1, tf.tensor_scatter_nd_update(tags, cells, self._best(tf.stack(features)))

        end = REACH + tf.reduce_max(tf.pad(counts, [[0, 1]]))
        start = REACH, tf.gather(columns["tag"], positions)
        _, tags = tf.while_loop(lambda at, _: at < end, tag_next, start)
        return _translated(tags[:, REACH : REACH + length], self.bracket_names)

    def _columns(self, tokens: tf.Tensor, lowered: tf.Tensor) -> dict[str, tf.Tensor]:
        """What the features read of each token, and then of the markers before and after a text."""
        lowered = tf.where(self.round_brackets.lookup(tokens) == "", lowered, tokens)
        tokens, words = (_translated(texts, self.round_brackets) for texts in (tokens, lowered))
        for pattern, name in reversed(tagger.word_classes(_digits())):
            words = tf.where(tf.strings.regex_full_match(tokens, pattern), name, words)
        words = tf.concat([words, tagger.WORDS_BEFORE, tagger.WORDS_AFTER], 0)
        return {
            "token_suffix": last_characters(tokens, SUFFIX_LENGTH),
            "token_initial": first_characters(tokens, 1),
            "word": words,
            "word_suffix": last_characters(words, SUFFIX_LENGTH),
            "tag": tf.concat([self.fixed.lookup(tokens), tagger.TAGS_BEFORE, [""] * REACH], 0),
        }

    def _positions(self, indices: tf.RaggedTensor, markers: tf.Tensor, length: int) -> tf.Tensor:
        """Each sentence's rows in the columns, between those of the markers."""
        tokens = indices.to_tensor(shape=(None, length + REACH))
        past_end = tf.range(length + REACH) - tf.cast(indices.row_lengths(), tf.int32)[:, None]
        tokens = tf.where(past_end < 0, tokens, markers + REACH + tf.minimum(past_end, REACH - 1))
        before = tf.broadcast_to(markers + tf.range(REACH), (tf.shape(tokens)[0], REACH))
        return tf.ensure_shape(tf.concat([before, tokens], 1), (None, length + 2 * REACH))

    def _best(self, features: tf.Tensor) -> tf.Tensor:
        """(features, tokens) -> each token's tag."""
        count = len(self.tag_names)
        packed = self.weights.lookup(tf.reshape(features, [-1]))
        numbers = tf.io.decode_raw(packed, tf.int32, fixed_length=4 * count)
        token = tf.range(tf.size(packed)) % tf.shape(features)[1]
        # This sums in float64, feature by feature, and so rounds as NLTK does.
        scores = tf.math.unsorted_segment_sum(
            tf.cast(numbers // _TAG_SLOTS, tf.float64) / _PRECISION,
            token[:, None] * count + numbers % _TAG_SLOTS,
            tf.shape(features)[1] * count,
        )
        return tf.gather(self.tag_names, tf.argmax(tf.reshape(scores, (-1, count)), axis=1))


def _translated(texts: tf.Tensor, table: tf.lookup.StaticHashTable) -> tf.Tensor:
    found = table.lookup(texts)
    return tf.where(found == "", texts, found)


@cache
def _digits() -> str:
    return "".join(filter(str.isdigit, all_characters()))


@cache
def _packed_weights() -> Mapping[str, bytes]:
    """For each feature, its weights other than zero, each packed with its tag's number."""
    model = tagger.english_tagger()
    whole = np.round(model.weights * _PRECISION).astype("<i4")
    packed = whole * _TAG_SLOTS + np.arange(len(model.tags), dtype="<i4")
    return {name: packed[row][whole[row] != 0].tobytes() for name, row in model.rows.items()}
