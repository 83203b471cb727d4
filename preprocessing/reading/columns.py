"""Finds the columns of a file by their names or positions."""

import re
from collections.abc import Iterable, Mapping, Sequence
from functools import lru_cache
from itertools import product

SENTENCES = ("premise", "hypothesis")
NAMEABLE_ROLES = (*SENTENCES, "label", "id")

# For each role, its known names: the first that a file has is taken.
KNOWN_NAMES = {
    "premise": ("sentence1", "premise", "sentence_A", "question1", "text1", "text_a"),
    "hypothesis": ("sentence2", "hypothesis", "sentence_B", "question2", "text2", "text_b"),
    "label": ("gold_label", "label", "entailment_judgment", "is_duplicate", "entailment_label"),
    "id": ("pairID", "id", "uid", "idx", "index"),
    "genre": ("genre",),
}
# Tried after the known names, since they often mean something else.
_FALLBACK_NAMES = {
    "premise": ("#1 String", "sent1", "s1", "context", "evidence", "sentence", "text"),
    "hypothesis": ("#2 String", "sent2", "s2", "hypo", "claim", "query", "question"),
}
# Such a column is the label only if its values are labels: `similarity` may hold scores.
POSSIBLE_LABEL_NAMES = ("gold", "majority_label", "labels", "similarity", "Quality")
SPLIT_NAMES = ("split", "data_split", "partition", "SemEval_set")


@lru_cache(maxsize=4096)
def plain(name: str) -> str:
    """`Sentence 1`, `sentence_1` and `SENTENCE1` are one name."""
    return re.sub(r"[\s_-]", "", name).casefold()


def is_position(choice: str) -> bool:
    return choice.isascii() and choice.isdigit()


def index_of(names: Sequence[str], choice: str, by_position: bool = True) -> int | None:
    if by_position and is_position(choice):
        return int(choice) - 1 if 1 <= int(choice) <= len(names) else None
    return next((i for i, name in enumerate(names) if plain(name) == plain(choice)), None)


def first_named(names: Sequence[str], wanted: Iterable[str]) -> int | None:
    found = (index_of(names, name, by_position=False) for name in wanted)
    return next((index for index in found if index is not None), None)


def uses_positions(names: Sequence[str], choices: Iterable[str]) -> bool:
    """Numbers are positions, unless the file has columns with all of those numbers as names."""
    return any(is_position(choice) and choice not in names for choice in choices)


def find_columns(names: Sequence[str], chosen: Mapping[str, str]) -> dict[str, int]:
    """Maps each role that the file has to its index. `chosen` overrides the known names."""
    by_position = uses_positions(names, chosen.values())
    given = {
        role: None if choice == "none" else index_of(names, choice, by_position)
        for role, choice in chosen.items()
    }
    taken = {plain(names[index]) for index in given.values() if index is not None}
    free = ["" if plain(name) in taken else name for name in names]
    columns = {}
    for role, known in KNOWN_NAMES.items():
        index = given.get(role)
        if role not in given:
            index = first_named(free, (*known, *_FALLBACK_NAMES.get(role, ())))
            if index is None and role in SENTENCES:
                index = _only_nested(free, known)
        if index is not None:
            columns[role] = index
    for side, kind in product(SENTENCES, ("parse", "binary_parse")):
        parse = first_named(names, [names[columns[side]] + kind]) if side in columns else None
        if parse is not None:
            columns[f"{side}_{kind}"] = parse
    return columns


def _only_nested(names: Sequence[str], known: Sequence[str]) -> int | None:
    """The one dotted path that ends in a known name, such as `example.premise`."""
    endings = tuple(f".{plain(name)}" for name in known)
    found = [index for index, name in enumerate(names) if plain(name).endswith(endings)]
    return found[0] if len(found) == 1 else None


def names_sentences(names: Sequence[str], chosen: Mapping[str, str] | None = None) -> bool:
    return set(SENTENCES) <= find_columns(names, chosen or {}).keys()


def is_known_name(name: str) -> bool:
    return any(plain(name) in map(plain, known) for known in KNOWN_NAMES.values())


def is_corpus_header(names: Iterable[str]) -> bool:
    """Whether this is the header of SNLI, MultiNLI, SICK or a GLUE task, which never quote."""
    own = ("sentence1_parse", "sentence1_binary_parse", "relatedness_score", "qid1", "#1 ID")
    present = set(map(plain, names))
    return (
        bool(present.intersection(map(plain, own)))
        or {"index", "sentence1", "sentence2"} <= present
        or present - {"label"} == {"index", "question", "sentence"}
    )


def listed(names: Iterable[str]) -> str:
    """Names or values from a file, shortened for a message."""
    return ", ".join(repr(name[:30]) for name in list(names)[:20])
