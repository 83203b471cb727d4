"""A premise, a hypothesis and their label."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import islice

from diin_data.errors import InputError
from diin_data.reading.labels import UNLABELLED
from diin_data.reading.sources import is_unicode


@dataclass(frozen=True)
class Sentence:
    text: str
    parse: str = ""
    binary_parse: str = ""
    is_plain: bool = False  # it came from a `Document`, so nothing in it is markup


@dataclass(frozen=True)
class Pair:
    premise: Sentence
    hypothesis: Sentence
    label: int = UNLABELLED
    id: str = ""
    genre: str = ""

    @classmethod
    def of_text(cls, premise: str, hypothesis: str) -> "Pair":
        for text in (premise, hypothesis):
            if not isinstance(text, str) or not is_unicode(text):
                raise InputError(f"a sentence must be valid Unicode text, not {text!r:.80}")
        return cls(Sentence(premise), Sentence(hypothesis), id="1")

    def fields(self) -> dict[str, str]:
        """The fields of a pair that outputs show."""
        premise, hypothesis = self.premise.text, self.hypothesis.text
        return {"id": self.id, "genre": self.genre, "premise": premise, "hypothesis": hypothesis}


def in_blocks(pairs: Iterable[Pair], size: int) -> Iterator[list[Pair]]:
    remaining = iter(pairs)
    while block := list(islice(remaining, size)):
        yield block
