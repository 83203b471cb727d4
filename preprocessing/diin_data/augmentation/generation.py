"""Applies each rule in its share, and leaves out excluded sentences and repeated pairs."""

import math
import re
from collections.abc import Collection, Iterator, Sequence
from itertools import combinations, islice
from random import Random
from typing import NamedTuple

from diin_data.augmentation import names, negation, pairing, structure, substitution
from diin_data.augmentation.sentences import Block, Rule

VERSION = 1  # raise it when the same input gives other pairs
BLOCK_SIZE = 2000  # input pairs that are tagged together, and that can be paired with each other
NEW_PER_PAIR = 2  # in one pass; tagging costs too much to tag a pair for each new one
PASSES = 4  # more would repeat a small input's sentences too often
MAX_CHARACTERS = 600

# Percentages, set so that every label occurs among negated and among near-identical pairs.
SHARES: dict[Rule, float] = {
    negation.negated_one: 5,
    negation.negated_both: 1,
    negation.negated_pair: 9,
    negation.negated_edit: 6,
    negation.negated_clause: 4,
    substitution.sibling: 6,
    substitution.antonym: 5,
    substitution.synonym: 4,
    substitution.hypernym: 3,
    substitution.related_noun: 3,
    substitution.changed_hypothesis: 3,
    names.number: 3,
    names.same_name: 2,
    names.changed_name: 2,
    structure.exchanged: 1,
    structure.passive: 1,
    structure.dropped: 4,
    structure.embedded: 3,
    structure.identity: 1,
    pairing.swapped: 11,
    pairing.joined: 11,
    pairing.unrelated: 2,
    pairing.topical: 10,
}


class AugmentedPair(NamedTuple):
    premise: str
    hypothesis: str
    label: str | None  # None where a teacher must label the pair
    rule: str


def augmented_pairs(
    pairs: Sequence[tuple[str, str, str | None]],
    count: int,
    seed: int,
    excluded: Collection[str] = (),
    with_unlabelled: bool = True,
) -> Iterator[AugmentedPair]:
    """Up to `count` new pairs. None is built from an excluded sentence, or contains one.

    `pairs` are (premise, hypothesis, label). A larger `count` gives the same pairs first.
    NLTK's tagger and WordNet must be available: see `nltk_data.require`.
    """
    augmented = _all_pairs(pairs, Random(seed), set(map(_key, excluded)) - {""})
    return islice((pair for pair in augmented if with_unlabelled or pair.label), max(count, 0))


def _all_pairs(
    pairs: Sequence[tuple[str, str, str | None]], rng: Random, excluded: set[str]
) -> Iterator[AugmentedPair]:
    seen = {f"{_key(premise)} {_key(hypothesis)}" for premise, hypothesis, _ in pairs}

    def is_usable(text: str) -> bool:
        is_text = len(text) <= MAX_CHARACTERS and any(map(str.isalpha, text))
        return is_text and not _contains(_key(text), excluded)

    def new_pairs(rule: Rule, block: Block) -> Iterator[AugmentedPair]:
        for example in rng.sample(block.examples, len(block.examples)):
            if output := rule(example, block):
                keys = _key(output[0]), _key(output[1])
                both = " ".join(keys)
                if both not in seen and not any(_contains(key, excluded) for key in keys):
                    seen.add(both)
                    yield AugmentedPair(*output, rule.__name__)

    for _ in range(PASSES):
        order = rng.sample(range(len(pairs)), len(pairs))
        for start in range(0, len(order), BLOCK_SIZE):
            chosen = (pairs[at] for at in order[start : start + BLOCK_SIZE])
            block = Block([p for p in chosen if is_usable(p[0]) and is_usable(p[1])], rng)
            augmented: list[AugmentedPair] = []
            for rule, share in SHARES.items():
                quota = math.ceil(len(block.examples) * NEW_PER_PAIR * share / 100)
                augmented += islice(new_pairs(rule, block), quota)
            rng.shuffle(augmented)
            yield from augmented


def _key(text: str) -> str:
    return "".join(text.casefold().split()).rstrip(".!?")


def _contains(key: str, excluded: set[str]) -> bool:
    """Whether the text, or any run of its sentences, is excluded."""
    starts = [stop.end() for stop in re.finditer(r"[.!?]+", key)]
    runs = combinations([0, *starts, len(key)], 2)
    return any(key[start:end].rstrip(".!?") in excluded for start, end in runs)
