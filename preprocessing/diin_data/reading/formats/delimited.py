"""Cuts the lines of a CSV or tab-separated file into rows. A stray quote loses no row."""

import csv
import io
import re
from collections import deque
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import chain, islice, starmap

from diin_data.reading.rows import Scan
from diin_data.reading.sources import LINE_LIMIT, Lines

Cells = Iterator[tuple[int, list[str]]]

DELIMITERS = "\t|;,"  # those that are rare in sentences first
_MOST_LINES_IN_A_CELL = 200
_TAB_FIELD = re.compile(r'(?:"([^"]*(?:""[^"]*)*)"|([^\t]*))(?:\t|\Z)')
_OPEN_QUOTE = re.compile(r'(?:\A|\t)"[^"]*(?:""[^"]*)*\Z')
_LONE_QUOTE = re.compile(r'(?:[^"]|"")*+"')

csv.field_size_limit(max(csv.field_size_limit(), LINE_LIMIT))


def csv_rows(scan: Scan, lines: Lines, delimiter: str, head: str, width: int) -> Cells:
    current: dict[int, str] = {}  # the lines of the row being read
    mark = re.escape(delimiter)
    # Not as in prose, unless the header is spaced too; and not as in 1,000.
    separator = re.compile(mark + "(?! )" * (f"{delimiter} " not in head) + r"(?!(?<=\d,)\d{3}\b)")

    def texts() -> Iterator[str]:
        for number, line in lines:
            current[number] = line
            yield line

    try:
        for row in csv.reader(texts(), delimiter=delimiter, strict=True, skipinitialspace=True):
            if len(current) > 1:
                _check_joined_lines(scan, current, separator, width)
            yield min(current), row
            current.clear()
    except csv.Error as error:
        cause = f'a quoted field does not close ({error}); inside one, a " is written ""'
        raise scan.source.error(min(current), cause) from None


def _check_joined_lines(
    scan: Scan, lines: dict[int, str], separator: re.Pattern[str], width: int
) -> None:
    """Two stray quotes make valid CSV, but each line between them is a row in its own right."""
    filled = [line.strip() for line in lines.values() if line.strip(" \r\n,;|")]
    if len(filled) > 1 and all(len(separator.split(line)) == width for line in filled):
        raise scan.source.error(
            f"lines {min(lines)} to {max(lines)}",
            "quotes join these into one row, though each looks like a row; remove the stray"
            " quotes, or save the file as JSON lines if it is one row",
        )


def corpus_rows(lines: Lines, width: int) -> Cells:
    """Tab-separated as the corpora are: every quote is text, unless pandas saved them again."""
    for number, line in lines:
        if '"' in line:
            ahead = [(number, line), *islice(lines, 2 * _MOST_LINES_IN_A_CELL)]
            rest = chain(ahead, lines)
            is_quoted = _is_quoted_where_needed(ahead, width)
            yield from tab_rows(rest, width) if is_quoted else starmap(_verbatim, rest)
            return
        yield _verbatim(number, line)


def _verbatim(number: int, line: str) -> tuple[int, list[str]]:
    return number, line.rstrip("\r\n").split("\t")


def _is_quoted_where_needed(lines: list[tuple[int, str]], width: int) -> bool:
    """Whether a CSV writer would write the first rows just as they stand."""
    written = io.StringIO()
    rows = (row for _, row in islice(tab_rows(iter(lines), width), 50))
    csv.writer(written, delimiter="\t").writerows(row for row in rows if any(row))
    expected = written.getvalue().split()
    return "".join(line for _, line in lines).split()[: len(expected)] == expected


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
