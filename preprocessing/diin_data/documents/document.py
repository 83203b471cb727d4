"""A text as sentences, each with its plain words, its place and what it stands under."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace

from diin_data.documents.blocks import Block, Cells, Kind
from diin_data.documents.cutting import lines_apart, sentences_of
from diin_data.documents.marks import CITATION_MARKS, FILE_NAME, Mark
from diin_data.documents.placed import Placed, Style
from diin_data.documents.wording import NO, YES, tidied
from diin_data.text.caching import cached_property

UNSAID: tuple[Kind, ...] = ("struck out", "hidden")  # what a reader does not take the text to say
_PROSE: tuple[Kind, ...] = ("text", "heading", "list item")
_BOLD_LEVEL = 7  # a bold line ranks below all headings
_LONGEST_TITLE = 8  # words
_LONG_SENTENCE = 300  # characters; a longer one keeps each one's place, so that it can be cut
_BOX = re.compile(rf"(?:\[[xX]\]|[{YES}]|(\[ \]|[{NO}])) *(?=\S)")
_NEGATION = re.compile(r"(?i)\b(?:no|not|never|cannot)\b|n't\b")
_ADDRESS = re.compile(rf"(?:https?://|www\.)\S+|(?<![^\s\[(]){FILE_NAME}(?:#\S*)?", re.IGNORECASE)
_STOP = re.compile(r"""[.!?;,。！？।؟]["')\]]*$""")


@dataclass(frozen=True, eq=False, slots=True)
class Sentence:
    """`document.text[start:end]` is the sentence as it was given, with its inline markup."""

    text: str
    start: int
    end: int
    kind: Kind = "text"
    headings: tuple["Sentence", ...] = field(default=(), repr=False)  # the outermost first
    lead_ins: tuple["Sentence", ...] = field(default=(), repr=False)  # and the items above it
    cells: Cells = ()
    marks: tuple[Mark, ...] = ()
    placed: Placed | None = field(default=None, repr=False)

    @property
    def context(self) -> tuple["Sentence", ...]:
        return self.headings + self.lead_ins

    @property
    def nearest_lead_ins(self) -> tuple["Sentence", ...]:
        """And the outermost, which may negate them all or name the record that they are about."""
        return self.lead_ins[:-2][:1] + self.lead_ins[-2:]

    @property
    def has_stop(self) -> bool:
        return bool(_STOP.search(self.text[-4:]))

    @property
    def closed(self) -> str:
        """Its text, such that another sentence can follow."""
        return self.text if self.has_stop or self.text.endswith(":") else f"{self.text}."

    def part(self, start: int, end: int) -> "Sentence":
        """`text[start:end]`. Only a long sentence knows the part's own place."""
        if self.placed is None:
            return replace(self, text=self.text[start:end])
        placed = self.placed[start:end]
        first, last = max(placed.start, self.start), min(placed.end, self.end)
        return replace(
            self, text=placed.text, start=first, end=max(first, last), placed=placed, cells=()
        )


@dataclass(frozen=True, eq=False)
class Document:
    """`text` is what offsets refer to: a string as it was given, or a file's extracted text."""

    text: str
    sentences: Sequence[Sentence]  # in order, and apart
    has_pages: bool = False  # if so, each form feed in `text` starts a new one

    @classmethod
    def of(
        cls,
        text: str,
        blocks: Iterable[Block],
        has_pages: bool = False,
        marks: re.Pattern[str] = CITATION_MARKS,
    ) -> "Document":
        outline = _Outline()
        sentences = [s for block in _lines(blocks) for s in outline.add(block, marks)]
        apart: list[Sentence] = []
        for sentence in sorted(sentences, key=lambda s: (s.start, s.kind in UNSAID)):
            if (
                not apart
                or sentence.start >= apart[-1].end
                or sentence.kind not in (*UNSAID, "thinking")
            ):
                apart.append(sentence)
        return cls(text, apart, has_pages)

    @cached_property
    def said(self) -> list[Sentence]:
        return [sentence for sentence in self.sentences if sentence.kind not in UNSAID]

    def line_of(self, offset: int) -> int:
        return bisect_right(self._line_starts, offset) + 1

    def page_of(self, offset: int) -> int:
        return bisect_left(self._form_feeds, offset) + 1

    @cached_property
    def _line_starts(self) -> list[int]:
        return [found.end() for found in re.finditer(r"\r\n?|\n", self.text)]

    @cached_property
    def _form_feeds(self) -> list[int]:
        return [found.start() for found in re.finditer("\f", self.text)]


