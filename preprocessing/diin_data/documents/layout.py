"""Finds the paragraphs, headings and tables among words that only have places on pages."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby, pairwise, zip_longest
from typing import NamedTuple

from diin_data.documents.blocks import Block, Kind
from diin_data.documents.extracting import Extract, grid_blocks, heading
from diin_data.documents.pages import PAGE_NUMBER
from diin_data.documents.placed import Placed
from diin_data.documents.wording import NO, YES

# Lengths are in units of the font's size.
_COLUMN_GAP = 1.0
_LINE_PITCH, _WIDEST_PITCH = 1.5, 2.6
_LARGER, _SMALLER = 1.12, 0.92  # than the body's font: a heading's, and a footnote's
_MARGIN, _WIDE_MARGIN = 0.075, 0.15  # of the page's height
_MOST_LINES_IN_A_CELL = 8
_STOP = re.compile(r"""[.!?。।]["'”’)\]]*\d{0,2}$""")  # noqa: RUF001
_LIST_MARK = re.compile(rf"[•◦▪▫‣●○■□➢*–{YES}{NO}-]|\(?(?:\d{{1,2}}(?:\.\d+)*|[a-z]|[ivx]+)[.)]")  # noqa: RUF001

_BROKEN_WORD = re.compile(r"(?<=\w)-\n(?=\w)(?!(?:and|or|to|und|oder)\b)")


class Word(NamedTuple):
    text: str
    left: float
    right: float
    baseline: float  # it grows upwards
    size: float
    angle: int


class Line(NamedTuple):
    """Words in a row, up to a gap as between columns."""

    text: str
    left: float
    right: float
    baseline: float
    size: float
    page: int


class Page(NamedTuple):
    number: int
    bottom: float
    top: float
    lines: list[Line]
    asides: list[Line]  # which are no part of the running text


Box = list[Line]  # a paragraph, or a table's cell
Row = list[Box]


class _Table(NamedTuple):
    rows: list[Row]


