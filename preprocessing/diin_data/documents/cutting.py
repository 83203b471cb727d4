"""Where a paragraph's lines start anew, and where its sentences end. Both take linear time."""

import re
from collections.abc import Iterator
from itertools import pairwise

import regex
import sentencex

from diin_data.documents.blocks import Block
from diin_data.documents.placed import Placed, Style
from diin_data.documents.wording import CLOSING, NO, OPENING, YES
from diin_data.text.words import FUNCTION_WORDS, language_of

LINE_BREAK = "\x03"  # HTML's <br>

_BULLETS = "•◦▪▫‣⁃·∙●○■□►▶➢➤\uf0a7\uf0b7"  # the last two are Word's
# Markdown's own marks are left only where its parser saw no list.
_LIST_MARK = re.compile(
    rf"\s*(?:[{_BULLETS}]|[-*+–—] |\d{{1,3}}[.)] |\(\d{{1,2}}\) |\(?[a-h]\) |[a-h]\. "
    rf"|(?=[{YES}{NO}]\s*\S))\s*"
)
_PARAGRAPH_END = re.compile(rf"\n\s*\n|{LINE_BREAK}(?!\s*[a-z])")
_LINE_BREAKS = re.compile(LINE_BREAK)
_MARKUP = f" \t{OPENING}{CLOSING}"
_FRESH_START = regex.compile(r"(?:\[[^\]]*\]:? *)?\p{Lu}|\[\d+\]:? *\w")
_LABEL = re.compile(r"[\w .()'-]{1,30}: ")  # of a speaker or a field
_SHORT_LINE = 0.6  # of a paragraph's longest: a line that only wraps is longer
_UNFINISHED = re.compile(r"(?:[,&-]|\b(?:a|an|the|of|to|in|on|at|by|for|from|with|and|or))$")

# sentencex takes an apostrophe or an inch mark for a quote, and cuts nothing inside a quote.
_NO_QUOTE = re.compile(r"""(?<![A-Za-z])'|'(?![A-Za-z])|(?<=\s\d)"|(?<=\s\d\d)\"|[\[\]]""")
# It also cuts at every stop before a capital: right for "late.The", wrong for "ASP.NET".
_WHOLE = re.compile(
    r"(?<!\S)(?=\S*(?:://|www\.|\w@\w))\S*\w|(?<=\w{3})\.(?=[A-Z]{2})|(?<=-[A-Z])\.(?=[A-Z]\.)"
)
_CONTINUED = re.compile(r"""[!?]["')]*\s+[a-z]""")  # as in: "Why?" she said
# It never cuts after an abbreviation. But no name follows a unit, and "The" is no name.
_AFTER_ABBREVIATION = re.compile(
    r"(\d ?(?:[a-z]{1,4}|[ap]\.m|[A-Z])|\betc|\w)\. (?=([A-Z][a-z]+)\b)"
)
_CLOSERS = re.compile(r"""['"\]]*""")


def lines_apart(block: Block) -> Iterator[Block]:
    """The block's paragraphs, and the lines in them that are items of a list or stand alone."""
    for paragraph in _between(block.text, _PARAGRAPH_END):
        lines = [line for line in _between(paragraph.sub(_LINE_BREAKS, " "), None) if len(line)]
        starts = [0, *_fresh_lines([line.text.strip(_MARKUP + "\n") for line in lines]), len(lines)]
        for first, end in pairwise(starts):
            text = Placed.joined(lines[first:end])
            if (mark := _LIST_MARK.match(text.text)) and block.kind != "heading":
                yield Block(
                    text[mark.end() :],
                    "list item",
                    block.level + (first > 0 or block.kind == "text"),
                )
            else:
                yield block._replace(text=text)


def _between(text: Placed, gap: re.Pattern[str] | None) -> Iterator[Placed]:
    """The parts between the gaps, or without one the lines, each with its line break."""
    start = 0
    for found in (gap or re.compile("\n")).finditer(text.text):
        yield text[start : found.start() if gap else found.end()]
        start = found.end()
    yield text[start:]


def _fresh_lines(lines: list[str]) -> Iterator[int]:
    """Those that start anew, as in a list without marks or below a title."""
    width = max(map(len, lines), default=0)
    is_capital = [bool(_FRESH_START.match(line)) for line in lines]
    is_list = bool(lines) and all(is_capital) and not lines[-1].endswith(".")
    for number, before in enumerate(lines[:-1], 1):
        is_short = len(before) < _SHORT_LINE * width
        is_new = is_capital[number] and (is_list or is_short or _LABEL.match(lines[number]))
        is_marked = _LIST_MARK.match(lines[number])
        is_item = is_marked and (
            not lines[number][0].isalnum()
            or before.endswith(tuple(".:"))
            or _LIST_MARK.match(before)
        )
        if is_item or before.endswith(":") or (is_new and not _UNFINISHED.search(before[-9:])):
            yield number


def sentences_of(text: Placed) -> Iterator[Placed]:
    """Of a tidied text, in any script."""
    masked = _NO_QUOTE.sub(" ", text.text)
    if (is_code := text.has(Style.CODE)).any():
        masked = "".join(
            "x" if code else c for c, code in zip(masked, is_code.tolist(), strict=True)
        )
    masked = _WHOLE.sub(lambda found: re.sub("[.!?]", "x", found[0]), masked)
    cuts, language = {0, len(masked)}, language_of(masked)
    for sentence in sentencex.get_sentence_boundaries(language, masked)[:-1]:
        end = sentence["start_index"] + len(sentence["text"].rstrip())
        if (
            end
            and masked[end : end + 1] != ","
            and not _CONTINUED.match(masked, end - 1 - (masked[end - 1] in '")'))
        ):
            closers = _CLOSERS.match(text.text, end)
            cuts.add(closers.end() if closers else end)
    for found in _AFTER_ABBREVIATION.finditer(masked) if language == "en" else ():
        before, after = found.groups()
        if after.lower() in FUNCTION_WORDS or (len(before) > 1 and not after.endswith("day")):
            cuts.add(found.end())
    # A symbol after a stop, such as a cross, belongs to the sentence before it.
    starts = [a for a, b in pairwise(sorted(cuts)) if not a or any(map(str.isalnum, masked[a:b]))]
    for start, end in pairwise([*starts, len(masked)]):
        yield text[start:end].strip()
