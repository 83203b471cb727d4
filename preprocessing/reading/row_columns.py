"""Checks that a row has the columns that are needed, and finds labels under unusual names."""

from collections.abc import Mapping, Sequence

from preprocessing.reading.columns import (
    KNOWN_NAMES,
    POSSIBLE_LABEL_NAMES,
    SENTENCES,
    find_columns,
    index_of,
    is_known_name,
    is_position,
    listed,
    plain,
    uses_positions,
)
from preprocessing.reading.label_reader import LabelReader
from preprocessing.reading.labels import UNLABELLED
from preprocessing.reading.rows import Row, Scan, text_of


def checked_columns(
    scan: Scan,
    place: int | str,
    names: Sequence[str],
    required: Mapping[str, str],
    may_lack_header: bool = False,
) -> dict[str, int]:
    """The index of each role. The sentences must be there, and the `required` roles."""
    chosen = scan.reading.columns
    columns = find_columns(names, chosen)
    for role in (*SENTENCES, *required):
        is_optional = role not in SENTENCES and chosen[role] == "none"
        if role not in columns and not is_optional and _is_used(scan, role):
            cause = _missing(scan, role, names)
            if may_lack_header and not scan.has_positions and _looks_like_data(scan, names):
                cause += (
                    "; the header seems to be missing, so give positions, as in"
                    f" {scan.options.positions()}"
                )
            raise scan.source.error(place, cause)
    by_position = uses_positions(names, chosen.values())
    for role, index in columns.items():
        is_repeated = sum(plain(name) == plain(names[index]) for name in names) > 1
        is_placed = by_position and is_position(chosen.get(role, ""))
        if is_repeated and not is_placed and _is_used(scan, role):
            raise scan.source.error(place, f"two columns are named {names[index]!r}")
    return {role: index for role, index in columns.items() if _is_used(scan, role)}


def _is_used(scan: Scan, role: str) -> bool:
    return role != "label" or scan.reading.use_labels


def _missing(scan: Scan, role: str, names: Sequence[str]) -> str:
    if (choice := scan.reading.columns.get(role)) is None:
        option = scan.options.column(role)
        return f"found no {role} column among {listed(names)}; name it with {option}"
    option = scan.options.column(role, choice)
    if is_position(choice):
        return f"there is no column {choice} ({option}); positions run from 1 to {len(names)}"
    return f"no column is named {choice!r} ({option}) among {listed(names)}"


def _looks_like_data(scan: Scan, names: Sequence[str]) -> bool:
    if len(names) < 2 or any(map(is_known_name, names)):
        return False
    return any(len(name.split()) > 2 or scan.is_label(name) for name in names)


def find_label_column(labels: LabelReader, scan: Scan, sample: Sequence[Row]) -> str | None:
    """A column whose name may mean the label, and whose first values are labels."""
    values = _unused_values(scan, sample)
    for wanted in (*POSSIBLE_LABEL_NAMES, *KNOWN_NAMES["label"]):
        for name, texts in values.items():
            if plain(name.rpartition(".")[2]) == plain(wanted):
                classes = set(map(labels.find, texts))
                are_all_labels = None not in classes and classes != {UNLABELLED}
                if are_all_labels or any(map(labels.is_name, texts)):
                    return name
    return None


def columns_of_label_names(labels: LabelReader, scan: Scan, sample: Sequence[Row]) -> list[str]:
    """The columns without a role whose first values are all names of labels."""
    return [
        name
        for name, texts in _unused_values(scan, sample).items()
        if any(map(labels.is_name, texts))
        and all(labels.is_name(text) or labels.find(text) == UNLABELLED for text in texts)
    ]


def contradicts_numbers(
    labels: LabelReader, sample: Sequence[Row], chosen: str, other: str
) -> bool:
    """Whether the label names in `other` ever differ from how the numbers in `chosen` are read."""
    texts = ((text_in(row, chosen), text_in(row, other)) for row in sample)
    return any(
        labels.is_number(number)
        and labels.is_name(name)
        and labels.find(number) != labels.find(name)
        for number, name in texts
    )


def text_in(row: Row, name: str) -> str:
    index = index_of(row.names, name, by_position=False)
    return "" if index is None else text_of(row.values[index]) or ""


def _unused_values(scan: Scan, sample: Sequence[Row]) -> dict[str, set[str]]:
    used = {names: find_columns(names, scan.reading.columns) for names in {r.names for r in sample}}
    values: dict[str, set[str]] = {}
    for row in sample:
        for index, (name, value) in enumerate(zip(row.names, row.values, strict=True)):
            if index not in used[row.names].values() and (text := text_of(value)) is not None:
                values.setdefault(name, set()).add(text)
    return values
