"""A few sentences of running text, with a claim that they support."""

import re
from random import Random
from typing import NamedTuple

from recipes.claims.restating import NAME, joined, restated, without_brackets

_PRONOUN = re.compile(
    r"(?:(?P<plain>He|She|It(?! (?:is|was) \w+ (?:that|to)\b)|The (?:film|album|song|band|company"
    r"|school|series|village|town|book|game))|His|Her|Its)(?= [a-z])"
)
_TOPIC = re.compile(
    rf"(?!(?:It|He|She|This|There|They|These) )({NAME})(?= (?:is|was) (?:an?|the) )"
)
_SENTENCE_COUNTS = (1, 1, 2, 2, 2, 3, 3, 3, 4, 4, 5, 7)
_MOST_WORDS = 150
_MOST_CLAIM_WORDS = 42


class Passage(NamedTuple):
    sentences: list[str]
    claim: str
    evidence: list[int]  # the sentences that the claim restates

    @property
    def text(self) -> str:
        return " ".join(self.sentences)


def paragraphs_of(text: str) -> list[list[str]]:
    """From one sentence a line, with a blank line between paragraphs."""
    return [lines for block in text.split("\n\n") if (lines := block.strip().splitlines())]


def _with_names(sentences: list[str]) -> list[str]:
    """The first sentence's subject in place of pronouns, while each sentence is about it."""
    named = list(sentences)
    if topic := _TOPIC.match(without_brackets(sentences[0])):
        for at, sentence in enumerate(sentences[1:], 1):
            if pronoun := _PRONOUN.match(sentence):
                name = topic[1] if pronoun["plain"] else f"{topic[1]}'s"
                named[at] = name + sentence[pronoun.end() :]
            elif not sentence.startswith(tuple(topic[1].split())):
                break
    return named


def passage_from(paragraph: list[str], rng: Random) -> Passage | None:
    count = min(rng.choice(_SENTENCE_COUNTS), len(paragraph))
    start = rng.randint(0, len(paragraph) - count) if rng.random() < 0.5 else 0
    sentences = paragraph[start : start + count]
    if sum(len(sentence.split()) for sentence in sentences) > _MOST_WORDS:
        return None
    named = _with_names(sentences)
    resolved = [at for at in range(count) if named[at] != sentences[at]]
    if count > 1 and rng.random() < 0.3:
        evidence = sorted(rng.sample(range(count), 2))
        first, second = (restated(named[at], rng) for at in evidence)
        if _PRONOUN.match(second) and evidence[1] > evidence[0] + 1:
            return None
        claim = joined(first, second, rng)
    else:
        evidence = [rng.choice([*range(count), *resolved, *resolved])]
        claim = restated(named[evidence[0]], rng)
    is_copy = claim in sentences and rng.random() < 0.7
    is_usable = 4 <= len(claim.split()) <= _MOST_CLAIM_WORDS and claim.endswith(".")
    return Passage(sentences, claim, evidence) if is_usable and not is_copy else None
