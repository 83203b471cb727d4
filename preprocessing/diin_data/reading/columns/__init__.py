"""Checks that a file's rows have the columns that are needed."""

from collections.abc import Iterable, Sequence

from diin_data.reading.columns.cells import label_text, sentence_text
from diin_data.reading.labels import usual_name
from diin_data.reading.names import (
    SENTENCES,
    find_columns,
    is_answer,
    is_position,
    listed,
    plain,
)
from diin_data.reading.rows import Row, Scan

_VERDICTS = ("yes", "no", "maybe", "true", "false", "0", "1")


def checked_columns(
    scan: Scan, place: int | str, names: Sequence[str], required: Iterable[str], hint: str = ""
) -> dict[str, int]:
    """The index of each role. The sentences must be there, and the `required` roles."""
    chosen = scan.reading.columns
    columns = find_columns(names, chosen)
    for role in (*SENTENCES, *required):
        if role not in columns and (role in SENTENCES or chosen[role] != "none"):
            raise scan.source.error(place, _missing(scan, role, names) + hint)
    for role, index in columns.items():
        is_repeated = sum(plain(name) == plain(names[index]) for name in names) > 1
        if is_repeated and not is_position(chosen.get(role, "")):
            raise scan.source.error(place, f"two columns are named {names[index]!r}")
    return columns


def sample_columns(
    scan: Scan, sample: Sequence[Row]
) -> tuple[dict[str, str], dict[str, list[str]]]:
    """From the first rows: the name of each role's column, and each column's values as labels."""
    rows = [dict(zip(row.names, row.values, strict=True)) for row in sample]
    names, chosen = list(dict.fromkeys(name for row in rows for name in row)), scan.reading.columns
    used = {role: names[index] for role, index in find_columns(names, chosen).items()}
    premise, hypothesis = (used.get(side, "") for side in SENTENCES)
    if "context" in plain(premise) and not any(sentence_text(row.get(premise)) for row in rows):
        # Evaluation tools write all their fields, and fill the context that they were given.
        others = [name if name != premise and "context" in plain(name) else "" for name in names]
        if (
            "premise" not in chosen
            and (index := find_columns(others, {}).get("premise")) is not None
        ):
            used["premise"] = names[index]
    values = {name: [label_text(row.get(name)) or "" for row in rows] for name in names}
    if "hypothesis" not in chosen and is_answer(hypothesis):
        answers = {plain(text) for text in values[hypothesis]} - {""}
        if answers and all(text in _VERDICTS or usual_name(text) for text in answers):
            raise scan.source.error(
                sample[0].place,
                f"the column {hypothesis!r} holds verdicts, not sentences; name the hypothesis"
                f" with {scan.options.column('hypothesis')}, and perhaps give"
                f" {scan.options.column('label', hypothesis)}",
            )
    return used, values


def _missing(scan: Scan, role: str, names: Sequence[str]) -> str:
    if (choice := scan.reading.columns.get(role)) is None:
        option = scan.options.column(role)
        if role == "hypothesis" and len(answers := list(filter(is_answer, names))) > 1:
            return f"the hypothesis could be any of {listed(answers)}; name it with {option}"
        return f"found no {role} column among {listed(names)}; name it with {option}"
    option = scan.options.column(role, choice)
    if is_position(choice):
        return f"there is no column {choice} ({option}); positions run from 1 to {len(names)}"
    return f"no column is named {choice!r} ({option}) among {listed(names)}"
