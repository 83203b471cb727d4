"""The names that files give their columns, and how a name or a position is found among them."""

import re
from collections.abc import Iterable, Mapping, Sequence
from functools import lru_cache
from itertools import product

SENTENCES = ("premise", "hypothesis")
NAMEABLE_ROLES = (*SENTENCES, "label", "id", "question")

# For each role, its known names: the first that a file has is taken.
KNOWN_NAMES = {
    "premise": ("sentence1", "premise", "sentence_A", "question1", "text1", "text_a"),
    "hypothesis": ("sentence2", "hypothesis", "sentence_B", "question2", "text2", "text_b"),
    "label": ("gold_label", "label", "entailment_judgment", "is_duplicate", "entailment_label"),
    "id": ("pairID", "id", "uid", "idx", "index"),
    "genre": ("genre",),
    "split": (
        *("split", "data_split", "dataset_split", "split_name", "partition", "SemEval_set"),
        *("set", "subset"),
    ),
}
# Tried after the known names, since they often mean something else.
_FALLBACK_NAMES = {
    "premise": (
        *("#1 String", "sent1", "s1", "retrieved_contexts", "retrieved_context"),
        *("retrieval_context", "context", "contexts", "evidence", "knowledge", "grounding"),
        *("sentence", "text", "passage", "passages", "doc", "docs", "document", "documents"),
        *("retrieved_documents", "retrieved_docs", "retrieved_passages", "retrieved_chunks"),
        *("source_documents", "source_document", "source_text", "chunks", "article"),
        *("source_nodes", "search_results", "sources", "source", "reference", "references"),
    ),
    "hypothesis": ("#2 String", "sent2", "s2", "hypo", "claim", "statement", "generated_text"),
}
_QUESTIONS = ("query", "question")  # the hypothesis of a file that has no answer, as in QNLI
QUESTION_NAMES = ("question", "query", "user_input", "user_query", "user_question", "input")
CHAT_NAMES = ("messages", "conversation", "conversations", "chat", "contents")
_ANSWERS = "answers?|responses?|summary|summaries|reply|output|completion|generation|prediction"
_ANY_ANSWER = re.compile(f"{_ANSWERS}|groundtruth")
_MODELS_ANSWER = re.compile(
    rf"(?!gold|groundtruth|reference|expected|target|true|ideal|(?:has|is)(?:{_ANSWERS}))"
    rf"\w{{0,20}}(?:{_ANSWERS})(?:text)?"
)


@lru_cache(maxsize=4096)
def plain(name: str) -> str:
    """`Sentence 1`, `sentence_1` and `SENTENCE1` are one name."""
    return re.sub(r"[\s_-]", "", name).casefold()


def leaf(name: str) -> str:
    """The plain end of a dotted path."""
    return plain(name.rpartition(".")[2])


def is_position(choice: str) -> bool:
    return choice.isascii() and choice.isdigit()


def index_of(names: Sequence[str], choice: str, by_position: bool = True) -> int | None:
    if by_position and is_position(choice):
        return int(choice) - 1 if 1 <= int(choice) <= len(names) else None
    return first_named(names, [choice])


def first_named(names: Sequence[str], wanted: Iterable[str]) -> int | None:
    present = list(map(plain, names))
    return next((present.index(name) for name in map(plain, wanted) if name in present), None)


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
    found = {role: first_named(free, known) for role, known in KNOWN_NAMES.items()}
    found |= {side: _sentence_column(side, free) for side in SENTENCES} | given
    columns = {role: index for role, index in found.items() if index is not None}
    for side, kind in product(SENTENCES, ("parse", "binary_parse")):
        parse = first_named(names, [names[columns[side]] + kind]) if side in columns else None
        if parse is not None:
            columns[f"{side}_{kind}"] = parse
    return columns


def all_named(names: Sequence[str], wanted: Iterable[str]) -> list[str]:
    """Best first: by the name, then by the end of the one dotted path that has it."""
    leaves = [leaf(name) for name in names]
    unique = [name if leaves.count(name) == 1 else "" for name in leaves]
    searches = product((list(map(plain, names)), unique), map(plain, wanted))
    return list(dict.fromkeys(names[among.index(n)] for among, n in searches if n in among))


def sentence_names(role: str, names: Sequence[str]) -> list[str]:
    return all_named(names, KNOWN_NAMES[role]) + all_named(names, _FALLBACK_NAMES[role])


def answer_names(names: Sequence[str]) -> list[str]:
    """The outermost answers that hold no other. `result` often means a score, so it comes last."""
    answers = list(filter(is_answer, names)) or all_named(names, ["result"])
    answers = [a for a in answers if not any(other.startswith(f"{a}.") for other in answers)]
    depth = min((name.count(".") for name in answers), default=0)
    return [name for name in answers if name.count(".") == depth]


def _sentence_column(role: str, names: Sequence[str]) -> int | None:
    found = sentence_names(role, names)
    if not found and role == "hypothesis":
        # Beside an answer, the question is never what is claimed. Among several answers, none is.
        found = answer_names(names)
        if len(found) > 1:
            return None
        if not any(_ANY_ANSWER.search(plain(name)) for name in names):
            found += all_named(names, _QUESTIONS)
    return names.index(found[0]) if found else None


def names_log(names: Sequence[str]) -> bool:
    """Whether a row with these names can be a log's, though it may not be a pair."""
    has_answer = answer_names(names) and sentence_names("premise", names)
    return bool(has_answer or all_named(names, CHAT_NAMES))


def names_sentences(names: Sequence[str], chosen: Mapping[str, str] | None = None) -> bool:
    return set(SENTENCES) <= find_columns(names, chosen or {}).keys()


def is_known_name(name: str) -> bool:
    roles = KNOWN_NAMES.keys() - {"split"}
    return any(plain(name) in map(plain, KNOWN_NAMES[role]) for role in roles)


def is_answer(name: str) -> bool:
    return bool(_MODELS_ANSWER.fullmatch(leaf(name)))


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
