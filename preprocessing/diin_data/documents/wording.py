"""One spelling for what a block says: usual characters, whole words, and no citation marks."""

import re
import unicodedata

from diin_data.documents.marks import CITATION_MARKS, Mark, without_marks
from diin_data.documents.placed import Placed
from diin_data.text.characters import plain_character
from diin_data.text.words import FUNCTION_WORDS

# Where inline markup opened and closed. A sentence's place includes the markup around its words.
OPENING, CLOSING = "\x01", "\x02"
YES, NO = "✓✔✅☑☒🗸🗹", "✗✘✕✖❌❎☐⬜🚫🗴"

_TERMINAL_CODE = r"\x1b(?:\[[0-?]*[ -/]*[@-~]|\][^\a\x1b]*(?:\a|\x1b\\)|\([A-Z])"
_UNUSUAL = re.compile(rf"{_TERMINAL_CODE}|\r\n?|[^ -~\n\t]")
_OPENINGS, _CLOSINGS = re.compile(f"{OPENING}+"), re.compile(f"{CLOSING}+")
_SPACES = re.compile(r"\s{2,}|[^\S ]")
# Before these, a hyphen is a dash, or stands as in "pre- and post-war".
_NO_WORD_END = "|".join(sorted(FUNCTION_WORDS | {"vs", "und", "oder"}))
_RULES = [
    (re.compile(pattern), replacement)
    for pattern, replacement in [
        (rf"(?<=[a-z]{{2}})- (?!(?:{_NO_WORD_END})\b)(?=[a-z]{{2}})", ""),  # as a line broke it
        (r"« ?| ?»|''|``", '"'),
        (r"`", "'"),
        (r" (?=[.,;:!?]+(?:[\s\"]|$))", ""),
        (rf"(?:(?<=\w)|(?<=\w[:?])) ?[{YES}](?=$|[,.;])", " yes"),
        (rf"(?:(?<=\w)|(?<=\w[:?])) ?[{NO}](?=$|[,.;])", " no"),
        (rf"^[{YES}]$", "yes"),
        (rf"^[{NO}]$", "no"),
    ]
]
_SINGLE_QUOTES = re.compile(
    r"""(?<![^\s(])'([^\s'](?:[^']|(?<=[a-z])'(?=[a-z]))*)'(?![^\s).,;:!?])"""
)


def usual_characters(text: Placed) -> Placed:
    """Without terminal colours and invisible characters, and with one kind of line break."""

    def usual(found: re.Match[str]) -> str:
        if found[0][0] == "\r":
            return "\n"
        return plain_character(found[0]) if len(found[0]) == 1 else ""

    return text.sub(_UNUSUAL, usual)


def tidied(text: Placed, marks: re.Pattern[str] = CITATION_MARKS) -> tuple[Placed, list[Mark]]:
    """The text on one line, and the citation marks that were taken out of it."""
    text = text.sub(_OPENINGS, "", "next", in_code=True)
    text = text.sub(_CLOSINGS, "", "previous", in_code=True)
    text, found_marks = without_marks(text.sub(_SPACES, " ", in_code=True).strip(), marks)
    for pattern, replacement in _RULES:
        text = text.sub(pattern, replacement)
    if "'" in text.text:
        text = Placed(_SINGLE_QUOTES.sub(r'"\1"', text.text), text.places)
    if not unicodedata.is_normalized("NFC", text.text):
        text = text.sub(re.compile(r"\S+"), lambda word: unicodedata.normalize("NFC", word[0]))
    return text, found_marks
