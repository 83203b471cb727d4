"""Pairs that a Python caller holds in memory. Frames and datasets are known by their methods."""

import hashlib
import json
import os
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any, Protocol

from diin_data.errors import InputError
from diin_data.reading.formats.arrow import dicts_of
from diin_data.reading.names import names_sentences
from diin_data.reading.rows import Item, Row, Scan, rows_of_items, shown, text_of
from diin_data.reading.sources import Source

_EXPECTED = "a path, a list of pairs, a data frame or a dataset"
_PATH = re.compile(r"-|\S*[/\\]\S*|.{0,250}\.[A-Za-z]\w{1,7}")  # what no sentence looks like
_ONE_PAIR = "{} must be a list of pairs, not one pair; put {} in a list"


class Frame(Protocol):
    """Of pandas, Polars or PyArrow."""

    @property
    def columns(self) -> Iterable[object]: ...


PathName = str | os.PathLike[str]
# An iterable holds tuples or dicts, or is a dataset.
Pairs = PathName | Iterable[object] | Frame | Source


@dataclass(frozen=True, kw_only=True)
class MemorySource(Source):
    """A copy of the caller's pairs. It has no file: `path` is the null device."""

    path: Path = Path(os.devnull)
    title: str
    items: Sequence[object] = field(repr=False, hash=False)  # dicts, or lists of a pair's values
    class_names: Mapping[str, Sequence[str]] = field(repr=False, hash=False)
    is_in_memory = True

    @property
    def name(self) -> str:
        return self.title

    @property
    def size(self) -> int:
        """Bytes, were the pairs written as JSON."""
        return self._digest_and_size[1]

    def exists(self) -> bool:
        return True

    def __str__(self) -> str:
        return self.title

    def digest(self, cache_dir: Path, unpacked: bool = True) -> str:
        return self._digest_and_size[0]

    def rows(self, scan: Scan) -> Iterator[Row]:
        scan.layout, scan.class_names = "in memory", self.class_names
        return rows_of_items(scan, enumerate(self.items, 1))

    @cached_property
    def _digest_and_size(self) -> tuple[str, int]:
        digest, size = hashlib.sha256(), 0
        for item in (self.class_names, *self.items):
            line = json.dumps(item, default=text_of).encode()
            digest.update(line)
            size += len(line)
        return digest.hexdigest(), size


def as_source(pairs: object, name: str) -> Source:
    """A path's source, or a copy of pairs in memory, which messages call `name`."""
    if isinstance(pairs, Source):
        return pairs
    if isinstance(pairs, str | os.PathLike):
        source = Source.named(os.fspath(pairs))
        is_text = isinstance(pairs, str) and not _PATH.fullmatch(pairs)
        if is_text and not os.path.exists(source.path):
            raise InputError(
                f"{name}: there is no file {pairs!r:.60}. A pair is a premise and a hypothesis,"
                ' and pairs come in a list: [("A dog runs.", "An animal moves.")]'
            )
        return source
    try:
        items = [_plain_value(item) for item in _items(pairs, name)]
    except RecursionError:
        raise InputError(f"{name} is nested too deeply") from None
    if 2 <= len(items) <= 3 and isinstance(items[0], str) and isinstance(items[1], str):
        raise InputError(_ONE_PAIR.format(name, shown(tuple(items))))
    return MemorySource(title=name, items=items, class_names=_class_names(pairs))


def _items(pairs: Any, name: str) -> Iterable[object]:
    if isinstance(pairs, Mapping):
        return _rows_of_columns(pairs, name)
    kind = type(pairs)  # a frame answers for any attribute that is the name of a column
    if hasattr(kind, "itertuples"):  # pandas
        if pairs.index.name is not None and pairs.index.name not in pairs.columns:
            pairs = pairs.assign(**{str(pairs.index.name): pairs.index})
        return _named(pairs.columns, pairs.itertuples(index=False, name=None), name)
    if hasattr(kind, "collect_schema"):  # Polars, eager or lazy
        return pairs.lazy().collect().iter_rows(named=True)
    if hasattr(kind, "with_format"):  # Hugging Face, which may be set to give tensors or frames
        return pairs.with_format(None)
    if hasattr(kind, "to_pylist"):  # PyArrow
        return dicts_of(pairs) if hasattr(kind, "schema") else pairs.to_pylist()
    if fields := getattr(getattr(pairs, "dtype", None), "names", None):  # NumPy records
        return _named(fields, pairs.tolist(), name)
    if isinstance(pairs, bytes) or not isinstance(pairs, Iterable) or not getattr(pairs, "ndim", 1):
        raise InputError(f"{name} must be {_EXPECTED}, not {pairs!r:.60}")
    return pairs


def _named(
    columns: Iterable[object], rows: Iterable[Iterable[object]], name: str
) -> Iterator[Item]:
    names = [str(column) for column in columns]
    for column in names:
        if names.count(column) > 1:
            raise InputError(f"{name}: two columns are named {column!r}")
    return (dict(zip(names, row, strict=True)) for row in rows)


def _rows_of_columns(columns: Mapping[object, Any], name: str) -> Iterable[Item]:
    if any(hasattr(type(part), "with_format") for part in columns.values()):
        # A DatasetDict, whose parts get a split column.
        parts = ((key, part.with_format(None)) for key, part in columns.items())
        return ({**row, "split": key} for key, part in parts for row in part)
    if any(isinstance(part, str) or not isinstance(part, Iterable) for part in columns.values()):
        raise InputError(_ONE_PAIR.format(name, shown(dict(columns))))
    lists = {
        key: list(part.values() if isinstance(part, Mapping) else part)
        for key, part in columns.items()
    }
    if len({len(values) for values in lists.values()}) > 1:
        lengths = ", ".join(f"{key!r} has {len(values)}" for key, values in lists.items())
        raise InputError(f"{name}: the columns differ in length: {lengths}")
    return _named(lists, zip(*lists.values(), strict=True), name)


def _plain_value(value: Any) -> object:
    """A copy that is made of Python's own types."""
    if type(value) in (str, int, float):
        return value
    if type(value).__name__ in ("NAType", "NaTType"):  # pandas' missing values
        return None
    if hasattr(type(value), "_asdict") and names_sentences(value._fields):
        value = value._asdict()
    elif hasattr(type(value), "iloc") and names_sentences([str(key) for key in value.index]):
        value = value.to_dict()  # one row of a frame
    elif hasattr(value, "page_content") and not hasattr(value, "iloc"):  # LangChain's Document
        value = value.page_content
    elif hasattr(type(value), "get_content"):  # LlamaIndex's nodes
        value = value.get_content()
    elif hasattr(type(value), "model_dump"):  # Pydantic, as in chat messages and test cases
        value = value.model_dump()
    elif hasattr(type(value), "tolist"):
        value = value.tolist()
    if isinstance(value, Mapping):
        return {str(key): _plain_value(inner) for key, inner in value.items()}
    if isinstance(value, list | tuple):
        return [_plain_value(inner) for inner in value]
    return value


def _class_names(pairs: Any) -> dict[str, list[str]]:
    """The names of each ClassLabel column of a Hugging Face dataset."""
    if isinstance(pairs, Mapping):  # the parts of a DatasetDict have the same features
        pairs = next(iter(pairs.values()), None)
    features = (pairs.features or {}) if hasattr(type(pairs), "with_format") else {}
    names = {column: getattr(feature, "names", None) for column, feature in features.items()}
    return {column: [str(name) for name in found] for column, found in names.items() if found}
