"""Chooses the sentences of a long text that a hypothesis is judged against."""

import html
import re
from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import accumulate, pairwise
from typing import Literal, NamedTuple

import numpy as np

from diin_data.reading.pairs import Sentence
from diin_data.text.blocks import Kind
from diin_data.text.caching import cached_property
from diin_data.text.cleaning import clean
from diin_data.text.sentences import sentence_spans
from diin_data.text.tables import row_in_words
from diin_data.text.words import PRONOUN
from diin_tf.inference.relevance import WordIndex, WordStatistics

LongPremise = Literal["crop", "split"]

_LONGEST_PASSAGE = 120  # words; a longer sentence is indexed as windows
_COVERED_WEIGHT = 0.3  # what is left of a word's weight once a chosen passage has it
_LEAST_RELEVANCE = 0.1  # of a further passage, as a share of the first one's
_LEAST_NEW_SHARE = 0.12  # of the hypothesis, that a further passage adds where sentences are few
_LENGTH_PENALTY = 0.002  # for each word: of two passages with the same words, the shorter is closer
_MOST_MISFITS = 8  # so many passages may prove too long before the search ends
_MOST_PREDECESSORS = 3


class TokenBudget(NamedTuple):
    """How long a premise may be, and how the model counts its tokens."""

    max_tokens: int
    count: Callable[[Sentence], int]
    max_sentences: int | None = None  # for a model that was trained on few at a time


class Passage(NamedTuple):
    """A sentence, or a window of a long one: `sources[source][start:end]`."""

    source: int
    start: int
    end: int
    kind: Kind


