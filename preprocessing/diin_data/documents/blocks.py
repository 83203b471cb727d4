"""What a format's reader gives: paragraphs, headings, list items, table rows and fields."""

from collections.abc import Iterator, Sequence
from itertools import chain, repeat, zip_longest
from typing import Literal, NamedTuple

from diin_data.documents.placed import Placed
from diin_data.documents.wording import tidied

Kind = Literal[
    "text",
    "heading",
    "list item",
    "table header",
    "table row",
    "field",  # of a record
    "key",  # of a record's longer text
    "links",  # a line of nothing but links and file names
    "code",
    "thinking",
    "struck out",
    "hidden",  # a comment, a script or a style
]
Cells = tuple[tuple[str, str], ...]  # each column's name, and the row's value there


class Block(NamedTuple):
    text: Placed  # without markup; its line breaks are yet to be read
    kind: Kind = "text"
    level: int = 0  # of a heading, from 1; or how deep a list item or a field lies
    cells: Cells = ()


def table_blocks(
    header: Sequence[Sequence[Placed]], rows: Sequence[Sequence[Placed]]
) -> Iterator[Block]:
    """A table's rows as sentences, such as "Plan: Basic, Price: $5".

    A model cannot match cells with their header by counting. A merged cell is given again, as the
    same object, in each row and column that it spans.
    """
    columns = zip_longest(*(map(_words, row) for row in header), fillvalue="")
    names = [" ".join(dict.fromkeys(filter(None, column))) for column in columns]
    above: set[int] = set()
    for number, row in enumerate([*header, *rows]):
        own = [cell for cell in row if id(cell) not in above and cell.text.strip()]
        above = set(map(id, row))
        if own and number < len(header):
            yield _row(row, own, [])._replace(kind="table header" if rows else "table row")
        elif own:
            yield _row(row, own, names)


def _words(cell: Placed) -> str:
    return tidied(cell)[0].text


def _row(row: Sequence[Placed], own: list[Placed], names: list[str]) -> Block:
    start, end = own[0].strip().start, own[-1].strip().end
    is_own = set(map(id, own))
    if len(row) > 1 and len(set(map(id, row))) == 1:  # a title across the table
        names = []
    named = dict.fromkeys(zip(chain(names, repeat("")), row, strict=False))
    cells = [(name, cell, words) for name, cell in named if (words := _words(cell))]
    comma = ": " if len(cells) == 2 and not any(names) else ", "
    parts = []
    for number, (name, cell, words) in enumerate(cells):
        before = comma * bool(number) + (f"{name.rstrip(':')}: " if name else "")
        value = cell.strip() if id(cell) in is_own else Placed.at(words, start, start)
        parts += [Placed.at(before, start, start), value]
    text = Placed.joined(parts)
    if len(text):
        text.places[0, 0], text.places[-1, 1] = start, end
    return Block(text, "table row", cells=tuple((name, words) for name, _, words in cells))
