"""Selects rows by the values of their columns."""

from collections.abc import Iterable, Iterator
from functools import lru_cache

from diin_data.errors import InputError
from diin_data.reading.columns import index_of, listed, uses_positions
from diin_data.reading.labels import normalised
from diin_data.reading.rows import Row, Scan, text_of

_MOST_VALUES_SHOWN = 10


def selected_rows(scan: Scan, rows: Iterable[Row]) -> Iterator[tuple[int, Row]]:
    """The rows that `where` accepts, each with its number among all rows."""
    where = {column: set(map(normalised, values)) for column, values in scan.reading.where.items()}
    seen: dict[str, dict[str, str]] = {column: {} for column in where}
    number = selected = 0

    @lru_cache(maxsize=64)
    def indices(names: tuple[str, ...]) -> dict[str, int | None]:
        return {c: index_of(names, c, uses_positions(names, [c])) for c in where}

    for number, row in enumerate(rows, 1):
        is_accepted = True
        for column, index in indices(row.names).items():
            if index is None and number == 1:  # later rows of JSON may leave a key out
                cause = f"no column is named {column!r} among {listed(row.names)}"
                raise scan.source.error(row.place, f"{cause} ({_conditions(scan)})")
            text = "" if index is None else text_of(row.values[index]) or ""
            if len(seen[column]) < _MOST_VALUES_SHOWN:
                seen[column].setdefault(normalised(text), text.strip())
            is_accepted &= normalised(text) in where[column]
        if is_accepted:
            selected += 1
            yield number, row
    if number and not selected:
        held = "; ".join(f"{c!r} holds {listed(values.values())}" for c, values in seen.items())
        raise InputError(f"{scan.source} holds no pairs with {_conditions(scan)}: {held}")


def _conditions(scan: Scan) -> str:
    return " ".join(scan.options.where(*condition) for condition in scan.reading.where.items())
