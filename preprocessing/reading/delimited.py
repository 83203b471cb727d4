"""Cuts the lines of a CSV or tab-separated file into rows, losing none without a word."""

import csv
import re
from collections import deque
from collections.abc import Iterator

from preprocessing.progress import log
from preprocessing.reading.sources import LINE_LIMIT, Source

Lines = Iterator[tuple[int, str]]
Rows = Iterator[tuple[int, list[str]]]

DELIMITERS = "\t,;|"
_MOST_LINES_IN_A_CELL = 200
_TAB_FIELD = re.compile(r'(?:"([^"]*(?:""[^"]*)*)"|([^\t]*))(?:\t|\Z)')
_OPEN_QUOTE = re.compile(r'(?:\A|\t)"[^"]*(?:""[^"]*)*\Z')

csv.field_size_limit(max(csv.field_size_limit(), LINE_LIMIT))


def csv_rows(source: Source, lines: Lines, delimiter: str, width: int) -> Rows:
    current: dict[int, str] = {}  # the lines of the row being read

    def texts() -> Iterator[str]:
        for number, line in lines:
            current[number] = line
            yield line

    try:
        for row in csv.reader(texts(), delimiter=delimiter, strict=True, skipinitialspace=True):
            if sum(line.count(delimiter) == width - 1 for line in current.values()) > 1:
                log.warning(
                    f"{source}, lines {min(current)} to {max(current)}: quotes join these into one"
                    " row, though they look like several; if they are, remove the stray quotes"
                )
            yield min(current), row
            current.clear()
    except csv.Error as error:
        cause = f'a quoted field does not close ({error}); inside one, a " is written ""'
        raise source.error(min(current), cause) from None


def verbatim_rows(lines: Lines) -> Rows:
    """Tab-separated as the corpora are: every quote is text."""
    for number, line in lines:
        yield number, line.rstrip("\r\n").split("\t")


def tab_rows(lines: Lines, width: int) -> Rows:
    """Tab-separated, where a spreadsheet may have quoted a field and a person may not have."""
    ahead: deque[tuple[int, str]] = deque()
    while first := (ahead.popleft() if ahead else next(lines, None)):
        number, text = first
        row = _unquoted(text)
        if _OPEN_QUOTE.search(text):
            while len(ahead) < _MOST_LINES_IN_A_CELL and (following := next(lines, None)):
                ahead.append(following)
            if whole := _row_over_lines(text, [line for _, line in ahead], width):
                row, extra_lines = whole
                for _ in range(extra_lines):
                    ahead.popleft()
        plain = text.rstrip("\r\n").split("\t")
        # Two lone quotes in one row look like a quoted tab, but leave the row short.
        yield number, plain if len(row) < len(plain) == width else row


def _row_over_lines(first: str, following: list[str], width: int) -> tuple[list[str], int] | None:
    """The row whose quoted cell holds line breaks, unless its lines are rows in their own right."""

    def is_a_row(line: str) -> bool:
        return len(_unquoted(line)) >= width

    text = first
    for count, line in enumerate(following, 1):
        if is_a_row(first) and is_a_row(line):
            return None
        text += line
        row = _unquoted(text)
        if len(row) == width and _breaks_are_quoted(text):
            return row, count
    return None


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
