"""Opens Word and Excel files, which are zip archives of XML."""

from __future__ import annotations

import warnings
from collections.abc import Iterator
from contextlib import closing, contextmanager
from typing import IO, TYPE_CHECKING

from diin_data.errors import InputError

if TYPE_CHECKING:
    from openpyxl import Workbook


@contextmanager
def damage_reported(name: object, kind: str) -> Iterator[None]:
    try:
        yield
    except InputError:
        raise
    except Exception as error:  # the libraries pass on whatever their parsers raise
        raise InputError(f"cannot read {name} as {kind} ({error!s:.200}); save it again") from error


@contextmanager
def opened_workbook(file: IO[bytes], name: object, with_values: bool = True) -> Iterator[Workbook]:
    """Its rows are streamed. openpyxl gives either the formulas or their stored values."""
    import openpyxl

    with damage_reported(name, "an Excel workbook"), warnings.catch_warnings(action="ignore"):
        book = openpyxl.load_workbook(file, read_only=True, data_only=with_values)
    with closing(book):
        for sheet in book.worksheets:  # some programs store a wrong size, which would drop rows
            sheet.reset_dimensions()  # type: ignore[attr-defined]
        yield book
