"""Joins the pages of a text, which form feeds part, and leaves out their headers and footers."""

import re
from collections import Counter
from itertools import islice, pairwise, takewhile

from diin_data.documents.placed import Placed

_EDGE_LINES = 3  # at a page's top, and at its bottom
_LONGEST_FURNITURE = 10  # words
_ENDS_A_SENTENCE = re.compile(r"""[.!?:。।]["')\]]*$""")
PAGE_NUMBER = re.compile(r"(?i)\W*(?:page|p\.)? ?\d{1,4}(?: ?(?:of|/) ?\d{1,4})?\W*")


def without_page_breaks(text: Placed) -> Placed:
    """A line at a page's edge is left out if it recurs there, or interrupts a sentence."""
    pages = [
        [
            text[slice(*line.span())]
            for line in re.compile(r"[^\n\r]*(?:\r\n?|\n)?").finditer(text.text, *page.span())
            if line[0]
        ]
        for page in re.finditer(r"[^\f]+", text.text)
    ]
    edges = [(_edge(page), _edge(page[::-1])) for page in pages]
    counts = Counter(shape for top, bottom in edges for shape in set(map(_shape, top + bottom)))
    least = max(2, 0.4 * len(pages))

    def is_running(line: Placed) -> bool:
        return (
            not line.text.strip()
            or counts[_shape(line)] >= least
            or bool(PAGE_NUMBER.fullmatch(line.text))
        )

    for page, (top, bottom) in zip(pages, edges, strict=True):
        kept = slice(
            len(list(takewhile(is_running, top))),
            len(page) - len(list(takewhile(is_running, bottom))),
        )
        page[:] = page[kept] or page  # pages that are all alike have no furniture
    pages = [page for page in pages if any(line.text.strip() for line in page)]
    for page, following in pairwise(pages):
        footer, header = _set_apart(page[::-1]), _set_apart(following)
        ends, starts = page[-1 - footer].text.strip(), following[header].text.strip()
        is_unfinished = not _ENDS_A_SENTENCE.search(ends)
        if is_unfinished and (
            starts[:1].islower() or ends[-1:].islower() and _ENDS_A_SENTENCE.search(starts)
        ):
            del page[len(page) - footer :], following[:header]
        last, gap = page[-1], "\n" if not _ENDS_A_SENTENCE.search(page[-1].text.strip()) else "\n\n"
        page[-1] = Placed.joined([last[: len(last.text.rstrip())], last[-1:].as_(gap)])
    return Placed.joined(line for page in pages for line in page)


def _edge(lines: list[Placed]) -> list[Placed]:
    """The first few lines that have words, and the blank ones among and after them."""
    filled = (number for number, line in enumerate(lines) if line.text.strip())
    return lines[: next(islice(filled, _EDGE_LINES, None), len(lines))]


def _shape(line: Placed) -> str:
    """The same for a line that recurs with only its page's number changed."""
    return re.sub(r"(?i)(?:page |[|·–—-] |\s{3})\d{1,4}\b", "", line.text.strip())


def _set_apart(lines: list[Placed]) -> int:
    """How many lines at this edge are a few short ones without a stop, and a gap after them."""
    edge = [line.text.strip() for line in _edge(lines)]
    short = list(
        takewhile(
            lambda line: (
                len(line.split()) <= _LONGEST_FURNITURE and not _ENDS_A_SENTENCE.search(line)
            ),
            edge,
        )
    )
    gaps = [number + 1 for number, line in enumerate(short) if not line]
    return max((gap for gap in gaps if gap < len(lines) and lines[gap].text.strip()), default=0)
