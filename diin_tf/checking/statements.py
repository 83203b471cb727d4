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

from diin_data.text.words import FUNCTION_WORDS

# Log odds that it states nothing. A text passes if it has no claim, so that takes more certainty.
SURE, SURE_OF_ALL, _SURE_OF_A_CLAUSE = 2.5, 3.5, -1.0
_LONGEST = 60  # words; a longer sentence always states something
_ENDING = re.compile(r"(?:ing|ion|ment|ly|ed|ss|s)$")
_TOKEN = re.compile(r"https?://\S+|\w+(?:'\w+)?|[?:!]")
_CLAUSE_END = re.compile(
    r"""[,;:(] | [-–—] |[—(]| (?=(?:but|so|because|although|though) )|[^\w\s!-~]+ ?"""
)


def features(text: str, kind: str = "text") -> set[str]:
    tokens = _TOKEN.findall(text)
    words = ["<url>" if "://" in t else "<number>" if t[0].isdigit() else t.lower() for t in tokens]
    size = min(len(words), 4 + len(words) // 4)
    if kind != "heading":
        kind = text[-1] if text[-1] in ".?:!" else "item" if kind == "list item" else "open"
    names = min(sum(token[0].isupper() for token in tokens[1:] if token != "I"), 2)
    shape = {"<bias>", f"<{kind}>", f"<{kind} of {size}>", f"<{kind} with {names} names>"}
    forms = ["<start>", *map(_form, words), f"<{kind}>"]
    runs = [
        *pairwise(["<start>", *words, "<end>"]),
        *pairwise(forms),
        *zip(forms, forms[1:], forms[2:], strict=False),
    ]
    in_kind = {f"<{kind}> {word}" for word in (*words, *forms) if kind in ("heading", ":", "item")}
    return shape | set(words) | set(map(" ".join, runs)) | in_kind


def _form(word: str) -> str:
    """A function word, or else only an ending, so that what is learned holds for new words."""
    if word in FUNCTION_WORDS or not word.isalpha():
        return word
    ending = _ENDING.search(word)
    return f"-{ending[0] if ending else ''}"


def clauses(text: str) -> list[str]:
    """Those long enough to state something, if there are several."""
    parts = [part.strip() for part in _CLAUSE_END.split(text)]
    return [part for part in parts if len(part.split()) > 2] if len(parts) > 1 else []


def clause_features(clause: str) -> set[str]:
    return {f"clause {feature}" for feature in features(clause.rstrip(".:!") + ".")}


def states_nothing(
    text: str, kind: str = "text", sure: float = SURE, weights: Mapping[str, float] | None = None
) -> bool:
    known = weights or _weights()

    def odds(found: set[str]) -> float:
        return sum(known.get(feature, 0.0) for feature in found)

    if text.count(" ") >= _LONGEST or odds(features(text, kind)) < sure:
        return False
    return all(odds(clause_features(clause)) >= _SURE_OF_A_CLAUSE for clause in clauses(text))


@cache
def _weights() -> dict[str, float]:
    return json.loads(files(__package__).joinpath("statements.json").read_bytes())
