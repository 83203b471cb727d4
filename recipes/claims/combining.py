"""Longer examples from pairs that people labelled, whose claims reword their sources freely."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from random import Random

from recipes.claims.example import CONTRADICTION, ENTAILMENT, NEUTRAL, Example
from recipes.claims.restating import joined

_TRUE_SHARE = 0.65  # fewer premises have two true claims, so about half come out true


def _is_statement(text: str) -> bool:
    return text[:1].isupper() and text.endswith(".") and 4 <= len(text.split()) <= 45


def _label_of_both(first: Example, second: Example) -> str:
    labels = {first.label, second.label}
    return next(label for label in (CONTRADICTION, NEUTRAL, ENTAILMENT) if label in labels)


def among_other_sentences(pairs: Sequence[Example], rng: Random) -> Iterator[Example]:
    """Without end: a premise among those of other pairs. Some claims join two hypotheses."""
    pairs = [p for p in pairs if _is_statement(p.premise) and _is_statement(p.hypothesis)]
    true = [pair for pair in pairs if pair.label == ENTAILMENT]
    while True:
        pair = rng.choice(true if rng.random() < 0.3 else pairs)
        others = rng.sample(true, rng.choice((1, 2, 2, 3, 4)))
        sentences = [example.premise for example in (pair, *others)]
        claim = pair.hypothesis
        if rng.random() < 0.3:
            first, second = rng.sample([claim, others[0].hypothesis], 2)
            claim = joined(first, second, rng)
        source = " ".join(rng.sample(sentences, len(sentences)))
        yield Example(source, claim, pair.label, "among_other_sentences")


def two_claims(pairs: Sequence[Example], rng: Random) -> Iterator[Example]:
    """Two claims about one premise as one. At least one is true, so the other may be a detail."""
    by_premise = defaultdict(list)
    for pair in pairs:
        if _is_statement(pair.hypothesis):
            by_premise[pair.premise].append(pair)
    for group in rng.sample(list(by_premise.values()), len(by_premise)):
        true = [pair for pair in group if pair.label == ENTAILMENT]
        if not true:
            continue
        first, is_true = rng.choice(true), rng.random() < _TRUE_SHARE
        seconds = [p for p in group if p is not first and (p.label == ENTAILMENT) == is_true]
        if not seconds:
            continue
        second = rng.choice(seconds)
        left, right = rng.sample([first.hypothesis, second.hypothesis], 2)
        claim = joined(left, right, rng)
        yield Example(first.premise, claim, _label_of_both(first, second), "two_claims")
