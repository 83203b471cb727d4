"""JSON lines, and one JSON array. Both are streamed, and keep numbers as they are written."""

import itertools
import json
import re
from collections.abc import Iterator
from typing import IO, Any

from preprocessing.reading.rows import Row, Scan, rows_of_items
from preprocessing.reading.sources import LINE_LIMIT, NOT_UTF8, Lines, Source, is_unicode

_DECODER = json.JSONDecoder(parse_int=str, parse_float=str)
_BETWEEN_ITEMS = re.compile(r"\s*(?:(?P<end>(?:\[\s*)?\])|(?P<mark>[\[,]))?\s*")


def json_line_rows(scan: Scan, lines: Lines) -> Iterator[Row]:
    scan.layout = "JSON lines"
    objects = ((n, _object(scan.source, n, line.strip())) for n, line in lines if line.strip())
    return rows_of_items(scan, objects)


def _object(source: Source, number: int, line: str) -> dict[str, Any]:
    row, end = _decoded(source, number, line, 0)
    if not isinstance(row, dict) or end < len(line):
        raise source.error(number, f"broken JSON: expected one JSON object, not {line[:60]!r}")
    return row


def json_array_rows(scan: Scan, text: IO[str]) -> Iterator[Row]:
    scan.layout = "JSON array"
    return rows_of_items(scan, _array_items(scan.source, text))


def _array_items(source: Source, text: IO[str]) -> Iterator[tuple[str, Any]]:
    """`ijson` would refuse the NaN that Python writes for a missing value, and names no line."""
    buffer, start, line = "", 0, 1
    for count in itertools.count(1):
        if len(buffer) - start <= LINE_LIMIT and (more := text.read(LINE_LIMIT + 1000)):
            buffer, start = buffer[start:] + more, 0
        gap = _BETWEEN_ITEMS.match(buffer, start)
        assert gap
        line += gap[0].count("\n")
        if gap["end"] and gap.end() == len(buffer):
            return
        if gap["mark"] != ("," if count > 1 else "["):
            fault = "text follows the array's end" if gap["end"] else "expected , or ]"
            raise source.error(line, f"broken JSON ({fault})")
        place = f"line {line}, item {count}"
        item, start = _decoded(source, place, buffer, gap.end())
        if not is_unicode(written := buffer[gap.end() : start]):
            raise source.error(place, NOT_UTF8)
        line += written.count("\n")
        yield place, item


def _decoded(source: Source, place: int | str, text: str, start: int) -> tuple[Any, int]:
    """The value that begins at `start`, and where it ends."""
    try:
        value, end = _DECODER.raw_decode(text, start)
    except RecursionError:
        raise source.error(place, "the JSON is nested too deeply") from None
    except json.JSONDecodeError as error:
        value, end = None, len(text) if "Unterminated" in error.msg else error.pos
        if end - start <= LINE_LIMIT:
            near = text[max(start, error.pos - 30) : error.pos + 30]
            raise source.error(place, f"broken JSON ({error.msg}) near {near!r}") from None
    if end - start > LINE_LIMIT:
        raise source.error(place, "the item is longer than the limit of 1 MB")
    return value, end
