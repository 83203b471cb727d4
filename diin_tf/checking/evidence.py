"""Chooses the sentences of the sources that a claim is judged against."""

import re
from bisect import bisect_right
from collections.abc import Callable, Iterator, Sequence
from itertools import accumulate
from typing import NamedTuple

import numpy as np

from diin_data.documents import Document, Sentence
from diin_data.documents.document import in_one_text
from diin_data.text.caching import cached_property
from diin_data.text.words import PRONOUN
from diin_tf.checking.model import Reader
from diin_tf.checking.relevance import WordIndex
from diin_tf.checking.terms import shared_words, terms

_LONGEST_PASSAGE = 100  # words; a longer sentence is indexed as windows
_WORD = re.compile(r"\S{1,12}")  # a longer run counts as several, so that any text can be cut
_MOST_QUERY_WORDS = 200
_COVERED_WEIGHT = 0.3  # what is left of a word's weight once a chosen passage has it
_HEADING_WEIGHT = 0.6  # of a word that only a passage's heading or lead-in has
_NEIGHBOUR_SHARE = 0.2  # of a passage's relevance: a paraphrase may lean on the sentence beside it
_LEAST_RELEVANCE = 0.06  # of a further passage, as a share of the first one's
_LEAST_NEW_SHARE = 0.12  # of the claim, that a further passage adds where sentences are few
_LENGTH_PENALTY = 0.002  # for each word: of two passages with the same words, the shorter is closer
_MOST_MISFITS = 8  # so many passages may prove too long before the search ends
_MOST_PREDECESSORS = 3
_MOST_CONTEXT = 3  # headings and lead-ins of one passage
_SHORTEST_COPY = 3  # words
_STEP_NUMBER = re.compile(r"^\d{1,2} (?=[A-Z])")


class Passage(NamedTuple):
    """A sentence, or a window of a long one."""

    source: int
    sentence: Sentence


class Query(NamedTuple):
    claim: str
    context: Sequence[tuple[str, float]] = ()  # further texts, each with the weight of its words
    under: str = ""  # the claim's nearest heading or lead-in


class Search(NamedTuple):
    """How well each passage covers each word of a query."""

    query: Query
    coverage: np.ndarray  # (words, passages)
    weights: np.ndarray
    scores: np.ndarray  # of the passages
    own_scores: np.ndarray  # by the claim's words alone


