"""Pairs that test one skill each, made by editing SNLI's dev sentences.

The edits are simpler than those of `augment` and share no code with them, but they are of the same
kinds. So they show that a skill was learned, not how far it carries.
"""

import re
from itertools import permutations

_RIVALS = [
    "red blue green yellow black white",
    "cat dog horse cow bird",
    "guitar piano violin flute",
    "soccer tennis baseball basketball hockey",
    "two three four five",
    "kitchen bathroom bedroom",
    "inside outside",
    "sitting standing",
    "happy sad",
    "old young",
    "large small",
    "empty full",
    "wet dry",
    "day night",
]
_ACTION = re.compile(r"\b(is|are) (?=\w+ing\b)")


def negated(sentences):
    """("A man is not sleeping", "A man is sleeping"), which is no entailment."""
    plain = (text for text in sentences if not re.search(r"\b(no|not|nobody)\b", text, re.I))
    return [(_ACTION.sub(r"\1 not ", text, 1), text) for text in plain if _ACTION.search(text)]


def swapped(sentences, draw):
    """A sentence, and the same with an antonym or a sibling for one word: a contradiction."""
    swaps = [pair for rivals in _RIVALS for pair in permutations(rivals.split(), 2)]
    pairs = []
    for text in sentences:
        words = re.findall(r"\w+", text.lower())
        if usable := [(a, b) for a, b in swaps if words.count(a) == 1 and b not in words]:
            old, new = draw.choice(usable)
            pairs.append((text, re.sub(rf"\b{old}\b", new, text, flags=re.I)))
    return pairs
