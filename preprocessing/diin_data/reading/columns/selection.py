"""Selects rows by the values of their columns: those that the user names, and the split."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from functools import lru_cache

from diin_data.errors import InputError
from diin_data.reading.labels import normalised
from diin_data.reading.names import index_of, listed, uses_positions
from diin_data.reading.options import OptionNames
from diin_data.reading.rows import Row, Scan, text_of
from diin_data.reading.sources import Source

_MOST_VALUES_SHOWN = 10
_MOST_SPLITS = 100  # of those that name no role
_ROLES = {
    "train": ("train", "training"),
    "dev": ("dev", "development", "val", "valid", "validation", "eval", "trial"),
    "test": ("test", "testing"),
}


def selected_rows(scan: Scan, rows: Iterable[Row]) -> Iterator[tuple[int, Row]]:
    """The rows that `where` accepts, each with its number among all rows."""
    where = {column: set(map(normalised, values)) for column, values in scan.reading.where.items()}
    seen: dict[str, dict[str, str]] = {column: {} for column in where}
    unmatched = {column: set(values) for column, values in where.items()}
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
            unmatched[column].discard(normalised(text))
            is_accepted &= normalised(text) in where[column]
        if is_accepted:
            selected += 1
            yield number, row
    lacking = [
        scan.options.where(column, [v for v in values if normalised(v) in unmatched[column]])
        for column, values in scan.reading.where.items()
        if unmatched[column]
    ]
    if number and (lacking or not selected):
        held = "; ".join(f"{c!r} holds {listed(values.values())}" for c, values in seen.items())
        wanted = " ".join(lacking) or _conditions(scan)
        raise InputError(f"{scan.source} holds no rows with {wanted}: {held}")


def _conditions(scan: Scan) -> str:
    return " ".join(scan.options.where(*condition) for condition in scan.reading.where.items())


@lru_cache(maxsize=256)
def role_of(split: str) -> str | None:
    """`validation_matched` is "dev", and `train_r1` is "train"."""
    words = re.findall("[a-z]+", split.casefold())
    return next((role for word in words for role in _ROLES if word in _ROLES[role]), None)


@dataclass
class Splits:
    """What a file's split column holds. It is empty without one, or if `where` selects by it."""

    source: Source
    column: str = ""
    rows: Counter[str] = field(default_factory=Counter)  # by value
    labelled: set[str | None] = field(default_factory=set)  # the roles that have a labelled row

    def add(self, column: str, value: str, is_labelled: bool) -> None:
        self.column, value = column, value.strip()
        if role_of(value) or value in self.rows or len(self.rows) < _MOST_SPLITS:
            self.rows[value] += 1
        if is_labelled:
            self.labelled.add(role_of(value))

    @property
    def roles(self) -> set[str]:
        return set(filter(None, map(role_of, self.rows)))

    def role_for(self, wanted: str, flag: str = "where") -> str | None:
        """The split to read for this role. None is the whole file, if that mixes no roles."""
        if len(set(map(role_of, self.rows))) < 2:
            return None
        if wanted not in self.roles:
            raise self._error(f"none is named {wanted}", next(iter(self.rows)), flag)
        return wanted

    def check_for_scoring(self) -> None:
        if "train" in self.roles and len(self.roles) > 1:
            example = max(self.rows, key=lambda v: (role_of(v) == "test", role_of(v) == "dev"))
            raise self._error("a score would count the training rows", example, "where")

    def _error(self, cause: str, example: str, flag: str) -> InputError:
        option = OptionNames(self.source.is_in_memory).where(self.column, [example], flag)
        return InputError(
            f"{self.source}: the column {self.column!r} holds several splits"
            f" ({listed(self.rows)}), and {cause}; select rows, as in {option}"
        )
