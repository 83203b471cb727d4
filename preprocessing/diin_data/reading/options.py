"""What the user says about their pairs, and how messages spell those options."""

import json
import shlex
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field

from diin_data.errors import InputError
from diin_data.reading.names import NAMEABLE_ROLES, SENTENCES

NLI_LABELS = ("entailment", "neutral", "contradiction")


@dataclass(frozen=True)
class Reading:
    """How pairs are read. Numbers among the names and values are turned into text."""

    labels: tuple[str, ...] = NLI_LABELS
    numeric_order: tuple[str, ...] | None = None  # by default, that of `labels`
    columns: Mapping[str, str] = field(default_factory=dict)  # role -> name, position or path
    label_map: Mapping[str, str] = field(default_factory=dict)  # the file's name -> class
    where: Mapping[str, Sequence[str]] = field(default_factory=dict)  # column -> accepted values
    use_labels: bool = True  # if False, every pair is unlabelled
    keep_unlabelled: bool = False  # whether the cache stores pairs without a label too
    two_way: bool = False  # whether NLI labels may also be "not entailed"
    split: str | None = None  # "train", "dev" or "test": only those rows of the split column
    trusts_numbers: bool = False  # whether numeric labels are read without doubting their meaning
    has_one_text: bool = False  # whether both sentences' columns are one, which users call the text

    def __post_init__(self) -> None:
        for name, convert in (("columns", str), ("label_map", str), ("where", _texts)):
            if not isinstance(given := getattr(self, name), Mapping):
                raise InputError(f"{name} must be a dict, not {given!r:.60}")
            object.__setattr__(self, name, {str(k): convert(v) for k, v in given.items()})
        for role in self.columns:
            if role not in NAMEABLE_ROLES:
                raise InputError(f"the keys of columns are {', '.join(NAMEABLE_ROLES)}: {role!r}")


def _texts(values: object) -> list[str]:
    if isinstance(values, Iterable) and not isinstance(values, str):
        return [str(value) for value in values]
    return [str(values)]


@dataclass(frozen=True)
class OptionNames:
    """Spells an option for a message: as a flag, or as an argument in Python."""

    python: bool = False
    has_one_text: bool = False

    def column(self, role: str, name: str = "NAME") -> str:
        role = "text" if self.has_one_text and role in SENTENCES else role
        if self.python:
            return f"columns={_literal({role: name})}"
        return f"--{role}-column {_quoted(name)}"

    def positions(self) -> str:
        if self.python:
            return 'columns={"premise": 1, "hypothesis": 2, "label": 3}'
        return "--premise-column 1 --hypothesis-column 2 --label-column 3"

    def labels(self, names: Sequence[str]) -> str:
        if self.python:
            return f"labels={_literal(list(names))}"
        return f"--labels {_quoted(','.join(names))}"

    def label_map(self, entries: Mapping[str, str]) -> str:
        if self.python:
            return f"label_map={_literal(entries)}"
        text = ",".join(f"{name}={label}" for name, label in entries.items())
        return f"--label-map{'=' if text.startswith('-') else ' '}{_quoted(text)}"

    def where(self, column: str, values: Sequence[str], flag: str = "where") -> str:
        if self.python:
            return f"{flag.replace('-', '_')}={_literal({column: list(values)})}"
        return f"--{flag} {_quoted(column + '=' + ','.join(values))}"


def _quoted(text: str) -> str:
    return shlex.quote(text) if text.isprintable() else repr(text)


def _literal(value: object) -> str:
    text = json.dumps(value, ensure_ascii=False)
    return text if text.isprintable() else json.dumps(value)
