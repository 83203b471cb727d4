"""One spelling for what a block says: usual characters, whole words, and no citation marks."""

import re
import unicodedata
from typing import NamedTuple

from diin_data.documents.placed import Placed, Style
from diin_data.text.characters import plain_character

# Where inline markup opened and closed. A sentence's place includes the markup around its words.
OPENING, CLOSING = "\x01", "\x02"
YES, NO = "✓✔✅☑☒🗸🗹", "✗✘✕✖❌❎☐⬜🚫🗴"

_TERMINAL_CODE = r"\x1b(?:\[[0-?]*[ -/]*[@-~]|\][^\a\x1b]*(?:\a|\x1b\\)|\([A-Z])"
_UNUSUAL = re.compile(rf"{_TERMINAL_CODE}|\r\n?|[^ -~\n\t]")
_NUMBERS = r"[1-9]\d{0,2}(?: ?[,;–-] ?\d{1,3})*"
_SOURCE = r"(?:source|doc|document|ref|note|cite|passage|context|chunk)s?[ :_#]*\d+"
FILE_NAME = r"[^\s\[\]()]+\.(?:pdf|docx?|xlsx?|pptx?|txt|md|html?|csv|json)\b"
_MARK = (
    rf"\[\[{_NUMBERS}\]\]|\(\[{_NUMBERS}\]\)|\^?\[\^?{_NUMBERS}\^?\]|\[0\]"
    r"|\[\^[\w-]+\]|\[(?:citation needed|edit)\]|【[\d:, ]+(?:†[^【】]*)?】"
    rf"|[\[(]{_SOURCE}(?:(?:,|,? and| &) ?[a-z]* ?\d+)*[\])]|\([a-z-]+ et al\.?,? \d{{4}}[a-z]?\)"
    rf"|\[sources?: [^\[\]]{{1,80}}\]|\[(?:[\w-]+ ){{0,5}}{FILE_NAME}[^\[\]]{{0,24}}\]"
    rf"|\((?:source: (?:[\w-]+ ){{0,5}})?{FILE_NAME}(?:,? p(?:age|p?\.) ?\d+)?\)"
    r"|(?:(?<=[a-z]{3})|(?<=[.,;:!?]))(?:[¹²³⁴-⁹][⁰¹²³⁴-⁹]*|\^\d{1,3}\b)"
)
# "The range is [1, 5]" and "x[1] is" cite nothing.
_NO_MARK = (
    r"(?:\b(?:is|are|was|be|in|of|to|list|array|range|interval|returns|equals)|=) \[\d+,[^\[\]]*\]"
    r"|(?:\b[a-z]|\w_[a-z0-9]+|\b(?:arr|array|arg[sv]|data|items|list|nums|values|xs))(?:\[\d+\])+"
)
_HAS_MARK = re.compile(r"[\[(【^¹²³⁴-⁹]")
_OPENINGS, _CLOSINGS = re.compile(f"{OPENING}+"), re.compile(f"{CLOSING}+")
_SECOND_STOP = re.compile(r"(?<=\w\.)\.(?!\.)")  # of "at 9 a.m. [1]."
_SPACES = re.compile(r"\s{2,}|[^\S ]")
_RULES = [
    (re.compile(pattern), replacement)
    for pattern, replacement in [
        (r"(?<=[a-z]{2})- (?!(?:and|or|to|und|oder)\b)(?=[a-z]{2})", ""),  # broken at a line's end
        (r"« ?| ?»|''|``", '"'),
        (r"`", "'"),
        (r" (?=[.,;:!?]+(?:[\s\"]|$))", ""),
        (rf"(?:(?<=\w)|(?<=\w:)) ?[{YES}](?=$|[,.;])", " yes"),
        (rf"(?:(?<=\w)|(?<=\w:)) ?[{NO}](?=$|[,.;])", " no"),
        (rf"^[{YES}]$", "yes"),
        (rf"^[{NO}]$", "no"),
    ]
]
_SINGLE_QUOTES = re.compile(
    r"""(?<![^\s(])'([^\s'](?:[^']|(?<=[a-z])'(?=[a-z]))*)'(?![^\s).,;:!?])"""
)


class Mark(NamedTuple):
    """A citation mark, such as `[2]`, and its place."""

    text: str
    start: int


def usual_characters(text: Placed) -> Placed:
    """Without terminal colours and invisible characters, and with one kind of line break."""

    def usual(found: re.Match[str]) -> str:
        return (
            "\n" if found[0][0] == "\r" else "" if len(found[0]) > 1 else plain_character(found[0])
        )

    return text.sub(_UNUSUAL, usual)


def citation_marks(source_names: tuple[str, ...] = ()) -> re.Pattern[str]:
    """A source's own name in square brackets is one too."""
    named = "".join(rf"|\[{re.escape(name)}\]" for name in source_names)
    return re.compile(rf"({_NO_MARK})|(?:(?<=\]),)? ?(?:{_MARK}{named})", re.IGNORECASE)


CITATION_MARKS = citation_marks()


def tidied(text: Placed, marks: re.Pattern[str] = CITATION_MARKS) -> tuple[Placed, list[Mark]]:
    """The text on one line, and the citation marks that were taken out of it."""
    text = text.sub(_OPENINGS, "", "next", in_code=True)
    text = text.sub(_CLOSINGS, "", "previous", in_code=True)
    text, found_marks = text.sub(_SPACES, " ", in_code=True).strip(), []

    def noted(found: re.Match[str]) -> str:
        if found[1] or text.places[found.start(), 2] & Style.CODE:
            return found[0]
        found_marks.append(Mark(found[0].lstrip(", "), text[found.end() - 1 :].start))
        return ""

    if _HAS_MARK.search(text.text):
        text = text.sub(marks, noted, "previous").sub(_SECOND_STOP, "", "previous").strip()
    for pattern, replacement in _RULES:
        text = text.sub(pattern, replacement)
    if "'" in text.text:
        text = Placed(_SINGLE_QUOTES.sub(r'"\1"', text.text), text.places)
    if not unicodedata.is_normalized("NFC", text.text):
        text = text.sub(re.compile(r"\S+"), lambda word: unicodedata.normalize("NFC", word[0]))
    return text, found_marks
