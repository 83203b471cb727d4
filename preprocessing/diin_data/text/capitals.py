"""Ordinary case for a text that came in Title Case or in capitals."""

import re
from collections.abc import Iterable, Mapping

from diin_data.text.characters import lower_case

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


def usual_capitals(words: Iterable[str]) -> dict[str, str]:
    """Those of these words, the commonest first, that mostly have capitals, by their lower case."""
    usual: dict[str, str] = {}
    for word in words:
        usual.setdefault(lower_case(word), word)
    return {lower: word for lower, word in usual.items() if word != lower and word not in STRESSED}


def recased(text: str, other: str, names: Mapping[str, str]) -> str:
    """Such a text does not show which of its words are names.

    A word keeps capitals if the pair's `other` text gives it some, or else if `names` does.
    """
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


_WORD = re.compile(f"({SENTENCE_START})?({WORD})")
_is_title_case = re.compile(TITLE_CASE).fullmatch
_has_stressed = re.compile("|".join(sorted(STRESSED))).search
