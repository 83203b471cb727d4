"""What a text says, whatever program wrote it: no markup, and one spelling of each character."""

import html
import re
import unicodedata
from collections.abc import Iterable, Mapping
from functools import lru_cache
from types import MappingProxyType

from diin_data.text.caching import text_cache
from diin_data.text.characters import lower_case
from diin_data.text.markup import ENTITY, MARKUP_RULES, PUNCTUATION_RULES
from diin_data.text.substitutions import substituting

_SPELLINGS = {
    **dict.fromkeys("‘’‚‛ʼʻʹ′´‹›ꞌ", "'"),
    **dict.fromkeys("“”„‟″〝〞「」『』", '"'),
    **dict.fromkeys("‐‑", "-"),
    **dict.fromkeys("\n\v\f\x85\u2028\u2029", "\n"),
    **dict.fromkeys("\u034f\u115f\u1160\u3164\uffa0", ""),  # invisible, though not of category Cf
    **dict.fromkeys(map(chr, range(0xFE00, 0xFE10)), ""),  # variation selectors
    "…": "...",
}
# Other forms of the same letter. NFKC would also turn 10³ into 103.
_VARIANTS = ("<wide>", "<narrow>", "<font>", "<small>")
# Most sentences are like this, and no rule changes them.
PLAIN = r"""(?:[A-Z]|[a-z][a-z])(?:[A-Za-z0-9,.;:!?%$/-]| [A-Za-z0-9$]|'[a-z])*"""

WORD = "[A-Za-zÀ-ÖØ-öø-ž]+(?:'[A-Za-z]+)?"
# Title Case leaves these in lower case.
_MINOR_WORDS = (
    "a|an|and|as|at|but|by|down|for|from|in|into|near|nor|of|off|on|onto|or|out|over|per|the|to|up"
    "|via|vs|with"
)
_CAPITALISED = r"""["(]*(?:[A-ZÀ-ÖØ-Þ0-9$&-][^ ]*)"""
_NEXT = rf" (?:(?:{_MINOR_WORDS})[,.]? )*{_CAPITALISED}"
# Two capitalised words without a stop are more often a name.
TITLE_CASE = rf"{_CAPITALISED}(?:(?:{_NEXT}){{2,}}(?: (?:{_MINOR_WORDS})[.!?]?)*|{_NEXT}[.!?])"
# Capitals stress these words, and make no name of them.
STRESSED = frozenset(
    """NOT NO NEVER NONE NOBODY NOTHING NOWHERE NEITHER NOR WITHOUT CANNOT ONLY ALL ALWAYS EVERY
    MUST ISN'T AREN'T WASN'T WEREN'T DON'T DOESN'T DIDN'T CAN'T WON'T HASN'T HAVEN'T""".split()
)
SENTENCE_START = r"""[.!?]"? ["(]*"""


@lru_cache(maxsize=4096)
def plain_character(character: str) -> str:
    """Its usual spelling, which is empty for an invisible one."""
    if character in _SPELLINGS:
        return _SPELLINGS[character]
    if character.isspace():
        return " "
    if unicodedata.category(character) in ("Cc", "Cf"):
        return ""
    if unicodedata.decomposition(character).startswith(_VARIANTS) or "ﬀ" <= character <= "ﬆ":
        return unicodedata.normalize("NFKC", character)
    return unicodedata.normalize("NFC", character)


def clean_pair(
    premise: str, hypothesis: str, names: Mapping[str, str] = MappingProxyType({})
) -> tuple[str, str]:
    """Both texts cleaned, and in ordinary case if they came in Title Case or in capitals.

    Such a text does not show which of its words are names. A word keeps capitals if the other
    text gives it some, or else if `names` does: see `usual_capitals`.
    """
    premise, hypothesis = clean(premise), clean(hypothesis)
    return _recased(premise, hypothesis, names), _recased(hypothesis, premise, names)


def usual_capitals(words: Iterable[str]) -> dict[str, str]:
    """Those of these words, the commonest first, that mostly have capitals, by their lower case."""
    usual: dict[str, str] = {}
    for word in words:
        usual.setdefault(lower_case(word), word)
    return {lower: word for lower, word in usual.items() if word != lower and word not in STRESSED}


def clean(text: str) -> str:
    """The text on one line, without Markdown, HTML, citation marks or invisible characters.

    Clean a text only once: `&lt;b&gt;` becomes `<b>`, which a second pass would remove.
    """
    return text if _is_plain(text) else _clean(text)


def says_nothing(text: str) -> bool:
    starts_with_a_word = text[:2].isascii() and text[:2].isalpha() and len(text) > 1
    return not starts_with_a_word and not any(map(str.isalnum, clean(text)))


@text_cache(maxsize=256, longest=10_000)  # a premise usually comes with several hypotheses
def _clean(text: str) -> str:
    text = _without_markup(f"\n{_plain_characters(text)}\n")
    text = _entity(lambda found: _plain_characters(html.unescape(found[0])), text)
    return unicodedata.normalize("NFC", _punctuated(text)).strip(" ")


def _plain_characters(text: str) -> str:
    return _unusual(lambda found: plain_character(found[0]), text)


def _recased(text: str, other: str, names: Mapping[str, str]) -> str:
    if not (is_title := _is_title_case(text)) and not _has_stressed(text):
        return text
    words = [] if _is_title_case(other) else _WORD.findall(f". {other}")
    spellings = {lower_case(w): w for start, w in words if not start and w not in STRESSED}

    def respelled(found: re.Match[str]) -> str:
        start, word = found[1] or "", found[2]
        if not is_title and word not in STRESSED:
            return found[0]
        lower = lower_case(word)
        new = spellings.get(lower) or names.get(lower, lower) if is_title else lower
        return start + (word[0] + new[1:] if start or lower.partition("'")[0] == "i" else new)

    return _WORD.sub(respelled, f". {text}")[2:]


_without_markup, _punctuated = substituting(MARKUP_RULES), substituting(PUNCTUATION_RULES)
_WORD = re.compile(f"({SENTENCE_START})?({WORD})")
_is_plain = re.compile(PLAIN).fullmatch
_is_title_case = re.compile(TITLE_CASE).fullmatch
_entity = re.compile(ENTITY).sub
_unusual = re.compile(r"[^ -~\n]").sub
_has_stressed = re.compile("|".join(sorted(STRESSED))).search
