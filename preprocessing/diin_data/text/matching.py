"""DIIN's exact-match feature. Stems and synonyms are slow, so each word's are found once."""

from collections.abc import Sequence
from functools import cache, lru_cache
from typing import Any

from diin_data.text import wordnet
from diin_data.text.characters import lower_case

# Each of these matches the other, whatever their stems.
NEGATIONS = ("not", "n't")
_WORDS_REMEMBERED = 2**18


def exact_matches(premise: Sequence[str], hypothesis: Sequence[str]) -> list[list[bool]]:
    """Flags the tokens of both sentences that match a token of the other.

    A premise token matches a hypothesis token when its stem is that token's, or that of one of the
    token's WordNet synonyms.
    """
    words = [list(map(str.lower, sentence)) for sentence in (premise, hypothesis)]
    stems, accepted = list(map(stem, words[0])), list(map(accepted_stems, words[1]))
    all_stems, all_accepted = set(stems), frozenset().union(*accepted)
    flags = [
        [one in all_accepted for one in stems],
        [not these.isdisjoint(all_stems) for these in accepted],
    ]
    for negations in (NEGATIONS, NEGATIONS[::-1]):
        if negations[0] in words[0] and negations[1] in words[1]:
            for side, negation in enumerate(negations):
                pairs = zip(flags[side], words[side], strict=True)
                flags[side] = [flag or word == negation for flag, word in pairs]
    return flags


def spelling_matches(premise: Sequence[str], hypothesis: Sequence[str]) -> list[list[bool]]:
    """Flags the tokens that the other sentence has too, in any case. It needs no WordNet."""
    words = [list(map(lower_case, sentence)) for sentence in (premise, hypothesis)]
    shared = set(words[0]).intersection(words[1])
    return [[word in shared for word in sentence] for sentence in words]


@lru_cache(maxsize=_WORDS_REMEMBERED)
def stem(word: str) -> str:
    return _stemmer().stem(word)


@lru_cache(maxsize=_WORDS_REMEMBERED)
def accepted_stems(word: str) -> frozenset[str]:
    """The stems that match this lower-case word of a hypothesis."""
    return frozenset(map(stem, {word, *wordnet.synonyms(word)}))


@cache
def _stemmer() -> Any:
    from nltk.stem import SnowballStemmer  # NLTK takes a second to import

    return SnowballStemmer("english")
