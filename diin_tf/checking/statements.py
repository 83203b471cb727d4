"""Whether a sentence states anything, or only greets, offers, asks, declines or announces.

A logistic regression decides, so that it serves every model. `recipes.checker.statements` trains
it. Doubt counts as a statement, and so does a sentence with one clause that states something.
"""

import json
import re
from collections.abc import Mapping
from functools import cache
from importlib.resources import files
from itertools import pairwise

SURE, SURE_OF_A_CLAUSE = 1.0, -1.5  # log odds that it states nothing
_LONGEST = 60  # words; a longer sentence always states something
_TOKEN = re.compile(r"https?://\S+|\w+(?:'\w+)?|[?:!]")
_CLAUSE_END = re.compile(
    r"""[,;:(] | [-–—] |[—(]| (?=(?:but|so|because|although|though) )|[^\w\s!-~]+ ?"""
)


def features(text: str, is_heading: bool = False) -> set[str]:
    tokens = _TOKEN.findall(text)
    words = ["<url>" if "://" in t else "<number>" if t[0].isdigit() else t.lower() for t in tokens]
    size = min(len(words), 4 + len(words) // 4)
    kind = "heading" if is_heading else text[-1] if text[-1] in ".?:!" else "open"
    names = min(sum(token[0].isupper() for token in tokens[1:] if token != "I"), 2)
    shape = {"<bias>", f"<{kind}>", f"<{kind} of {size}>", f"<{kind} with {names} names>"}
    pairs = {f"{a} {b}" for a, b in pairwise(["<start>", *words, "<end>"])}
    return shape | pairs | set(words) | {f"<{kind}> {word}" for word in words if kind in "heading:"}


def clauses(text: str) -> list[str]:
    """Those long enough to state something, if there are several."""
    parts = [part.strip() for part in _CLAUSE_END.split(text)]
    return [part for part in parts if len(part.split()) > 2] if len(parts) > 1 else []


def clause_features(clause: str) -> set[str]:
    return {f"clause {feature}" for feature in features(clause.rstrip(".:!") + ".")}


def states_nothing(
    text: str, is_heading: bool = False, weights: Mapping[str, float] | None = None
) -> bool:
    known = weights or _weights()

    def odds(found: set[str]) -> float:
        return sum(known.get(feature, 0.0) for feature in found)

    if text.count(" ") >= _LONGEST or odds(features(text, is_heading)) < SURE:
        return False
    return all(odds(clause_features(clause)) >= SURE_OF_A_CLAUSE for clause in clauses(text))


@cache
def _weights() -> dict[str, float]:
    return json.loads(files(__package__).joinpath("statements.json").read_bytes())
