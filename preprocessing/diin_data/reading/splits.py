"""The column that says whether a row is for training, development or testing."""

import re
from collections import Counter
from dataclasses import dataclass, field
from functools import lru_cache

from diin_data.errors import InputError
from diin_data.reading.columns import listed
from diin_data.reading.options import OptionNames
from diin_data.reading.sources import Source

_MOST_VALUES = 100  # of those that name no role
_ROLES = {
    "train": ("train", "training"),
    "dev": ("dev", "development", "val", "valid", "validation", "eval", "trial"),
    "test": ("test", "testing"),
}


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
        if role_of(value) or value in self.rows or len(self.rows) < _MOST_VALUES:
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
