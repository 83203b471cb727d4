"""Penn Treebank tokens and tags: from a corpus's parse where it has one, else from NLTK."""

import re
from functools import cache, lru_cache
from typing import Any

from preprocessing.reading.pairs import Sentence

# In the order of the original's columns, which start with one for unknown tags.
TAGS = (
    "<unknown> WP$ RBS SYM WRB IN VB POS TO : -RRB- $ MD JJ # CD `` JJR NNP '' LS VBP VBD FW RBR"
    " JJS DT VBG RP NNS RB PDT PRP$ . XX NNPS UH EX NN WDT VBN VBZ CC , -LRB- PRP WP"
).split()

_LEAF = re.compile(r"\(([^\s()]+) +([^\s()]+)\)")
_BRACKETS = {"(": "-LRB-", ")": "-RRB-", "[": "-LSB-", "]": "-RSB-", "{": "-LCB-", "}": "-RCB-"}
# The tagger was trained on round brackets as they are, and tags them as themselves.
_AS_TAGGER_KNOWS = {name: "(" if name[1] == "L" else ")" for name in _BRACKETS.values()}
_ASCII_QUOTES = str.maketrans({"“": '"', "”": '"', "‘": "'", "’": "'"})

Words = tuple[str, ...]


def treebank_tokens(sentence: Sentence, ignore_parse: bool) -> Words:
    parsed = None if ignore_parse else _from_parse(sentence)
    return parsed[0] if parsed else _tokenize(sentence.text)


def treebank_tags(sentence: Sentence, ignore_parse: bool, length: int) -> Words:
    """The tags of the first `length` tokens."""
    parsed = None if ignore_parse else _from_parse(sentence)
    # The tagger goes from left to right, and looks two tokens ahead.
    return (parsed[1] if parsed else _tag(_tokenize(sentence.text)[: length + 2]))[:length]


@lru_cache(maxsize=1024)
def _from_parse(sentence: Sentence) -> tuple[Words, Words] | None:
    """None if there is no parse, or its tags do not line up with its tokens."""
    leaves = _LEAF.findall(sentence.parse)
    if not leaves:
        return None
    tags, tokens = zip(*leaves, strict=True)
    if sentence.binary_parse:
        expected = sentence.binary_parse.replace("(", " ").replace(")", " ").split()
    else:
        expected = [atom for atom in sentence.parse.replace(")", " ").split() if atom[0] != "("]
    return (tokens, tags) if list(tokens) == expected else None


@lru_cache(maxsize=1024)
def _tokenize(text: str) -> Words:
    spaced = " ".join(text.translate(_ASCII_QUOTES).split())
    return tuple(_BRACKETS.get(token, token) for token in _tokenizer().tokenize(spaced))


@lru_cache(maxsize=1024)
def _tag(tokens: Words) -> Words:
    tagged = _tagger().tag([_AS_TAGGER_KNOWS.get(token, token) for token in tokens])
    return tuple(_BRACKETS.get(tag, tag) for _, tag in tagged)


# NLTK takes a second to import, which commands that need no tokens should not pay.
@cache
def _tokenizer() -> Any:
    from nltk.tokenize import TreebankWordTokenizer

    return TreebankWordTokenizer()


@cache
def _tagger() -> Any:
    from nltk.tag import PerceptronTagger

    return PerceptronTagger()