def in_one_text(sentences: Sequence[Sentence]) -> str:
    """What a model reads of them. A table's header stands in its rows."""
    read = [sentence for sentence in sentences if sentence.kind != "table header"]
    return " ".join([*(s.closed for s in read[:-1]), *(s.text for s in read[-1:])])


def _lines(blocks: Iterable[Block]) -> Iterator[Block]:
    for block in blocks:
        if block.kind in _PROSE:
            yield from lines_apart(block)
        else:
            yield block


class _Outline:
    """Cuts blocks into sentences, and keeps the headings and lead-ins that are in force."""

    def __init__(self) -> None:
        self._headings: list[tuple[int, Sentence]] = []  # with their levels
        self._lead_ins: list[tuple[int, Sentence]] = []

    def add(self, block: Block, marks: re.Pattern[str]) -> Iterator[Sentence]:
        text, found = tidied(block.text, marks)
        is_denied = False
        if block.kind in _PROSE and (box := _BOX.match(text.text)):
            start, text, is_denied = text.start, text[box.end() :], bool(box[1])
            if is_denied:
                text.places[0, 0] = start
        parts = sentences_of(text) if block.kind in _PROSE else [text]
        parts = [part for part in parts if any(map(str.isalnum, part.text))]
        if not parts:
            return
        kind, level = _kind_of(block, parts)
        self._leave(kind, level)
        headings = tuple(heading for _, heading in self._headings)
        starts = [mark.start for mark in found]
        firsts = [0, *(bisect_left(starts, part.start) for part in parts[1:]), len(found)]
        for number, part in enumerate(parts):
            # A cross before "Pets are not allowed" only repeats the denial.
            denies = is_denied and not _NEGATION.search(part.text)
            is_link = kind in ("text", "list item") and _is_only_links(
                part, part.text.endswith(".")
            )
            sentence = Sentence(
                _denied(part.text) if denies else part.text,
                part.start,
                part.end,
                "links" if is_link else kind,
                headings,
                tuple(lead_in for _, lead_in in self._lead_ins),
                block.cells,
                tuple(found[firsts[number] : firsts[number + 1]]),
                part if len(part) > _LONG_SENTENCE and not denies else None,
            )
            yield sentence
            if not level and part is not parts[-1]:
                self._lead_ins = []
        self._enter(sentence, level)

    def _leave(self, kind: Kind, level: int) -> None:
        if kind == "heading":
            self._headings = [(n, heading) for n, heading in self._headings if n < level]
            self._lead_ins = []
        elif level:
            self._lead_ins = [(n, lead_in) for n, lead_in in self._lead_ins if n < level]
        elif len(self._lead_ins) > 1 or not all(_leads(s) for _, s in self._lead_ins):
            self._lead_ins = []

    def _enter(self, last: Sentence, level: int) -> None:
        """A line such as "Not covered:" also leads the lines below it that have no list mark."""
        if last.kind == "heading":
            self._headings.append((level, last))
        elif level:
            self._lead_ins.append((level, last))
        elif last.kind == "text" and (last.has_stop or last.text[-1] == ":" or not self._lead_ins):
            self._lead_ins = [(0, last)]


def _denied(text: str) -> str:
    is_acronym = text[:2].isupper()
    return f"It is not true that {text if is_acronym else text[0].lower() + text[1:]}"


def _leads(sentence: Sentence) -> bool:
    is_title = not sentence.has_stop and len(sentence.text.split()) <= _LONGEST_TITLE
    return sentence.kind == "text" and (is_title or sentence.text.endswith(":"))


def _kind_of(block: Block, parts: list[Placed]) -> tuple[Kind, int]:
    """What the block's words show it to be, whatever its markup says."""
    if block.kind not in _PROSE:
        return block.kind, block.level
    first = parts[0]
    is_sentence = len(parts) > 1 or first.text.endswith(".")
    if block.kind == "heading":
        return ("text", 0) if is_sentence else (block.kind, block.level)
    if (
        block.kind == "text"
        and not block.level
        and not is_sentence
        and first[:-1].has(Style.BOLD).all()
        and len(first) > 1
    ):
        return "heading", _BOLD_LEVEL
    return block.kind, block.level


def _is_only_links(text: Placed, is_sentence: bool) -> bool:
    is_link = text.has(Style.LINK) & (not is_sentence)
    for address in _ADDRESS.finditer(text.text) if "." in text.text[:-1] else ():
        is_link[address.start() : address.end()] = True
    if not is_link.any():
        return False
    return not any(c.isalnum() for c, link in zip(text.text, is_link, strict=True) if not link)
