"""Word vectors in the formats of GloVe, word2vec and fastText."""

import re
from collections.abc import Collection, Iterator
from functools import partial
from itertools import chain, takewhile
from typing import NamedTuple

import numpy as np

from diin_data.errors import InputError
from diin_data.progress import log, progress_bar
from diin_data.reading.sources import LINE_LIMIT, Source

_COUNT_LINE = re.compile(r"(\d+) (\d+)")
_DECIMAL = re.compile(r"[-+]?\d*\.\d+([eE][-+]?\d+)?")
_FASTTEXT_MODEL = b"\xba\x16\x4f\x2f"
_TEXT_NUMBER = re.compile(rb"[-+.\deE]+")
_NOT_ASCII_TEXT = re.compile(rb"[^\t\r\n -~]")

_Rows = Iterator[tuple[int, str, str | bytes, int]]  # a number, a word, its unparsed row, the width


class Vectors(NamedTuple):
    words: list[str]
    matrix: np.ndarray  # (words, width)
    warnings: tuple[str, ...] = ()


def read_vectors(source: Source, wanted: Collection[str], first: int) -> Vectors:
    """The vectors of the `first` words and the `wanted` ones, in the file's order."""
    warnings: list[str] = []
    found: dict[str, np.ndarray] = {}
    width = 0
    rows = _binary_rows(source) if _is_binary(source) else _text_rows(source, warnings)
    progress = progress_bar(f"Reading {source.name}", rows, unit=" words")
    for index, (number, word, row, width) in enumerate(progress):
        if (index < first or word in wanted) and word not in found:
            try:
                found[word] = _parsed(row, width)
            except ValueError as error:
                raise source.error(number, f"the vector of {word!r} is broken: {error}") from None
            if not np.isfinite(found[word]).all():
                raise source.error(number, f"the vector of {word!r} is not finite")
    if not width:
        raise InputError(f"{source} holds no vectors")
    for warning in warnings:
        log.warning(warning)
    matrix = np.array(list(found.values()), np.float32).reshape(-1, width)
    return Vectors(list(found), matrix, tuple(warnings))


def _parsed(row: str | bytes, width: int) -> np.ndarray:
    if isinstance(row, bytes):
        return np.frombuffer(row, "<f4")
    return np.array(row.split(" ")[-width:], np.float32)


def _is_binary(source: Source) -> bool:
    """Whether a count line is followed by a word and raw bytes, rather than written numbers."""
    with source.open() as file:
        head = file.readline(100)
        if head.startswith(_FASTTEXT_MODEL):
            raise InputError(f"{source} is a whole fastText model; give its .vec file instead")
        if not (counts := _COUNT_LINE.fullmatch(head.decode("latin-1").rstrip())):
            return False
        width, rows = int(counts[2]), file.read(LINE_LIMIT).lstrip()
    numbers = rows.partition(b"\n")[0].split()[1:]
    if len(numbers) >= width and all(map(_TEXT_NUMBER.fullmatch, numbers[-width:])):
        return False
    return bool(_NOT_ASCII_TEXT.search(rows.partition(b" ")[2][: 4 * width]))


def _binary_rows(source: Source) -> _Rows:
    """word2vec's format: after the count line, each word, a space and its floats."""
    with source.open() as file:
        count, width = map(int, file.readline().split())
        for number in range(2, count + 2):
            word = b"".join(takewhile(bool, iter(partial(file.read, 1), b" "))).lstrip(b"\n")
            if len(row := file.read(min(4 * width, LINE_LIMIT))) < 4 * width:
                raise InputError(f"{source} ends after {number - 2:,} of its {count:,} vectors")
            # word2vec cuts long words, at times inside a character.
            yield number, word.decode(errors="replace"), row, width


def _text_rows(source: Source, warnings: list[str]) -> _Rows:
    stripped = ((number, line.rstrip(" \t\r\n")) for number, line in source.lines())
    lines: Iterator[tuple[int, str]] = ((number, line) for number, line in stripped if line)
    if (head := next(lines, None)) is None:
        return
    if counts := _COUNT_LINE.fullmatch(head[1]):
        width = int(counts[2])
    else:
        width = _trailing_numbers(head[1])
        lines = chain([head], lines)
    if not width or "\t" in head[1] or "  " in head[1]:
        raise source.error(head[0], "expected a word and its numbers, separated by single spaces")
    rows = 0
    for rows, (number, line) in enumerate(lines, 1):  # noqa: B007 (checked after the loop)
        spaces = line.count(" ")
        # A few of GloVe 840B's tokens hold spaces, such as ". . .".
        word = line[: line.find(" ")] if spaces == width else line.rsplit(" ", width)[0]
        if spaces < width or (spaces > width and _DECIMAL.fullmatch(word.split(" ")[-1])):
            cause = f"the row has {spaces} numbers, but line {head[0]} set the width to {width}"
            raise source.error(number, cause)
        yield number, word, line, width
    if counts and rows != int(counts[1]):
        warnings.append(
            f"{source}: line {head[0]} announces {int(counts[1]):,} words, but {rows:,} follow;"
            " those are read"
        )


def _trailing_numbers(line: str) -> int:
    fields = line.split(" ")[1:]
    for count, text in enumerate(reversed(fields)):
        try:
            float(text)
        except ValueError:
            return count
    return len(fields)
