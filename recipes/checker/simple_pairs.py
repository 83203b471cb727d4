"""Short pairs of kinds that a model gets wrong after it has learned only from long answers."""

from collections.abc import Iterator, Sequence
from itertools import product
from pathlib import Path
from random import Random

from recipes.claims.example import Example

_TEMPLATES = "This text is about {}.", "This text is about {}.", "The topic is {}.", "It is on {}."
_AFTERTHOUGHTS = "It is late.", "It was a Monday.", "This is common.", "They were not the first."


def _topic_rows() -> list[tuple[list[str], list[str]]]:
    """A topic's names, and texts on it."""
    lines = Path(__file__).with_name("topics.tsv").read_text("utf-8").splitlines()
    return [(names.split(", "), texts) for names, *texts in (line.split("\t") for line in lines)]


def broad_topics() -> Iterator[Example]:
    """The first topic's names sound right for any text. The next four topics are not about it."""
    (broad, _), *rows = _topic_rows()
    for _, texts in rows[:4]:
        for text, name in product(texts, broad):
            yield Example(text, _TEMPLATES[0].format(name), "neutral", "topics")


def topics(draw: Random) -> Iterator[Example]:
    """Answers often say what a source is about, and are right. `classify` needs wrong ones too."""
    rows = _topic_rows()
    for names, texts in rows:
        others = [name for other, _ in rows if other != names for name in other]
        for text in texts:
            labelled = [(name, "entailment") for name in names]
            labelled += ((name, "neutral") for name in draw.sample(others, 4))
            for name, label in labelled:
                yield Example(text, draw.choice(_TEMPLATES).format(name), label, "topics")


def among_others(sentences: Sequence[str], draw: Random) -> Iterator[Example]:
    """A sentence is entailed whatever stands beside it, and a text on something else is neutral."""
    for sentence in sentences:
        first, second = draw.sample(sentences, 2)
        beside = draw.choice((first, draw.choice(_AFTERTHOUGHTS)))
        with_it = " ".join(draw.sample((sentence, beside), 2))
        without = draw.choice((second, f"{second} {beside}"))
        yield Example(with_it, sentence, "entailment", "among others")
        yield Example(without, sentence, "neutral", "among others")
