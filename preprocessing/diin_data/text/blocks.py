"""The paragraphs, headings, list items, table rows and code of a text in Markdown or HTML."""

import re
from collections.abc import Iterator
from functools import cache
from itertools import groupby, pairwise
from typing import Any, Literal, NamedTuple

from diin_data.text.markup import (
    ATTRIBUTES,
    BLOCK_TAGS,
    BULLETS,
    HIDDEN,
    INNER_BREAK,
    LIST_MARK,
)

Kind = Literal["text", "heading", "list item", "table header", "table row", "code"]


class Span(NamedTuple):
    """`text[start:end]`, and the kind of block that it lies in."""

    start: int
    end: int
    kind: Kind = "text"


_TAG_KINDS: dict[str, Kind] = {"li": "list item", "pre": "code", "tr": "table row"}
_TAG_KINDS |= dict.fromkeys("title h1 h2 h3 h4 h5 h6".split(), "heading")
_TOKEN_KINDS: dict[str, Kind] = {"heading_open": "heading", "fence": "code", "tr_open": "table row"}
_CODE = r"(?m:^ *```(?:[^`]|`[^`]|``[^`])*```)|`[^`\n]+`"  # in which a tag is text
_BLOCK_TAG = re.compile(rf"({_CODE}|{INNER_BREAK})|{HIDDEN}|(?i:<(/?)({BLOCK_TAGS}){ATTRIBUTES})")
_MAY_BE_MARKDOWN = re.compile(r"[\r\n]|^\W|^\w{1,3}[.)] ")
_LINE_BREAK = re.compile(r"\r\n?|\n")
# Marks that Markdown lacks.
_OTHER_MARK = re.compile(rf"(?m)^( *)(?:[{BULLETS}] ?|\(\d{{1,2}}\) |\(?[a-h]\) |[a-h]\. )")
_MARKS = re.compile(rf"(?:\s|>(?![ =]*\d+[^.\d])|#{{1,6}} |{LIST_MARK}|\[[ xX]\] )*")
_UNFINISHED = re.compile(r"(?:[,&-]|\b(?:a|an|the|of|to|in|on|at|by|for|from|with|and|or))\s*$")
_SHORT_LINE = 0.6  # of a paragraph's longest: a line that only wraps is longer


def blocks(text: str) -> Iterator[Span]:
    """In order, without their list marks and block tags. Some may be blank."""
    for start, end, kind in _html_blocks(text):
        if kind in ("text", "list item") and _MAY_BE_MARKDOWN.search(part := text[start:end]):
            for block in _markdown_blocks(part):
                inner = kind if block.kind == "text" else block.kind
                yield Span(start + block.start, start + block.end, inner)
        else:
            yield Span(start, end, kind)


def _html_blocks(text: str) -> Iterator[Span]:
    start = 0
    kind: Kind = "text"
    for tag in _BLOCK_TAG.finditer(text) if "<" in text else ():
        is_text, _, closing, name = tag.groups()
        if is_text or (name is None and tag[0].startswith("<!--") and "\n" not in tag[0]):
            continue
        is_header = kind == "table row" and "<td" not in text[start : tag.start()].lower()
        yield Span(start, tag.start(), "table header" if is_header else kind)
        start = tag.end()
        if name and name.lower() in _TAG_KINDS:
            kind = "text" if closing else _TAG_KINDS[name.lower()]
        elif closing and name.lower() in ("ul", "ol", "table"):  # an item need not be closed
            kind = "text"
    yield Span(start, len(text), kind)


def _markdown_blocks(text: str) -> Iterator[Span]:
    starts = [0, *(found.end() for found in _LINE_BREAK.finditer(text)), len(text)]
    lines = [text[start:end] for start, end in pairwise(starts)]
    for (_, kind), group in groupby(enumerate(_owners(text, len(lines))), lambda line: line[1]):
        first, *rest = (number for number, _ in group)
        end = first + 1 + len(rest)
        if kind == "heading" and rest and lines[end - 2].rstrip().endswith((".", "!")):
            kind = "text"  # a sentence above a horizontal rule
        if kind == "code":
            yield from (Span(starts[n], starts[n + 1], kind) for n in range(first, end))
            continue
        breaks = [first, *(first + n for n in _deliberate_breaks(lines[first:end])), end]
        for top, bottom in pairwise(breaks):
            marks = _MARKS.match(text, starts[top], starts[bottom])
            yield Span(marks.end() if marks else starts[top], starts[bottom], kind)


def _owners(text: str, line_count: int) -> list[tuple[int, Kind]]:
    """For each line, the first line and the kind of its block."""
    owners: list[tuple[int, Kind]] = [(line, "text") for line in range(line_count)]
    open_items, is_header = 0, False
    for token in _parser().parse(_OTHER_MARK.sub(r"\1- ", text)):
        open_items += token.nesting * (token.tag == "li")
        is_header = token.nesting > 0 if token.tag == "thead" else is_header
        if token.type in (*_TOKEN_KINDS, "paragraph_open"):
            kind = _TOKEN_KINDS.get(token.type, "list item" if open_items else "text")
            first, end = token.map
            owners[first:end] = [(first, "table header" if is_header else kind)] * (end - first)
    return owners


def _deliberate_breaks(lines: list[str]) -> Iterator[int]:
    """The lines of a paragraph that start anew, as in a list without marks or below a title."""
    width = max(map(len, lines))
    is_capital = [line.lstrip(" *_")[:1].isupper() for line in lines]
    is_list = all(is_capital) and (len(lines) > 2 or not lines[-1].rstrip().endswith("."))
    for number, before in enumerate(lines[:-1], 1):
        is_short = len(before) < _SHORT_LINE * width
        is_new = is_capital[number] and (is_list or is_short) and not _UNFINISHED.search(before)
        is_item = before.rstrip().endswith((".", ":")) and re.match(LIST_MARK, lines[number])
        if is_new or is_item or not lines[number].strip("-= \r\n"):
            yield number


@cache
def _parser() -> Any:
    from markdown_it import MarkdownIt

    # Indented text is more often prose than code.
    unused = ["code", "html_block", "inline", "reference"]
    return MarkdownIt("commonmark").enable("table").disable(unused)