class EvidenceIndex:
    """Sources that are cut and indexed once, for any number of hypotheses.

        index = model.index([report, notes])
        passages = index.select(claim, model.budget(claim))

    The premise to judge the claim against is then `index.premise(passages)`.
    """

    def __init__(
        self,
        sources: Sequence[str],
        statistics: Callable[[Sequence[str]], WordStatistics] = lambda _: WordStatistics(),
    ) -> None:
        self.sources, self._statistics = sources, statistics

    @cached_property
    def passages(self) -> list[Passage]:
        return [
            window
            for number, source in enumerate(self.sources)
            for span in sentence_spans(source)
            for window in self._windows(Passage(number, *span), _LONGEST_PASSAGE)
        ]

    def text(self, passage: Passage) -> str:
        return self.sources[passage.source][passage.start : passage.end]

    def joined(self, passages: Sequence[Passage]) -> str:
        """One text in the sources' order, with a blank line after a passage that has no stop."""
        return _one_text(map(self.text, sorted(passages)))

    def premise(self, passages: Sequence[Passage]) -> str:
        """As `joined`, but a table's row names its columns, which stands for the header."""
        used = {self._headers.get(passage) for passage in passages}
        return _one_text(self._in_words(p) for p in sorted(passages) if p not in used)

    def in_context(self, passage: Passage) -> list[Passage]:
        """The passage, and those that it cannot be understood without."""
        number = bisect_left(self.passages, passage)
        if self.passages[number : number + 1] != [passage]:  # a window
            return [passage]
        return [*(self.passages[n] for n in self._with_context(number)), *self._titles[number]]

    def select(self, hypothesis: str, budget: TokenBudget) -> list[Passage]:
        """The passages to read, the most relevant first. They are all, if all fit.

        Each is the one that covers most of the hypothesis, where words that are covered already
        count for less. It brings the sentence that its pronoun refers to, or its table's header,
        and its heading and its list's lead-in if the number of sentences is free.
        """
        if not self.passages:
            return []
        coverage, weights = self._words.coverage(hypothesis)
        brevity = 1 / (1 + _LENGTH_PENALTY * self._words.sizes)
        scores = weights @ coverage * brevity
        if self.fits_whole(budget):
            return [self.passages[number] for number in np.argsort(-scores, kind="stable")]
        if not self._fits([best := self.passages[scores.argmax()]], budget):
            return [self._best_window(best, hypothesis, budget)]

        chosen: list[Passage] = []
        titles: list[Passage] = []
        covered, is_open = np.zeros((len(weights), 1)), np.ones(len(scores), bool)
        least, misfits = _LEAST_RELEVANCE * scores.max(), 0
        while is_open.any() and misfits < _MOST_MISFITS:
            gains = weights @ (coverage - covered).clip(min=0)
            scores = (gains + _COVERED_WEIGHT * weights @ np.minimum(coverage, covered)) * brevity
            number = int(np.where(is_open, scores, -1).argmax())
            adds_little = budget.max_sentences and gains[number] < _LEAST_NEW_SHARE * weights.sum()
            if chosen and (scores[number] <= least or adds_little):
                break
            for needed in self._with_context(number):
                is_open[needed] = False
                if (passage := self.passages[needed]) in chosen + titles:
                    continue
                # Under its heading, "Price: $10" cannot pass for the price of something else.
                above = () if budget.max_sentences else self._titles[needed]
                new = [title for title in above if title not in chosen + titles]
                if not chosen and not self._fits([passage, *new], budget):
                    new = []
                if not self._fits([*chosen, *titles, passage, *new], budget):
                    misfits += 1
                    break
                chosen.append(passage)
                titles += new
                covered = np.maximum(covered, coverage[:, [needed]])
        return chosen + titles

    @cached_property
    def _words(self) -> WordIndex:
        return WordIndex(list(map(self._in_words, self.passages)), self._statistics)

    @cached_property
    def _headers(self) -> dict[Passage, Passage]:
        """Of the rows of tables. A row that is cut into windows has lost its columns."""
        headers, header = {}, None
        for before, passage in pairwise(self.passages):
            if before.kind != "table row":
                header = before if before.kind == "table header" else None
            if header and passage.kind == "table row" and passage.source == header.source:
                headers[passage] = header
        for a, b in pairwise(self.passages):
            if a.kind == "table row" and a.source == b.source and a.end > b.start:
                headers.pop(a, None)
                headers.pop(b, None)
        return headers

    @cached_property
    def _titles(self) -> list[tuple[Passage, ...]]:
        """For each passage, the last heading above it and the lead-in of its list, if any."""
        titles: list[tuple[Passage, ...]] = [()]
        heading: tuple[Passage, ...] = ()
        lead_in: tuple[Passage, ...] = ()
        for before, passage in pairwise(self.passages):
            if before.source != passage.source or passage.kind == "heading":
                heading = lead_in = ()
            elif before.kind == "heading":
                heading = (before,)
            elif passage.kind != "list item":
                lead_in = ()
            elif clean(self.text(before)).endswith(":"):
                lead_in = (before,)
            titles.append(heading + lead_in)
        return titles

    def _in_words(self, passage: Passage) -> str:
        if (header := self._headers.get(passage)) is None:
            return self.text(passage)
        # Escaped, since it is clean already and will be cleaned again.
        return html.escape(row_in_words(self.text(header), self.text(passage)), quote=False)

    def fits_whole(self, budget: TokenBudget) -> bool:
        """Whether the model can read the sources as they are."""
        # Each passage has a token, so a book is known to be too long without counting its tokens.
        most = min(budget.max_sentences or budget.max_tokens, budget.max_tokens)
        if len(self.passages) > most:
            return False
        size = sum(budget.count(Sentence(source)) for source in self.sources)
        return size <= budget.max_tokens and (
            not self._headers or self._fits(self.passages, budget)
        )

    def _fits(self, passages: list[Passage], budget: TokenBudget) -> bool:
        overlap = any(
            a.source == b.source and a.end > b.start for a, b in pairwise(sorted(passages))
        )
        if overlap or len(passages) > (budget.max_sentences or len(passages)):
            return False
        return budget.count(Sentence(self.premise(passages))) <= budget.max_tokens

    def _with_context(self, number: int) -> Iterator[int]:
        """The passage, and then those that it cannot be understood without."""
        yield number
        passages, source = self.passages, self.passages[number].source
        if passages[number].kind == "table row":
            if header := self._headers.get(passages[number]):
                yield bisect_left(passages, header)
            return
        for before in range(number - 1, max(number - _MOST_PREDECESSORS, 0) - 1, -1):
            has_pronoun = re.match(PRONOUN, clean(self.text(passages[before + 1])))
            if not has_pronoun or passages[before].source != source:
                return
            yield before

    def _best_window(self, passage: Passage, hypothesis: str, budget: TokenBudget) -> Passage:
        def size(word: str) -> int:
            """Measured before another word, so that the space counts where tokens are letters."""
            return budget.count(Sentence(f"{word} x")) - budget.count(Sentence("x"))

        windows = list(self._windows(passage, budget.max_tokens, size))
        index = WordIndex(list(map(self.text, windows)), self._statistics)
        coverage, weights = index.coverage(hypothesis)
        return windows[(weights @ coverage).argmax()]

    def _windows(
        self, passage: Passage, most: int, size: Callable[[str], int] = lambda _: 1
    ) -> Iterator[Passage]:
        """Runs of its words that fit and overlap by half, or itself."""
        text = self.text(passage)
        offsets, first, end = [0, *accumulate(map(size, text.split()))], 0, 0
        if offsets[-1] <= most:
            yield passage
            return
        words = [
            (passage.start + w.start(), passage.start + w.end()) for w in re.finditer(r"\S+", text)
        ]
        while end < len(words):
            end = max(bisect_right(offsets, offsets[first] + most) - 1, first + 1)
            yield passage._replace(start=words[first][0], end=words[end - 1][1])
            first += max((end - first) // 2, 1)


def _one_text(texts: Iterable[str]) -> str:
    return "".join(text + (" " if text[-1] in ".!?" else "\n\n") for text in texts).rstrip()
