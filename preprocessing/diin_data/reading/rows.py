"""Rows of named values: what every format is turned into before its columns are chosen."""

import json
import math
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import date, time, timedelta
from numbers import Number
from typing import Any, NamedTuple
from uuid import UUID

from diin_data.reading.names import (
    SENTENCES,
    index_of,
    is_position,
    names_sentences,
    uses_positions,
)
from diin_data.reading.options import OptionNames, Reading
from diin_data.reading.sources import Source

_DEEPEST_PATH = 8
_TUPLE_NAMES = (*SENTENCES, "label")


class WrittenNumber(str):
    """A number of JSON, as it is written."""


@dataclass(frozen=True)
class Unreadable:
    """A cell without a value. Its row is refused only if the column is used."""

    cause: str


class Row(NamedTuple):
    place: int | str  # for `Source.error`
    names: tuple[str, ...]
    values: Sequence[Any]


@dataclass
class Scan:
    """One pass over a source: what a format's reader is given, and what it finds besides rows."""

    source: Source
    reading: Reading
    warn: Callable[[str], None]
    is_label: Callable[[str], bool]
    layout: str = ""
    class_names: Mapping[str, Sequence[str]] = field(default_factory=dict)  # by column

    @property
    def options(self) -> OptionNames:
        return OptionNames(self.source.is_in_memory, self.reading.has_one_text)

    @property
    def has_positions(self) -> bool:
        """Whether the user gave both sentences' columns as numbers."""
        return all(is_position(self.reading.columns.get(side, "")) for side in SENTENCES)

    def selects_by(self, names: Sequence[str], index: int) -> bool:
        where = self.reading.where
        return any(index_of(names, c, uses_positions(names, [c])) == index for c in where)


def rows_of_items(scan: Scan, items: Iterable[tuple[int | str, Any]]) -> Iterator[Row]:
    """Each item has its place, and is a dict, or a list of a pair's values."""
    header: tuple[str, ...] = ()
    for count, (place, item) in enumerate(items):
        if isinstance(item, Mapping):
            flat = flattened(row_of_task(item, scan.is_label) if is_task(item) else item)
            yield Row(place, tuple(flat), list(flat.values()))
        elif not isinstance(item, list | tuple):
            raise scan.source.error(place, f"expected a pair, not {shown(item)}")
        elif not count and _is_header(item):
            header = tuple(item)
        else:
            yield Row(place, _names_of_values(scan, place, len(item), header), item)


def _is_header(values: Sequence[Any]) -> bool:
    """A bare ("premise", "hypothesis") could as well be a pair, so a third name is required."""
    return len(values) > 2 and all(isinstance(v, str) for v in values) and names_sentences(values)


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


def flattened(item: Mapping[str, Any], depth: int = _DEEPEST_PATH) -> dict[str, Any]:
    """The item's values, and those inside nested dicts under their dotted paths."""
    flat = dict(item)
    for key, inner in item.items():
        if depth and isinstance(inner, dict):
            for name, value in flattened(inner, depth - 1).items():
                flat.setdefault(f"{key}.{name}", value)
    return flat


def is_missing(value: Any) -> bool:
    return value is None or (isinstance(value, float) and math.isnan(value))


def text_of(value: Any) -> str | None:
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


def shown(value: Any) -> str:
    """A value for a message."""
    if is_missing(value):
        return "missing (null or None)" if value is None else "missing (NaN)"
    return value.cause if isinstance(value, Unreadable) else f"{value!r:.60}"


def is_task(item: Mapping[str, Any]) -> bool:
    """Label Studio keeps a task's text apart from its annotations."""
    return isinstance(item.get("data"), dict) and isinstance(_annotations(item), list)


def row_of_task(task: Mapping[str, Any], is_label: Callable[[str], bool]) -> dict[str, Any]:
    """The label is the ground truth's, or the commonest choice. A tie leaves none, as in SNLI."""
    done = [a for a in _dicts(_annotations(task)) if not a.get("was_cancelled")]
    votes: Counter[tuple[str, ...]] = Counter()
    for annotation in [a for a in done if a.get("ground_truth")] or done:
        values = _dicts([result.get("value") for result in _dicts(annotation.get("result"))])
        choices = [str(choice) for value in values for choice in value.get("choices") or ()]
        if choices:  # a form may ask other questions too
            votes[tuple(filter(is_label, choices)) or tuple(choices)] += 1
    commonest = [list(choice) for choice, count in votes.items() if count == max(votes.values())]
    return {**task, **task["data"], "label": commonest[0] if len(commonest) == 1 else None}


def _annotations(task: Mapping[str, Any]) -> Any:
    return task.get("annotations", task.get("completions"))  # the name before version 1


def _dicts(items: Any) -> list[dict[str, Any]]:
    return [item for item in items if isinstance(item, dict)] if isinstance(items, list) else []
