"""Word files, as they read with all tracked changes accepted.

python-docx opens the package. Its own `text` leaves out insertions, content controls and text
boxes, and keeps what is struck out, so the XML is walked here.
"""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import TYPE_CHECKING

from diin_data.documents.document import Document
from diin_data.documents.extracting import WINGDINGS, Extract, check_cells, grid_blocks
from diin_data.documents.placed import Placed
from diin_data.documents.wording import NO, YES
from diin_data.office import checked_archive, damage_reported

if TYPE_CHECKING:
    from lxml.etree import _Element as Element

SUFFIXES = (".docx",)

_KIND = "a Word file (.docx)"
_W = "{http://schemas.openxmlformats.org/wordprocessingml/2006/main}"
_NOT_SHOWN = {"del", "moveFrom", "Fallback", "pPr", "rPr", "sdtPr", "txbxContent", "rt"}
_CHARACTERS = {"tab": " ", "ptab": " ", "br": "\n", "cr": "\n", "noBreakHyphen": "-"}
_WINGDINGS_2 = str.maketrans("\uf050\uf04f\uf052\uf051\uf053\uf054\uf0a3\uf02a", "✓✗☑☒☒☒☐☐")
_SUPERSCRIPTS = str.maketrans("0123456789", "⁰¹²³⁴⁵⁶⁷⁸⁹")
_HEADING = re.compile(r"(?i)heading (\d)|title")


def read(data: bytes, name: str) -> Document:
    import docx
    from docx.oxml import parse_xml

    file = checked_archive(data, name, _KIND)
    with damage_reported(name, _KIND):
        document = docx.Document(file)
        parts = {
            kind: parse_xml(relation.target_part.blob)
            for relation in document.part.rels.values()
            if (kind := relation.reltype.rpartition("/")[2])
            in ("styles", "numbering", "footnotes", "endnotes")
        }
        reader = _Reader(Extract(name), parts)
        for root in (document.element, parts.get("footnotes"), parts.get("endnotes")):
            if root is not None:
                reader.read(root)
    return reader.extract.document()


def _tag(element: Element) -> str:
    return str(element.tag).rpartition("}")[2]


def _value(element: Element | None, path: str) -> str | None:
    """Of the element at this path. One without a value is a switch that is on."""
    found = None if element is None else element.find(_W + path.replace("/", f"/{_W}"))
    return None if found is None else found.get(f"{_W}val", "1")


def _is_on(value: str | None) -> bool:
    return value not in (None, "0", "false", "off")


def _inside(parent: Element, *tags: str) -> Iterator[Element]:
    """The outermost elements of these kinds, through content controls and insertions."""
    for child in parent:
        is_prompt = _tag(child) == "sdt" and _is_on(_value(child, "sdtPr/showingPlcHdr"))
        if _tag(child) in tags:
            yield child
        elif _tag(child) not in _NOT_SHOWN and not is_prompt:
            yield from _inside(child, *tags)


