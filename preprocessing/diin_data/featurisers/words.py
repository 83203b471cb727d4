"""Words as tokens, each with its id in the vocabulary."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import repeat

import numpy as np

from diin_data.featurisers.base import Arguments, Arrays, ArraySpec, Featuriser, Tokens
from diin_data.reading.names import SENTENCES
from diin_data.reading.pairs import Pair, Sentence
from diin_data.text.characters import cleaned, letters_and_digits, lower_case
from diin_data.text.familiarity import Familiarity
from diin_data.text.parses import Leaves, parsed_leaves
from diin_data.text.tokenizer import Words, tokenize
from diin_data.vocabulary import FIRST_ID, UNKNOWN

MARKERS = {"none": (), "start": ("<s>",), "both": ("<s>", "</s>")}
BUCKETS = tuple(f"<unknown {number}>" for number in range(100))  # no token has a space
HASHED_CHARACTERS = 32


def bucket(word: str) -> str:
    """A hash that is simple enough for an export to compute too."""
    total = sum(place * ord(c) for place, c in enumerate(word[:HASHED_CHARACTERS], 1))
    return BUCKETS[total % len(BUCKETS)]


@dataclass(frozen=True, kw_only=True)
class WordFeaturiser(Featuriser):
    """Gives `<side>_words`: each token's id in the vocabulary.

    Unknown words are skipped and markers are added last, in every array that runs over tokens.
    So a subclass need not know of either. A marker's other features are zero.
    """

    has_words = True

    markers: str = "none"
    unknown_words: str = "keep"
    doubts_unknown: bool = True

    @property
    def max_tokens(self) -> int:
        return self.length - len(MARKERS[self.markers])

    @property
    def hashes_words(self) -> bool:
        return self.unknown_words in ("hash", "lower")

    @property
    def reserved_words(self) -> list[str]:
        return [*MARKERS[self.markers], *(BUCKETS if self.hashes_words else ())]

    @property
    def marker_ids(self) -> list[int]:
        return [self.vocabulary.word_ids.get(word, UNKNOWN) for word in MARKERS[self.markers]]

    @property
    def moves_tokens(self) -> bool:
        return self.markers != "none" or self.unknown_words == "skip"

    @property
    def model_arguments(self) -> Arguments:
        return super().model_arguments | {"word_count": FIRST_ID + len(self.vocabulary.words)}

    @property
    def inputs(self) -> dict[str, ArraySpec]:
        return super().inputs | self.per_token("words", np.int32)

    @cached_property
    def familiarity(self) -> Familiarity:
        return Familiarity(self.vocabulary.word_ids)

    def is_mostly_unknown(self, pair: Pair) -> bool:
        seen = self.visible(pair)
        return self.doubts_unknown and any(
            self.familiarity.is_mostly_unknown(s.text) for s in (seen.premise, seen.hypothesis)
        )

    def compute(self, pairs: Sequence[Pair], tokens: Tokens, arrays: Arrays) -> None:
        super().compute(pairs, tokens, arrays)
        find, with_vector = self.vocabulary.word_ids.get, self.vocabulary.with_vector
        for side, sentences in tokens.items():
            ids = arrays[f"{side}_words"]
            self.fill_rows(ids, (list(map(find, words, repeat(UNKNOWN))) for words in sentences))
            arrays["unknown_tokens"] += np.sum(ids == UNKNOWN, axis=1)
            arrays["all_known"] &= np.fromiter(map(with_vector.issuperset, sentences), bool)
            if self.hashes_words:
                for row, column in zip(*np.nonzero(ids == UNKNOWN), strict=True):
                    word = sentences[row][column]
                    word = lower_case(word) if self.unknown_words == "lower" else word
                    ids[row, column] = find(word) or find(bucket(word), UNKNOWN)
                    arrays["unknown_tokens"][row] -= find(word) is not None

    def positions(self, pair: Pair) -> dict[str, list[str]]:
        markers, known, found = MARKERS[self.markers], self.vocabulary.word_ids, {}
        for side, words in super().positions(pair).items():
            kept = [word for word in words if word in known or self.unknown_words != "skip"]
            found[side] = [*markers[:1], *kept[: self.max_tokens], *markers[1:]]
        return found

    def __call__(self, pairs: Sequence[Pair]) -> Arrays:
        arrays = super().__call__(pairs)
        for side in SENTENCES if self.moves_tokens else ():
            self._move_tokens(arrays, side)
        return arrays

    def _move_tokens(self, arrays: Arrays, side: str) -> None:
        markers, words = self.marker_ids, arrays[f"{side}_words"]
        is_kept = words > UNKNOWN if self.unknown_words == "skip" else words > 0
        ranks, max_tokens = np.cumsum(is_kept, axis=1) - 1, self.max_tokens
        arrays["cropped"] |= ranks[:, -1] >= max_tokens
        rows, old = np.nonzero(is_kept & (ranks < max_tokens))
        new = ranks[rows, old] + len(markers[:1])
        for name, spec in self.inputs.items():
            for axis in (axis for axis, of in enumerate(spec.cropped_by, 1) if of == side):
                moved = np.zeros_like(arrays[name])
                moved.swapaxes(1, axis)[rows, new] = arrays[name].swapaxes(1, axis)[rows, old]
                arrays[name] = moved
        lengths = arrays[f"{side}_length"]
        lengths[:] = np.minimum(ranks[:, -1] + 1, max_tokens) + len(markers)
        for marker, place in zip(markers, (np.zeros_like(lengths), lengths - 1), strict=False):
            arrays[f"{side}_words"][np.arange(len(words)), place] = marker


@dataclass(frozen=True, kw_only=True)
class TreebankFeaturiser(WordFeaturiser):
    """Penn Treebank tokens: from the corpus's parse if a sentence has one, else from its text."""

    feature_flags = {"chars": "chars", "tags": "tags", "exact_match": "match"}

    ignore_parses: bool = False

    def tokens(self, sentence: Sentence) -> Words:
        leaves = self.leaves(sentence)
        return leaves.tokens if leaves else tokenize(sentence.text)

    def leaves(self, sentence: Sentence) -> Leaves | None:
        return (
            None
            if self.ignore_parses or not sentence.parse
            else parsed_leaves(sentence.parse, sentence.binary_parse)
        )


@dataclass(frozen=True, kw_only=True)
class AlphanumericFeaturiser(WordFeaturiser):
    """Mitura's words: lower case, with nothing but letters and digits."""

    def tokens(self, sentence: Sentence) -> Sequence[str]:
        return cleaned(sentence.text, letters_and_digits).split()
