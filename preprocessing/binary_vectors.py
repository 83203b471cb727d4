"""word2vec's binary format, read with Gensim."""

import re
import zlib
from collections.abc import Collection
from contextlib import ExitStack

import numpy as np

from preprocessing.errors import InputError
from preprocessing.reading.sources import LINE_LIMIT, Source, with_random_access

_FASTTEXT_MODEL = b"\xba\x16\x4f\x2f"
_COUNT_LINE = re.compile(rb"\d+ (\d+)\s*\n")
_TEXT_NUMBER = re.compile(rb"[-+.\deE]+")
_NOT_ASCII_TEXT = re.compile(rb"[^\t\r\n -~]")


def is_binary(source: Source) -> bool:
    """Whether a count line is followed by a word and raw bytes, rather than written numbers."""
    with source.open() as file:
        head = file.readline(100)
        if head.startswith(_FASTTEXT_MODEL):
            raise InputError(f"{source} is a whole fastText model; give its .vec file instead")
        if not (counts := _COUNT_LINE.fullmatch(head)):
            return False
        width, rows = int(counts[1]), file.read(LINE_LIMIT).lstrip()
    numbers = rows.partition(b"\n")[0].split()[1:]
    if len(numbers) >= width and all(map(_TEXT_NUMBER.fullmatch, numbers[-width:])):
        return False
    return bool(_NOT_ASCII_TEXT.search(rows.partition(b" ")[2][: 4 * width]))


def read_binary(
    source: Source, wanted: Collection[str], first: int
) -> tuple[list[str], np.ndarray]:
    """The `first` words and the `wanted` ones, and their vectors. Gensim loads the whole file."""
    from gensim.models import KeyedVectors

    with ExitStack() as stack:
        given: str | int = str(source.path.absolute())
        if source.is_in_archive:  # Gensim unpacks .gz by itself, but not .zip
            file = stack.enter_context(source.open())
            given = stack.enter_context(with_random_access(file)).fileno()
        try:
            # word2vec cuts long words, at times inside a character.
            loaded = KeyedVectors.load_word2vec_format(given, binary=True, unicode_errors="replace")
        except (OSError, EOFError, zlib.error, ValueError, MemoryError) as error:
            raise InputError(f"cannot read {source} as binary word2vec: {error}") from error
    if not loaded.key_to_index or not loaded.vector_size:
        raise InputError(f"{source} holds no vectors")
    rows = {word: row for word, row in loaded.key_to_index.items() if row < first or word in wanted}
    words, matrix = list(rows), loaded.vectors[list(rows.values())]
    if not (finite := np.isfinite(matrix).all(axis=1)).all():
        raise InputError(f"{source}: the vector of {words[finite.argmin()]!r} is not finite")
    return words, matrix
