"""Reads plain text, Markdown and HTML, which Markdown may hold, into blocks."""

import re

from selectolax.lexbor import LexborHTMLParser, LexborNode

from diin_data.documents.blocks import Block, Kind, table_blocks
from diin_data.documents.cutting import LINE_BREAK
from diin_data.documents.markdown import Outline
from diin_data.documents.placed import Placed, Style
from diin_data.documents.wording import CLOSING, OPENING, usual_characters
from diin_data.errors import InputError

_HAS_MARKUP = re.compile(r"[*_~`<&\[\\$|\n]|^\W")
# Only where they are closed, and not where a sentence speaks of them.
# They may hold anything, so they are taken out before any parsing.
_ASIDES: list[tuple[str, str, Kind]] = [
    ("<!--", "-->", "hidden"),
    *(
        (rf"(?<!\w )<{name}\b[^<>]*>", f"</{name}>", "hidden")
        for name in ("script", "style", "svg")
    ),
    *((rf"(?<!\w )<{name}>", f"</{name}>", "thinking") for name in ("think", "thinking")),
    (r"\A", "</think>", "thinking"),  # some models' templates hold the opening tag
]
# What Markdown would take for code, a list or a quotation.
_APOSTROPHE = re.compile(r"(?<=\w)`(?=(?i:s|t|d|m|re|ve|ll)\b)")
_TEX_QUOTE = re.compile(r"(?<!`)``(?=[^`']{1,500}'')")
_YEAR_STOP = re.compile(r"(?m)(?<=^\d{4})\.")
_MORE_THAN = re.compile(r"(?m)^>(?= ?=?\d+[^.\d])")
_STYLES = {
    "a": Style.LINK,
    "b": Style.BOLD,
    "strong": Style.BOLD,
    "code": Style.CODE,
    "kbd": Style.CODE,
}
_DEEPEST = 250  # elements; the HTML parser's time grows with the square of it
_NESTING = re.compile(r"<(/?)(?!(?:p|li|t[rdh]|d[dt]|br|hr|option|tbody|thead|tfoot)\b)\w")
_LONGEST_CELL = 600  # characters; a table with longer ones only lays out a page


def markup_blocks(text: Placed) -> list[Block]:
    text = usual_characters(text)
    if not _HAS_MARKUP.search(text.text):
        return [Block(text)]
    text, blocks = _without_asides(text)
    text = text.sub(_APOSTROPHE, "'").sub(_TEX_QUOTE, '"').sub(_MORE_THAN, "&gt;")
    text = text.sub(_YEAR_STOP, "&period;")
    outline, depth = Outline(text), 0
    too_deep = InputError(f"markup may be nested at most {_DEEPEST} deep")
    for tag in _NESTING.finditer(html := outline.html):
        if (depth := max(depth + (-1 if tag[1] else 1), 0)) > _DEEPEST:
            raise too_deep
    reader = _TreeReader(outline.runs, blocks)
    try:
        reader.read(LexborHTMLParser(html).body)
    except RecursionError:
        raise too_deep from None
    reader.end_block()
    return blocks


def _without_asides(text: Placed) -> tuple[Placed, list[Block]]:
    blocks = []
    for opening, closing, kind in _ASIDES if "<" in text.text else ():
        end = max((m.end() for m in re.finditer(closing, text.text, re.IGNORECASE)), default=0)
        parts, kept = [], 0
        for found in re.compile(rf"(?is)(?<!`){opening}.*?{closing}").finditer(text.text, 0, end):
            blocks.append(Block(text[found.start() : found.end()], kind))
            parts.append(text[kept : found.start()])
            kept = found.end()
        text = Placed.joined([*parts, text[kept:]])
    return text, blocks


