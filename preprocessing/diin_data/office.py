"""Opens Word and Excel files, which are zip archives of XML."""

from __future__ import annotations

import io
import warnings
import zipfile
from collections.abc import Iterator
from contextlib import closing, contextmanager
from typing import IO, TYPE_CHECKING

from diin_data.errors import InputError

if TYPE_CHECKING:
    from openpyxl import Workbook

OLD_OFFICE = b"\xd0\xcf\x11\xe0"  # .doc and .xls begin so, and any file with a password
MOST_BYTES = 500_000_000
_MOST_XML = 100_000_000


@contextmanager
def damage_reported(name: object, kind: str) -> Iterator[None]:
    try:
        yield
    except InputError:
        raise
    except Exception as error:  # the libraries pass on whatever their parsers raise
        raise InputError(f"cannot read {name} as {kind} ({error!s:.200}); save it again") from error


@contextmanager
def opened_workbook(
    file: IO[bytes], name: object, with_values: bool = True, rich_text: bool = False
) -> Iterator[Workbook]:
    """Its rows are streamed. openpyxl gives either the formulas or their stored values."""
    import openpyxl

    with damage_reported(name, "an Excel workbook"), warnings.catch_warnings(action="ignore"):
        book = openpyxl.load_workbook(
            file, read_only=True, data_only=with_values, rich_text=rich_text
        )
    with closing(book):
        for sheet in book.worksheets:  # some programs store a wrong size, which would drop rows
            sheet.reset_dimensions()  # type: ignore[attr-defined]
        yield book


def checked_archive(data: bytes, name: str, kind: str) -> IO[bytes]:
    """Refuses a file that is too large by its table of contents, before anything is unpacked."""
    if data.startswith(OLD_OFFICE):
        raise InputError(
            f"{name} is protected by a password, or in an old format; save it as {kind} without one"
        )
    with damage_reported(name, kind), zipfile.ZipFile(file := io.BytesIO(data)) as archive:
        parts = archive.infolist()
        text = sum(part.file_size for part in parts if "/media/" not in part.filename)
        if text > _MOST_XML or sum(part.file_size for part in parts) > MOST_BYTES:
            raise InputError(
                f"{name} unpacks past the limit of {_MOST_XML // 10**6} MB, or of"
                f" {MOST_BYTES // 10**6} MB with its pictures"
            )
        if broken := archive.testzip():  # or its table of contents is wrong
            raise zipfile.BadZipFile(f"{broken} is damaged")
    return file
