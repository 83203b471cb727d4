"""Finds where a table begins: at the first row that has the columns, below any title."""

from collections.abc import Sequence
from typing import NamedTuple

from diin_data.reading.columns import checked_columns
from diin_data.reading.names import (
    find_columns,
    first_named,
    is_known_name,
    is_position,
    names_log,
    names_sentences,
)
from diin_data.reading.rows import Scan, numbered_names

MOST_TITLE_LINES = 50

Top = Sequence[Sequence[str]]  # the stripped cells of a table's first lines


class Start(NamedTuple):
    names: tuple[str, ...]
    line: int  # an index into the top lines: of the header, or else of the first row
    has_header: bool
    skipped: str = ""  # what is only guessed to be no pair

    @property
    def first_row(self) -> int:
        return self.line + self.has_header


def lines_with_columns(scan: Scan, top: Top) -> list[int]:
    chosen = scan.reading.columns
    if not scan.has_positions:
        return [line for line, cells in enumerate(top) if scan.has_columns(cells)]
    numbers = set(filter(is_position, chosen.values()))
    last = max(map(int, numbers))
    return [
        line
        for line, cells in enumerate(top)
        if numbers <= set(cells) or (len(cells) >= last and sum(map(bool, cells)) > 1)
    ]


def find_start(scan: Scan, top: Top) -> Start:
    """If no line has the columns, the widest one is returned, for the refusal to quote."""
    widest = max(range(len(top)), key=lambda line: sum(map(bool, top[line])))
    line, *below = lines_with_columns(scan, top) or [widest]
    if not scan.has_positions:
        line += line + 1 in below  # a title may mention the columns too
        return Start(tuple(top[line]), line, True)
    has_header = _is_header(scan, top[line], top[below[0]] if below else ())
    names = tuple(top[line]) if has_header else numbered_names(len(top[line]))
    skipped = " ".join(cell for cells in top[: line + has_header] for cell in cells).strip()
    is_plain = names_sentences(names) or not any(map(str.isalpha, skipped))
    return Start(names, line, has_header, "" if is_plain else skipped)


def checked_header(scan: Scan, place: int | str, start: Start) -> dict[str, int]:
    names, hint = start.names, ""
    is_data = any(len(name.split()) > 2 or scan.is_label(name) for name in names)
    if is_data and len(names) > 1 and not (scan.has_positions or any(map(is_known_name, names))):
        positions = scan.options.positions()
        hint = f"; the header seems to be missing, so give positions, as in {positions}"
    if scan.is_log and names_log(names):  # the rows' values choose its columns
        return find_columns(names, scan.reading.columns)
    columns = checked_columns(scan, place, names, scan.reading.columns, hint)
    if start.skipped:
        scan.warn(f"{scan.source}: skipped as a title or header: {start.skipped[:60]!r}")
    return columns


def _is_header(scan: Scan, cells: Sequence[str], below: Sequence[str]) -> bool:
    """Whether the first line of a table that is read by position is no pair."""
    choices = {*scan.reading.columns.values(), *scan.reading.where} - {"none"}
    numbers = set(filter(is_position, choices))
    is_numbered = numbers <= set(cells) and " " not in "".join(cells)  # as pandas names columns
    is_named = any(map(is_known_name, cells)) or first_named(cells, choices - numbers) is not None
    if is_numbered or is_named or names_sentences(cells):
        return True
    # Otherwise only a word that stands above a label gives a header away.
    label = scan.reading.columns.get("label", "")
    if not is_position(label) or not 0 < int(label) <= len(below):
        return False
    word = cells[int(label) - 1]
    is_word = word[:1].isalpha() and word.casefold() not in ("hidden", "nan")
    return is_word and not scan.is_label(word) and scan.is_label(below[int(label) - 1])