class _TreeReader:
    """Adds the blocks of an HTML tree, whose text is the numbers of `runs`, to `blocks`."""

    def __init__(self, runs: list[Placed], blocks: list[Block]) -> None:
        self._runs, self._blocks = runs, blocks
        self._pending: list[Placed] = []
        self._kind: Kind = "text"
        self._level = 0

    def end_block(self) -> None:
        text, self._pending = Placed.joined(self._pending), []
        if not text.text.strip():
            return
        if self._kind == "code":
            lines = re.finditer(r".+", text.text)
            self._blocks += (
                Block(text[slice(*m.span())].styled(Style.CODE), "code") for m in lines
            )
        else:
            self._blocks.append(Block(text, self._kind, self._level))
        if self._kind == "heading":  # an unclosed one holds all that follows it
            self._kind, self._level = "text", 0

    def read(self, parent: LexborNode | None, style: int = 0) -> None:
        for node in parent.iter(include_text=True) if parent else ():
            tag = node.tag or ""
            if tag == "-text":
                numbers = (node.text_content or "").split(";")[:-1]
                self._pending += (self._runs[int(number)].styled(style) for number in numbers)
            elif tag == "br" and self._pending:
                self._pending.append(self._pending[-1][-1:].as_(LINE_BREAK))
            elif tag in ("del", "s", "strike") or "hidden" in node.attributes:
                self._blocks.append(Block(self._text_of(node), "struck out"))
            elif tag in ("sup", "a") and _is_number(text := self._text_of(node)):
                words = text.text.strip(f"{OPENING}{CLOSING} ")
                self._pending.append(text.as_(f"^{words}" if tag == "sup" else f"[{words}]"))
            elif tag in _STYLES or tag in ("sup", "span"):
                self.read(node, style | _STYLES.get(tag, 0))
            elif not (tag == "table" and self._read_table(node)):
                self.end_block()
                outer = self._kind, self._level
                if tag in ("li", "dd"):
                    self._kind, self._level = (
                        "list item",
                        1 + self._level * (self._kind == "list item"),
                    )
                elif tag == "pre":
                    self._kind = "code"
                elif re.fullmatch(r"h\d", tag):
                    self._kind, self._level = "heading", int(tag[1])
                self.read(node, style)
                self.end_block()
                self._kind, self._level = outer if outer[0] != "heading" else ("text", 0)

    def _text_of(self, node: LexborNode) -> Placed:
        """All that an element says, in one piece."""
        inner = _TreeReader(self._runs, blocks := list[Block]())
        inner.read(node)
        inner.end_block()
        parts = [block.text for block in blocks if block.kind != "struck out"]
        spaced = (piece for part in parts for piece in (part, part[-1:].as_(" ")))
        return Placed.joined(list(spaced)[:-1]).sub(re.compile(LINE_BREAK), " ")

    def _read_table(self, table: LexborNode) -> bool:
        """False for a table that only lays out a page."""
        if len(table.css("table")) > 1 or table.css_first("h1, h2"):
            return False
        rows: list[list[Placed]] = []
        header_count, spanning = 0, dict[int, tuple[int, Placed]]()  # by column: its last row
        for number, row in enumerate(r for r in table.css("tr") if "hidden" not in r.attributes):
            cells, nodes = list[Placed](), list(row.iter())

            def add_spanning(cells: list[Placed] = cells, number: int = number) -> None:
                while (above := spanning.get(len(cells))) and above[0] >= number:
                    cells.append(above[1])

            for node in nodes:
                add_spanning()
                cell = Placed.of("") if "hidden" in node.attributes else self._text_of(node)
                if len(cell) > _LONGEST_CELL:
                    return False
                for _ in range(int(node.attributes.get("colspan") or 1) or 1):
                    spanning[len(cells)] = (
                        number + int(node.attributes.get("rowspan") or 1) - 1,
                        cell,
                    )
                    cells.append(cell)
            add_spanning()
            filled = {node.tag for node in nodes if node.child}
            is_header = filled == {"th"} or (row.parent is not None and row.parent.tag == "thead")
            header_count += is_header and header_count == number
            rows.append(cells)
        if not header_count and len(rows) > 1 and len(rows[0]) > 2:
            has_digits = [any(re.search(r"\d", cell.text) for cell in row) for row in rows[:2]]
            header_count = int(has_digits == [False, True])
        self.end_block()
        self._blocks += (Block(self._text_of(caption)) for caption in table.css("caption"))
        self._blocks += table_blocks(rows[:header_count], rows[header_count:])
        return True


def _is_number(text: Placed) -> bool:
    return bool(re.fullmatch(rf"[{OPENING} ]*-?\d{{1,3}}[{CLOSING} ]*", text.text))
