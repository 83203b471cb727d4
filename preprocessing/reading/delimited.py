"""Cuts the lines of a CSV or tab-separated file into rows. A stray quote loses no row."""

import csv
import re
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress

from preprocessing.reading.sources import LINE_LIMIT, Lines, Source

Cells = Iterator[tuple[int, list[str]]]

DELIMITERS = "\t|;,"  # those that are rare in sentences first
_MOST_LINES_IN_A_CELL = 200
_TAB_FIELD = re.compile(r'(?:"([^"]*(?:""[^"]*)*)"|([^\t]*))(?:\t|\Z)')
_OPEN_QUOTE = re.compile(r'(?:\A|\t)"[^"]*(?:""[^"]*)*\Z')
_LONE_QUOTE = re.compile(r'(?:[^"]|"")*+"')

csv.field_size_limit(max(csv.field_size_limit(), LINE_LIMIT))


def csv_rows(
    source: Source, lines: Lines, delimiter: str, width: int, warn: Callable[[str], None]
) -> Cells:
    current: dict[int, str] = {}  # the lines of the row being read

    def texts() -> Iterator[str]:
        for number, line in lines:
            current[number] = line
            yield line

    try:
        for row in csv.reader(texts(), delimiter=delimiter, strict=True, skipinitialspace=True):
            if sum(line.count(delimiter) == width - 1 for line in current.values()) > 1:
                warn(
                    f"{source}, lines {min(current)} to {max(current)}: quotes join these into one"
                    " row, though they look like several; if they are, remove the stray quotes"
                )
            yield min(current), row
            current.clear()
    except csv.Error as error:
        cause = f'a quoted field does not close ({error}); inside one, a " is written ""'
        raise source.error(min(current), cause) from None


def verbatim_rows(lines: Lines) -> Cells:
    """Tab-separated as the corpora are: every quote is text."""
    for number, line in lines:
        yield number, line.rstrip("\r\n").split("\t")


def tab_rows(lines: Lines, width: int) -> Cells:
    """Tab-separated, where a spreadsheet may have quoted a field and a person may not have."""
    ahead: deque[tuple[int, str]] = deque()
    while first := (ahead.popleft() if ahead else next(lines, None)):
        number, text = first
        row = _unquoted(text)
        if _OPEN_QUOTE.search(text):
            while len(ahead) < _MOST_LINES_IN_A_CELL and (following := next(lines, None)):
                ahead.append(following)
            if whole := _row_over_lines(text, (line for _, line in ahead), width):
                row, extra_lines = whole
                for _ in range(extra_lines):
                    ahead.popleft()
        plain = text.rstrip("\r\n").split("\t")
        # Two lone quotes in one row look like a quoted tab, but leave the row short.
        yield number, plain if len(row) < len(plain) == width else row


def _row_over_lines(
    first: str, following: Iterable[str], width: int
) -> tuple[list[str], int] | None:
    """The row whose quoted cell holds line breaks, unless its lines are rows in their own right.

    The joined text is parsed only where a cell closes, which keeps reading linear.
    """
    first_is_a_row = len(_unquoted(first)) >= width
    lines, tabs, closed_cells = [first], first.count("\t"), 0
    for line in following:
        if first_is_a_row and len(_unquoted(line)) >= width:
            return None
        lines.append(line)
        tabs += line.count("\t")
        if not (quote := _LONE_QUOTE.match(line)):
            continue
        rest = line[quote.end() :].rstrip("\r\n")
        if rest and not rest.startswith("\t"):  # the quote does not end a cell
            return None
        if tabs >= width - 1:
            text = "".join(lines)
            if len(row := _unquoted(text)) == width and _breaks_are_quoted(text):
                return row, len(lines) - 1
        closed_cells += 1
        if closed_cells == width or not _OPEN_QUOTE.search(rest):
            return None
    return None


def first_row(lines: list[str], delimiter: str) -> list[str]:
    """The stripped cells of the row that these lines begin with, for finding the header."""
    row = lines[0].split(delimiter)
    with suppress(csv.Error):
        quoted = next(csv.reader(lines, delimiter=delimiter, strict=True, skipinitialspace=True))
        row = row if delimiter == "\t" and len(row) > len(quoted) else quoted
    return [cell.strip() for cell in row]


def _fields(text: str) -> Iterator[re.Match[str]]:
    text, start = text.rstrip("\r\n"), 0
    while field := _TAB_FIELD.match(text, start):
        yield field
        if not field[0].endswith("\t"):
            return
        start = field.end()


def _unquoted(text: str) -> list[str]:
    return [f[2] if f[1] is None else f[1].replace('""', '"') for f in _fields(text)]


def _breaks_are_quoted(text: str) -> bool:
    fields = list(_fields(text))
    spans_lines = [field[1] is not None for field in fields if re.search("[\r\n]", field[0])]
    return bool(spans_lines) and all(spans_lines)
