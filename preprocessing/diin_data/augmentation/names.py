"""Rules that change numbers and names."""

import re
from random import Random

from diin_data.augmentation import lexicon, word_lists
from diin_data.augmentation.sentences import (
    CONTRADICTION,
    ENTAILMENT,
    Block,
    Example,
    RuleOutput,
    TaggedSentence,
)

_VALUES = {word: value for value, word in enumerate(word_lists.NUMBERS, 2)}
_VAGUE = ("over", "under", "around", "to", "some", "approximately", "roughly", "between", "by")


def number(example: Example, block: Block) -> RuleOutput:
    s, rng = block.either(example), block.rng
    places = [
        at for at, word in enumerate(s.words) if word in _VALUES or re.fullmatch(r"[1-9]\d*", word)
    ]
    if not places or s.words[at := rng.choice(places)] == "1":
        return None
    word, before = s.words[at], s.words[at - 1]
    value = _VALUES.get(word) or int(word)
    is_exact = s.is_plain and before not in _VAGUE

    def changed(new: int, bound: str = "") -> str:
        is_word = word in _VALUES and new <= 12
        return s.replaced(at, at + 1, f"{bound}{word_lists.NUMBERS[new - 2] if is_word else new}")

    if 1000 <= value <= 2100:
        year = changed(value + rng.choice((-1, 1)) * rng.randint(1, 30))
        return block.any_order(s.text, year, CONTRADICTION if is_exact else None)
    larger, kind = value + rng.randint(1, max(4, value)), rng.random()
    is_count = "N" in s.shape[at + 1 : at + 3] and (at == 0 or s.shape[at - 1] in "VGI")
    if is_exact and is_count and kind < 0.2 and word in _VALUES:
        return block.any_order(s.text, s.replaced(at, at + 1, str(value)), ENTAILMENT)
    if is_exact and is_count and kind < 0.55:
        # Each bound is true as often as false, so that only the numbers decide.
        bound, is_true = rng.choice(("more than ", "fewer than ")), rng.random() < 0.5
        exact, limit = (larger, value) if (bound == "more than ") == is_true else (value, larger)
        if is_true:
            return block.one_way(changed(exact), changed(limit, bound))
        return block.any_order(changed(exact), changed(limit, bound), CONTRADICTION)
    if kind < 0.8:
        return s.text, changed(larger), CONTRADICTION if is_exact else None
    return changed(larger), s.text, None  # where there are five, there are also three


def _invented_name(rng: Random) -> str:
    name = "".join(rng.sample(word_lists.SYLLABLES, rng.randint(2, 3))).capitalize()
    first = rng.choice(word_lists.FIRST_NAMES)
    return rng.choice((name, name, first, f"{first} {name}"))


def _names(s: TaggedSentence) -> list[int]:
    """Positions of one-word names that are not ordinary words with a capital."""
    return [
        at
        for at in (match.start() for match in re.finditer("(?<![PDJ])P(?![PNC])", s.shape))
        if s.tokens[at].istitle() and s.tokens[at].isalpha()
        if s.tokens[at] not in word_lists.SIBLING_NAMES and not lexicon.is_common(s.words[at])
    ]


def _has_person_subject(s: TaggedSentence) -> bool:
    return s.shape[:2] == "DN" and s.shape[2] == "V" and s.words[1] in word_lists.PEOPLE


def same_name(example: Example, block: Block) -> RuleOutput:
    premise, hypothesis, label = example
    name = _invented_name(block.rng)
    for at in _names(hypothesis):
        if any(premise.tokens[other] == hypothesis.tokens[at] for other in _names(premise)):
            old = re.compile(rf"\b{hypothesis.tokens[at]}\b")
            return old.sub(name, premise.text), old.sub(name, hypothesis.text), label
    is_same = premise.words[1:2] == hypothesis.words[1:2]
    if is_same and _has_person_subject(premise) and _has_person_subject(hypothesis):
        return premise.replaced(0, 2, name), hypothesis.replaced(0, 2, name), label
    return None


def changed_name(example: Example, block: Block) -> RuleOutput:
    s, rng = block.either(example), block.rng
    if not (places := _names(s)):
        return None
    at = rng.choice(places)
    first, second = (s.replaced(at, at + 1, _invented_name(rng)) for _ in range(2))
    return block.any_order(rng.choice((s.text, first)), second, None)
