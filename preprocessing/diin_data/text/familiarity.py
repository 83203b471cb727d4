"""Whether a vocabulary knows enough of a sentence for a model to read it."""

import re
from collections.abc import Callable, Mapping
from functools import cache
from typing import TYPE_CHECKING

import regex

from diin_data.text.words import FUNCTION_WORDS, OTHER_FUNCTION_WORDS

if TYPE_CHECKING:
    from py3langid.langid import LanguageIdentifier

_FOREIGN = frozenset(" ".join(OTHER_FUNCTION_WORDS.values()).split())
_LEARNED_SHARE = 0.9  # of a language's function words, in the vocabulary of a model that knows it
_LETTERS = re.compile(r"[^\W\d_²³¹¼-¾]+")
_WORD = regex.compile(r"[\p{L}\p{M}]+")
# An English vocabulary has the first as one piece, and one of many languages the second.
_PROBES = "themselves", "नहीं"
_TELLING_SHARE = 0.2  # of a text's words
_ENOUGH_TO_TELL = 1000  # characters


class Familiarity:
    def __init__(self, word_ids: Mapping[str, int]) -> None:
        lists = [set(words.split()) for words in OTHER_FUNCTION_WORDS.values()]
        learned = [w for w in lists if len(w & word_ids.keys()) >= _LEARNED_SHARE * len(w)]
        self.foreign = set().union(*lists).difference(*learned)
        self.known = set(map(str.lower, word_ids)) - self.foreign

    def is_mostly_unknown(self, text: str) -> bool:
        """Names do not count: nobody knows them all, and a spelling is all that they have."""
        words = _LETTERS.findall(text.replace("n't", ""))
        unknown = [word for word in words if word.lower() not in self.known]
        count = sum(word == word.lower() or word.lower() in self.foreign for word in unknown)
        known = len(words) - len(unknown)
        return count >= max(known, 2) or (bool(words) and not known)


class PieceFamiliarity:
    """For an English encoder, which reads jargon well by its pieces, and another language badly."""

    def __init__(self, has_piece: Callable[[str], bool]) -> None:
        self._has_piece = has_piece
        has_english, has_many = map(self._is_whole, _PROBES)
        self._is_english = has_english and not has_many

    def is_mostly_unknown(self, text: str) -> bool:
        if not self._is_english:
            return False
        words = _WORD.findall(text := text[:_ENOUGH_TO_TELL])
        least = _TELLING_SHARE * len(words)
        # Nearly all English is known by these two tests, and needs no model of languages.
        if sum(word.lower() in FUNCTION_WORDS for word in words) >= least:
            return False
        if sum(word.lower() in _FOREIGN or not self._is_whole(word) for word in words) < least:
            return False
        ranked = _language_identifier().rank(text)
        return dict(ranked)["en"] < 0.01 and sum(share for _, share in ranked[:3]) > 0.7

    def _is_whole(self, word: str) -> bool:
        forms = (start + own for own in (word, word.lower()) for start in ("▁", "Ġ", ""))
        return any(map(self._has_piece, forms))


@cache
def _language_identifier() -> "LanguageIdentifier":
    from py3langid.langid import MODEL_FILE, LanguageIdentifier

    return LanguageIdentifier.from_model_file(MODEL_FILE, norm_probs=True)
