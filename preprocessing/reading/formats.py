"""Recognises a source's format by its content, and hands it to that format's reader."""

import io
import re
from collections.abc import Iterator
from itertools import chain, dropwhile, islice

from preprocessing.errors import InputError
from preprocessing.reading.columns import names_sentences
from preprocessing.reading.headers import MOST_TITLE_LINES
from preprocessing.reading.json_formats import json_array_rows, json_line_rows
from preprocessing.reading.memory import MemorySource
from preprocessing.reading.parquet import parquet_rows
from preprocessing.reading.rows import Row, Scan
from preprocessing.reading.sources import Lines, as_text
from preprocessing.reading.text_tables import find_table, table_rows
from preprocessing.reading.workbooks import workbook_rows

_PARQUET = b"PAR1\x15"  # the magic word, and the first byte of a page
_ZIP = b"PK\x03\x04"  # an .xlsx file is a zip archive
_OLD_EXCEL = b"\xd0\xcf\x11\xe0"
_JSON_ARRAY = re.compile(rb"(\xef\xbb\xbf)?\s*\[\s*([{\[]|\]?\s*\Z)")
_JSON_START = re.compile(r"""\s*(\{\s*["'}]|\[\s*[{\[]|[{\[]\s*$)""")
_JSON_TRACE = re.compile(rf'^{_JSON_START.pattern}|"\s*:|"\s*\}}\s*$')  # also a part of an object


def rows_of(scan: Scan) -> Iterator[Row]:
    source = scan.source
    if isinstance(source, MemorySource):
        yield from source.rows(scan)
        return
    with source.open() as opened:
        file = opened if hasattr(opened, "peek") else io.BufferedReader(opened)
        head = file.peek(512)
        if head.startswith(_PARQUET):
            yield from parquet_rows(scan, file)
        elif head.startswith(_ZIP):
            yield from workbook_rows(scan, file)
        elif head.startswith(_OLD_EXCEL):
            raise InputError(
                f"{source} is an old (.xls) or password-protected workbook; save it as .xlsx"
                " without a password"
            )
        elif _JSON_ARRAY.match(head):
            yield from json_array_rows(scan, as_text(file))
        else:
            yield from _text_rows(scan, source.lines_of(file))


def _text_rows(scan: Scan, lines: Lines) -> Iterator[Row]:
    first = next((entry for entry in lines if entry[1].strip()), None)
    if first is None:
        return iter(())
    if _JSON_START.match(first[1]):
        return json_line_rows(scan, chain([first], lines))
    top = [first, *islice(lines, MOST_TITLE_LINES - 1)]
    start, delimiter = find_table(scan, top)
    is_table = names_sentences(start.names, scan.reading.columns)
    if not is_table and any(_JSON_START.match(line) for _, line in top):
        # JSON below a title. A damaged first object is no title: it is refused, not skipped.
        from_json = list(dropwhile(lambda entry: not _JSON_TRACE.search(entry[1]), top))
        if from_json[0][1].lstrip().startswith("["):
            raise scan.source.error(first[0], "text stands above the JSON array; remove it")
        return json_line_rows(scan, chain(from_json, lines))
    return table_rows(scan, top, lines, start, delimiter)