def lines_of(words: Iterable[Word], page: int) -> list[Line]:
    groups: list[list[Word]] = []
    for word in words:
        if groups and _is_next_word(groups[-1], word):
            groups[-1].append(word)
        else:
            groups.append([word])
    lines = []
    for group in groups:
        if text := " ".join(word.text for word in group if word.text):
            by_size = sorted(group, key=lambda word: word.size)
            usual = by_size[len(group) * 2 // 3]  # not a footnote's mark, nor a drop capital
            left, right = min(word.left for word in group), max(word.right for word in group)
            lines.append(Line(text, left, right, usual.baseline, usual.size, page))
    return lines


def _is_next_word(line: list[Word], word: Word) -> bool:
    last = line[-1]
    size, gap = max(last.size, word.size), max(word.left - last.right, last.left - word.right)
    is_mark = len(line) == 1 and _LIST_MARK.fullmatch(last.text)
    # Justified text is spaced widely, but evenly.
    is_even = len(line) > 1 and gap < 1.3 * (last.left - line[-2].right)
    is_near = gap < size * (3.5 if is_mark else _COLUMN_GAP) or is_even
    return abs(last.baseline - word.baseline) < size / 2 and is_near


def write_pages(pages: Sequence[Page], extract: Extract) -> None:
    lines = [line for page in pages for line in page.lines]
    sizes, pitches = Counter[float](), Counter[float]()
    for line in lines:
        sizes[round(line.size, 1)] += len(line.text)
    for above, line in pairwise(lines):
        pitch = round((above.baseline - line.baseline) / line.size, 1)
        if line.text[0].islower() and 0.8 < pitch < _WIDEST_PITCH:  # a sentence runs on
            pitches[pitch] += 1
    size = max(sizes, key=sizes.__getitem__, default=1)
    pitch = max(_LINE_PITCH, 1.15 * max(pitches, key=pitches.__getitem__, default=0))
    _set_aside(pages, size)
    rows = [row for page in pages for row in _rows(_boxes(page.lines, pitch))]
    asides = [box for page in pages for box in _boxes(page.asides, pitch)][::-1]
    writer, is_between = _Writer(extract, size, lines), True
    for item in _joined(_with_tables(rows)):
        first = item.rows[0][0][0] if isinstance(item, _Table) else item[0]
        # Never inside a sentence, nor between a list and its lead-in.
        while is_between and asides and asides[-1][0].page <= first.page and not _is_item(first):
            writer.aside(asides.pop())
        if isinstance(item, _Table):
            writer.table(item)
        else:
            writer.paragraph(item)
        is_between = isinstance(item, _Table) or bool(_STOP.search(item[-1].text))
    for box in reversed(asides):
        writer.aside(box)


def _set_aside(pages: Sequence[Page], size: float) -> None:
    """Moves headers, footers and footnotes to the asides. What recurs is kept only once."""
    edges = [_edges(page, size) for page in pages]
    at_edge = {_recurring(line) for edge in edges for line in edge}
    counts = Counter(key for page in pages for key in at_edge & set(map(_recurring, page.lines)))
    seen: set[str] = set()
    for page, edge in zip(pages, edges, strict=True):
        moved = {line for line in page.lines if counts[_recurring(line)] > 1}
        moved.update(
            line
            for line in edge
            if PAGE_NUMBER.fullmatch(line.text)
            or (_is_in_margin(page, line) and line.size < _LARGER * size)
        )
        body = [line for line in page.lines if line not in moved]
        lowest = min((ln.baseline for ln in body if ln.size > _SMALLER * size), default=page.bottom)
        notes = [line for line in body if line.baseline < lowest - size]
        if len({round(line.baseline) for line in notes}) == len(notes):  # and no table
            moved.update(notes)
        asides = [line for line in page.lines if line in moved] + page.asides
        page.lines[:] = [line for line in page.lines if line not in moved]
        page.asides[:] = [
            line
            for line in asides
            if _numberless(line) not in seen and not PAGE_NUMBER.fullmatch(line.text)
        ]
        seen.update(map(_numberless, asides))


def _is_in_margin(page: Page, line: Line) -> bool:
    nearest = min(page.top - line.baseline, line.baseline - page.bottom)
    return nearest < _MARGIN * (page.top - page.bottom)


def _edges(page: Page, size: float) -> list[Line]:
    """The few lines near the top and the bottom that a gap or a small font sets apart."""
    found, reach = [], _WIDE_MARGIN * (page.top - page.bottom)
    for edge in (page.top, page.bottom):
        lines = sorted(page.lines, key=lambda line: abs(edge - line.baseline))[:7]
        gaps = [
            count
            for count, (line, inner) in enumerate(pairwise(lines), 1)
            if abs(edge - line.baseline) < reach
            and (
                abs(line.baseline - inner.baseline) > 2 * min(line.size, inner.size)
                or line.size < _SMALLER * min(size, inner.size)
            )
        ]
        found += lines[: min(gaps, default=0)]
    return found


def _numberless(line: Line) -> str:
    """Without the page's number, which stands at an end or after "page". Other numbers count."""
    return re.sub(r"(?i)^\d{1,4}\b|(?<![\d.,])\d{1,4}$|page \d+", "", line.text)


def _recurring(line: Line) -> tuple[str, int]:
    return _numberless(line), round(line.baseline / 4)


def _is_item(line: Line) -> bool:
    return bool(_LIST_MARK.fullmatch(line.text.partition(" ")[0]))


def _is_alike(a: Line, b: Line) -> bool:
    return _SMALLER < a.size / b.size < 1 / _SMALLER


def _boxes(lines: Sequence[Line], pitch: float) -> list[Box]:
    boxes: list[Box] = []
    for line, after in zip_longest(lines, lines[1:]):
        last = boxes[-1][-1] if boxes else line
        is_below = 0.5 < (last.baseline - line.baseline) / line.size <= pitch
        is_under = is_below and line.left < last.right and last.left < line.right
        is_bullet = _is_item(line) and not line.text[0].isalnum()
        is_new = is_bullet or not _is_alike(last, line) or _starts_row(last, line, after)
        if is_under and not is_new:
            boxes[-1].append(line)
        else:
            boxes.append([line])
    return boxes


def _starts_row(above: Line, line: Line, after: Line | None) -> bool:
    """Whether the line is a row's first cell, and not the end of a cell that began above it."""
    if not after or after.left < line.right or after.baseline < line.baseline - line.size / 2:
        return False
    is_apart = above.baseline - line.baseline > 1.3 * line.size
    return above.right > after.left or (
        is_apart and after.baseline < above.baseline - line.size / 2
    )


def _rows(boxes: Sequence[Box]) -> Iterator[Row]:
    """A box joins the row if it lies to the right of the last one, and not below it."""
    row: Row = []
    for box in boxes:
        if row and not (
            _left(box) > _right(row[-1]) and _is_level(row, box) and _are_cells(row, box)
        ):
            yield row
            row = []
        row.append(box)
    if row:
        yield row


def _are_cells(row: Row, box: Box) -> bool:
    """Or else they are a page's columns of text."""
    is_prose = len(row[0]) > 2 and all(len(line.text.split()) > 5 for line in row[0][:-1])
    return not is_prose and max(len(box), len(row[-1])) <= _MOST_LINES_IN_A_CELL


def _is_level(row: Row, box: Box) -> bool:
    lowest, highest = min(b[-1].baseline for b in row), max(b[0].baseline for b in row)
    size = box[0].size
    return box[0].baseline > lowest - size and box[-1].baseline < highest + 8 * size


def _left(box: Box) -> float:
    return min(line.left for line in box)


def _right(box: Box) -> float:
    return max(line.right for line in box)


def _with_tables(rows: Iterable[Row]) -> Iterator[Box | _Table]:
    for is_table, group in groupby(rows, lambda row: len(row) > 1):
        if len(found := list(group)) > 1 and is_table:
            yield _Table(found)
            continue
        for row in found:
            is_one_line = len({round(line.baseline) for box in row for line in box}) == 1
            text = " ".join(box[0].text for box in row)
            yield from [[row[0][0]._replace(text=text)]] if is_one_line else row


def _joined(items: Iterable[Box | _Table]) -> Iterator[Box | _Table]:
    """A paragraph runs on into the next column or page, if its sentence is not finished."""
    box: Box = []
    for item in items:
        if box and not isinstance(item, _Table) and _runs_on(box, item[0]):
            box += item
            continue
        if box:
            yield box
        box = [] if isinstance(item, _Table) else list(item)
        if isinstance(item, _Table):
            yield item
    if box:
        yield box


def _runs_on(box: Box, line: Line) -> bool:
    last = box[-1]
    if _STOP.search(last.text) or last.text.endswith(":") or _is_item(line):
        return False
    is_break = line.page > last.page or line.baseline > last.baseline
    is_prose = len(box) > 1 or len(last.text.split()) > 5
    if line.text[0].islower() and 0.75 < last.size / line.size < 1.3:  # code is set smaller
        return True
    return _is_alike(last, line) and is_break and is_prose


class _Writer:
    def __init__(self, extract: Extract, size: float, lines: Sequence[Line]) -> None:
        self._extract, self._size = extract, size
        larger = {round(line.size) for line in lines if line.size > _LARGER * size}
        self._levels = {points: level for level, points in enumerate(sorted(larger)[::-1], 1)}
        hyphenated = (re.findall(r"\b\w+-\w+", line.text) for line in lines if "-" in line.text)
        self._compounds = {word.casefold() for words in hyphenated for word in words}
        self._indents: list[float] = []  # of the open lists

    def aside(self, box: Box) -> None:
        """A header or footer is no text, or it would pass for the title of what follows."""
        kind: Kind = "text" if _STOP.search(box[-1].text) else "field"
        self._extract.blocks.append(Block(self._text(box, "\n\n"), kind))

    def paragraph(self, box: Box) -> None:
        first, text = box[0], self._text(box, "\n\n")
        self._indents = [left for left in self._indents if left < first.left - first.size / 2]
        if first.size > _LARGER * self._size and len(box) <= 3:
            self._extract.blocks.append(heading(text, self._levels[round(first.size)]))
        else:
            self._extract.blocks.append(Block(text, "text", len(self._indents) * _is_item(first)))
        self._indents = [*self._indents, first.left] * _is_item(first)

    def table(self, table: _Table) -> None:
        """The fullest row gives the columns. Missing cells at a row's start are merged ones."""
        columns = [(_left(box), _right(box)) for box in max(table.rows, key=len)]
        grid: list[list[Placed]] = []
        for row in table.rows:
            cells = [Placed.of("")] * len(columns)
            for number, box in enumerate(row):
                gaps = [max(left - _right(box), _left(box) - right) for left, right in columns]
                own = [n for n, gap in enumerate(gaps) if gap < 0] or [gaps.index(min(gaps))]
                own = [number] if len(row) == len(columns) else own
                text = self._text(box, " | ").sub(re.compile("\n"), " ")
                if taken := cells[own[0]]:
                    text = Placed.joined([taken, taken[-1:].as_(" "), text])
                if not number and len(grid) > 1:
                    cells[: own[0]] = grid[-1][: own[0]]
                cells[own[0] : own[-1] + 1] = [text] * (own[-1] + 1 - own[0])
            self._extract.end_row()
            grid.append(cells)
        self._extract.end_row()
        top, below = grid[:2]
        if not below[0] and any(top):  # a name that is centred over its columns' own names
            for n in (n for n, cell in enumerate(below) if cell and not top[n]):
                near = [m for m, cell in enumerate(top) if cell]
                top[n] = top[min(near, key=lambda m: (not below[m], abs(m - n), m))]
        self._extract.blocks += grid_blocks(grid, level=len(self._levels) + 1)

    def _text(self, box: Box, end: str) -> Placed:
        parts = []
        for line, after in zip(box, [*box[1:], None], strict=True):
            self._extract.turn_to(line.page)
            part = self._extract.write(line.text, "\n" if after else end)
            if len(part):
                parts += self._ended(part, after.text) if after else [part]
        return Placed.joined(parts)

    def _ended(self, line: Placed, following: str) -> list[Placed]:
        """A word that is broken at the line's end keeps its hyphen if it has one elsewhere."""
        if not _BROKEN_WORD.match(f"{line.text[-2:]}\n{following}", 1):
            return [line, line[-1:].as_("\n")]
        word = re.split(r"[^\w-]", line.text)[-1] + re.split(r"\W", following)[0]
        is_compound = word.casefold() in self._compounds or not following[0].islower()
        return [line if is_compound or not line.text[-2].isalpha() else line[:-1]]
