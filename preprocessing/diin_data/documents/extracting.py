"""What the readers of files share: the text that they extract, and tables without markup."""

import codecs
import re
from collections.abc import Iterator, Sequence
from itertools import pairwise

from diin_data.documents.blocks import Block, Kind, table_blocks
from diin_data.documents.document import Document
from diin_data.documents.placed import Placed
from diin_data.documents.wording import usual_characters
from diin_data.errors import InputError

MOST_CHARACTERS = 20_000_000  # of a text, and of its sources together; War and Peace has 3 million
MOST_CELLS = 2_000_000  # of a file's tables
# Wingdings draws ticks and boxes for these codes of private use.
WINGDINGS = str.maketrans("\uf0fc\uf0fb\uf0fe\uf0fd\uf078\uf0a8\uf06f\uf071\uf072", "✓✗☑☒☒☐☐☐☐")

Grid = Sequence[Sequence[Placed]]  # a merged cell is the same object wherever it lies

_LONGEST_CELL = 300  # characters; a longer one is read as sentences below its row
_SECTION_NUMBER = re.compile(r"^(?:\d{1,2}\.)+\s+(?=\S)")
_AMOUNT = re.compile(r"(?!(?:19|20)\d\d$)\W{0,3}\d[\d.,' ]*\W{0,3}|yes|no|true|false|[✓✗☐☑☒]", re.I)


def past_the_limit(what: str) -> InputError:
    return InputError(f"{what} must stay within the limit of {MOST_CHARACTERS:,} characters")


def check_cells(count: int, name: str) -> None:
    if count > MOST_CELLS:
        raise InputError(f"{name} must stay within the limit of {MOST_CELLS:,} cells")


def decoded_text(data: bytes, name: str) -> str:
    """With its line ends as they are, so that positions are the file's."""
    is_utf16 = data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    if len(data) > 4 * MOST_CHARACTERS + 4:
        raise past_the_limit(name)
    if b"\0" in data and not is_utf16:
        raise InputError(f"{name} is a binary file; save its text as .txt, .md or .html")
    try:
        text = data.decode("utf-16" if is_utf16 else "utf-8-sig")
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise InputError(
            f"{name}, line {line}: this is not UTF-8; save the file as UTF-8"
        ) from None
    if len(text) > MOST_CHARACTERS:
        raise past_the_limit(name)
    return text


class Extract:
    """A file's text, written piece by piece, and the blocks in it."""

    def __init__(self, name: str) -> None:
        self.name, self.blocks = name, list[Block]()
        self._parts: list[str] = []
        self._size, self._page = 0, 1

    def write(self, text: str, end: str = "\n\n") -> Placed:
        text = text.replace("\f", " ").strip()
        start = self._append(text + end)
        return usual_characters(Placed.of(text, start))

    def add(self, text: str, kind: Kind = "text", level: int = 0) -> None:
        if text.strip():
            placed = self.write(text)
            self.blocks.append(
                heading(placed, level) if kind == "heading" else Block(placed, kind, level)
            )

    def cell(self, text: str) -> Placed:
        return self.write(" ".join(text.split()), " | ")

    def end_row(self) -> None:
        self._append("\n")

    def turn_to(self, page: int) -> None:
        if page > self._page:
            self._append("\f" * (page - self._page))
            self._page = page

    def document(self, has_pages: bool = False) -> Document:
        return Document.of("".join(self._parts), self.blocks, has_pages)

    def _append(self, text: str) -> int:
        self._parts.append(text)
        self._size += len(text)
        if self._size > MOST_CHARACTERS:
            raise past_the_limit(self.name)
        return self._size - len(text)


def heading(text: Placed, level: int) -> Block:
    """On one line, and without a number such as "2.1.", which would pass for a sentence."""
    return Block(text.sub(_SECTION_NUMBER, "").sub(re.compile("\n"), " "), "heading", level)


