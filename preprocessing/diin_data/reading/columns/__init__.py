"""Chooses a file's columns by their names and first values, and checks that rows have them."""

from collections.abc import Callable, Iterable, Sequence
from operator import contains, eq

from diin_data.reading.columns.cells import label_text, sentence_text, unprinted
from diin_data.reading.labels import usual_name
from diin_data.reading.names import (
    KNOWN_NAMES,
    SENTENCES,
    all_named,
    answer_names,
    find_columns,
    is_position,
    listed,
    plain,
    sentence_names,
)
from diin_data.reading.rows import Row, Scan

SAMPLE_ROWS = 200  # the rows whose values help to choose the columns
_VERDICTS = ("yes", "no", "maybe", "true", "false", "0", "1")


def checked_columns(
    scan: Scan, place: int | str, names: Sequence[str], required: Iterable[str], hint: str = ""
) -> dict[str, int]:
    """The index of each role. The sentences must be there, and the `required` roles."""
    chosen = scan.reading.columns
    columns = find_columns(names, chosen)
    for role in (*SENTENCES, *required):
        if role not in columns and (role in SENTENCES or chosen[role] != "none"):
            raise scan.source.error(place, missing_column(scan, role, names) + hint)
    for role, index in columns.items():
        is_repeated = sum(plain(name) == plain(names[index]) for name in names) > 1
        if is_repeated and not is_position(chosen.get(role, "")):
            raise scan.source.error(place, f"two columns are named {names[index]!r}")
    return columns


def sample_columns(
    scan: Scan, sample: Sequence[Row]
) -> tuple[dict[str, str], dict[str, list[str]]]:
    """From the first rows: the name of each role's column, and each column's values as labels."""
    rows = [row.by_name() for row in sample]
    names, chosen = list(dict.fromkeys(name for row in rows for name in row)), scan.reading.columns
    used = {role: names[index] for role, index in find_columns(names, chosen).items()}
    hypothesis = used.get("hypothesis", "")
    if "premise" in used and "premise" not in chosen:
        free = [name for name in names if name == used["premise"] or name not in used.values()]
        used["premise"] = premise_names(scan, sample, free, hypothesis)[0]
    values = {name: [label_text(row.get(name)) or "" for row in rows] for name in names}
    check_is_no_verdict(scan, sample, hypothesis)
    return used, values


def check_is_no_verdict(scan: Scan, sample: Sequence[Row], answer: str) -> None:
    if "hypothesis" in scan.reading.columns or not answer_names([answer]):
        return
    answers = {plain(label_text(row.by_name().get(answer)) or "") for row in sample} - {""}
    if answers and all(text in _VERDICTS or usual_name(text) for text in answers):
        raise scan.source.error(
            sample[0].place,
            f"the column {answer!r} holds verdicts, not sentences; name the hypothesis"
            f" with {scan.options.column('hypothesis')}, and perhaps give"
            f" {scan.options.column('label', answer)}",
        )


def premise_names(
    scan: Scan, sample: Sequence[Row], names: Sequence[str], answer: str
) -> list[str]:
    """The columns that could be the premise, best first. A copy of the answer is not among them."""
    found = sentence_names("premise", names)
    found = [name for name in found if not answer.startswith(f"{name}.")] or found
    if not found or all_named(found, KNOWN_NAMES["premise"]):
        return found
    rows = [row.by_name() for row in sample]
    texts = {name: [_words(row.get(name)) for row in rows] for name in (*found, answer)}
    # Evaluation tools write all their fields, and fill the context that they were given.
    filled = [name for name in found if "context" in plain(name) and any(texts[name])]
    if filled and "context" in plain(found[0]):
        found = list(dict.fromkeys(filled + found))

    def repeats(name: str, test: Callable[[str, str], bool]) -> bool:
        hits = [test(a, b) for a, b in zip(texts[name], texts[answer], strict=True) if a and b]
        return 2 * sum(hits) > len(hits)

    vague = all_named(found, ("text", "sentence"))
    others = [name for name in found if not repeats(name, contains if name in vague else eq)]
    # Beside an answer, a list of passages is its sources, whatever `text` may hold.
    lists = [name for name in names if any(_lists_prose(row.get(name)) for row in rows)]
    if answer_names([answer]) and set(lists) & set(others):
        others = [name for name in others if name in lists or name not in vague]
    is_doubtful = found[0] in vague or (lists and found[0] not in lists)
    if not others and is_doubtful and answer_names([answer]) and repeats(found[0], eq):
        raise scan.source.error(
            sample[0].place,
            f"the column {found[0]!r} repeats the answer, which cannot be its own source; name"
            f" the sources with {scan.options.column('premise')}",
        )
    return others or found


def _lists_prose(value: object) -> bool:
    return isinstance(unprinted(value), list | tuple) and _words(value).count(" ") > 2


def _words(value: object) -> str:
    return " ".join((sentence_text(value) or "").casefold().split())


def missing_column(scan: Scan, role: str, names: Sequence[str]) -> str:
    if (choice := scan.reading.columns.get(role)) is None:
        option = scan.options.column(role)
        if role == "hypothesis" and len(answers := answer_names(names)) > 1:
            return f"the hypothesis could be any of {listed(answers)}; name it with {option}"
        return f"found no {role} column among {listed(names)}; name it with {option}"
    option = scan.options.column(role, choice)
    if is_position(choice):
        return f"there is no column {choice} ({option}); positions run from 1 to {len(names)}"
    return f"no column is named {choice!r} ({option}) among {listed(names)}"
