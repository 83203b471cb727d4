"""Words as the search for evidence compares them."""

import re
from functools import lru_cache

# They tell little about what a sentence is about.
FUNCTION_WORDS = frozenset(
    """a an the this that these those and or but of in on at to for from by with as into is are was
    were be been being am has have had do does did will would can could it its he his him she her
    they their them we our you your i my there who which what s t not n't no some""".split()
)
FUNCTION_WORD_WEIGHT = 0.1
PRONOUN = r"(?i:\W*(?:he|she|it|they|his|her|its|their|this|these|those)\b)"
ENDINGS = r"(...)(?:ing|e[ds]|ly|[es])$"
_ENDINGS = re.compile(ENDINGS)


@lru_cache(maxsize=1 << 16)
def rough_stem(word: str) -> str:
    """Simple enough for an export to compute too."""
    return _ENDINGS.sub(r"\1", word)
