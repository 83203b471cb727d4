"""The tokens and tags that a corpus gives in its parse fields."""

import re
from functools import lru_cache
from typing import NamedTuple

from diin_data.text.tokenizer import Words

_LEAF = re.compile(r"\(([^\s()]+) +([^\s()]+)\)")


class Leaves(NamedTuple):
    tokens: Words
    tags: Words


@lru_cache(maxsize=1024)
def parsed_leaves(parse: str, binary_parse: str) -> Leaves | None:
    """None if there is no parse, or its tags do not line up with its tokens."""
    leaves = _LEAF.findall(parse)
    if not leaves:
        return None
    tags, tokens = zip(*leaves, strict=True)
    if binary_parse:
        expected = binary_parse.replace("(", " ").replace(")", " ").split()
    else:
        expected = [atom for atom in parse.replace(")", " ").split() if atom[0] != "("]
    return Leaves(tokens, tags) if list(tokens) == expected else None
