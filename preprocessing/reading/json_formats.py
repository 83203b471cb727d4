"""JSON lines, and one JSON array. Both are streamed, and keep numbers as they are written."""

import json
import re
from collections.abc import Iterator
from typing import IO, Any

from preprocessing.reading.rows import Row, Scan, rows_of_items
from preprocessing.reading.sources import LINE_LIMIT, NOT_UTF8, Lines, Source, as_text, is_unicode

_DECODER = json.JSONDecoder(parse_int=str, parse_float=str)
_SPACE = re.compile(r"[ \t\r\n]*")
_TOO_DEEP = "the JSON is nested too deeply"


def json_line_rows(scan: Scan, lines: Lines) -> Iterator[Row]:
    scan.layout = "JSON lines"
    objects = ((n, _object(scan.source, n, line)) for n, line in lines if line.strip())
    return rows_of_items(scan, objects)


def _object(source: Source, number: int, line: str) -> dict[str, Any]:
    try:
        row = _DECODER.decode(line)
    except RecursionError:
        raise source.error(number, _TOO_DEEP) from None
    except json.JSONDecodeError as error:
        raise source.error(
            number,
            f"broken JSON ({error.msg}) in {line.strip()[:60]!r}; each line holds one object,"
            " or the whole file one array",
        ) from None
    if not isinstance(row, dict):
        raise source.error(number, f"expected one JSON object, not {line.strip()[:60]!r}")
    return row


def json_array_rows(scan: Scan, file: IO[bytes]) -> Iterator[Row]:
    scan.layout = "JSON array"
    return rows_of_items(scan, _ArrayReader(scan.source, as_text(file)).items())


class _ArrayReader:
    """Decodes one item at a time. Unlike strict streaming parsers, `json` takes pandas' NaN."""

    def __init__(self, source: Source, text: IO[str]) -> None:
        self._source, self._text = source, text
        self._buffer, self._start, self._line = "", 0, 1

    def items(self) -> Iterator[tuple[str, Any]]:
        self._take("[")
        count = 0
        while not self._take("]"):
            if count and not self._take(","):
                raise self._source.error(self._line, "broken JSON (expected , or ] after an item)")
            count += 1
            self._skip_space()
            place = f"line {self._line}, item {count}"
            yield place, self._item(place)
        self._skip_space()
        if self._start < len(self._buffer):
            raise self._source.error(self._line, "broken JSON (text follows the array's end)")

    def _item(self, place: str) -> Any:
        too_long = "the item is longer than the limit of 1 MB"
        try:
            item, end = _DECODER.raw_decode(self._buffer, self._start)
        except RecursionError:
            raise self._source.error(place, _TOO_DEEP) from None
        except json.JSONDecodeError as error:
            reach = len(self._buffer) if "Unterminated" in error.msg else error.pos
            near = self._buffer[max(self._start, error.pos - 30) : error.pos + 30]
            cause = f"broken JSON ({error.msg}) near {near!r}"
            raise self._source.error(
                place, too_long if reach - self._start > LINE_LIMIT else cause
            ) from None
        if end - self._start > LINE_LIMIT:
            raise self._source.error(place, too_long)
        if not is_unicode(self._buffer[self._start : end]):
            raise self._source.error(place, NOT_UTF8)
        self._advance(end)
        return item

    def _take(self, mark: str) -> bool:
        self._skip_space()
        if found := self._buffer.startswith(mark, self._start):
            self._start += 1
        return found

    def _skip_space(self) -> None:
        """Afterwards the buffer holds the longest item allowed, or the rest of the file."""
        while True:
            if space := _SPACE.match(self._buffer, self._start):
                self._advance(space.end())
            is_full = len(self._buffer) - self._start > LINE_LIMIT
            if is_full or not (more := self._text.read(LINE_LIMIT)):
                return
            self._buffer, self._start = self._buffer[self._start :] + more, 0

    def _advance(self, end: int) -> None:
        self._line += self._buffer.count("\n", self._start, end)
        self._start = end
