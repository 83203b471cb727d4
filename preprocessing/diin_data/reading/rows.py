"""Rows of named values: what every format is turned into before its columns are chosen."""

import json
import math
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import date, time, timedelta
from itertools import chain
from numbers import Number
from typing import NamedTuple
from uuid import UUID

from diin_data.reading.names import (
    SENTENCES,
    index_of,
    is_position,
    names_log,
    names_sentences,
    uses_positions,
)
from diin_data.reading.options import OptionNames, Reading
from diin_data.reading.sources import Source

DEEPEST_VALUE = 50
_DEEPEST_PATH = 8
_TUPLE_NAMES = (*SENTENCES, "label")

Item = Mapping[str, object]  # a row, by its names


class WrittenNumber(str):
    """A number of JSON, as it is written."""


@dataclass(frozen=True)
class Unreadable:
    """A cell without a value. Its row is refused only if the column is used."""

    cause: str


class Row(NamedTuple):
    place: int | str  # for `Source.error`
    names: tuple[str, ...]
    values: Sequence[object]

    def by_name(self) -> dict[str, object]:
        return dict(zip(self.names, self.values, strict=True))


@dataclass
class Scan:
    """One pass over a source: what a format's reader is given, and what it finds besides rows."""

    source: Source
    reading: Reading
    warn: Callable[[str], None]
    is_label: Callable[[str], bool]
    is_log: bool = False  # whether answers are read, and not pairs
    layout: str = ""
    class_names: Mapping[str, Sequence[str]] = field(default_factory=dict)  # by column

    @property
    def options(self) -> OptionNames:
        return OptionNames(self.source.is_in_memory, self.reading.has_one_text)

    @property
    def has_positions(self) -> bool:
        """Whether the user gave both sentences' columns as numbers."""
        return all(is_position(self.reading.columns.get(side, "")) for side in SENTENCES)

    def has_columns(self, names: Sequence[str]) -> bool:
        return names_sentences(names, self.reading.columns) or (self.is_log and names_log(names))

    def selects_by(self, names: Sequence[str], index: int) -> bool:
        where = self.reading.where
        return any(index_of(names, c, uses_positions(names, [c])) == index for c in where)


def rows_of_items(scan: Scan, items: Iterable[tuple[int | str, object]]) -> Iterator[Row]:
    """Each item has its place, and is a dict, or a list of a pair's values."""
    header: tuple[str, ...] = ()
    for count, (place, item) in enumerate(items):
        if isinstance(item, Mapping):
            flat = flattened(_row_of_task(item, scan.is_label) if _is_task(item) else item)
            yield Row(place, tuple(flat), list(flat.values()))
        elif not isinstance(item, list | tuple):
            raise scan.source.error(place, f"expected a pair, not {shown(item)}")
        elif not count and _is_header(item):
            header = tuple(item)
        else:
            yield Row(place, _names_of_values(scan, place, len(item), header), item)


def _is_header(values: Sequence[object]) -> bool:
    """A bare ("premise", "hypothesis") could as well be a pair, so a third name is required."""
    names = [value for value in values if isinstance(value, str)]
    return len(values) == len(names) > 2 and names_sentences(names)


def _names_of_values(
    scan: Scan, place: int | str, count: int, header: tuple[str, ...]
) -> tuple[str, ...]:
    if header and count != len(header):
        raise scan.source.error(place, f"the row has {count} values and the header {len(header)}")
    if header or scan.has_positions:
        return header or numbered_names(count)
    if count not in (2, 3):
        raise scan.source.error(
            place,
            f"expected a premise, a hypothesis and perhaps a label, but the row has {count}"
            f" values; choose among more by position, as in {scan.options.positions()}",
        )
    return _TUPLE_NAMES[:count]


def numbered_names(count: int) -> tuple[str, ...]:
    return tuple(str(position) for position in range(1, count + 1))


def flattened(item: Item, depth: int = _DEEPEST_PATH) -> dict[str, object]:
    """The item's values, and those inside nested dicts under their dotted paths."""
    flat = dict(item)
    for key, inner in item.items():
        if depth and isinstance(inner, dict):
            for name, value in flattened(inner, depth - 1).items():
                flat.setdefault(f"{key}.{name}", value)
    return flat


def is_missing(value: object) -> bool:
    return value is None or (isinstance(value, float) and math.isnan(value))


def text_of(value: object) -> str | None:
    """A single value as text, which is empty for a missing one. None for a list or the like."""
    if isinstance(value, str):
        return value
    if is_missing(value):
        return ""
    if isinstance(value, bool):
        return json.dumps(value)
    if isinstance(value, bytes):
        return value.decode(errors="surrogateescape")
    return str(value) if isinstance(value, Number | date | time | timedelta | UUID) else None


def is_too_deep(value: object) -> bool:
    """Checked level by level, so that the code which then reads the value may recurse."""
    level = [value]
    for _ in range(DEEPEST_VALUE):
        level = [
            inner
            for outer in level
            if isinstance(outer, dict | list | tuple)
            for inner in (outer.values() if isinstance(outer, dict) else outer)
        ]
        if not level:
            return False
    return True


def shown(value: object) -> str:
    """A value for a message."""
    if is_missing(value):
        return "missing (null or None)" if value is None else "missing (NaN)"
    if is_too_deep(value):
        return f"nested over {DEEPEST_VALUE} levels deep"
    return value.cause if isinstance(value, Unreadable) else f"{value!r:.60}"


def list_in(value: object) -> list[object]:
    return value if isinstance(value, list) else []


def dicts_in(value: object) -> list[dict[str, object]]:
    return [item for item in list_in(value) if isinstance(item, dict)]


def _is_task(item: Item) -> bool:
    """Label Studio keeps a task's text apart from its annotations."""
    return isinstance(item.get("data"), dict) and isinstance(_annotations(item), list)


def _annotations(task: Item) -> object:
    return task.get("annotations", task.get("completions"))  # the name before version 1


def _row_of_task(task: Item, is_label: Callable[[str], bool]) -> Item:
    """The ground truth counts, or else the majority. A tie leaves no label, as in SNLI."""
    done = [a for a in dicts_in(_annotations(task)) if not a.get("was_cancelled")]
    votes: Counter[tuple[str, ...]] = Counter()
    marks: list[list[Item]] = []  # the spans of each annotator
    for annotation in [a for a in done if a.get("ground_truth")] or done:
        values = [
            {**value, "to_name": result.get("to_name")}
            for result in dicts_in(annotation.get("result"))
            for value in dicts_in([result.get("value")])
        ]
        marks.append([value for value in values if "start" in value and "choices" not in value])
        choices = [str(choice) for value in values for choice in list_in(value.get("choices"))]
        if choices:  # a form may ask other questions too
            votes[tuple(filter(is_label, choices)) or tuple(choices)] += 1
    commonest = [list(choice) for choice, count in votes.items() if count == max(votes.values())]
    row = {**task, **dicts_in([task["data"]])[0]}
    row["label"] = commonest[0] if len(commonest) == 1 else None
    lead = sum(1 if spans else -1 for spans in marks)
    row["spans"] = list(chain(*marks)) if lead > 0 else [] if lead and not votes else None
    return row
