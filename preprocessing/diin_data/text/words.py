"""Words as the search for evidence compares them."""

import re
from functools import lru_cache

# They tell little about what a sentence is about.
FUNCTION_WORDS = frozenset(
    """a an the this that these those and or but of in on at to for from by with as into is are was
    were be been being am has have had do does did will would can could it its he his him she her
    they their them we our you your i my there who which what s t not n't no some""".split()
)
# An English vocabulary has many of these, from names and quotations, but no model learned them.
OTHER_FUNCTION_WORDS = {
    "nl": "de het een niet geen zijn van op en ook maar heeft wordt naar voor dat deze",
    "fr": "le la les un une des de du ne pas est sont sur dans et au aux il elle avec qui n l",
    "de": "der die das den dem ein eine einen nicht kein keine ist sind und im auf mit er sie",
    "it": "il lo la gli le un una non è sono di del della nel nella con che sul sulla e",
    "pt": "o os um uma não está estão é de da em na com que uma seu sua são pelo",
    "es": "el la los las un una está están es de del en con que y por para su muy tiene",
}
FUNCTION_WORD_WEIGHT = 0.1
PRONOUN = r"(?i:\W*(?:he|she|it|they|his|her|its|their|this|these|those)\b)"
ENDINGS = r"(...)(?:ing|e[ds]|ly|[es])$"
_BY_LANGUAGE = {
    code: set(words.split()) - FUNCTION_WORDS for code, words in OTHER_FUNCTION_WORDS.items()
}
_ENDINGS = re.compile(ENDINGS)


def language_of(text: str) -> str:
    """A quick guess by function words. English, unless as many speak for another language."""
    words = set(text[:500].lower().split())
    counts = {code: len(words & known) for code, known in _BY_LANGUAGE.items()}
    best = max(counts, key=counts.__getitem__)
    return best if counts[best] >= max(len(words & FUNCTION_WORDS), 1) else "en"


@lru_cache(maxsize=1 << 16)
def rough_stem(word: str) -> str:
    """Simple enough for an export to compute too."""
    return _ENDINGS.sub(r"\1", word)
