"""Reads the answers in `written/`, whose README gives the format, as labelled answers."""

import re
from collections.abc import Collection, Iterator
from pathlib import Path
from typing import NamedTuple

from diin_data.reading.answers import Answer

FOLDER = Path(__file__).with_name("written")
_BLOCK = re.compile(r"^=== (source|question|answer) *\n?", re.MULTILINE)
_EDIT = re.compile(r"\{\{((?:(?!\{\{|\}\}).)*?)\|\|((?:(?!\{\{).)+?)\}\}", re.DOTALL)
_NOTHING = re.compile(r"<<(.*?)>>", re.DOTALL)


class Written(NamedTuple):
    id: str  # its file, its case and its number there
    sources: tuple[str, ...]
    question: str
    marked: str

    @property
    def edits(self) -> int:
        return len(_EDIT.findall(self.marked))

    @property
    def stating_nothing(self) -> list[str]:
        return _NOTHING.findall(self.marked)

    def answer(self, wrong: Collection[int] = ()) -> Answer:
        """With the wrong side of these edits, and the right side of the others."""
        text, *rest = _EDIT.split(_NOTHING.sub(r"\1", self.marked))
        spans = []
        for number, (right, false, after) in enumerate(zip(*[iter(rest)] * 3, strict=True)):
            if number in wrong:
                start = len(text) + len(false) - len(false.lstrip(" \n.-*"))
                spans.append((start, max(len(text) + len(false.rstrip()), start + 1)))
            text += (false if number in wrong else right) + after
        sources = dict[int | str, str](enumerate(self.sources))
        return Answer(self.id, text, sources, self.question, not spans, tuple(spans))


def written_answers() -> Iterator[Written]:
    for path in sorted(FOLDER.glob("*.txt")):
        sources: list[str] = []
        question, case, number = "", 0, 0
        parts = _BLOCK.split(path.read_text("utf-8"))[1:]
        for kind, text in zip(parts[::2], map(str.strip, parts[1::2]), strict=True):
            if kind == "source" and number:
                sources, question, case, number = [], "", case + 1, 0
            if kind == "source":
                sources.append(text)
            elif kind == "question":
                question = text
            else:
                number += 1
                yield Written(f"{path.stem}/{case}/{number}", tuple(sources), question, text)
