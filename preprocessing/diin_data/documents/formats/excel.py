"""Excel workbooks: each visible sheet's tables, with the values as the sheet shows them."""

from __future__ import annotations

import re
from datetime import datetime, time
from decimal import ROUND_HALF_UP, Decimal, localcontext
from typing import TYPE_CHECKING

from diin_data.documents.document import Document
from diin_data.documents.extracting import Extract, check_cells, grid_blocks
from diin_data.documents.placed import Placed
from diin_data.office import checked_archive, damage_reported, opened_workbook
from diin_data.progress import log

if TYPE_CHECKING:
    from openpyxl.cell import Cell, MergedCell
    from openpyxl.worksheet.worksheet import Worksheet

SUFFIXES = (".xlsx", ".xlsm")

_KIND = "an Excel workbook"
_MERGED = re.compile(rb"""<(?:\w+:)?mergeCell\s+ref=["']([A-Z]+\d+:[A-Z]+\d+)""")
_UNNAMED = re.compile(r"(?:Sheet|Tabelle|Feuil|Hoja) ?\d*")
# In a number format: a currency, quoted or escaped text, a colour or a space, or digits.
_FORMAT_PART = re.compile(
    r'\[\$([^\]-]*)[^\]]*\]|"([^"]*)"|\\(.)|\[[^\]]*\]|[_*].|([#0?][#0?,.]*)|(.)'
)


def read(data: bytes, name: str) -> Document:
    extract, cells = Extract(name), 0
    file = checked_archive(data, name, _KIND)
    with opened_workbook(file, name, rich_text=True) as book, damage_reported(name, _KIND):
        for sheet in book.worksheets:
            if sheet.sheet_state != "visible":
                log.warning(f"{name}: the hidden sheet {sheet.title!r} is not read")
                continue
            extract.add("" if _UNNAMED.fullmatch(sheet.title) else sheet.title, "heading", 1)
            values = []
            for row in sheet.iter_rows():
                check_cells(cells := cells + len(row), name)
                values.append([_text(cell) for cell in row])
            extract.blocks += grid_blocks(_grid(extract, sheet, values), True, level=2)
    return extract.document()


def _grid(extract: Extract, sheet: Worksheet, values: list[list[str]]) -> list[list[Placed]]:
    from openpyxl.utils import range_boundaries

    grid, empty = [], Placed.of("")
    for row in values:
        width = max((n for n, text in enumerate(row, 1) if text), default=0)
        grid.append([extract.cell(text) for text in row[:width]])
        if width:
            extract.end_row()
    width, filled = max(map(len, grid), default=0), 0
    # Streaming openpyxl knows no merged cells, and otherwise it makes an object of each.
    with sheet._get_source() as xml:  # type: ignore[attr-defined]
        ranges = _MERGED.findall(xml.read())
    for found in ranges:
        left, top, right, bottom = (n or 1 for n in range_boundaries(found.decode()))
        if top <= len(grid) and left <= len(grid[top - 1]):
            right, cell = min(right, width), grid[top - 1][left - 1]
            for spanned in filter(None, grid[top - 1 : bottom]):
                check_cells(filled := filled + right, extract.name)
                spanned += [empty] * (right - len(spanned))
                spanned[left - 1 : right] = [cell] * (right - left + 1)
    return grid


def _text(cell: Cell | MergedCell) -> str:
    """Empty if it is struck out, or an error such as #REF!."""
    value: object = cell.value
    if value is None or cell.data_type == "e":
        return ""
    if isinstance(value, list):  # parts with fonts of their own; the first may have the cell's
        struck = [getattr(part, "font", cell.font).strike for part in value]
        value = "".join(str(part) for part, is_out in zip(value, struck, strict=True) if not is_out)
    elif cell.font and cell.font.strike:
        return ""
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, datetime) and value.time() == time():
        value = value.date()
    if isinstance(value, datetime | time):
        return str(value.replace(microsecond=0)).removesuffix(":00")
    if isinstance(value, int | float):
        return _number(Decimal(f"{value:.15g}"), cell.number_format or "")
    return str(value).replace("_x000D_", " ").strip()


def _number(value: Decimal, number_format: str) -> str:
    """With its format's decimals, per cent sign and unit. No small library applies a format."""
    parts = _FORMAT_PART.findall(number_format.partition(";")[0])
    digits = [part[3] for part in parts if part[3]]
    if len(digits) != 1 or digits[0].endswith(","):  # general, scientific, scaled or a fraction
        return f"{value:f}"
    if any(part[4] == "%" for part in parts):
        value *= 100
    whole, _, decimals = digits[0].partition(".")
    with localcontext(rounding=ROUND_HALF_UP):
        width = f"0{whole.count('0')}" if whole.startswith("00") else "," * ("," in whole)
        number = format(abs(value), f"{width}.{len(decimals)}f")
    return (
        "-" * (value < 0) + "".join(number if part[3] else "".join(part) for part in parts).strip()
    )
