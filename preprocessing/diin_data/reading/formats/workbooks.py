"""Excel workbooks, read row by row with openpyxl."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import islice
from typing import IO, TYPE_CHECKING

from diin_data.errors import InputError
from diin_data.office import damage_reported, opened_workbook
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

if TYPE_CHECKING:
    from openpyxl.cell import Cell, MergedCell
    from openpyxl.worksheet.worksheet import Worksheet

    Cells = Sequence[Cell | MergedCell]

_NO_VALUE = Unreadable("a formula without a stored value (saving it in a spreadsheet stores one)")


def workbook_rows(scan: Scan, file: IO[bytes]) -> Iterator[Row]:
    with with_random_access(file) as seekable, opened_workbook(seekable, scan.source) as book:
        tops = _sheets_to_read(scan, book.worksheets)
        for sheet, top in tops.items():
            for row in _sheet_rows(scan, sheet, find_start(scan, top), seekable):
                if len(tops) > 1:
                    row = Row(row.place, (*row.names, "sheet"), [*row.values, sheet.title])
                yield row


def _sheets_to_read(scan: Scan, sheets: Sequence[Worksheet]) -> dict[Worksheet, Top]:
    """The one that the user named, or else the visible ones that have the columns."""
    source, titles = scan.source, [sheet.title for sheet in sheets]
    if source.sheet and source.sheet not in titles:
        raise InputError(f"{source.path} has no sheet {source.sheet!r}, only {listed(titles)}")
    tops = {s: _top(source, s) for s in sheets if source.sheet in (None, s.title)}
    tops = {sheet: top for sheet, top in tops.items() if any(map(any, top))}
    visible = [sheet for sheet in tops if source.sheet or sheet.sheet_state == "visible"]
    usable = [sheet for sheet in visible if lines_with_columns(scan, tops[sheet])] or visible[:1]
    if len(usable) > 1 and not scan.is_log:  # they may be for training and for testing
        raise InputError(
            f"{source} has pairs in several sheets ({listed(s.title for s in usable)}); name one,"
            f" as in {source.path / usable[0].title}"
        )
    if scan.is_log and (others := [sheet.title for sheet in tops if sheet not in usable]):
        scan.warn(f"{source}: not read, as hidden or without a log's columns: {listed(others)}")
    return {sheet: tops[sheet] for sheet in usable}


def _sheet_rows(scan: Scan, sheet: Worksheet, start: Start, file: IO[bytes]) -> Iterator[Row]:
    names, where = start.names, f"sheet {sheet.title!r}"
    scan.layout = f"Excel workbook, {where}" + ("" if start.has_header else ", no header")
    checked_header(scan, f"{where}, row {start.line + 1}", start)
    formulas = enumerate(_formula_rows(scan.source, file, sheet.title), 1)  # opened on demand
    for number, cells in islice(enumerate(_cells(scan.source, sheet), 1), start.first_row, None):
        row: list[object] = [_text(cell) for cell in cells]
        if any(map(_may_lack_value, cells)):
            written = next(found for count, found in formulas if count == number)
            for index, (cell, formula) in enumerate(zip(cells, written, strict=True)):
                if _may_lack_value(cell) and formula.data_type == "f":
                    row[index] = _NO_VALUE
        row = (row + [""] * len(names))[: len(names)]
        stripped = tuple(str(cell).strip() for cell in row)
        if any(stripped) and stripped != names:
            yield Row(f"{where}, row {number}", names, row)


def _may_lack_value(cell: Cell | MergedCell) -> bool:
    """A formula whose value is the empty text has another type, and a gap has no place."""
    return cell.value is None and cell.data_type == "n" and hasattr(cell, "row")


def _formula_rows(source: Source, file: IO[bytes], title: str) -> Iterator[Cells]:
    with opened_workbook(file, source, with_values=False) as book:
        yield from _cells(source, book[title])


def _top(source: Source, sheet: Worksheet) -> Top:
    """The first rows, at one width: a sheet leaves out the empty cells at a row's end."""
    rows = list(islice(_cells(source, sheet), MOST_TITLE_LINES))
    width = max(map(len, rows), default=0)
    return [[_text(cell).strip() for cell in row] + [""] * (width - len(row)) for row in rows]


def _cells(source: Source, sheet: Worksheet) -> Iterator[Cells]:
    with damage_reported(source, "an Excel workbook"):
        yield from sheet.iter_rows()


def _text(cell: Cell | MergedCell) -> str:
    # Excel escapes a carriage return, and openpyxl leaves it so.
    return (text_of(cell.value) or "").replace("_x000D_", "\r")
