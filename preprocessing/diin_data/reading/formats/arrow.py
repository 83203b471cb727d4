"""Parquet, Arrow streams and Hugging Face's saved datasets, read in batches with PyArrow."""

from __future__ import annotations

import json
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from importlib.util import find_spec
from pathlib import Path
from typing import IO, TYPE_CHECKING

from diin_data.errors import InputError
from diin_data.reading.rows import Row, Scan, rows_of_items
from diin_data.reading.sources import Source, saved_dataset_files, with_random_access

if TYPE_CHECKING:
    from pyarrow import DataType, RecordBatch, Table

_BATCH_ROWS = 1000
_BUFFER_BYTES = 1 << 20  # without a buffer, PyArrow loads a whole row group


def _require_pyarrow(scan: Scan) -> None:
    if not find_spec("pyarrow"):  # it would nearly double the small install
        raise InputError(f"reading {scan.source} needs PyArrow; run: pip install pyarrow")


def parquet_rows(scan: Scan, file: IO[bytes]) -> Iterator[Row]:
    _require_pyarrow(scan)
    import pyarrow.parquet

    scan.layout = "Parquet"
    with with_random_access(file) as seekable, _damage_reported(scan):
        table = pyarrow.parquet.ParquetFile(seekable, buffer_size=_BUFFER_BYTES, pre_buffer=False)
        scan.class_names = _class_names(table.schema_arrow.metadata or {})
        yield from _rows(scan, table.iter_batches(_BATCH_ROWS, use_threads=False))


def arrow_rows(scan: Scan, file: IO[bytes]) -> Iterator[Row]:
    _require_pyarrow(scan)
    import pyarrow.ipc

    scan.layout = "Arrow"
    with _damage_reported(scan):
        stream = pyarrow.ipc.open_stream(file)
        scan.class_names = _class_names(stream.schema.metadata or {})
        yield from _rows(scan, stream)


def saved_dataset_rows(scan: Scan) -> Iterator[Row]:
    """A folder from `save_to_disk`. The parts of a DatasetDict get a `split` column."""
    _require_pyarrow(scan)
    import pyarrow.ipc

    scan.layout, folder = "saved dataset", scan.source.path
    for path in saved_dataset_files(folder):
        with _damage_reported(scan), Source(path).open() as file:
            if path.suffix == ".json":
                scan.class_names = _named_classes(json.load(file).get("features") or {})
                continue
            split = {} if path.parent == folder else {"split": path.parent.name}
            yield from _rows(scan, pyarrow.ipc.open_stream(file), path.relative_to(folder), split)


def dicts_of(batch: RecordBatch | Table) -> list[dict[str, object]]:
    """The rows of a table or batch. Times that Python cannot hold become numbers."""
    columns = []
    for column in batch.columns:
        try:
            columns.append(column.to_pylist())
        except (ValueError, OverflowError, KeyError):  # nanoseconds, far years, unknown zones
            columns.append(column.cast(_without_times(column.type)).to_pylist())
    return [dict(zip(batch.schema.names, row, strict=True)) for row in zip(*columns, strict=True)]


def _without_times(kind: DataType) -> DataType:
    import pyarrow

    if pyarrow.types.is_temporal(kind):
        return pyarrow.int32() if kind.bit_width == 32 else pyarrow.int64()
    if pyarrow.types.is_struct(kind):
        return pyarrow.struct([field.with_type(_without_times(field.type)) for field in kind])
    if pyarrow.types.is_list(kind) or pyarrow.types.is_large_list(kind):
        return pyarrow.large_list(_without_times(kind.value_type))
    return kind


def _rows(
    scan: Scan,
    batches: Iterable[RecordBatch],
    part: Path | None = None,
    extra: Mapping[str, str] = {},
) -> Iterator[Row]:
    items = ({**item, **extra} for batch in batches for item in dicts_of(batch))
    where = f"{part}, row" if part else "row"
    return rows_of_items(scan, ((f"{where} {n}", item) for n, item in enumerate(items, 1)))


@contextmanager
def _damage_reported(scan: Scan) -> Iterator[None]:
    import pyarrow

    try:
        yield
    except (pyarrow.ArrowException, UnicodeDecodeError, json.JSONDecodeError) as error:
        raise InputError(f"cannot read {scan.source} as {scan.layout}: {error}") from error


def _class_names(metadata: Mapping[bytes, bytes]) -> dict[str, list[str]]:
    try:
        return _named_classes(json.loads(metadata[b"huggingface"])["info"]["features"])
    except (KeyError, TypeError, ValueError, AttributeError):
        return {}


def _named_classes(features: Mapping[str, object]) -> dict[str, list[str]]:
    """The names of each ClassLabel column, where Hugging Face wrote the data."""
    return {
        column: [str(name) for name in feature["names"]]
        for column, feature in features.items()
        if isinstance(feature, dict) and feature.get("_type") == "ClassLabel"
    }
