"""Parquet files, read in batches with PyArrow."""

import json
from collections.abc import Iterator, Mapping
from typing import IO

from preprocessing.errors import InputError
from preprocessing.reading.rows import Row, Scan, rows_of_items
from preprocessing.reading.sources import with_random_access

_BATCH_ROWS = 1000
_BUFFER_BYTES = 1 << 20  # without a buffer, PyArrow loads a whole row group


def parquet_rows(scan: Scan, file: IO[bytes]) -> Iterator[Row]:
    import pyarrow
    import pyarrow.parquet

    scan.layout = "Parquet"
    with with_random_access(file) as seekable:
        try:
            table = pyarrow.parquet.ParquetFile(
                seekable, buffer_size=_BUFFER_BYTES, pre_buffer=False
            )
            scan.class_names = _class_names(table.schema_arrow.metadata or {})
            batches = table.iter_batches(_BATCH_ROWS, use_threads=False)
            items = (item for batch in batches for item in batch.to_pylist())
            yield from rows_of_items(scan, ((f"row {n}", x) for n, x in enumerate(items, 1)))
        except (pyarrow.ArrowException, UnicodeDecodeError) as error:
            raise InputError(f"cannot read {scan.source} as Parquet: {error}") from error


def _class_names(metadata: Mapping[bytes, bytes]) -> dict[str, list[str]]:
    """The names of each ClassLabel column, where Hugging Face wrote the file."""
    try:
        features = json.loads(metadata[b"huggingface"])["info"]["features"]
        return {
            column: [str(name) for name in feature["names"]]
            for column, feature in features.items()
            if isinstance(feature, dict) and feature.get("_type") == "ClassLabel"
        }
    except (KeyError, TypeError, ValueError, AttributeError):
        return {}
