"""Finds where a table begins: its header below any title, or its first row if it has none."""

from collections.abc import Sequence
from typing import NamedTuple

from preprocessing.reading.columns import (
    SENTENCES,
    find_columns,
    first_named,
    is_known_name,
    is_position,
    names_sentences,
)
from preprocessing.reading.rows import Scan, numbered_names

MOST_TITLE_LINES = 50

Top = Sequence[Sequence[str]]  # the stripped cells of a table's first lines


class Start(NamedTuple):
    names: tuple[str, ...]
    line: int  # an index into the top lines: of the header, or else of the first row
    has_header: bool
    score: tuple[int, ...]  # the best wins among delimiters or sheets

    @property
    def first_row(self) -> int:
        return self.line + self.has_header

    @property
    def has_sentences(self) -> bool:
        return self.score[0] >= len(SENTENCES)


def find_start(scan: Scan, top: Top) -> Start:
    if scan.has_positions:
        return _header_of_numbers(scan, top) or _start_by_position(scan, top)
    return max((_as_header(scan, top, line) for line in range(len(top))), key=lambda s: s.score)


def _as_header(scan: Scan, top: Top, line: int) -> Start:
    """The header is the first of the lines that name the most columns."""
    names = tuple(top[line])
    columns = find_columns(names, scan.reading.columns)
    sentences = [side for side in SENTENCES if side in columns]
    # A title such as "Context, question, label" must not beat a header of the usual names.
    usual = sum(
        side in scan.reading.columns or is_known_name(names[columns[side]]) for side in sentences
    )
    score = len(sentences), usual, len(columns), len(names) > 1, -line, len(names)
    return Start(names, line, True, score)


def _header_of_numbers(scan: Scan, top: Top) -> Start | None:
    """A header whose names are the chosen numbers, as pandas writes for unnamed columns."""
    numbers = set(filter(is_position, scan.reading.columns.values()))
    for line, cells in enumerate(top):
        only_names = all(not cell or is_position(cell) or is_known_name(cell) for cell in cells)
        opens_with_words = not line and not any(" " in cell for cell in cells)
        if numbers <= set(cells) and (only_names or opens_with_words):
            return Start(tuple(cells), line, True, (len(SENTENCES) + 1,))
    return None


def _start_by_position(scan: Scan, top: Top) -> Start:
    needed = max(int(c) for c in scan.reading.columns.values() if is_position(c))
    full = [line for line, cells in enumerate(top) if len(cells) >= needed]
    rows = [line for line in full if sum(map(bool, top[line])) > 1] or full
    if not rows:
        widest = max(range(len(top)), key=lambda line: len(top[line]))
        return Start(numbered_names(len(top[widest])), widest, False, (0, len(top[widest])))
    line, width = rows[0], len(top[rows[0]])
    score = len(SENTENCES), len(rows), sum(len(top[row]) == width for row in rows)
    if _is_header(scan, top[line], [top[row] for row in rows[1:]]):
        return Start(tuple(top[line]), line, True, score)
    return Start(numbered_names(width), line, False, score)


def _is_header(scan: Scan, cells: Sequence[str], below: Top) -> bool:
    choices = [*scan.reading.columns.values(), *scan.reading.where]
    named = [choice for choice in choices if not is_position(choice) and choice != "none"]
    if names_sentences(cells) or any(map(is_known_name, cells)):
        return True
    if first_named(cells, named) is not None:
        return True
    # Otherwise only a word that stands above a column of labels gives a header away.
    label = scan.reading.columns.get("label", "")
    if not is_position(label) or label == "0" or not below:
        return False
    word, *labels = (row[int(label) - 1] for row in (cells, *below))
    is_word = word[:1].isalpha() and word.casefold() not in ("hidden", "nan")
    return is_word and not scan.is_label(word) and word not in labels and scan.is_label(labels[0])


def warn_of_guesses(scan: Scan, start: Start, top: Top) -> None:
    """Where positions stand in for a header, says which lines are not read as pairs."""
    if not scan.has_positions or any(map(is_known_name, start.names)):
        return
    skipped = [cells for cells in top[: start.first_row] if any(cells)]
    if skipped and not all(is_position(cell) for cell in skipped[0] if cell):
        text = " ".join(skipped[0]).strip()[:60]
        scan.warn(
            f"{scan.source}: the text above line {start.first_row + 1} is taken for a title or"
            f" header, and skipped: {text!r}"
        )
