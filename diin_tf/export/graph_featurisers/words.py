"""The featurisers that cut text into words."""

from collections.abc import Callable, Mapping, Sequence
from typing import TypeVar

import tensorflow as tf

from diin_data.featurisers.words import (
    BUCKETS,
    HASHED_CHARACTERS,
    AlphanumericFeaturiser,
    TreebankFeaturiser,
    WordFeaturiser,
)
from diin_data.reading.names import SENTENCES
from diin_data.reading.pairs import Pair
from diin_data.text.characters import letters_and_digits
from diin_data.text.tokenizer import BRACKETS, RULES
from diin_data.vocabulary import PADDING, UNKNOWN
from diin_tf.engine.micro_batches import Batch
from diin_tf.export.graph_featurisers.base import GraphFeaturiser, of_same_size
from diin_tf.export.graph_featurisers.cleaning import GraphFamiliarity
from diin_tf.export.graph_featurisers.features import Rows, graph_feature_class
from diin_tf.export.graph_featurisers.strings import (
    CharacterMap,
    first_characters,
    lookup_table,
    substituted,
)
from diin_tf.inference.backend import Request

Words = TypeVar("Words", bound=WordFeaturiser)
_LONGEST_WORD = 256  # bounds the memory that one token can cost


class GraphWordFeaturiser(GraphFeaturiser[Words]):
    def __init__(self, featuriser: Words) -> None:
        super().__init__(featuriser)
        self.words = lookup_table(featuriser.vocabulary.word_ids | {"": PADDING}, UNKNOWN)
        if featuriser.unknown_words == "lower":
            self.lower = CharacterMap(str.lower)
        if featuriser.clean_text:
            self.familiarity = GraphFamiliarity(featuriser.familiarity)

    def token_ids(self, tokens: tf.Tensor) -> Batch:
        return {"words": self._word_ids(tokens)}

    def is_cropped(self, tokens: tf.RaggedTensor) -> tf.Tensor:
        if self.featuriser.unknown_words != "skip":
            return super().is_cropped(tokens)
        kept = tf.math.count_nonzero(self._word_ids(self.padded(tokens)) > UNKNOWN, axis=1)
        return (tokens.row_lengths() > self.featuriser.length) | (kept > self.featuriser.max_tokens)

    def is_mostly_unknown(self, premise: tf.Tensor, hypothesis: tf.Tensor) -> tf.Tensor:
        flags = self.familiarity.is_mostly_unknown(tf.concat([premise, hypothesis], 0))
        flags &= self.featuriser.doubts_unknown
        return tf.logical_or(*tf.split(flags, 2))

    def _word_ids(self, tokens: tf.Tensor) -> tf.Tensor:
        """Of padded tokens (sentences, length)."""
        ids = self.words.lookup(tokens)
        if not self.featuriser.hashes_words:
            return ids
        unknown = tf.where(ids == UNKNOWN)
        words = tf.gather_nd(tokens, unknown)
        if self.featuriser.unknown_words == "lower":
            words = self.lower(first_characters(words, _LONGEST_WORD))
        starts = first_characters(words, HASHED_CHARACTERS)
        codes = tf.strings.unicode_decode(starts, "UTF-8").to_tensor(
            shape=(None, HASHED_CHARACTERS)
        )
        totals = tf.reduce_sum(codes * tf.range(1, HASHED_CHARACTERS + 1), axis=1)
        hashed = self.words.lookup(tf.gather(BUCKETS, totals % len(BUCKETS)))
        found = self.words.lookup(words)
        return tf.tensor_scatter_nd_update(ids, unknown, tf.where(found == UNKNOWN, hashed, found))

    def finished(self, batch: Batch) -> Batch:
        for side in SENTENCES if self.featuriser.moves_tokens else ():
            batch = self._with_tokens_moved(batch, side)
        return batch

    def _with_tokens_moved(self, batch: Batch, side: str) -> Batch:
        featuriser, batch = self.featuriser, dict(batch)
        markers, length, words = featuriser.marker_ids, featuriser.length, batch[f"{side}_words"]
        is_left_out = words <= (UNKNOWN if featuriser.unknown_words == "skip" else PADDING)
        left_out = tf.cast(is_left_out, tf.int32)
        counts = tf.minimum(length - tf.reduce_sum(left_out, axis=1), featuriser.max_tokens)

        # Each new position reads an old one, or else a row of zeros after the last.
        ranks = tf.range(length) - len(markers[:1])
        kept = tf.gather(tf.argsort(left_out, stable=True), tf.maximum(ranks, 0), axis=1)
        sources = tf.where((ranks >= 0) & (ranks < counts[:, None]), kept, length)
        for name, spec in featuriser.inputs.items():
            for axis in (axis for axis, of in enumerate(spec.cropped_by, 1) if of == side):
                padding = [(0, int(index == axis)) for index in range(1 + len(spec.shape))]
                padded = tf.pad(batch[name], padding)
                batch[name] = tf.gather(padded, sources, axis=axis, batch_dims=1)
        lengths = batch[f"{side}_length"] = counts + len(markers)
        for marker, place in zip(markers, (0, lengths - 1), strict=False):
            batch[f"{side}_words"] += marker * tf.one_hot(place, length, dtype=tf.int32)
        return batch


