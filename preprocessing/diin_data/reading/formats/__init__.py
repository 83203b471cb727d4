"""Recognises a source's format by its content, and hands it to that format's reader."""

import re
from collections.abc import Iterator
from itertools import chain, dropwhile, islice

from diin_data.errors import InputError
from diin_data.office import OLD_OFFICE
from diin_data.reading.formats.arrow import arrow_rows, parquet_rows, saved_dataset_rows
from diin_data.reading.formats.headers import MOST_TITLE_LINES
from diin_data.reading.formats.json_text import json_array_rows, json_line_rows, json_object_rows
from diin_data.reading.formats.memory import MemorySource
from diin_data.reading.formats.rte_xml import xml_rows
from diin_data.reading.formats.text_tables import find_table, table_rows
from diin_data.reading.formats.workbooks import workbook_rows
from diin_data.reading.rows import Row, Scan
from diin_data.reading.sources import NOT_UTF8, Lines, as_text, encoding_of

_BINARY_READERS = {
    b"PAR1\x15": parquet_rows,  # the magic word, and the first byte of a page
    b"\xff\xff\xff\xff": arrow_rows,
    b"PK\x03\x04": workbook_rows,  # an .xlsx file is a zip archive
}
_XML = re.compile(r"\s*<(\?xml|.*(entailment-corpus|<pair\b))", re.S)
_JSON_ARRAY = re.compile(r"\s*\[\s*([{\[]|\]?\s*\Z)")
_JSON_OBJECT = re.compile(r"""\s*\{\s*["'}]""")
_JSON_START = re.compile(rf"{_JSON_OBJECT.pattern}|\s*\[\s*[{{\[]|\s*[{{\[]\s*$")
_JSON_TRACE = re.compile(rf'^(?:{_JSON_START.pattern})|"\s*:|"\s*\}}\s*$')  # or a part of an object


def rows_of(scan: Scan) -> Iterator[Row]:
    source = scan.source
    if isinstance(source, MemorySource):
        yield from source.rows(scan)
        return
    if source.is_folder:
        yield from saved_dataset_rows(scan)
        return
    with source.open() as file:
        head = file.peek(512)[:512]
        text = head.decode(encoding_of(head), "ignore")
        if reader := next((r for k, r in _BINARY_READERS.items() if head.startswith(k)), None):
            yield from reader(scan, file)
        elif head.startswith(OLD_OFFICE):
            raise InputError(
                f"{source} is an old (.xls) or password-protected workbook; save it as .xlsx"
                " without a password"
            )
        elif "\0" in text[:2]:  # UTF-16 without its mark, or UTF-32
            raise source.error(1, NOT_UTF8)
        elif _XML.match(text):
            yield from xml_rows(scan, file)
        elif _JSON_ARRAY.match(text):
            yield from json_array_rows(scan, as_text(file))
        elif _JSON_OBJECT.match(text):
            yield from json_object_rows(scan, as_text(file))
        else:
            yield from _text_rows(scan, source.lines_of(as_text(file)))


def _text_rows(scan: Scan, lines: Lines) -> Iterator[Row]:
    top = list(islice(dropwhile(lambda entry: not entry[1].strip(), lines), MOST_TITLE_LINES))
    if not top:
        return iter(())
    start, delimiter = find_table(scan, top)
    is_table = scan.has_columns(start.names)
    if not is_table and any(_JSON_START.match(line) for _, line in top):
        # JSON below a title. A damaged first object is no title: it is refused, not skipped.
        from_json = list(dropwhile(lambda entry: not _JSON_TRACE.search(entry[1]), top))
        if from_json[0][1].lstrip().startswith("["):
            raise scan.source.error(top[0][0], "text stands above the JSON array; remove it")
        return json_line_rows(scan, chain(from_json, lines))
    return table_rows(scan, top, lines, start, delimiter)
