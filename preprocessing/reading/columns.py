"""Finds the columns of a file by their names."""

import re
from collections.abc import Iterable, Mapping
from itertools import product

# For each role, its known names: the first that a file has is taken.
KNOWN_NAMES = {
    "premise": ("sentence1", "premise", "sentence_A", "question1", "text1", "text_a"),
    "hypothesis": ("sentence2", "hypothesis", "sentence_B", "question2", "text2", "text_b"),
    "label": ("gold_label", "label", "entailment_judgment", "is_duplicate", "entailment_label"),
    "id": ("pairID", "id", "uid", "idx", "index"),
    "genre": ("genre",),
}
NAMEABLE_ROLES = ("premise", "hypothesis", "label", "id")
SENTENCES = ("premise", "hypothesis")


def plain(name: str) -> str:
    """`Sentence 1`, `sentence_1` and `SENTENCE1` are one name."""
    return re.sub(r"[\s_-]", "", name).casefold()


def find_columns(names: Iterable[str], chosen: Mapping[str, str]) -> dict[str, str]:
    """Maps each role that the file has to its name there. `chosen` overrides the known names."""
    present = {plain(name): name for name in names}
    taken = {plain(name) for name in chosen.values()}
    columns = {}
    for role, known in KNOWN_NAMES.items():
        wanted = [plain(name) for name in known if plain(name) not in taken]
        if role in chosen:
            wanted = [plain(chosen[role])]
        if matches := [present[name] for name in wanted if name in present]:
            columns[role] = matches[0]
    for side, kind in product(SENTENCES, ("parse", "binary_parse")):
        if side in columns and (name := plain(columns[side] + kind)) in present:
            columns[f"{side}_{kind}"] = present[name]
    return columns


def missing_column(names: list[str], chosen: Mapping[str, str]) -> str | None:
    """What is wrong with these columns, if anything."""
    columns = find_columns(names, chosen)
    for role in (*SENTENCES, *chosen):
        if role not in columns and (role in SENTENCES or chosen[role] != "none"):
            shown = ", ".join(repr(name[:30]) for name in names[:20])
            if role in chosen:
                return f"no column is named {chosen[role]!r} (--{role}-column) among {shown}"
            return f"found no {role} column among {shown}; name it with --{role}-column"
    for name in columns.values():
        if sum(plain(other) == plain(name) for other in names) > 1:
            return f"two columns are named {name!r}"
    return None


def is_corpus_header(names: Iterable[str]) -> bool:
    """Whether this is the header of SNLI, MultiNLI, SICK or a GLUE task, which never quote."""
    own = ("sentence1_parse", "sentence1_binary_parse", "relatedness_score", "qid1")
    present = set(map(plain, names))
    return (
        bool(present.intersection(map(plain, own)))
        or {"index", "sentence1", "sentence2"} <= present
    )
