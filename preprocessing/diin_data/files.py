"""Writing files so that a crash, a full disk or a second process cannot leave half of one."""

import glob
import hashlib
import json
import os
import secrets
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TypeVar
from zipfile import BadZipFile

from filelock import FileLock

from diin_data.errors import InputError

T = TypeVar("T")

_MISSING_OR_DAMAGED = (OSError, EOFError, ValueError, KeyError, TypeError, BadZipFile)


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yields a unique temporary name, whose file takes the place of `path` once it is whole."""
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".{path.stem}.{secrets.token_hex(6)}.partial{path.suffix}")
    try:
        yield partial
        with partial.open("r+b") as file:
            os.fsync(file.fileno())
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


@contextmanager
def writing_to(folder: Path) -> Iterator[None]:
    """Turns a failure to write into one line that names the folder."""
    try:
        yield
    except BrokenPipeError:
        raise
    except OSError as error:
        raise InputError(f"cannot write to {folder}: {error.strerror or error}") from error


def remove_leftovers(path: Path) -> None:
    """Removes the temporary files of killed writers of `path`. Call it under their lock."""
    for partial in path.parent.glob(f".{glob.escape(path.stem)}.*.partial{path.suffix}"):
        partial.unlink()


def lock_for(path: Path) -> FileLock:
    path.parent.mkdir(parents=True, exist_ok=True)
    return FileLock(path.with_name(f"{path.name}.lock"))


class CacheWriteError(InputError):
    """The data folder is full or read-only."""


def cached(path: Path, write: Callable[[Path], object], read: Callable[[Path], T]) -> T:
    """Reads a cache file. One that is missing or damaged is written first, by one process."""
    with suppress(*_MISSING_OR_DAMAGED):  # files appear whole, so reading needs no lock
        return read(path)
    try:
        with lock_for(path):
            with suppress(*_MISSING_OR_DAMAGED):  # another process has written it meanwhile
                return read(path)
            remove_leftovers(path)
            with replacing(path) as partial:
                write(partial)
    except OSError as error:
        raise CacheWriteError(
            f"cannot write the cache in {path.parent}: {error.strerror or error}; free some space"
            " or allow writing there, or choose another --data-dir"
        ) from error
    return read(path)


def key_of(*parts: object) -> str:
    """Names a cache entry by all that decides its content."""
    return hashlib.sha256(json.dumps(parts, sort_keys=True).encode()).hexdigest()[:24]