class EvidenceIndex:
    """Sources that are indexed once, for any number of claims."""

    def __init__(self, sources: Sequence[Document], reader: Reader) -> None:
        self.sources, self._reader = sources, reader
        self.passages = [
            Passage(number, window)
            for number, source in enumerate(sources)
            for sentence in source.said
            if sentence.kind != "table header"
            for window in _windows(sentence, _LONGEST_PASSAGE)
        ]
        self._sizes: dict[str, int] = {}

    @cached_property
    def words(self) -> WordIndex:
        return WordIndex([p.sentence.text for p in self.passages], self._reader.word_statistics)

    def search(self, query: Query) -> Search:
        shares = dict.fromkeys(terms(query.claim), 1.0)
        for text, share in query.context:
            shares |= {word: max(share, shares.get(word, 0)) for word in terms(text)}
        words = list(shares)[:_MOST_QUERY_WORDS]
        own, weights = self.words.coverage(words)
        coverage = np.maximum(own, _HEADING_WEIGHT * own[:, self._context].max(axis=2))
        weights = weights * [shares[word] for word in words]
        own_weights = weights * [shares[word] == 1 for word in words]
        scores = np.array([weights, own_weights]) @ coverage * self._brevity
        return Search(query, coverage, weights, *scores)

    def select(
        self,
        search: Search,
        max_tokens: int,
        respelled: Callable[[str], str],
        source: int | None = None,
    ) -> list[Passage]:
        """The passages to read, of one source or all, the most relevant first. All, if all fit."""
        is_open = np.array([source in (None, passage.source) for passage in self.passages], bool)
        if not is_open.any():
            return []

        def size(number: int) -> int:
            return self.size(respelled(self.passages[number].sentence.closed))

        most = self._reader.premise_sentences or max_tokens
        best = int(np.where(is_open, search.scores, -1).argmax())
        if size(best) > max_tokens:
            return [self._best_window(self.passages[best], search.query.claim, max_tokens)]
        if self._is_copy(search.query, best):  # sentences like it would only mislead
            is_open[:] = False
            is_open[best : best + 1 + self._is_qualified(best)] = True
        elif is_open.sum() <= most:
            ranked = [n for n in np.argsort(-search.scores, kind="stable").tolist() if is_open[n]]
            if all(total <= max_tokens for total in accumulate(map(size, ranked))):
                return self._closest_first(search, ranked)
        return self._closest_first(search, self._covering(search, is_open, size, max_tokens, most))

    def _closest_first(self, search: Search, numbers: list[int]) -> list[Passage]:
        """The context helps to find evidence, but what decides has the claim's own words."""
        closest = max(numbers, key=search.own_scores.__getitem__)
        return [self.passages[number] for number in dict.fromkeys([closest, *numbers])]

    def size(self, text: str) -> int:
        """In tokens. Measured before another word, so that a space counts if letters are tokens."""
        if text not in self._sizes:
            self._sizes[text] = self._reader.count_tokens(f"{text} x") - self._size_of_x
        return self._sizes[text]

    def in_context(self, number: int) -> list[Passage]:
        """A passage, and those that it cannot be understood without."""
        needed = dict.fromkeys([*self._with_predecessors(number), *self._context[number].tolist()])
        return [self.passages[n] for n in needed]

    def _covering(
        self, search: Search, is_open: np.ndarray, size: Callable[[int], int], room: int, most: int
    ) -> list[int]:
        """Each next passage covers most of the claim, where covered words count for less.

        It brings the sentence that its pronoun refers to, and its headings and lead-ins.
        """
        _, coverage, weights, scores, _ = search
        has_few = self._reader.premise_sentences is not None
        chosen, above = dict[int, None](), dict[int, None]()
        covered, beside = np.zeros((len(weights), 1), np.float32), np.zeros(len(scores))
        least, misfits = _LEAST_RELEVANCE * scores[is_open].max(), 0
        while is_open.any() and misfits < _MOST_MISFITS and len(chosen) < most:
            gains = weights @ np.maximum(coverage - covered, 0)
            worth = (gains + _COVERED_WEIGHT * (scores / self._brevity - gains)) * self._brevity
            worth = np.where(is_open, worth + beside, -1)
            number = int(worth.argmax())
            adds_little = has_few and gains[number] < _LEAST_NEW_SHARE * weights.sum()
            if chosen and (worth[number] <= least or adds_little):
                break
            for needed in self._with_predecessors(number):
                is_open[needed] = False
                if needed in chosen or needed in above or self._repeats(needed, chosen):
                    continue
                # Under its heading, "Price: $10" cannot pass for the price of something else.
                context = dict.fromkeys(self._context[needed].tolist())
                new = [n for n in context if n != needed and n not in chosen and n not in above]
                if has_few:
                    new = [n for n in new if self.passages[n].sentence.text.endswith(":")]
                cost = size(needed) + sum(map(size, new))
                if cost > room and not chosen:
                    new, cost = [], size(needed)
                if cost > room or len(chosen) == most or self._overlaps(needed, chosen):
                    misfits += 1
                    break
                room, chosen[needed] = room - cost, None
                above |= dict.fromkeys(new)
                covered = np.maximum(covered, coverage[:, [needed]])
            for other in () if has_few else (number - 1, number + 1):
                if 0 <= other < len(scores) and self._is_prose_beside(number, other):
                    beside[other] = max(beside[other], _NEIGHBOUR_SHARE * max(gains[number], 0))
        return [*chosen, *above]

    def _is_prose_beside(self, number: int, other: int) -> bool:
        a, b = self.passages[number], self.passages[other]
        return a.source == b.source and a.sentence.kind == b.sentence.kind == "text"

    def _repeats(self, number: int, chosen: dict[int, None]) -> bool:
        sentence = self.passages[number].sentence
        others = (self.passages[other].sentence for other in chosen)
        return any(s.text == sentence.text and s.context == sentence.context for s in others)

    def _overlaps(self, number: int, chosen: dict[int, None]) -> bool:
        """Windows overlap by half."""
        pairs = [(n, n + 1) for n in (number - 1, number) if n in chosen or n + 1 in chosen]
        windows = ((self.passages[a], self.passages[b]) for a, b in pairs)
        return any(a.source == b.source and a.sentence.end > b.sentence.start for a, b in windows)

    def _is_copy(self, query: Query, number: int) -> bool:
        """But for case, a stop and a step's number, and under a like heading or lead-in."""
        sentence = self.passages[number].sentence
        own, found = (
            _STEP_NUMBER.sub("", t).casefold().rstrip(".!") for t in (query.claim, sentence.text)
        )
        if own != found or len(own.split()) < _SHORTEST_COPY:
            return False
        above = " ".join(other.text for other in sentence.context)
        return not above or shared_words(query.under, above) == 1

    def _is_qualified(self, number: int) -> bool:
        """Whether the next sentence speaks of it, as "This applies only to ..." does."""
        after = self.passages[number + 1 : number + 2]
        return any(
            p.source == self.passages[number].source and re.match(PRONOUN, p.sentence.text)
            for p in after
        )

    def _with_predecessors(self, number: int) -> Iterator[int]:
        yield number
        for before in range(number - 1, max(number - _MOST_PREDECESSORS, 0) - 1, -1):
            has_pronoun = re.match(PRONOUN, self.passages[before + 1].sentence.text)
            if not has_pronoun or self.passages[before].source != self.passages[number].source:
                return
            yield before

    def _best_window(self, passage: Passage, claim: str, max_tokens: int) -> Passage:
        windows = list(_windows(passage.sentence, max_tokens, self.size))
        index = WordIndex([window.text for window in windows], self._reader.word_statistics)
        coverage, weights = index.coverage(list(dict.fromkeys(terms(claim))))
        return Passage(passage.source, windows[(weights @ coverage).argmax()])

    @cached_property
    def _context(self) -> np.ndarray:
        """For each passage, the nearest of its headings and lead-ins, or else itself."""
        numbers = {passage.sentence: number for number, passage in enumerate(self.passages)}
        rows = []
        for number, (_, sentence) in enumerate(self.passages):
            above = [*sentence.headings[-2:], *sentence.nearest_lead_ins]
            found = [numbers[s] for s in above if s in numbers]
            rows.append(([number] * _MOST_CONTEXT + found)[-_MOST_CONTEXT:])
        return np.array(rows, np.intp).reshape(-1, _MOST_CONTEXT)

    @cached_property
    def _brevity(self) -> np.ndarray:
        return 1 / (1 + _LENGTH_PENALTY * self.words.sizes)

    @cached_property
    def _size_of_x(self) -> int:
        return self._reader.count_tokens("x")


def in_order(passages: Sequence[Passage]) -> list[Passage]:
    return sorted(passages, key=lambda passage: (passage.source, passage.sentence.start))


def premise_of(passages: Sequence[Passage]) -> str:
    return in_one_text([passage.sentence for passage in in_order(passages)])


def _windows(
    sentence: Sentence, most: int, size: Callable[[str], int] = lambda _: 1
) -> Iterator[Sentence]:
    """Runs of its words that fit and overlap by half, or itself."""
    words = list(_WORD.finditer(sentence.text))
    totals, first, end = [0, *accumulate(size(word[0]) for word in words)], 0, 0
    if totals[-1] <= most:
        yield sentence
        return
    while end < len(words):
        end = max(bisect_right(totals, totals[first] + most) - 1, first + 1)
        yield sentence.part(words[first].start(), words[end - 1].end())
        first += max((end - first) // 2, 1)
