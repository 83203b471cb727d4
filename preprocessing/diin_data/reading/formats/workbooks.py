"""Excel workbooks, read row by row with openpyxl."""

import warnings
from collections.abc import Iterator
from contextlib import closing, contextmanager
from itertools import islice
from typing import IO, Any

from diin_data.errors import InputError
from diin_data.reading.formats.headers import (
    MOST_TITLE_LINES,
    Start,
    Top,
    checked_header,
    find_start,
    lines_with_columns,
)
from diin_data.reading.names import listed
from diin_data.reading.rows import Row, Scan, Unreadable, text_of
from diin_data.reading.sources import Source, with_random_access

_NO_VALUE = Unreadable("a formula without a stored value (saving it in a spreadsheet stores one)")


def workbook_rows(scan: Scan, file: IO[bytes]) -> Iterator[Row]:
    with with_random_access(file) as seekable, _book(scan.source, seekable, True) as book:
        for sheet, top in _sheets_with_pairs(scan, book.worksheets)[:1]:
            yield from _sheet_rows(scan, sheet, find_start(scan, top), seekable)


def _book(source: Source, file: IO[bytes], with_values: bool) -> Any:
    """openpyxl gives either the formulas or their stored values."""
    import openpyxl

    with _damage_reported(source), warnings.catch_warnings():
        warnings.simplefilter("ignore", UserWarning)  # about styles, which are not read
        return closing(openpyxl.load_workbook(file, read_only=True, data_only=with_values))


@contextmanager
def _damage_reported(source: Source) -> Iterator[None]:
    try:
        yield
    except Exception as error:  # openpyxl passes on whatever its parsers raise
        raise InputError(
            f"cannot read {source} as an Excel workbook ({error}); save it as .xlsx or as CSV"
        ) from error


def _sheets_with_pairs(scan: Scan, sheets: list[Any]) -> list[tuple[Any, Top]]:
    """The sheet that the user named, or else the visible ones that have the columns."""
    source, titles = scan.source, [sheet.title for sheet in sheets]
    if source.sheet and source.sheet not in titles:
        raise InputError(f"{source.path} has no sheet {source.sheet!r}, only {listed(titles)}")
    tops = {}
    for sheet in sheets:
        if sheet.title == source.sheet if source.sheet else sheet.sheet_state == "visible":
            sheet.reset_dimensions()  # some programs store a wrong size, which would drop rows
            if any(map(any, top := _top(source, sheet))):
                tops[sheet] = top
    usable = [sheet for sheet, top in tops.items() if lines_with_columns(scan, top)]
    if others := [sheet.title for sheet in usable[1:]]:
        scan.warn(
            f"{source}: only the sheet {usable[0].title!r} is read, and not {listed(others)};"
            f" name a sheet as {source.name}/SHEET"
        )
    return [(sheet, tops[sheet]) for sheet in usable or tops]


def _sheet_rows(scan: Scan, sheet: Any, start: Start, file: IO[bytes]) -> Iterator[Row]:
    names, where = start.names, f"sheet {sheet.title!r}"
    scan.layout = f"Excel workbook, {where}" + ("" if start.has_header else ", no header")
    checked_header(scan, f"{where}, row {start.line + 1}", start)
    formulas = enumerate(_formula_rows(scan.source, file, sheet.title), 1)  # opened on demand
    for number, cells in islice(enumerate(_cells(scan.source, sheet), 1), start.first_row, None):
        row: list[Any] = [_text(cell) for cell in cells]
        if any(map(_may_lack_value, cells)):
            written = next(found for count, found in formulas if count == number)
            for index, (cell, formula) in enumerate(zip(cells, written, strict=True)):
                if _may_lack_value(cell) and formula.data_type == "f":
                    row[index] = _NO_VALUE
        row = (row + [""] * len(names))[: len(names)]
        stripped = tuple(str(cell).strip() for cell in row)
        if any(stripped) and stripped != names:
            yield Row(f"{where}, row {number}", names, row)


def _may_lack_value(cell: Any) -> bool:
    """A formula whose value is the empty text has another type, and a gap has no place."""
    return cell.value is None and cell.data_type == "n" and hasattr(cell, "row")


def _formula_rows(source: Source, file: IO[bytes], title: str) -> Iterator[Any]:
    with _book(source, file, False) as book:
        book[title].reset_dimensions()
        yield from _cells(source, book[title])


def _top(source: Source, sheet: Any) -> list[list[str]]:
    """The first rows, at one width: a sheet leaves out the empty cells at a row's end."""
    rows = list(islice(_cells(source, sheet), MOST_TITLE_LINES))
    width = max(map(len, rows), default=0)
    return [[_text(cell).strip() for cell in row] + [""] * (width - len(row)) for row in rows]


def _cells(source: Source, sheet: Any) -> Iterator[Any]:
    with _damage_reported(source):
        yield from sheet.iter_rows()


def _text(cell: Any) -> str:
    # Excel escapes a carriage return, and openpyxl leaves it so.
    return (text_of(cell.value) or "").replace("_x000D_", "\r")
