"""Excel workbooks, read row by row with openpyxl."""

import warnings
from collections.abc import Iterator
from contextlib import closing, contextmanager
from itertools import islice
from typing import IO, Any

from preprocessing.errors import InputError
from preprocessing.reading.columns import listed
from preprocessing.reading.headers import MOST_TITLE_LINES, Start, find_start, warn_of_guesses
from preprocessing.reading.row_columns import checked_columns
from preprocessing.reading.rows import Row, Scan, text_of
from preprocessing.reading.sources import Source, with_random_access


def workbook_rows(scan: Scan, file: IO[bytes]) -> Iterator[Row]:
    import openpyxl

    with with_random_access(file) as seekable:
        with _damage_reported(scan.source), warnings.catch_warnings():
            warnings.simplefilter("ignore", UserWarning)  # about styles, which are not read
            book = openpyxl.load_workbook(seekable, read_only=True, data_only=True)
        with closing(book):
            if found := _sheet_with_pairs(scan, book.worksheets):
                yield from _sheet_rows(scan, *found)


@contextmanager
def _damage_reported(source: Source) -> Iterator[None]:
    try:
        yield
    except Exception as error:  # openpyxl passes on whatever its parsers raise
        raise InputError(
            f"cannot read {source} as an Excel workbook ({error}); save it as .xlsx or as CSV"
        ) from error


def _sheet_with_pairs(scan: Scan, sheets: list[Any]) -> tuple[Any, Start] | None:
    """The sheet that the user named, or else the first visible one that has the columns."""
    source, titles = scan.source, [sheet.title for sheet in sheets]
    if source.sheet and source.sheet not in titles:
        raise InputError(f"{source.path} has no sheet {source.sheet!r}, only {listed(titles)}")
    found = []
    for sheet in sheets:
        if sheet.title == source.sheet if source.sheet else sheet.sheet_state == "visible":
            sheet.reset_dimensions()  # some programs store a wrong size, which would drop rows
            if any(map(any, top := _top(source, sheet))):
                found.append((sheet, find_start(scan, top)))
    usable = [(sheet, start) for sheet, start in found if start.has_sentences]
    if others := [sheet.title for sheet, _ in usable[1:]]:
        scan.warn(
            f"{source}: only the sheet {usable[0][0].title!r} is read, and not {listed(others)};"
            f" name a sheet as {source.name}/SHEET"
        )
    return usable[0] if usable else max(found, key=lambda f: f[1].score, default=None)


def _sheet_rows(scan: Scan, sheet: Any, start: Start) -> Iterator[Row]:
    names, where = start.names, f"sheet {sheet.title!r}"
    scan.layout = f"Excel workbook, {where}" + ("" if start.has_header else ", no header")
    place = f"{where}, row {start.line + 1}"
    checked_columns(scan, place, names, scan.reading.columns, may_lack_header=True)
    warn_of_guesses(scan, start, _top(scan.source, sheet))
    for number, row in islice(enumerate(_cells(scan.source, sheet), 1), start.first_row, None):
        row = (row + [""] * len(names))[: len(names)]
        cells = tuple(cell.strip() for cell in row)
        if any(cells) and cells != names:
            yield Row(f"{where}, row {number}", names, row)


def _top(source: Source, sheet: Any) -> list[list[str]]:
    """The first rows, at one width: a sheet leaves out the empty cells at a row's end."""
    rows = list(islice(_cells(source, sheet), MOST_TITLE_LINES))
    width = max(map(len, rows), default=0)
    return [[cell.strip() for cell in row] + [""] * (width - len(row)) for row in rows]


def _cells(source: Source, sheet: Any) -> Iterator[list[str]]:
    with _damage_reported(source):
        for row in sheet.iter_rows(values_only=True):
            # Excel escapes a carriage return, and openpyxl leaves it so.
            yield [(text_of(value) or "").replace("_x000D_", "\r") for value in row]
