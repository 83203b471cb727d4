"""NLTK's perceptron tagger, run over many sentences at once. It gives the same tags."""

import json
import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from functools import cache, lru_cache
from itertools import repeat

import numpy as np

from diin_data import nltk_data
from diin_data.text.tokenizer import BRACKETS, Words

# Each feature's name, and the columns and offsets of its parts. Their order is that of NLTK's sum,
# whose rounding decides ties.
FEATURES: dict[str, list[tuple[str, int]]] = {
    "bias": [],
    "i suffix": [("token_suffix", 0)],
    "i pref1": [("token_initial", 0)],
    "i-1 tag": [("tag", -1)],
    "i-2 tag": [("tag", -2)],
    "i tag+i-2 tag": [("tag", -1), ("tag", -2)],
    "i word": [("word", 0)],
    "i-1 tag+i word": [("tag", -1), ("word", 0)],
    "i-1 word": [("word", -1)],
    "i-1 suffix": [("word_suffix", -1)],
    "i-2 word": [("word", -2)],
    "i+1 word": [("word", 1)],
    "i+1 suffix": [("word_suffix", 1)],
    "i+2 word": [("word", 2)],
}
REACH = 2  # tokens to either side
SUFFIX_LENGTH = 3
WORDS_BEFORE, WORDS_AFTER = ("-START-", "-START2-"), ("-END-", "-END2-")
TAGS_BEFORE = WORDS_BEFORE[::-1]
# The tagger was trained on round brackets as they are, and tags them as themselves.
ROUND_BRACKETS = {name: "(" if name[1] == "L" else ")" for name in BRACKETS.values()}

_COLUMNS = ("token_suffix", "token_initial", "word", "word_suffix", "tag")


class Tagger:
    """`weights` has a row for each feature in `rows`, after a row of zeros for unknown ones."""

    def __init__(
        self, weights: Mapping[str, Mapping[str, float]], fixed: dict[str, str], tags: list[str]
    ) -> None:
        self.fixed = fixed  # frequent words with a single tag
        self.tags = sorted(tags, reverse=True)  # a tie goes to the last in the alphabet
        self.rows = {feature: row for row, feature in enumerate(weights, 1)}
        self.weights = np.zeros((1 + len(weights), len(tags)))
        column = {tag: index for index, tag in enumerate(self.tags)}
        rows = np.repeat(list(self.rows.values()), list(map(len, weights.values())))
        columns = [column[tag] for by_tag in weights.values() for tag in by_tag]
        self.weights[rows, columns] = [w for by_tag in weights.values() for w in by_tag.values()]
        self._describe = lru_cache(maxsize=2**16)(self._token_columns)

    def __call__(self, sentences: Sequence[Words]) -> list[Words]:
        """A tag depends on earlier ones, so round k tags each sentence's k-th untagged token."""
        before = list(map(_edge_columns, WORDS_BEFORE, TAGS_BEFORE))
        after = list(map(_edge_columns, WORDS_AFTER, WORDS_AFTER))
        described: list[Words] = []
        starts, rounds = [], defaultdict(list)
        for sentence in sentences:
            starts.append(start := len(described) + REACH)
            described += [*before, *map(self._describe, sentence), *after]
            untagged = (at for at in range(start, start + len(sentence)) if not described[at][-1])
            for number, position in enumerate(untagged):
                rounds[number].append(position)
        table = np.array(described, object).reshape(-1, len(_COLUMNS))
        columns, names = dict(zip(_COLUMNS, table.T, strict=True)), np.array(self.tags, object)
        for positions in map(np.array, rounds.values()):
            scores = np.zeros((len(positions), len(self.tags)))
            for rows in self._feature_rows(columns, positions):
                scores += self.weights[rows]
            columns["tag"][positions] = names[scores.argmax(axis=1)]
        tags: list[str] = [BRACKETS.get(tag) or tag for tag in columns["tag"]]
        return [tuple(tags[at : at + len(s)]) for at, s in zip(starts, sentences, strict=True)]

    def _feature_rows(
        self, columns: Mapping[str, np.ndarray], positions: np.ndarray
    ) -> Iterator[list[int]]:
        for name, parts in FEATURES.items():
            values = (columns[column][positions + offset] for column, offset in parts)
            features = map(" ".join, zip([name] * len(positions), *values, strict=True))
            yield list(map(self.rows.get, features, repeat(0)))

    def _token_columns(self, token: str) -> Words:
        token = ROUND_BRACKETS.get(token, token)
        word, tag = _normalised(token), self.fixed.get(token, "")
        return token[-SUFFIX_LENGTH:], token[0], word, word[-SUFFIX_LENGTH:], tag


def _edge_columns(word: str, tag: str) -> Words:
    return "", "", word, word[-SUFFIX_LENGTH:], tag


def word_classes(digits: str) -> list[tuple[str, str]]:
    """The first pattern that matches a whole token gives its name in the place of the word."""
    return [("[^-]+-.*", "!HYPHEN"), (f"[{digits}]{{4}}", "!YEAR"), (f"[{digits}].*", "!DIGITS")]


_WORD_CLASSES = [(re.compile(pattern), name) for pattern, name in word_classes("0-9")]


def _normalised(token: str) -> str:
    # NLTK goes by `isdigit`, which also knows the digits of other scripts, and superscripts.
    plain = token if token.isascii() else "".join("0" if c.isdigit() else c for c in token)
    return next(
        (name for pattern, name in _WORD_CLASSES if pattern.fullmatch(plain)), token.lower()
    )


@cache
def english_tagger() -> Tagger:
    name = nltk_data.TAGGER.split("/")[1]
    parts = (f"{name}.{part}.json" for part in ("weights", "tagdict", "classes"))
    return Tagger(*(json.loads(nltk_data.read(nltk_data.TAGGER, part)) for part in parts))
