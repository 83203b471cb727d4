"""Word vectors in the formats of GloVe, word2vec and fastText."""

import re
from collections.abc import Collection, Iterator
from itertools import chain
from typing import NamedTuple

import numpy as np

from preprocessing.binary_vectors import is_binary, read_binary
from preprocessing.errors import InputError
from preprocessing.progress import log, progress_bar
from preprocessing.reading.sources import Source

_COUNT_LINE = re.compile(r"(\d+) (\d+)")
_DECIMAL = re.compile(r"[-+]?\d*\.\d+([eE][-+]?\d+)?")


class Vectors(NamedTuple):
    words: list[str]
    matrix: np.ndarray  # (words, width)
    warnings: tuple[str, ...] = ()


def read_vectors(source: Source, wanted: Collection[str], first: int) -> Vectors:
    """The vectors of the `first` words and the `wanted` ones, in the file's order."""
    if is_binary(source):
        return Vectors(*read_binary(source, wanted, first))
    warnings: list[str] = []
    found: dict[str, np.ndarray] = {}
    width = 0
    rows = progress_bar(f"Reading {source.name}", _rows(source, warnings), unit=" words")
    for index, (number, word, line, width) in enumerate(rows):
        if (index < first or word in wanted) and word not in found:
            try:
                found[word] = np.array(line.split(" ")[-width:], np.float32)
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


def _rows(source: Source, warnings: list[str]) -> Iterator[tuple[int, str, str, int]]:
    """Each row's line number, word, text and width. No number is parsed."""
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
