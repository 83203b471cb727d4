"""Short pairs of kinds that a model gets wrong after it has learned only from long answers."""

from collections.abc import Iterator, Sequence
from itertools import product
from pathlib import Path
from random import Random
from typing import NamedTuple

from recipes.claims.example import ENTAILMENT, NOT_ENTAILMENT, Example

_TEMPLATES = "This text is about {}.", "This text is about {}.", "The topic is {}.", "It is on {}."
_NEWS_TOPICS = "sport", "politics", "science", "technology"
_AFTERTHOUGHTS = "It is late.", "It was a Monday.", "This is common.", "They were not the first."


class _Topic(NamedTuple):
    names: list[str]
    texts: list[str]


def _topics() -> dict[str, _Topic]:
    """By their first names."""
    lines = Path(__file__).with_name("topics.tsv").read_text("utf-8").splitlines()
    rows = (_Topic(names.split(", "), texts) for names, *texts in (x.split("\t") for x in lines))
    return {topic.names[0]: topic for topic in rows}


def not_business() -> Iterator[Example]:
    """To a model that has learned from answers, any news seems to be about business."""
    known = _topics()
    for topic in _NEWS_TOPICS:
        for text, name in product(known[topic].texts, known["business"].names):
            yield Example(text, _TEMPLATES[0].format(name), NOT_ENTAILMENT, "topics")


def topics(draw: Random) -> Iterator[Example]:
    """Answers often say what a source is about, and are right. `classify` needs wrong ones too."""
    known = _topics().values()
    for topic in known:
        others = [name for other in known if other is not topic for name in other.names]
        for text in topic.texts:
            labelled = [(name, ENTAILMENT) for name in topic.names]
            labelled += ((name, NOT_ENTAILMENT) for name in draw.sample(others, 4))
            for name, label in labelled:
                yield Example(text, draw.choice(_TEMPLATES).format(name), label, "topics")


def among_others(sentences: Sequence[str], unrelated: str, draw: Random) -> Iterator[Example]:
    """A sentence is entailed whatever stands beside it, and `unrelated` to any other text."""
    for sentence in sentences:
        first, second = draw.sample(sentences, 2)
        beside = draw.choice((first, draw.choice(_AFTERTHOUGHTS)))
        with_it = " ".join(draw.sample((sentence, beside), 2))
        without = draw.choice((second, f"{second} {beside}"))
        yield Example(with_it, sentence, ENTAILMENT, "among others")
        yield Example(without, sentence, unrelated, "among others")