class GraphAlphanumericFeaturiser(GraphWordFeaturiser[AlphanumericFeaturiser]):
    def __init__(self, featuriser: AlphanumericFeaturiser) -> None:
        super().__init__(featuriser)
        self.clean = CharacterMap(letters_and_digits, default="")

    def tokenize(self, texts: tf.Tensor) -> tf.RaggedTensor:
        return tf.strings.split(self.clean(texts))


class GraphTreebankFeaturiser(GraphWordFeaturiser[TreebankFeaturiser]):
    """Its `serving_default` takes tokens, tags and matches, which the caller may have already."""

    def tokenize(self, texts: tf.Tensor) -> tf.RaggedTensor:
        return tf.strings.split(substituted(" " + texts + " ", RULES))

    @property
    def request_signature(self) -> dict[str, tf.TensorSpec]:
        return {
            f"{side}_{part}": tf.TensorSpec([None, None], dtype, f"{side}_{part}")
            for side in SENTENCES
            for part, dtype in self._request_parts.items()
        }

    @property
    def _request_parts(self) -> dict[str, tf.DType]:
        dtypes = {name: feature.annotation_dtype for name, feature in self.features.items()}
        return {"tokens": tf.string} | {name: dtype for name, dtype in dtypes.items() if dtype}

    def from_request(self, inputs: Mapping[str, tf.Tensor]) -> Batch:
        inputs = of_same_size(inputs)
        inputs = self.visible(inputs)
        parts = {
            part: tf.concat([self._fitted(inputs[f"{side}_{part}"]) for side in SENTENCES], 0)
            for part in self._request_parts
        }
        return self.arrays(_until_empty(parts["tokens"]), parts)

    def _fitted(self, rows: tf.Tensor) -> tf.Tensor:
        return self.padded(tf.RaggedTensor.from_tensor(rows[:, : self.featuriser.length]))

    def requested_hypotheses(self, inputs: Mapping[str, tf.Tensor]) -> tf.Tensor:
        tokens = _until_empty(self._fitted(inputs["hypothesis_tokens"]))
        texts = tf.strings.reduce_join(tokens, axis=1, separator=" ")
        return tf.strings.regex_replace(texts, "|".join(BRACKETS.values()), "")

    @staticmethod
    def request(featuriser: TreebankFeaturiser, pairs: Sequence[Pair]) -> Request:
        def padded(rows: Rows, dtype: tf.DType) -> list[list[str | int]]:
            kind: Callable[..., str | int] = str if dtype == tf.string else int
            kept = [list(map(kind, row[: featuriser.length])) for row in rows]
            # What a batcher adds to a full row is cropped, by older exports too.
            return [row + [kind()] * (featuriser.length - len(row)) for row in kept]

        pairs = list(map(featuriser.visible, pairs))
        inputs: Request = {
            f"{s}_tokens": padded(x, tf.string) for s, x in featuriser.tokenize(pairs).items()
        }
        for feature in featuriser.features:
            if dtype := (kind := graph_feature_class(feature)).annotation_dtype:
                for side, rows in kind.request(feature, featuriser, pairs).items():
                    inputs[f"{side}_{feature.name}"] = padded(rows, dtype)
        return inputs


def _until_empty(tokens: tf.Tensor) -> tf.Tensor:
    """A sentence ends at its first "". TensorFlow Serving pads with a request's first token."""
    has_ended = tf.cumsum(tf.cast(tokens == "", tf.int32), axis=1) > 0
    return tf.where(has_ended, "", tokens)
