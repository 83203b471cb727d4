"""Text whose characters remember their places in a document, through any edit."""

import re
from collections.abc import Callable, Iterable
from enum import IntEnum
from typing import Literal

import numpy as np


class Style(IntEnum):
    """Bits."""

    CODE = 1
    LINK = 2
    BOLD = 4


class Placed:
    """`places` has a row for each character of `text`: its start, its end and its style."""

    __slots__ = ("places", "text")

    def __init__(self, text: str, places: np.ndarray) -> None:
        self.text, self.places = text, places

    @classmethod
    def of(cls, text: str, start: int = 0) -> "Placed":
        """Text that stands in the document as it is, from `start` on."""
        places = np.zeros((len(text), 3), np.int32)
        places[:, 0] = np.arange(start, start + len(text), dtype=np.int32)
        places[:, 1] = places[:, 0] + 1
        return cls(text, places)

    @classmethod
    def at(cls, text: str, start: int, end: int, style: int = 0) -> "Placed":
        """Text that stands for all of the document's `[start:end]`."""
        return cls(text, np.full((len(text), 3), (start, end, style), np.int32))

    @classmethod
    def joined(cls, parts: Iterable["Placed"]) -> "Placed":
        parts = list(parts) or [cls.of("")]
        if len(parts) == 1:
            return parts[0]
        return cls("".join(p.text for p in parts), np.concatenate([p.places for p in parts]))

    def __getitem__(self, part: slice) -> "Placed":
        return Placed(self.text[part], self.places[part])

    def __len__(self) -> int:
        return len(self.text)

    @property
    def start(self) -> int:
        return int(self.places[0, 0])

    @property
    def end(self) -> int:
        return int(self.places[-1, 1])

    def as_(self, text: str) -> "Placed":
        """Other text in its place."""
        return Placed.at(text, self.start, self.end, self.places[0, 2])

    def styled(self, style: int) -> "Placed":
        return Placed(self.text, self.places | np.array((0, 0, style), np.int32)) if style else self

    def has(self, style: Style) -> np.ndarray:
        return self.places[:, 2] & style > 0

    def strip(self) -> "Placed":
        start = len(self.text) - len(self.text.lstrip())
        return self[start : start + len(self.text.strip())]

    def sub(
        self,
        pattern: re.Pattern[str],
        replacement: str | Callable[[re.Match[str]], str],
        join: Literal["previous", "next"] | None = None,
        in_code: bool = False,
    ) -> "Placed":
        """Replaces each match, by default not in code. A `join`ed neighbour takes its place."""
        if not pattern.search(self.text):
            return self
        whole = Placed(self.text, self.places.copy()) if join else self
        parts, kept = [], 0
        for found in pattern.finditer(self.text):
            start, end = found.span()
            new = replacement if isinstance(replacement, str) else replacement(found)
            if new == found[0] or (self.places[start, 2] & Style.CODE and not in_code):
                continue
            if join == "previous" and start:
                whole.places[start - 1, 1] = whole.places[end - 1, 1]
            elif join == "next" and end < len(self):
                whole.places[end, 0] = whole.places[start, 0]
            parts += [whole[kept:start], *([whole[start:end].as_(new)] if new else ())]
            kept = end
        return Placed.joined([*parts, whole[kept:]])