class _Reader:
    def __init__(self, extract: Extract, parts: dict[str, Element]) -> None:
        self.extract, self._cells = extract, 0
        self._styles = {style.get(f"{_W}styleId"): style for style in parts.get("styles", ())}
        lists = {
            (_tag(entry), entry.get(f"{_W}{_tag(entry)}Id")): entry
            for entry in parts.get("numbering", ())
        }
        self._bullets = {
            (number, level.get(f"{_W}ilvl")): (_value(level, "lvlText") or "").translate(WINGDINGS)
            for (kind, number), entry in lists.items()
            if kind == "num"
            for level in lists.get(("abstractNum", _value(entry, "abstractNumId")), ())
        }

    def read(self, parent: Element) -> None:
        for element in _inside(parent, "p", "tbl"):
            if _tag(element) == "tbl":
                self._table(element)
                continue
            self._paragraph(element)
            for box in _inside(element, "txbxContent"):
                self.read(box)

    def _paragraph(self, paragraph: Element) -> None:
        styled = self._with_styles(paragraph, "pPr/pStyle")
        names = [_value(style, "name") or "" for style in styled]
        heading = next(filter(None, map(_HEADING.fullmatch, names)), None)
        outline, text = _first(styled, "pPr/outlineLvl") or "9", self._text(paragraph)
        if heading or outline != "9":
            level = int(heading[1] or 0) if heading else int(outline) + 1
            self.extract.add(text, "heading", level + 1)
        elif _is_on(_first(styled, "pPr/numPr/numId")):
            named_depth = re.search(r"\d$", "".join(names[:2]))  # as in "List Bullet 2"
            depth = int(_first(styled, "pPr/numPr/ilvl") or 0) + 1
            self.extract.add(
                text, "list item", max(depth, int(named_depth[0]) if named_depth else 1)
            )
        else:
            runs = [run for run in _inside(paragraph, "r") if run.findtext(f"{_W}t", "").strip()]
            is_bold = all(_is_on(_value(run, "rPr/b")) for run in runs)
            self.extract.add(text, *(("heading", 9) if runs and is_bold else ("text", 0)))

    def _with_styles(self, element: Element, path: str) -> list[Element]:
        """The element, its style, and the styles that this one is based on."""
        found, name = [element], _value(element, path)
        while name and (style := self._styles.get(name)) is not None and style not in found:
            found.append(style)
            name = _value(style, "basedOn")
        return found

    def _text(self, paragraph: Element) -> str:
        styled = self._with_styles(paragraph, "pPr/pStyle")
        text = "".join(self._run(run, styled[1:]) for run in _inside(paragraph, "r"))
        key = _first(styled, "pPr/numPr/numId"), _first(styled, "pPr/numPr/ilvl") or "0"
        bullet = self._bullets.get(key, "")
        return f"{bullet} {text}" if text.strip() and bullet and bullet in YES + NO else text

    def _run(self, run: Element, styles: list[Element]) -> str:
        styled = self._with_styles(run, "rPr/rStyle") + styles
        if any(_is_on(_first(styled, f"rPr/{kind}")) for kind in ("strike", "dstrike", "vanish")):
            return ""
        text = "".join(map(_characters, run)).translate(WINGDINGS)
        is_raised = text.isdigit() and _first(styled, "rPr/vertAlign") == "superscript"
        return text.translate(_SUPERSCRIPTS) if is_raised else text

    def _table(self, table: Element) -> None:
        rows = [row for row in _inside(table, "tr") if _value(row, "trPr/del") is None]
        cells = [list(_inside(row, "tc")) for row in rows]
        if table.find(f".//{_W}tbl") is not None or all(len(row) < 2 for row in cells):
            for row in rows:  # it only lays out the page
                self.read(row)
            return
        grid: list[list[Placed]] = []
        for row, own in zip(rows, cells, strict=True):
            above = grid[-1] if grid else []
            placed = [Placed.of("")] * self._counted(_value(row, "trPr/gridBefore") or "0")
            for cell in own:
                if _value(cell, "tcPr/vMerge") in ("1", "continue") and len(placed) < len(above):
                    text = above[len(placed)]
                else:
                    lines = filter(None, (self._text(p).strip() for p in _inside(cell, "p")))
                    closed = (line if line[-1] in ".!?:;," else f"{line};" for line in lines)
                    text = self.extract.cell(" ".join(closed).removesuffix(";"))
                placed += [text] * self._counted(_value(cell, "tcPr/gridSpan") or "1")
            self.extract.end_row()
            grid.append(placed)
        self.extract.end_row()
        is_marked = _is_on(_value(rows[0], "trPr/tblHeader")) or all(
            _is_on(_value(run, "rPr/b")) for run in _inside(rows[0], "r")
        )
        self.extract.blocks += grid_blocks(grid, is_marked, level=9)

    def _counted(self, cells: str) -> int:
        self._cells += abs(int(cells))
        check_cells(self._cells, self.extract.name)
        return int(cells)


def _first(elements: list[Element], path: str) -> str | None:
    return next((value for e in elements if (value := _value(e, path)) is not None), None)


def _characters(part: Element) -> str:
    tag = _tag(part)
    if tag == "t":
        return part.text or ""
    if tag == "sym":
        code = 0xF000 | int(part.get(f"{_W}char", "0"), 16) & 0xFF
        fonts = {"Wingdings": WINGDINGS, "Wingdings 2": _WINGDINGS_2}
        return chr(fonts.get(part.get(f"{_W}font", ""), {}).get(code, ord(" ")))
    if tag == "fldChar" and (box := part.find(f"{_W}ffData/{_W}checkBox")) is not None:
        return "☑" if _is_on(_value(box, "checked") or _value(box, "default")) else "☐"
    return " " if part.get(f"{_W}type") in ("page", "column") else _CHARACTERS.get(tag, "")
