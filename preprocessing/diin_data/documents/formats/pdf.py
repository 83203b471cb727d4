"""PDF files. PDFium gives each page's words and their places, and `layout` their structure."""

from __future__ import annotations

import ctypes
import math
import re
import threading
from bisect import bisect
from collections.abc import Iterator
from contextlib import closing
from typing import TYPE_CHECKING

from diin_data.documents.document import Document
from diin_data.documents.extracting import MOST_CHARACTERS, WINGDINGS, Extract, past_the_limit
from diin_data.documents.layout import Page, Word, lines_of, write_pages
from diin_data.errors import InputError
from diin_data.progress import log

if TYPE_CHECKING:
    from pypdfium2 import PdfPage, PdfTextPage

SUFFIXES = (".pdf",)

Box = tuple[float, float, float, float]  # left, bottom, right, top

_MOST_PAGES = 10_000
_STAMP_WORDS = 12  # a scanner may write so many on its picture of a page
_THICKEST_STROKE = 3  # points
_LINE_END_HYPHEN = "\x02"  # PDFium's, which stands for the line break too
_WORD = re.compile(rf"[^\s{_LINE_END_HYPHEN}]+{_LINE_END_HYPHEN}?")
_SYMBOLS = WINGDINGS | str.maketrans("\uf0b7\uf0a7\xad", "•▪-")
_LOCK = threading.Lock()  # PDFium is not thread-safe


def read(data: bytes, name: str) -> Document:
    import pypdfium2

    # PDFium would read what is left of it, and say nothing.
    if b"%%EOF" not in data.rstrip(b"\0")[-4096:]:
        raise InputError(f"{name} is damaged or no PDF: its end is missing")
    pages, scanned, size = list[Page](), list[int](), 0
    try:
        with _LOCK, closing(pypdfium2.PdfDocument(data)) as pdf:
            if len(pdf) > _MOST_PAGES:
                raise InputError(f"{name} must stay within the limit of {_MOST_PAGES:,} pages")
            for number in range(1, len(pdf) + 1):
                with closing(pdf[number - 1]) as page, closing(page.get_textpage()) as text:
                    if (size := size + text.count_chars()) > MOST_CHARACTERS:
                        raise past_the_limit(name)
                    words = list(_words(text))
                    if len(words) <= _STAMP_WORDS and _is_picture(page):
                        scanned.append(number)
                    pages.append(_page(page, words, number))
    except pypdfium2.PdfiumError as error:
        if re.search("password|security", str(error), re.IGNORECASE):
            raise InputError(f"{name} is encrypted; save it without its password") from None
        raise InputError(f"{name} is a damaged PDF: {error}") from None
    if not any(page.lines for page in pages if page.number not in scanned):
        raise InputError(f"{name} has no text, as a scanned PDF has none; run OCR on it first")
    if scanned:
        numbers = ", ".join(map(str, scanned[:20])) + ", ..." * (len(scanned) > 20)
        log.warning(f"{name}: pages that are only pictures are not read: {numbers}")
    write_pages(pages, extract := Extract(name))
    return extract.document(has_pages=True)


def _words(text: PdfTextPage) -> Iterator[Word]:
    """In the order in which they are drawn, which is nearly always the order of reading."""
    from pypdfium2 import raw

    handle, matrix, box = text.raw, raw.FS_MATRIX(), raw.FS_RECTF()
    x, y = ctypes.c_double(), ctypes.c_double()
    # One by one, since the text of a whole page is not numbered as its characters are.
    codes = [raw.FPDFText_GetUnicode(handle, index) for index in range(text.count_chars())]
    for found in _WORD.finditer("".join(chr(min(code, 0x10FFFF)) for code in codes)):
        first, word = found.start(), found[0].replace(_LINE_END_HYPHEN, "-")
        if not word.isascii():
            word = word.encode("utf-16", "surrogatepass").decode("utf-16", "ignore")
        raw.FPDFText_GetMatrix(handle, first, matrix)
        raw.FPDFText_GetCharOrigin(handle, first, x, y)
        raw.FPDFText_GetLooseCharBox(handle, found.end() - 1, box)
        size = abs(raw.FPDFText_GetFontSize(handle, first)) * math.hypot(matrix.c, matrix.d)
        angle = round(math.degrees(math.atan2(matrix.b, matrix.a)) / 5) * 5 % 360
        start, baseline, _, _ = _turned((x.value, y.value, x.value, y.value), angle)
        left, _, right, _ = _turned((box.left, box.bottom, box.right, box.top), angle)
        if word := "".join(filter(str.isprintable, word.translate(_SYMBOLS))):
            yield Word(word, min(start, left), max(start, right), baseline, size or 1, angle)


