"""JSON lines and one JSON array, which are streamed, and one JSON object, which is not."""

import io
import itertools
import json
import re
from collections.abc import Iterator
from typing import IO

from diin_data.errors import InputError
from diin_data.reading.formats.json_objects import items_of_object
from diin_data.reading.rows import Row, Scan, WrittenNumber, rows_of_items
from diin_data.reading.sources import LINE_LIMIT, NOT_UTF8, Lines, Source, is_unicode

_DECODER = json.JSONDecoder(parse_int=WrittenNumber, parse_float=WrittenNumber)
_OBJECT_LIMIT = 200_000_000
_TOO_LONG = "the item is longer than the limit of 1 MB"
_FIRST_OF_LINES = re.compile(r"\s*\{[^\r\n]*\}[ \t]*[\r\n]\s*[^\s,}]")
_SPACE = re.compile(r"\s*")
_BETWEEN_ITEMS = re.compile(r"\s*(?:(?P<end>(?:\[\s*)?\])|(?P<mark>[\[,]))?\s*")


def json_line_rows(scan: Scan, lines: Lines) -> Iterator[Row]:
    scan.layout = "JSON lines"
    objects = ((n, _object(scan.source, n, line.strip())) for n, line in lines if line.strip())
    return rows_of_items(scan, objects)


def _object(source: Source, number: int, line: str) -> dict[str, object]:
    row, end = _decoded(source, number, line, 0)
    if not isinstance(row, dict) or end < len(line):
        raise source.error(number, f"broken JSON: expected one JSON object, not {line[:60]!r}")
    return row


def json_object_rows(scan: Scan, text: IO[str]) -> Iterator[Row]:
    """A file that begins with an object: JSON lines, or else one object that holds the rows."""
    source, head = scan.source, text.read(LINE_LIMIT)
    head += text.readline(LINE_LIMIT)
    if _FIRST_OF_LINES.match(head):
        return json_line_rows(scan, source.lines_of(io.StringIO(head, newline=""), text))
    whole = head + text.read(_OBJECT_LIMIT)
    if len(whole) > _OBJECT_LIMIT:
        raise InputError(f"{source} is one JSON object of over 200 MB; save it as JSON lines")
    if undecodable := re.search("[\ud800-\udfff]", whole):
        raise source.error(whole.count("\n", 0, undecodable.start()) + 1, NOT_UTF8)
    objects = list(_values(source, whole))
    scan.layout = "JSON object"
    only = objects[0][1] if len(objects) == 1 else None
    if isinstance(only, dict) and (items := items_of_object(scan, only)) is not None:
        return rows_of_items(scan, ((f"item {n}", item) for n, item in enumerate(items, 1)))
    if len(whole) > LINE_LIMIT * len(objects):
        raise source.error(objects[0][0], _TOO_LONG)
    return rows_of_items(scan, objects)


def _values(source: Source, text: str) -> Iterator[tuple[int, object]]:
    """The values of a text, each with its line. `jq` prints several, each over many lines."""
    end, line, counted = 0, 1, 0
    while (space := _SPACE.match(text, end)) and (start := space.end()) < len(text):
        line, counted = line + text.count("\n", counted, start), start
        value, end = _decoded(source, line, text, start, limit=len(text))
        yield line, value


def json_array_rows(scan: Scan, text: IO[str]) -> Iterator[Row]:
    scan.layout = "JSON array"
    return rows_of_items(scan, _array_items(scan.source, text))


def _array_items(source: Source, text: IO[str]) -> Iterator[tuple[str, object]]:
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


def _decoded(
    source: Source, place: int | str, text: str, start: int, limit: int = LINE_LIMIT
) -> tuple[object, int]:
    """The value that begins at `start`, and where it ends. A numbered place is its first line."""
    try:
        value, end = _DECODER.raw_decode(text, start)
    except RecursionError:
        raise source.error(place, "the JSON is nested too deeply") from None
    except json.JSONDecodeError as error:
        value, end = None, len(text) if "Unterminated" in error.msg else error.pos
        if end - start <= limit:
            near = text[max(start, error.pos - 30) : error.pos + 30]
            place = place + text.count("\n", start, error.pos) if isinstance(place, int) else place
            raise source.error(place, f"broken JSON ({error.msg}) near {near!r}") from None
    if end - start > limit:
        raise source.error(place, _TOO_LONG)
    return value, end
