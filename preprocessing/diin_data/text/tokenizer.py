"""Penn Treebank tokens from raw text, spelled as in the corpora's parses.

The tokenizer is a list of substitutions. They use only what Python's `re` and RE2 have in common
(no look-around, ASCII classes), so that an export can apply the same list in its graph.
"""

import re

from diin_data.text.caching import text_cache
from diin_data.text.substitutions import substituting

Words = tuple[str, ...]

BRACKETS = {"(": "-LRB-", ")": "-RRB-", "[": "-LSB-", "]": "-RSB-", "{": "-LCB-", "}": "-RCB-"}

_WHITESPACE = "".join(c for c in map(chr, range(0x3001)) if c.isspace() and c != " ")
# Stands for a dot that belongs to its token. It is whitespace, so the first rule frees it.
_DOT = "\x1f"
# None is also a common word, since "no." or "sat." far more often ends a sentence.
ABBREVIATIONS = (
    "Mr|Mrs|Ms|Messrs|Mme|Mlle|Dr|Prof|Rev|Hon|St|Ste|Mt|Ft|Jr|Sr|Esq|Sen|Sens|Rep|Reps|Gov|Pres"
    "|Gen|Col|Lt|Sgt|Capt|Maj|Adm|Cmdr|Inc|Corp|Co|Ltd|Bros|Dept|Univ|Assn|Ave|Blvd|Rd|Tel|Nos"
    "|Jan|Feb|Apr|Jul|Aug|Sep|Sept|Oct|Nov|Dec|Calif|Fla|Colo|Conn|Mich|Minn|Ariz|Tenn|Okla"
    r"|Ph\.D|etc|vs|v|cf|pp|approx|ft|et al"
)
_SENTENCE_STARTS = "A|An|The|This|That|There|It|I|You|He|She|We|They|In|But|And|His|Her|Two"

RULES = [
    (f"[{_WHITESPACE}]+", " "),
    # Quotes
    ("[“”]", '"'),
    ("[‘’]", "'"),
    (r"""([ (\[{<])(?:"|'')""", r"\1``"),
    ("``", " `` "),
    ("\"|''", " '' "),
    # Ellipses, dashes and other marks. A comma or colon before a digit is part of a number.
    (r"\.\.\.|…|\. +\. +\.", f" {_DOT * 3} "),
    ("--+|[–—―]", " -- "),
    (r"([;@#$%&?!<>()\[\]{}])", r" \1 "),
    ("([:,])([^0-9])", r" \1 \2"),
    # Dots that end no sentence: U.S., Dr., No. 5, and an initial unless a sentence starts after it
    (r"\b((?:[A-Za-z]\.){1,8}[A-Za-z])\.( |')", rf"\1{_DOT}\2"),
    (rf"\b({ABBREVIATIONS})\.([ 'A-Z])", rf"\1{_DOT} \2"),
    (r"\b(No|no|Vol|vol|Fig|fig|p)\.( +[0-9])", rf"\1{_DOT}\2"),
    (r"( [A-HJ-Z])\.", rf"\1{_DOT}"),
    (rf"( [A-Z]){_DOT}( +(?:{_SENTENCE_STARTS}) |[ ')\]}}]*$)", r"\1.\2"),
    # Every other stop, also where the space after it was forgotten
    (r"\.([ '])", r" . \1"),
    (r"([a-z'][a-z])\.([A-Z][a-z]|[AI] )", r"\1 . \2"),
    (_DOT, "."),
    # Clitics and fused words
    ("([^' ])' ", r"\1 ' "),
    ("([^' ])('[sSmMdD]|'ll|'LL|'re|'RE|'ve|'VE|n't|N'T) ", r"\1 \2 "),
    (
        r"(?i)\b(?:(can)(not)|(gim|lem)(me)|(gon|wan)(na)|(got)(ta))\b",
        r" \1\3\5\7 \2\4\6\8 ",
    ),
    (r"(?i)(?:\b(d)('ye)|\b(more)('n)| ('t)(is|was))\b", r" \1\3\5 \2\4\6 "),
    *((re.escape(bracket), name) for bracket, name in BRACKETS.items()),
]
_spaced = substituting(RULES)


@text_cache(maxsize=1024, longest=2000)  # a premise usually comes with several hypotheses
def tokenize(text: str) -> Words:
    return tuple(_spaced(f" {text} ").split())
