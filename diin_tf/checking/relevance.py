"""How well each passage of a text covers the words of a hypothesis."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from diin_data.text.words import FUNCTION_WORD_WEIGHT, FUNCTION_WORDS
from diin_data.vocabulary import UNKNOWN, Vocabulary
from diin_tf.checking.terms import stem, terms

_COMMON_RANK = 50  # words that are commoner than this weigh next to nothing
_UNKNOWN_RANK = 100_000
_SAME_STEM = 0.95  # the similarity of "visit" and "visited"
_SAME_START, _START_LETTERS = 0.8, 5  # of "refund" and "refundable"


class WordStatistics(NamedTuple):
    """What a model knows of some words, if anything."""

    unit_vectors: np.ndarray | None = None  # zeros for an unknown word
    ranks: np.ndarray | None = None  # by frequency, the commonest first


def word_statistics(
    vocabulary: Vocabulary,
    word_vectors: Callable[[list[int]], np.ndarray],
    words: Sequence[str],
) -> WordStatistics:
    """From a model's word table, whose rows `word_vectors` gives."""
    find = vocabulary.word_ids.get
    ids = np.array([find(word) or find(word.title(), UNKNOWN) for word in words], np.int32)
    vectors = word_vectors(ids.tolist())
    norms = np.maximum(np.linalg.norm(vectors, axis=1), 1e-6)
    # A vocabulary keeps the order of its vectors file, which lists the commonest words first.
    ranks = np.where(ids == UNKNOWN, _UNKNOWN_RANK, ids) if vocabulary.with_vector else None
    return WordStatistics(vectors * ((ids != UNKNOWN) / norms)[:, None], ranks)


class WordIndex:
    """The words of some passages. Its memory, and a query's time, are linear in their number."""

    def __init__(
        self, passages: Sequence[str], statistics: Callable[[Sequence[str]], WordStatistics]
    ) -> None:
        self._statistics = statistics
        self._numbers = numbers = {"": 0}  # in every passage, so that none is empty
        rows = [
            [0, *{numbers.setdefault(word, len(numbers)) for word in terms(text)}]
            for text in passages
        ]
        self.sizes = np.array([len(row) - 1 for row in rows])  # in distinct words
        self._starts = np.cumsum([0, *map(len, rows)])[:-1]
        self._words = np.array([number for row in rows for number in row], np.int32)
        self._vectors = statistics(list(numbers)).unit_vectors
        self._by_stem, self._by_start = defaultdict(list), defaultdict(list)
        for word, number in numbers.items():
            self._by_stem[stem(word)].append(number)
            self._by_start[_start(word)].append(number)

    def has(self, word: str) -> bool:
        """In any of its forms."""
        return stem(word) in self._by_stem

    def coverage(self, words: Sequence[str]) -> tuple[np.ndarray, np.ndarray]:
        """(words, passages) from 0 to 1, and each word's weight."""
        best = np.zeros((len(words), len(self.sizes)), np.float32)
        if not words:
            return best, np.zeros(0)
        vectors, ranks = self._statistics(words)
        for row, word in enumerate(words):
            if vectors is None and not self.has(word) and _start(word) not in self._by_start:
                continue
            similarity = np.zeros(len(self._numbers), np.float32)
            similarity[self._by_start.get(_start(word), [])] = _SAME_START
            if vectors is not None:
                similarity = np.maximum(similarity, self._vectors @ vectors[row]).clip(
                    0, _SAME_STEM
                )
            similarity[self._by_stem.get(stem(word), [])] = _SAME_STEM
            similarity[self._numbers.get(word, 0)] = 1
            similarity[0] = 0
            best[row] = np.maximum.reduceat(similarity[self._words], self._starts)
        # Squared, so that loose likenesses do not add up to a real match.
        return best**2, self._weights(words, ranks, np.sum(best >= _SAME_STEM, axis=1))

    def _weights(
        self, words: Sequence[str], ranks: np.ndarray | None, counts: np.ndarray
    ) -> np.ndarray:
        """Rare words weigh more: those that few passages have, and those late in the vocabulary."""
        weights = np.log1p((len(self.sizes) + 1) / (counts + 0.5))
        if ranks is not None:
            return weights * np.log1p(ranks / _COMMON_RANK)
        return weights * [FUNCTION_WORD_WEIGHT if w in FUNCTION_WORDS else 1 for w in words]


def _start(word: str) -> str:
    """A stem for any language that inflects at the end."""
    return word if word[:1].isdigit() else word[:_START_LETTERS]
