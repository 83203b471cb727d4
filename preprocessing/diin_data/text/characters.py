"""Text cleaned one character at a time, so that an export can do the same with a lookup table."""

import string
import unicodedata
from collections.abc import Callable
from functools import lru_cache

_ALPHANUMERIC = string.ascii_lowercase + string.digits
ALPHABETS = {
    "full": _ALPHANUMERIC + "-,;.!?:\"/'$%()[]\N{SOFT HYPHEN}",
    "alphanumeric": _ALPHANUMERIC,
}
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


@lru_cache(maxsize=4096)
def lowered(character: str) -> str:
    return " " if character.isspace() else character.lower()


@lru_cache(maxsize=4096)
def letters_and_digits(character: str) -> str:
    """Mitura's rule, by which `T-shirt` becomes `tshirt`."""
    return "".join(c for c in lowered(character) if c == " " or c.isalpha() or c.isdigit())


def cleaned(text: str, rule: Callable[[str], str]) -> str:
    return "".join(map(rule, text)).strip(" ")


def lower_case(word: str) -> str:
    """Letter by letter, as in an export. `str.lower` has another sigma for a word's end."""
    return word.replace("Σ", "σ").lower()
