"""An export's inputs: how a request is built, and how the graph turns it into features."""

import sys
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import tensorflow as tf

from preprocessing.characters import ALPHABETS, letters_and_digits, lowered
from preprocessing.features import TAG_IDS, FeatureSet
from preprocessing.reading.columns import SENTENCES
from preprocessing.reading.pairs import Pair
from preprocessing.vocabulary import PADDING, UNKNOWN, Vocabulary

RECORD = "assets.extra/export.json"
VOCABULARY = "assets.extra/vocabulary.json"


def signature(features: FeatureSet) -> dict[str, tf.TensorSpec]:
    """Raw text, except for Treebank tokens, tags and matches, which need NLTK."""
    if features.tokenizer != "treebank":
        return {side: tf.TensorSpec([None], tf.string, side) for side in SENTENCES}
    parts = {"tokens": tf.string}
    parts |= {"tags": tf.string} if features.tags else {}
    parts |= {"match": tf.int32} if features.exact_match else {}
    return {
        f"{side}_{part}": tf.TensorSpec([None, None], dtype, f"{side}_{part}")
        for side in SENTENCES
        for part, dtype in parts.items()
    }


def request(features: FeatureSet, pairs: Sequence[Pair]) -> dict[str, list[Any]]:
    inputs: dict[str, list[Any]] = {name: [] for name in signature(features)}
    if features.tokenizer != "treebank":
        return {side: [getattr(pair, side).text for pair in pairs] for side in inputs}
    for pair in pairs:
        for side, parts in features.analyse(pair):
            for part, values in parts.items():
                kept = values[: features.length]
                inputs[f"{side}_{part}"].append(list(map(int, kept) if part == "match" else kept))
    for name, rows in inputs.items():
        # An empty row would leave JSON without a type.
        width = max([1, *map(len, rows)])
        for row in rows:
            row += [0 if name.endswith("match") else ""] * (width - len(row))
    return inputs


class GraphFeaturiser(tf.Module):
    """`Featuriser` in TensorFlow's operations. As a module it tracks its lookup tables."""

    def __init__(self, features: FeatureSet, vocabulary: Vocabulary) -> None:
        super().__init__()
        self.features = features
        if features.has_words:
            self.words = _table({"": PADDING, **vocabulary.word_ids}, UNKNOWN)
        if features.tokenizer == "treebank":
            self.characters = _table({"": PADDING, **vocabulary.character_ids}, UNKNOWN)
            self.tags = _table({"": PADDING, **TAG_IDS}, UNKNOWN)
        elif features.tokenizer == "alphanumeric":
            self.rule = _rule_table(letters_and_digits, default="")
        else:
            # Any character outside the alphabet is a zero row, whichever it is.
            alphabet = ALPHABETS[features.alphabet]
            self.letters = _table({letter: i for i, letter in enumerate(alphabet)}, -1)

            def known(character: str) -> str:
                return "".join(c if c in alphabet or c == " " else "#" for c in lowered(character))

            self.rule = _rule_table(known, default="#")

    def __call__(self, inputs: Mapping[str, tf.Tensor]) -> dict[str, tf.Tensor]:
        return {
            f"{side}_{name}": tensor
            for side in SENTENCES
            for name, tensor in self._sentence(inputs, side).items()
        }

    def _sentence(self, inputs: Mapping[str, tf.Tensor], side: str) -> dict[str, tf.Tensor]:
        features = self.features
        if features.tokenizer == "treebank":
            tokens = self._padded(inputs[f"{side}_tokens"])
        else:
            characters = tf.strings.unicode_split(inputs[side], "UTF-8")
            text = tf.strings.strip(tf.strings.reduce_join(self.rule.lookup(characters), axis=1))
            split = tf.strings.split(text) if features.has_words else _characters(text)
            tokens = split.to_tensor("", shape=(None, features.length))

        is_real = tf.cast(tokens != "", tf.int32)
        arrays = {"length": tf.reduce_sum(is_real, axis=1)}
        if not features.has_words:
            size = len(ALPHABETS[features.alphabet])
            one_hot = tf.one_hot(self.letters.lookup(tokens), size, dtype=tf.int32)
            return arrays | {"one_hot": one_hot}
        arrays["words"] = self.words.lookup(tokens)
        if width := features.chars_per_word:
            spelled = _characters(tf.reshape(tokens, [-1])).to_tensor("", shape=(None, width))
            shape = (-1, features.length, width)
            arrays["chars"] = tf.reshape(self.characters.lookup(spelled), shape)
        if features.tags:
            arrays["tags"] = self.tags.lookup(self._padded(inputs[f"{side}_tags"])) * is_real
        if features.exact_match:
            arrays["match"] = self._padded(inputs[f"{side}_match"]) * is_real
        return arrays

    def _padded(self, rows: tf.Tensor) -> tf.Tensor:
        length = self.features.length
        ragged = tf.RaggedTensor.from_tensor(rows)
        return tf.ensure_shape(ragged.to_tensor(shape=(None, length)), (None, length))


def _characters(texts: tf.Tensor) -> tf.RaggedTensor:
    return tf.strings.unicode_split(texts, "UTF-8")


def _table(entries: Mapping[str, Any], default: Any) -> tf.lookup.StaticHashTable:
    keys, values = tf.constant(list(entries)), tf.constant(list(entries.values()))
    return tf.lookup.StaticHashTable(tf.lookup.KeyValueTensorInitializer(keys, values), default)


def _rule_table(rule: Callable[[str], str], default: str) -> tf.lookup.StaticHashTable:
    """Python's rule for every code point. `tf.strings.lower` differs, and depends on the locale."""
    surrogates = range(0xD800, 0xE000)
    everything = (chr(point) for point in range(sys.maxunicode + 1) if point not in surrogates)
    return _table({c: result for c in everything if (result := rule(c)) != default}, default)