def grid_blocks(grid: Grid, has_header: bool = False, level: int = 7) -> Iterator[Block]:
    """Finds the titles, the tables and their headers. A title is a heading of this `level`.

    Without `has_header`, two columns may as well be names and their values.
    """
    is_wide = any(len(_filled(row)) > 1 for row in grid)
    rows: list[Sequence[Placed]] = []  # of the current table
    has_amounts = is_after_gap = False
    for number, row in enumerate(grid):
        if not (cells := _filled(row)):
            is_after_gap = True
            continue
        is_alone = len(cells) == 1 and is_wide
        is_across = is_alone and sum(cell is cells[0] for cell in row) > 1
        ahead = [r for r in grid[number : number + 4] if len(_filled(r)) > 1][:2]
        # Below a gap, a row of words between rows of amounts is the next table's header.
        starts_anew = has_amounts and [*map(_has_amount, ahead)] == [False, True]
        if starts_anew and (is_after_gap or is_across):
            yield from _table(rows, has_header)
            rows, has_amounts = [], False
        if is_alone and not rows:
            yield heading(cells[0], level)
        else:
            rows.append(row)
            has_amounts |= _has_amount(row)
        is_after_gap = False
    yield from _table(rows, has_header)


def _filled(row: Sequence[Placed]) -> list[Placed]:
    return [cell for cell in dict.fromkeys(row) if cell.text.strip()]


def _has_amount(row: Sequence[Placed]) -> bool:
    return any(_AMOUNT.fullmatch(cell.text.strip()) for cell in _filled(row)[1:])


def _header_rows(rows: Grid, has_header: bool) -> int:
    first, *below = rows
    cells = _filled(first)
    amounts = sum(bool(_AMOUNT.fullmatch(cell.text.strip())) for cell in cells[1:])
    is_long = any(len(cell) > _LONGEST_CELL for cell in cells)
    if (
        not below
        or len(cells) < 2
        or is_long
        or (amounts and first[0] is cells[0] and 2 * amounts >= len(cells) - 1)
    ):
        return 0
    if len(first) == 2 and not has_header and not all(map(_has_amount, below)):
        return 0
    count = 1
    for above, row, after in zip(rows, rows[1:3], rows[2:], strict=False):
        is_merged = any(a is b and a for a, b in pairwise(above))
        # CSV has no merged cells. A second row of names or of units shows by the gaps.
        has_gaps = not row[0] or len(_filled(above[1:])) < len(_filled(row[1:]))
        if _has_amount(row) or not (is_merged or (has_gaps and _has_amount(after))):
            break
        count += 1
    return count


def _spread(header: Grid) -> Grid:
    """A group's name also stands over the columns after it that have only names of their own."""
    if len(header) < 2:
        return header
    top, below = list(header[0]), header[1]
    top += [Placed.of("")] * (len(below) - len(top))
    for column in range(1, len(below)):
        if not top[column] and below[column] and below[column - 1]:
            top[column] = top[column - 1]
    return [top, *header[1:]]


def _table(rows: Grid, has_header: bool) -> Iterator[Block]:
    count = _header_rows(rows, has_header) if rows else 0
    header = _spread(rows[:count])
    repeated = {tuple(cell.text for cell in row) for row in rows[:count]}  # as on each page
    body: list[Sequence[Placed]] = []
    for row in rows[count:]:
        if tuple(cell.text for cell in row) in repeated:
            continue
        cells = _filled(row)
        is_note = len(cells) == 1 and len(row) > 1 and cells[0].text.endswith(".")
        if is_note or any(len(cell) > _LONGEST_CELL for cell in cells):
            yield from _under(header, body)
            yield from _prose_row(header, row)
            body = []
        else:
            body.append(row)
    yield from _under(header, body)


def _under(header: Grid, rows: Grid) -> Iterator[Block]:
    """Each row holds its columns' names, so the header is no block."""
    blocks = table_blocks(header, rows) if rows else ()
    return (block for block in blocks if block.kind == "table row")


def _prose_row(header: Grid, row: Sequence[Placed]) -> Iterator[Block]:
    """Its cells one by one, each below the first, which usually names the row."""
    cells = _filled(row)
    for cell in cells:
        level = 0 if len(cells) == 1 else 1 + (cell is not cells[0])
        if len(cell) > _LONGEST_CELL or not level:
            yield Block(cell, "text", level)
        else:
            column = row.index(cell)
            names = [above[column : column + 1] for above in header]
            yield from (block._replace(level=level) for block in _under(names, [[cell]]))
