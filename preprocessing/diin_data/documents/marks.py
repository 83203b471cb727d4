"""Citation marks, such as `[2]` or `(Source 3)`. A model reads a sentence without them."""

import re
from typing import NamedTuple

from diin_data.documents.placed import Placed, Style

SOURCE_WORD = r"(?:source|doc|document|ref|cite|passage|context|chunk)s?[ :_#]*"
FILE_NAME = r"[^\s\[\]()]+\.(?:pdf|docx?|xlsx?|pptx?|txt|md|html?|csv|json)\b"
PAGE = r",? p(?:age|p?\.) ?\d+"

_NUMBERS = r"[1-9]\d{0,2}(?: ?[,;–-] ?\d{1,3})*"
_MARK = "|".join(
    [
        rf"\[\[{_NUMBERS}\]\]|\(\[{_NUMBERS}\]\)|\^?\[\^?{_NUMBERS}(?:{PAGE})?\^?\]|\[0\]",
        r"\[\^[\w-]+\]|\[(?:citation needed|edit|note \d+|cite_start)\]|【[\d:, ]+(?:†[^【】]*)?】",
        rf"[\[(]{SOURCE_WORD}\d+(?:(?:,|,? and| &) ?[a-z]* ?\d+)*[\])]",
        r"\([a-z-]+ et al\.?,? \d{4}[a-z]?\)|\[sources?: [^\[\]]{1,80}\]|\(sources?: [^()]{1,80}\)",
        rf"\[(?:[\w-]+ ){{0,5}}{FILE_NAME}[^\[\]]{{0,24}}\]|\({FILE_NAME}(?:{PAGE})?\)",
        r"(?:(?<=[a-z]{3})|(?<=[.,;:!?]))(?:[¹²³⁴-⁹][⁰¹²³⁴-⁹]*|\^\d{1,3}\b)",
    ]
)
# "The range is [1, 5]", "it is [40]" and "x[1] is" cite nothing.
_NO_MARK = (
    r"(?:\b(?:is|are|was|be|in|of|to|list|array|range|interval|returns|equals)|=)"
    r" \[\d+[,\d][^\[\]]*\]"
    r"|(?:\b[a-z]|\w_[a-z0-9]+|\b(?:arr|array|arg[sv]|data|items|list|nums|values|xs))(?:\[\d+\])+"
)
_IN_BRACKETS = r"\([^()\s]{1,80}\)"  # a mark if it is a link, as in ([example.org](...))
_MAY_HAVE_ONE = re.compile(r"[\[(【^¹²³⁴-⁹]")
_SECOND_STOP = re.compile(r"(?<=\w\.)\.(?!\.)")  # of "at 9 a.m. [1]."


class Mark(NamedTuple):
    text: str
    start: int


def citation_marks(source_names: tuple[str, ...] = ()) -> re.Pattern[str]:
    """A source's own name in square brackets is one too."""
    named = "".join(rf"|\[{re.escape(name)}\]" for name in source_names)
    return re.compile(
        rf"(?P<none>{_NO_MARK})|(?:(?<=\]),)? ?(?:{_MARK}{named}|(?P<link>{_IN_BRACKETS}))", re.I
    )


CITATION_MARKS = citation_marks()


def without_marks(text: Placed, pattern: re.Pattern[str]) -> tuple[Placed, list[Mark]]:
    """The place of the word before a mark grows over it."""
    marks: list[Mark] = []

    def noted(found: re.Match[str]) -> str:
        own = text[found.start() : found.end()].strip()
        is_text = found["link"] and not own[1:-1].has(Style.LINK).all()
        if found["none"] or is_text or own.has(Style.CODE).any():
            return found[0]
        marks.append(Mark(found[0].lstrip(", "), own[-1:].start))
        return ""

    if not _MAY_HAVE_ONE.search(text.text):
        return text, marks
    return text.sub(pattern, noted, "previous").sub(_SECOND_STOP, "", "previous").strip(), marks