def _turned(box: Box, angle: int) -> Box:
    """As it lies once the page is turned so that text of this angle is level."""
    if not angle:
        return box
    cos, sin = math.cos(math.radians(angle)), math.sin(math.radians(angle))
    xs = [x * cos + y * sin for x in box[::2] for y in box[1::2]]
    ys = [y * cos - x * sin for x in box[::2] for y in box[1::2]]
    return min(xs), min(ys), max(xs), max(ys)


def _is_picture(page: PdfPage) -> bool:
    from pypdfium2 import raw

    boxes = (image.get_bounds() for image in page.get_objects([raw.FPDF_PAGEOBJ_IMAGE], 1))
    return 2 * sum((b[2] - b[0]) * (b[3] - b[1]) for b in boxes) > math.prod(page.get_size())


def _page(page: PdfPage, words: list[Word], number: int) -> Page:
    """Text at another angle than the rest, such as a watermark, is set aside."""
    from pypdfium2 import raw

    angle = max(
        {word.angle for word in words} or {0}, key=lambda a: sum(w.angle == a for w in words)
    )
    level = [word for word in words if word.angle == angle]
    paths = page.get_objects([raw.FPDF_PAGEOBJ_PATH], 1)
    strokes = [_turned(path.get_bounds(), angle) for path in paths]
    for kind, box, value in _annotations(page):
        left, bottom, right, top = _turned(box, angle)
        if kind == raw.FPDF_ANNOT_STRIKEOUT:
            strokes.append((left, (bottom + top) / 2, right, (bottom + top) / 2))
        else:
            _insert(level, value, (left, bottom, right, top))
    thin = sorted(
        ((b + t) / 2, left, right) for left, b, right, t in strokes if t - b < _THICKEST_STROKE
    )
    _, bottom, _, top = _turned(page.get_bbox(), angle)
    kept = [word._replace(text="") if _is_struck(word, thin) else word for word in level]
    aslant = [word for word in words if word.angle != angle]
    return Page(number, bottom, top, lines_of(kept, number), lines_of(aslant, number))


def _is_struck(word: Word, strokes: list[tuple[float, float, float]]) -> bool:
    low, high = (bisect(strokes, (word.baseline + word.size * share,)) for share in (0.15, 0.5))
    slack = (word.right - word.left) / 4
    return any(a <= word.left + slack and word.right - slack <= b for _, a, b in strokes[low:high])


def _annotations(page: PdfPage) -> Iterator[tuple[int, Box, str]]:
    """What a reviewer struck out, and what a form's fields hold."""
    from pypdfium2 import raw

    for index in range(raw.FPDFPage_GetAnnotCount(page)):
        note = raw.FPDFPage_GetAnnot(page, index)
        kind, points, box = raw.FPDFAnnot_GetSubtype(note), raw.FS_QUADPOINTSF(), raw.FS_RECTF()
        if kind == raw.FPDF_ANNOT_STRIKEOUT:
            for part in range(raw.FPDFAnnot_CountAttachmentPoints(note)):
                raw.FPDFAnnot_GetAttachmentPoints(note, part, points)
                xs, ys = ([getattr(points, f"{axis}{n}") for n in "1234"] for axis in "xy")
                yield kind, (min(xs), min(ys), max(xs), max(ys)), ""
        elif kind == raw.FPDF_ANNOT_WIDGET and raw.FPDFAnnot_GetRect(note, box):
            state, value = (_entry(note, key) for key in (b"AS", b"V"))
            if value := ("☐" if state == "Off" else "☑") if state else value:
                yield kind, (box.left, box.bottom, box.right, box.top), value
        raw.FPDFPage_CloseAnnot(note)


def _entry(annotation: object, key: bytes) -> str:
    from pypdfium2 import raw

    size = raw.FPDFAnnot_GetStringValue(annotation, key, None, 0)
    buffer = (ctypes.c_ushort * (size // 2))()
    raw.FPDFAnnot_GetStringValue(annotation, key, buffer, size)
    return " ".join(bytes(buffer).decode("utf-16-le", "ignore").rstrip("\0").split())


def _insert(words: list[Word], value: str, box: Box) -> None:
    """A form's field goes among the words of its line, or else below the words above it."""
    left, bottom, right, top = box
    beside = [n for n, w in enumerate(words) if bottom <= w.baseline + w.size / 3 <= top]
    above = [n for n, word in enumerate(words) if word.baseline >= bottom]
    if not (near := beside or above[-1:]):
        return
    index = min(near, key=lambda n: max(words[n].left - right, left - words[n].right))
    baseline = words[index].baseline if beside else bottom
    field = words[index]._replace(text=value, left=left, right=right, baseline=baseline)
    words.insert(index + (not beside or words[index].left < left), field)
