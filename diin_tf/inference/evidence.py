"""Chooses the part of a long premise that a hypothesis is judged against."""

import re
from bisect import bisect_right
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from itertools import accumulate
from typing import Literal

import numpy as np

from preprocessing.featurisers import Featuriser
from preprocessing.reading.pairs import Pair, Sentence
from preprocessing.text.tokenizer import split_sentences
from preprocessing.vocabulary import UNKNOWN

LongPremise = Literal["crop", "split"]
WordVectors = Callable[[Sequence[int]], np.ndarray | None]

_MOST_SENTENCES_KEPT_TOGETHER = 2
_MOST_HYPOTHESIS_WORDS = 200


def with_evidence(pair: Pair, featuriser: Featuriser, word_vectors: WordVectors) -> Pair:
    """The pair with its premise's most relevant part. A short premise that fits stays whole."""
    sentences = split_sentences(pair.premise.text)
    is_short = len(sentences) <= _MOST_SENTENCES_KEPT_TOGETHER
    if is_short and len(featuriser.tokens(pair.premise)) <= featuriser.length:
        return pair
    parts = [part for sentence in sentences for part in _windows(sentence, featuriser)]
    relevance = _relevance(parts, pair.hypothesis.text, featuriser, word_vectors)
    return replace(pair, premise=Sentence(parts[int(relevance.argmax())]))


def _windows(sentence: str, featuriser: Featuriser) -> Iterator[str]:
    """The sentence if it fits, and else runs of its words that fit and overlap by half."""
    if len(featuriser.tokens(Sentence(sentence))) <= featuriser.length:
        yield sentence
        return
    words = list(re.finditer(r"\S+", sentence))
    # Measured before another word, so that the space counts where the tokens are characters.
    sizes = (len(featuriser.tokens(Sentence(f"{word[0]} x"))) - 1 for word in words)
    offsets, start, end = [0, *accumulate(sizes)], 0, 0
    while end < len(words):
        end = max(bisect_right(offsets, offsets[start] + featuriser.length) - 1, start + 1)
        yield sentence[words[start].start() : words[end - 1].end()]
        start += max((end - start) // 2, 1)


def _relevance(
    parts: Sequence[str], hypothesis: str, featuriser: Featuriser, word_vectors: WordVectors
) -> np.ndarray:
    """Sums each hypothesis word's best cosine to a word of the part. Rare words weigh more."""
    numbers: dict[str, int] = {}
    wanted, *offered = (
        [numbers.setdefault(word, len(numbers)) for word in re.findall(r"\w+", text.lower())]
        for text in (hypothesis, *parts)
    )
    wanted = wanted[:_MOST_HYPOTHESIS_WORDS]
    if not wanted:
        return np.zeros(len(parts))
    find = featuriser.vocabulary.word_ids.get
    ids = np.array([find(word) or find(word.title(), UNKNOWN) for word in numbers], np.int32)
    similarity = np.zeros((len(wanted), len(numbers)), np.float32)
    if (vectors := word_vectors(ids.tolist())) is not None:
        norms = np.maximum(np.linalg.norm(vectors, axis=1), 1e-6)
        vectors = vectors * ((ids != UNKNOWN) / norms)[:, None]
        similarity = vectors[wanted] @ vectors.T
    similarity[range(len(wanted)), wanted] = 1  # also for a word without a vector
    best = np.array([similarity[:, words].max(axis=1, initial=0) for words in offered])
    # The inverse document frequency, with the premise's parts as the documents.
    weights = np.log((len(parts) + 1) / (np.sum(best == 1, axis=0) + 0.5))
    return best @ weights
