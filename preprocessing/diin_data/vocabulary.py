"""The words and characters that a model knows, in a fixed order."""

import hashlib
import json
from collections.abc import Iterable
from dataclasses import dataclass, fields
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

    @cached_property
    def digest(self) -> str:
        return hashlib.sha256(json.dumps(self._lists()).encode()).hexdigest()

    def _lists(self) -> dict[str, tuple[str, ...]]:
        return {field.name: getattr(self, field.name) for field in fields(self)}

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
        path.write_text(json.dumps(self._lists(), ensure_ascii=False), encoding="utf-8")

    @classmethod
    def load(cls, path: Path) -> "Vocabulary":
        stored = json.loads(path.read_text(encoding="utf-8-sig"))
        return cls(*(tuple(stored[field.name]) for field in fields(cls)))
