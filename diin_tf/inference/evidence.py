"""Chooses the part of a long premise that a hypothesis is judged against."""

import re
from bisect import bisect_right
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from itertools import accumulate
from typing import Literal, NamedTuple

import numpy as np

from preprocessing.reading.pairs import Pair, Sentence
from preprocessing.text.sentences import split_sentences
from preprocessing.vocabulary import UNKNOWN, Vocabulary

LongPremise = Literal["crop", "split"]

_MOST_SENTENCES_KEPT_TOGETHER = 2
_MOST_HYPOTHESIS_WORDS = 200
_COMMON_RANK = 50  # words that are commoner than this weigh next to nothing
_UNKNOWN_RANK = 100_000


class TokenBudget(NamedTuple):
    """How many tokens a premise may have, and how the model counts them."""

    max_tokens: int
    count: Callable[[Sentence], int]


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


def with_best_part(
    pair: Pair, budget: TokenBudget, describe: Callable[[Sequence[str]], WordStatistics]
) -> Pair:
    """The pair with its premise's most relevant part. A short premise that fits stays whole."""
    sentences = split_sentences(pair.premise.text)
    is_short = len(sentences) <= _MOST_SENTENCES_KEPT_TOGETHER
    if is_short and budget.count(pair.premise) <= budget.max_tokens:
        return pair
    parts = [part for sentence in sentences for part in _windows(sentence, budget)]
    relevance = _relevance(parts, pair.hypothesis.text, describe)
    return replace(pair, premise=Sentence(parts[int(relevance.argmax())]))


def _windows(sentence: str, budget: TokenBudget) -> Iterator[str]:
    """The sentence if it fits, and else runs of its words that fit and overlap by half."""
    if budget.count(Sentence(sentence)) <= budget.max_tokens:
        yield sentence
        return
    words = list(re.finditer(r"\S+", sentence))
    # Measured before another word, so that the space counts where the tokens are characters.
    sizes = (budget.count(Sentence(f"{word[0]} x")) - 1 for word in words)
    offsets, start, end = [0, *accumulate(sizes)], 0, 0
    while end < len(words):
        end = max(bisect_right(offsets, offsets[start] + budget.max_tokens) - 1, start + 1)
        yield sentence[words[start].start() : words[end - 1].end()]
        start += max((end - start) // 2, 1)


def _words(text: str) -> list[str]:
    """As in the vocabulary, "wasn't" is two words. "wasn" would count as a very rare one."""
    return re.findall(r"\w+(?=n't)|n't|\w+", text.lower().replace("’", "'"))


def _relevance(
    parts: Sequence[str], hypothesis: str, describe: Callable[[Sequence[str]], WordStatistics]
) -> np.ndarray:
    """Sums each hypothesis word's best cosine to a word of the part. Rare words weigh more."""
    numbers: dict[str, int] = {}
    wanted, *offered = (
        [numbers.setdefault(word, len(numbers)) for word in _words(text)]
        for text in (hypothesis, *parts)
    )
    wanted = wanted[:_MOST_HYPOTHESIS_WORDS]
    if not wanted:
        return np.zeros(len(parts))
    similarity = np.zeros((len(wanted), len(numbers)), np.float32)
    vectors, ranks = describe(list(numbers))
    if vectors is not None:
        similarity = vectors[wanted] @ vectors.T
    similarity[range(len(wanted)), wanted] = 1  # also for a word without a vector
    best = np.array([similarity[:, words].max(axis=1, initial=0) for words in offered])
    parts_with_word = np.sum(best == 1, axis=0)
    if ranks is None:  # the inverse document frequency, with the premise's parts as the documents
        weights = np.log((len(parts) + 1) / (parts_with_word + 0.5))
    else:  # an unknown word counts as rare, unless many parts have it
        weights = np.log1p(ranks[wanted] / _COMMON_RANK)
        weights /= np.where(ranks[wanted] == _UNKNOWN_RANK, parts_with_word.clip(min=1), 1)
    return best**2 @ weights  # squared, so that loose likenesses do not add up to a real match
