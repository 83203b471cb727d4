"""Selects rows by the values of their columns, and notices a file that holds several splits."""

from collections.abc import Iterable, Iterator
from functools import lru_cache

from preprocessing.errors import InputError
from preprocessing.reading.columns import SPLIT_NAMES, first_named, index_of, listed, uses_positions
from preprocessing.reading.labels import normalised
from preprocessing.reading.rows import Row, Scan, text_of

_MOST_VALUES_SHOWN = 10


def selected_rows(scan: Scan, rows: Iterable[Row]) -> Iterator[tuple[int, Row]]:
    """The rows that `where` accepts, each with its number among all rows."""
    where = {column: set(map(normalised, values)) for column, values in scan.reading.where.items()}
    seen: dict[str, dict[str, str]] = {column: {} for column in where}
    splits: dict[str, str] = {}
    split_column, number, selected = "", 0, 0

    @lru_cache(maxsize=64)
    def indices(names: tuple[str, ...]) -> tuple[dict[str, int | None], int | None]:
        found = {c: index_of(names, c, uses_positions(names, [c])) for c in where}
        split = first_named(names, SPLIT_NAMES)
        return found, None if split in found.values() else split

    for number, row in enumerate(rows, 1):
        found, split = indices(row.names)
        is_accepted = True
        for column, index in found.items():
            if index is None and number == 1:  # later rows of JSON may leave a key out
                cause = f"no column is named {column!r} among {listed(row.names)}"
                raise scan.source.error(row.place, f"{cause} ({_conditions(scan)})")
            is_accepted &= _note(seen[column], row, index) in where[column]
        if is_accepted:
            selected += 1
            if split is not None:
                split_column = row.names[split]
                _note(splits, row, split)
            yield number, row
    if number and not selected:
        held = "; ".join(f"{c!r} holds {listed(values.values())}" for c, values in seen.items())
        raise InputError(f"{scan.source} holds no pairs with {_conditions(scan)}: {held}")
    splits.pop("", None)
    if len(splits) > 1 and scan.reading.use_labels:
        example = splits.get("train", next(iter(splits.values())))
        scan.warn(
            f"{scan.source}: the column {split_column!r} holds several splits"
            f" ({listed(splits.values())}), and all are read; select one, as in"
            f" {scan.options.where(split_column, [example])}"
        )


def _note(examples: dict[str, str], row: Row, index: int | None) -> str:
    """A cell's value for comparing. The first few values are kept for messages."""
    text = "" if index is None else text_of(row.values[index]) or ""
    key = normalised(text)
    if len(examples) < _MOST_VALUES_SHOWN:
        examples.setdefault(key, text.strip()[:30])
    return key


def _conditions(scan: Scan) -> str:
    return " ".join(scan.options.where(*condition) for condition in scan.reading.where.items())
