"""Sentence pairs to padded arrays, from the text and a vocabulary alone."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from preprocessing import nltk_data
from preprocessing.characters import ALPHABETS, cleaned, letters_and_digits, lowered
from preprocessing.matching import exact_matches
from preprocessing.reading.columns import SENTENCES
from preprocessing.reading.pairs import Pair, Sentence
from preprocessing.tokens import TAGS, treebank_tags, treebank_tokens
from preprocessing.vocabulary import FIRST_ID, PADDING, UNKNOWN, Vocabulary

Arrays = dict[str, np.ndarray]

TAG_IDS = {tag: index for index, tag in enumerate(TAGS, 1)}  # 0 is padding, 1 unknown


@dataclass(frozen=True)
class FeatureSet:
    """Which features a model reads. Only Treebank tokens have characters, tags and matches."""

    tokenizer: str
    length: int
    ignore_parses: bool = False
    chars_per_word: int = 0  # 0 for no character feature
    tags: bool = False
    exact_match: bool = False
    alphabet: str = "full"

    @property
    def has_words(self) -> bool:
        return self.tokenizer != "characters"

    @property
    def nltk_resources(self) -> list[str]:
        return [nltk_data.TAGGER] * self.tags + [nltk_data.WORDNET] * self.exact_match

    def tokens(self, sentence: Sentence) -> Sequence[str]:
        """All the sentence's positions, before cropping."""
        if self.tokenizer == "treebank":
            return treebank_tokens(sentence, self.ignore_parses)
        if self.tokenizer == "alphanumeric":
            return cleaned(sentence.text, letters_and_digits).split()
        return cleaned(sentence.text, lowered)

    def analyse(self, pair: Pair) -> Iterator[tuple[str, dict[str, Sequence]]]:
        """For each side: all its `tokens`, and the `tags` and `match` flags of those kept."""
        sentences = (pair.premise, pair.hypothesis)
        tokens = [self.tokens(sentence) for sentence in sentences]
        matches = exact_matches(*tokens) if self.exact_match else None
        for index, side in enumerate(SENTENCES):
            parts: dict[str, Sequence] = {"tokens": tokens[index]}
            if self.tags:
                parts["tags"] = treebank_tags(sentences[index], self.ignore_parses, self.length)
            if matches:
                parts["match"] = matches[index][: self.length]
            yield side, parts


class Featuriser:
    """Gives a model's inputs, and for each pair its `label` and some counts.

    The counts are `cropped` (0 or 1), `tokens`, `unknown_tokens` and `all_known`: whether every
    word has a vector.
    """

    def __init__(self, features: FeatureSet, vocabulary: Vocabulary) -> None:
        self.features = features
        self.vocabulary = vocabulary
        self._letters = {c: i for i, c in enumerate(ALPHABETS[features.alphabet])}
        self._spelling = lru_cache(maxsize=2**16)(self._spell)

    @property
    def sizes(self) -> dict[str, int]:
        """The sizes of the features, as a model's arguments. Those that are absent are 0."""
        features, vocabulary = self.features, self.vocabulary
        return {
            "length": features.length,
            "word_count": FIRST_ID + len(vocabulary.words) if features.has_words else 0,
            "char_count": FIRST_ID + len(vocabulary.characters) if features.chars_per_word else 0,
            "chars_per_word": features.chars_per_word,
            "tag_count": len(TAGS) * features.tags,
            "exact_match": features.exact_match,
            "alphabet_size": 0 if features.has_words else len(self._letters),
        }

    def empty(self, count: int) -> Arrays:
        sizes, length = self.sizes, self.features.length
        offered = {
            "length": (True, (), np.int32),
            "words": (sizes["word_count"], (length,), np.int32),
            "chars": (
                sizes["char_count"],
                (length, sizes["chars_per_word"]),
                np.min_scalar_type(sizes["char_count"]),
            ),
            "tags": (sizes["tag_count"], (length,), np.uint8),
            "match": (sizes["exact_match"], (length,), np.uint8),
            "one_hot": (sizes["alphabet_size"], (length, sizes["alphabet_size"]), np.uint8),
        }
        inputs = {
            f"{side}_{name}": np.zeros((count, *shape), dtype)
            for side in SENTENCES
            for name, (is_used, shape, dtype) in offered.items()
            if is_used
        }
        counts = ("label", "cropped", "tokens", "unknown_tokens")
        return (
            inputs
            | {n: np.zeros(count, np.int32) for n in counts}
            | {"all_known": np.ones(count, bool)}
        )

    def __call__(self, pairs: Sequence[Pair]) -> Arrays:
        arrays = self.empty(len(pairs))
        for row, pair in enumerate(pairs):
            arrays["label"][row] = pair.label
            for side, parts in self.features.analyse(pair):
                self._fill(arrays, row, side, parts)
        return arrays

    def _fill(self, arrays: Arrays, row: int, side: str, parts: dict[str, Sequence]) -> None:
        tokens = parts["tokens"][: self.features.length]
        count = len(tokens)
        arrays[f"{side}_length"][row] = count
        arrays["cropped"][row] |= len(parts["tokens"]) > count
        arrays["tokens"][row] += count
        if not self.features.has_words:
            positions = [i for i, c in enumerate(tokens) if c in self._letters]
            letters = [self._letters[tokens[i]] for i in positions]
            arrays[f"{side}_one_hot"][row, positions, letters] = 1
            arrays["unknown_tokens"][row] += count - len(positions) - tokens.count(" ")
            return
        ids = [self.vocabulary.word_ids.get(token, UNKNOWN) for token in tokens]
        arrays[f"{side}_words"][row, :count] = ids
        arrays["unknown_tokens"][row] += ids.count(UNKNOWN)
        arrays["all_known"][row] &= self.vocabulary.with_vector.issuperset(parts["tokens"])
        if self.features.chars_per_word and tokens:
            arrays[f"{side}_chars"][row, :count] = [self._spelling(token) for token in tokens]
        if "tags" in parts:
            arrays[f"{side}_tags"][row, :count] = [TAG_IDS.get(t, UNKNOWN) for t in parts["tags"]]
        if "match" in parts:
            arrays[f"{side}_match"][row, :count] = parts["match"]

    def _spell(self, token: str) -> np.ndarray:
        width = self.features.chars_per_word
        ids = [self.vocabulary.character_ids.get(c, UNKNOWN) for c in token[:width]]
        return np.array(ids + [PADDING] * (width - len(ids)), np.int32)
