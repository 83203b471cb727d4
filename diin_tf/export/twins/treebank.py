from collections.abc import Mapping, Sequence
from typing import Any

import tensorflow as tf

from diin_tf.engine.micro_batches import Batch
from diin_tf.export.twins.base import by_side, check_same_size
from diin_tf.export.twins.matching import GraphMatcher, spelling_matches
from diin_tf.export.twins.strings import CharacterMap, characters, lookup_table
from diin_tf.export.twins.tagger import GraphTagger
from diin_tf.export.twins.words import WordTwin
from preprocessing.featurisers.treebank import TAG_IDS, TreebankFeaturiser
from preprocessing.reading.columns import SENTENCES
from preprocessing.reading.pairs import Pair
from preprocessing.text.tokenizer import RULES
from preprocessing.vocabulary import PADDING, UNKNOWN

_MATCHED_TOKENS = 500  # at least so many of a sentence can match, though most are then cropped
_MOST_BYTES_IN_A_CHARACTER = 4


class TreebankTwin(WordTwin):
    """Its `serving_default` takes tokens, tags and matches, which the caller may have already."""

    def __init__(self, featuriser: TreebankFeaturiser) -> None:
        super().__init__(featuriser)
        vocabulary = featuriser.vocabulary
        self.characters = lookup_table(vocabulary.character_ids | {"": PADDING}, UNKNOWN)
        self.tags = lookup_table(TAG_IDS | {"": PADDING}, UNKNOWN)
        if featuriser.tags or featuriser.exact_match:
            self.lower = CharacterMap(str.lower)
        if featuriser.tags:
            self.tagger = GraphTagger()
        if featuriser.exact_match:
            by_meaning = featuriser.matches_by_meaning
            self.matcher = GraphMatcher(vocabulary.words) if by_meaning else spelling_matches
            self.tokens_needed = max(featuriser.length, _MATCHED_TOKENS)

    def tokenize(self, texts: tf.Tensor) -> tf.RaggedTensor:
        texts = " " + texts + " "
        for pattern, replacement in RULES:
            texts = tf.strings.regex_replace(texts, pattern, replacement)
        return tf.strings.split(texts)

    def compute(self, tokens: tf.RaggedTensor) -> Batch:
        featuriser, parts = self.featuriser, {"tokens": self.padded(tokens)}
        distinct, indices = tf.unique(tokens.values)
        indices = tokens.with_values(indices)
        lowered = self.lower(distinct) if featuriser.tags or featuriser.exact_match else None
        if featuriser.tags:
            parts["tags"] = self.tagger(distinct, lowered, indices, featuriser.length)
        if featuriser.exact_match:
            parts["match"] = self.padded(self.matcher(lowered, indices))
        return self.ids(parts)

    def ids(self, parts: Mapping[str, tf.Tensor]) -> Batch:
        """From tokens, tags and matches of the shape (sentences, length)."""
        featuriser, tokens = self.featuriser, parts["tokens"]
        is_real = tf.cast(tokens != "", tf.int32)
        arrays = {"length": tf.reduce_sum(is_real, axis=1), "words": self.word_ids(tokens)}
        if featuriser.chars:
            width = featuriser.chars_per_word
            starts = tf.strings.substr(tokens, 0, width * _MOST_BYTES_IN_A_CHARACTER)
            distinct, indices = tf.unique(tf.reshape(starts, [-1]))
            spelled = self.characters.lookup(characters(distinct).to_tensor(shape=(None, width)))
            shape = (-1, featuriser.length, width)
            arrays["chars"] = tf.reshape(tf.gather(spelled, indices), shape)
        if featuriser.tags:
            arrays["tags"] = self.tags.lookup(parts["tags"]) * is_real
        if featuriser.exact_match:
            arrays["match"] = parts["match"] * is_real
        return arrays

    @property
    def request_signature(self) -> dict[str, tf.TensorSpec]:
        return {
            f"{side}_{part}": tf.TensorSpec([None, None], dtype, f"{side}_{part}")
            for side in SENTENCES
            for part, dtype in self._request_parts.items()
        }

    @property
    def _request_parts(self) -> dict[str, tf.DType]:
        tags = {"tags": tf.string} if self.featuriser.tags else {}
        match = {"match": tf.int32} if self.featuriser.exact_match else {}
        return {"tokens": tf.string, **tags, **match}

    def from_request(self, inputs: Mapping[str, tf.Tensor]) -> Batch:
        def fitted(rows: tf.Tensor) -> tf.Tensor:
            return self.padded(tf.RaggedTensor.from_tensor(rows[:, : self.featuriser.length]))

        check_same_size(inputs)
        inputs = self.visible(inputs)
        parts = {
            part: tf.concat([fitted(inputs[f"{side}_{part}"]) for side in SENTENCES], 0)
            for part in self._request_parts
        }
        return self.finished(by_side(self.ids(parts)))

    @staticmethod
    def request(featuriser: TreebankFeaturiser, pairs: Sequence[Pair]) -> dict[str, list[Any]]:
        def padded(rows: Sequence[Sequence[Any]], padding: str | int) -> list[list[Any]]:
            kept = [list(map(type(padding), row[: featuriser.length])) for row in rows]
            width = max([1, *map(len, kept)])  # an empty row would leave JSON without a type
            return [row + [padding] * (width - len(row)) for row in kept]

        tokens, inputs = featuriser.tokenize(pairs), {}
        matches = featuriser.match_flags(tokens) if featuriser.exact_match else None
        for side in SENTENCES:
            inputs[f"{side}_tokens"] = padded(tokens[side], "")
            if featuriser.tags:
                tags = featuriser.tag_names([getattr(pair, side) for pair in pairs])
                inputs[f"{side}_tags"] = padded(tags, "")
            if matches:
                inputs[f"{side}_match"] = padded(matches[side], 0)
        return inputs
