"""The words and values of a plain text in any script, as the search for evidence compares them."""

import re
from collections.abc import Iterator
from typing import NamedTuple

import regex

from diin_data.text.caching import text_cache
from diin_data.text.words import FUNCTION_WORDS, rough_stem
from diin_tf.checking.values import dates_in_words, numbers_in

# Scripts without spaces are read two characters at a time.
_UNSPACED = r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}ー]"
_LETTER = rf"[[\p{{L}}\p{{M}}]--{_UNSPACED}]"
# As in a vocabulary, "wasn't" is two words: "wasn" would seem very rare.
_WORD = regex.compile(
    rf"(?=({_UNSPACED}{{1,2}})).|(\p{{L}}+(?=n't)|n't|{_LETTER}+|\p{{N}}+)", regex.V1 | regex.I
)
_ASCII_WORD = re.compile(r"[a-z]+(?=n't)|n't|[a-z]+|\d+")


class Term(NamedTuple):
    key: str  # a word in lower case, or a number's value
    start: int
    end: int


def placed_terms(text: str) -> Iterator[Term]:
    done = 0
    for start, end, value, _ in [*numbers_in(text), (len(text), len(text), None, False)]:
        for word in _WORD.finditer(text, done, start):
            yield Term((word[1] or word[2]).lower(), *word.span(1 if word[1] else 2))
        if value is not None:
            yield Term(f"{value:f}", start, end)
        done = end


@text_cache(maxsize=256, longest=2000)  # claims share their context
def terms(text: str) -> tuple[str, ...]:
    text = dates_in_words(text)
    if text.isascii() and next(numbers_in(text), None) is None:  # the same, five times as fast
        return tuple(_ASCII_WORD.findall(text.lower()))
    return tuple(term.key for term in placed_terms(text))


def stem(term: str) -> str:
    """Stemmed twice, so that "openings" meets "opens"."""
    return rough_stem(rough_stem(term))


def shared_words(claim: str, evidence: str) -> float:
    """The share of the claim's content words that the evidence has."""
    found = set(map(stem, terms(evidence)))
    words = {stem(term) for term in terms(claim) if term not in FUNCTION_WORDS}
    # A number that the evidence lacks may be the very thing that it contradicts.
    words = {word for word in words if word in found or not word[0].isdigit()}
    return len(words & found) / len(words) if words else 1.0
