"""DIIN's exact-match feature. Stems and synonyms are slow, so each word's are found once."""

from collections.abc import Sequence
from functools import cache, lru_cache
from typing import Any

_WORDS_REMEMBERED = 2**18


def exact_matches(premise: Sequence[str], hypothesis: Sequence[str]) -> list[list[bool]]:
    """Flags the tokens of both sentences that match a token of the other.

    A premise token matches a hypothesis token when its stem is that token's, or that of one of the
    token's WordNet synonyms. `not` and `n't` match too.
    """
    stems = [_stem(token.lower()) for token in premise]
    accepted = [_accepted_stems(token.lower()) for token in hypothesis]
    all_stems, all_accepted = set(stems), frozenset().union(*accepted)
    flags = [
        [stem in all_accepted for stem in stems],
        [not these.isdisjoint(all_stems) for these in accepted],
    ]
    words = [[token.lower() for token in sentence] for sentence in (premise, hypothesis)]
    for side in (0, 1):
        for word, other in (("not", "n't"), ("n't", "not")):
            if other in words[1 - side]:
                flags[side] = [
                    f or w == word for f, w in zip(flags[side], words[side], strict=True)
                ]
    return flags


@lru_cache(maxsize=_WORDS_REMEMBERED)
def _stem(word: str) -> str:
    return _stemmer().stem(word)


@lru_cache(maxsize=_WORDS_REMEMBERED)
def _accepted_stems(word: str) -> frozenset[str]:
    from nltk.corpus import wordnet

    synonyms = (name for synset in wordnet.synsets(word) for name in synset.lemma_names())
    return frozenset(map(_stem, {word, *synonyms}))


@cache
def _stemmer() -> Any:
    from nltk.stem import SnowballStemmer

    return SnowballStemmer("english")
