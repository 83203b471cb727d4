"""The words and characters that a model knows, in a fixed order."""

import json
from collections.abc import Iterable
from dataclasses import asdict, dataclass
from functools import cached_property
from pathlib import Path

PADDING, UNKNOWN, FIRST_ID = 0, 1, 2


@dataclass(frozen=True)
class Vocabulary:
    words: tuple[str, ...] = ()
    characters: tuple[str, ...] = ()
    without_vector: tuple[str, ...] = ()  # those of `words` that the vectors file lacked

    @cached_property
    def word_ids(self) -> dict[str, int]:
        return {word: index for index, word in enumerate(self.words, FIRST_ID)}

    @cached_property
    def character_ids(self) -> dict[str, int]:
        return {character: index for index, character in enumerate(self.characters, FIRST_ID)}

    @cached_property
    def with_vector(self) -> frozenset[str]:
        return frozenset(self.words).difference(self.without_vector)

    def extended(
        self, with_vector: Iterable[str], without_vector: Iterable[str], characters: Iterable[str]
    ) -> "Vocabulary":
        """Adds what is new at the end, so that every id keeps its meaning."""
        words = dict.fromkeys([*self.words, *with_vector])
        missing = sorted(set(without_vector).difference(words))
        return Vocabulary(
            (*words, *missing),
            (*self.characters, *sorted(set(characters).difference(self.characters))),
            (*self.without_vector, *missing),
        )

    def save(self, path: Path) -> None:
        path.write_text(json.dumps(asdict(self), ensure_ascii=False), encoding="utf-8")

    @classmethod
    def load(cls, path: Path) -> "Vocabulary":
        stored = json.loads(path.read_text(encoding="utf-8"))
        return cls(**{name: tuple(items) for name, items in stored.items()})
