"""KIM's relations between two words, over all their senses in WordNet."""

from functools import cache, lru_cache
from typing import NamedTuple

from diin_data.text import wordnet

# A relation is the sum of these flags and of the hypernymy, which counts eighths from 0 to 7.
CO_HYPONYM, ANTONYM, SYNONYM = 8, 16, 32
SEVERAL = -1
_EIGHTHS = 8


class Links(NamedTuple):
    synsets: frozenset[int]
    ancestors: dict[int, int]  # the hypernymy of each synset above these
    parents: dict[int, int]  # for each direct hypernym, the synset below it, or SEVERAL
    antonyms: frozenset[str]


@lru_cache(maxsize=1 << 18)
def lemma(word: str) -> str | None:
    """The best-attested base form that is a name in WordNet, or else a name such as `Paris`."""
    if "_" in word:
        return None
    return next(filter(wordnet.senses, [*wordnet.base_forms(word.lower()), word]), None)


@cache
def links(name: str) -> Links:
    numbers = wordnet.senses(name)
    parents: dict[int, int] = {}
    antonyms = {other for number in numbers for other, _ in wordnet.antonyms(name, number)}
    for number in numbers:
        for parent in wordnet.synset(number).hypernyms:
            parents[parent] = number if parents.get(parent, number) == number else SEVERAL

    ancestors: dict[int, int] = {}
    level = set(parents)
    for distance in range(1, _EIGHTHS):  # breadth first, so that the shortest path counts
        ancestors |= dict.fromkeys(level, _EIGHTHS - distance)
        level = {above for n in level for above in wordnet.synset(n).hypernyms} - ancestors.keys()
    return Links(frozenset(numbers), ancestors, parents, frozenset(antonyms))


@lru_cache(maxsize=1 << 18)
def relation(first: str, second: str) -> int:
    """Of two lemmas. The hypernymy is that of the second, as in (dog, animal)."""
    if first == second:
        return SYNONYM
    a, b = links(first), links(second)
    hypernymy = max((a.ancestors[n] for n in b.synsets & a.ancestors.keys()), default=0)
    below = ((a.parents[n], b.parents[n]) for n in a.parents.keys() & b.parents.keys())
    return (
        hypernymy
        + CO_HYPONYM * any(ours != theirs or ours == SEVERAL for ours, theirs in below)
        + ANTONYM * (second in a.antonyms)
        + SYNONYM * (not a.synsets.isdisjoint(b.synsets))
    )
