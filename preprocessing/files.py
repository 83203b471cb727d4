"""Writing files so that a crash, a full disk or a second process cannot leave half of one."""

import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TypeVar

from filelock import FileLock

T = TypeVar("T")


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yields a temporary name, whose file takes the place of `path` once it is whole."""
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f"{path.stem}.partial{path.suffix}")
    try:
        yield partial
        with partial.open("r+b") as file:
            os.fsync(file.fileno())
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


def lock_for(path: Path) -> FileLock:
    path.parent.mkdir(parents=True, exist_ok=True)
    return FileLock(path.with_name(f"{path.name}.lock"))


def cached(path: Path, write: Callable[[Path], object], read: Callable[[Path], T]) -> T:
    """Reads a cache file. One that is missing or damaged is written first, by one process."""
    with lock_for(path):
        try:
            return read(path)
        except (OSError, ValueError, KeyError):
            with replacing(path) as partial:
                write(partial)
            return read(path)
