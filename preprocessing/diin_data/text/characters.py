"""Text cleaned one character at a time, so that an export can do the same with a lookup table."""

import string
from collections.abc import Callable
from functools import lru_cache

_ALPHANUMERIC = string.ascii_lowercase + string.digits
ALPHABETS = {
    "full": _ALPHANUMERIC + "-,;.!?:\"/'$%()[]\N{SOFT HYPHEN}",
    "alphanumeric": _ALPHANUMERIC,
}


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
