"""Finds the rows in a file that is one JSON object."""

from collections.abc import Mapping
from typing import TypeGuard

from diin_data.errors import InputError
from diin_data.reading.columns.selection import role_of
from diin_data.reading.names import SENTENCES, find_columns, listed
from diin_data.reading.rows import Item, Scan, dicts_in, flattened, list_in


def items_of_object(scan: Scan, whole: Item) -> list[object] | None:
    """None if the object is itself a row."""
    chosen, flat = scan.reading.columns, flattened(whole)
    lists = {key: value for key, value in flat.items() if _is_list_of_rows(value)}
    with_pairs = {
        key: rows
        for key, rows in lists.items()
        if isinstance(rows[0], dict) and scan.has_columns(list(flattened(rows[0])))
    }
    if len(with_pairs) == 1:
        return with_pairs.popitem()[1]
    if with_pairs:
        return _splits(scan, with_pairs)
    if (names := list_in(whole.get("columns"))) and "data" in lists:  # pandas' orient="split"
        return [dict(zip(map(str, names), list_in(row), strict=False)) for row in lists["data"]]
    values, columns = list(whole.values()), find_columns(list(whole), chosen)
    if set(SENTENCES) <= columns.keys():
        first, second = (values[columns[side]] for side in SENTENCES)
        are_columns = (isinstance(first, list) and isinstance(second, list)) or (
            isinstance(first, dict) and isinstance(second, dict) and first.keys() & second.keys()
        )
        return _rows_of_columns(scan, whole) if are_columns else None
    if scan.has_columns(list(whole)):
        return None
    if (rows := _rows_in_objects(scan, whole)) is not None:
        return rows
    is_row = len(lists) != 1 or scan.has_columns(list(flat))
    return None if is_row else lists.popitem()[1]


def _rows_in_objects(scan: Scan, whole: Item) -> list[object] | None:
    """The rows, if the object maps ids to them, or holds pandas' columns, or wraps either."""
    inner = {key: value for key, value in whole.items() if isinstance(value, dict) and value}
    if not inner:
        return None
    first, *others = inner.values()
    if len(whole) == 1 and all(isinstance(value, dict | list) for value in first.values()):
        return items_of_object(scan, first)
    if len(inner) == len(whole) and all(key.isdigit() for key in first):
        return _rows_of_columns(scan, whole)
    pairs = sum(scan.has_columns(list(row)) for row in inner.values())
    are_alike = len(inner) == len(whole) and any(row.keys() == first.keys() for row in others)
    is_keyed = pairs > 1 or pairs == len(whole) or are_alike
    return [_with_id(key, row) for key, row in inner.items()] if is_keyed else None


def _is_list_of_rows(value: object) -> TypeGuard[list[object]]:
    return isinstance(value, list) and bool(value) and {*map(type, value)} in ({dict}, {list})


def _with_id(key: str, row: Item) -> Item:
    return row if "id" in find_columns(list(row), {}) else {**row, "id": key}


def _splits(scan: Scan, lists: Mapping[str, list[object]]) -> list[object]:
    if not all(map(role_of, lists)):
        raise InputError(
            f"{scan.source} holds several lists of pairs ({listed(lists)}); save each on its own"
        )
    return [{**row, "split": name} for name, rows in lists.items() for row in dicts_in(rows)]


def _rows_of_columns(scan: Scan, whole: Item) -> list[object]:
    """Each column is a list, or maps pandas' index to its values."""
    columns = {
        name: column if isinstance(column, dict) else dict(enumerate(column))
        for name, column in whole.items()
        if isinstance(column, dict | list)
    }
    if len({len(column) for column in columns.values()}) > 1:
        lengths = ", ".join(f"{name!r} has {len(column)}" for name, column in columns.items())
        raise InputError(f"{scan.source}: the columns differ in length: {lengths}")
    index = next(iter(columns.values()))
    return [{name: column.get(key) for name, column in columns.items()} for key in index]
