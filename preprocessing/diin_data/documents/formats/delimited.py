"""CSV and tab-separated files. Offsets and lines are the file's own."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterator
from itertools import accumulate, islice

from diin_data.documents.document import Document
from diin_data.documents.extracting import MOST_CHARACTERS, check_cells, decoded_text, grid_blocks
from diin_data.documents.placed import Placed
from diin_data.documents.wording import usual_characters
from diin_data.errors import InputError

SUFFIXES = (".csv", ".tsv")

_DELIMITERS = "\t;|,"  # those that are rare in a value first
_EXCELS_HINT = re.compile(r'"?sep=.\"?\s*')

csv.field_size_limit(max(csv.field_size_limit(), MOST_CHARACTERS))


def read(data: bytes, name: str) -> Document:
    text = decoded_text(data, name)
    lines = io.StringIO(text, newline="").readlines()
    delimiter = max(_DELIMITERS, key=lambda mark: _regularity(lines, mark))
    check_cells(len(lines) + text.count(delimiter), name)
    rows = dict(_rows(text, lines, delimiter))
    _check_widths(rows, name)
    return Document.of(text, grid_blocks(list(rows.values()), has_header=True))


def _regularity(lines: list[str], delimiter: str) -> int:
    """How many of the first rows have the commonest number of columns, if that is over one."""
    rows = islice(csv.reader(lines, delimiter=delimiter, skipinitialspace=True), 100)
    return max(Counter(len(row) for row in rows if len(row) > 1).values(), default=0)


def _rows(text: str, lines: list[str], delimiter: str) -> Iterator[tuple[int, list[Placed]]]:
    """Each with the number of its first line."""
    starts = [0, *accumulate(map(len, lines))]
    first, width = int(bool(lines and _EXCELS_HINT.fullmatch(lines[0]))), 0
    while first < len(lines):
        rest = (lines[number] for number in range(first, len(lines)))
        reader = csv.reader(rest, delimiter=delimiter, strict=True, skipinitialspace=True)
        try:
            values, count = next(reader), reader.line_num
        except csv.Error:
            values, count = [], 0
        own = lines[first : first + count]
        # A stray quote is text. Two of them would join rows that each have all the columns.
        if not count or (count > 1 and all(line.count(delimiter) == width - 1 for line in own)):
            values, count = lines[first].rstrip("\r\n").split(delimiter), 1
        yield first + 1, list(_placed(text, values, starts[first], starts[first + count]))
        first, width = first + count, len(values) or width


def _check_widths(rows: dict[int, list[Placed]], name: str) -> None:
    """A row that is wider than those around it would give values to the wrong columns."""
    widths = [len(row) for row in rows.values()]
    for index, (line, row) in enumerate(islice(rows.items(), 1, None), 1):
        above, below = widths[index - 1], widths[index + 1 : index + 2]
        is_usual = above > 1 and (below == [above] or not any(below))
        if is_usual and any(row[above:]):
            raise InputError(
                f"{name}, line {line}: the row has {len(row)} fields and the one above it {above};"
                " quote text that holds the separator"
            )


def _placed(text: str, values: list[str], start: int, end: int) -> Iterator[Placed]:
    for value in map(str.strip, values):
        written = next(
            (w for w in (value.replace('"', '""'), value) if text.find(w, start, end) >= 0), ""
        )
        place = text.find(written, start, end)
        start = place + len(written)
        value = {"true": "yes", "false": "no"}.get(value.casefold(), value)
        yield usual_characters(
            Placed.of(value, place) if value == written else Placed.at(value, place, start)
        )
