"""What is read: a file (plain, gzipped or in a zip archive), standard input, or a folder."""

import codecs
import gzip
import hashlib
import io
import json
import os
import shutil
import sys
import tempfile
import weakref
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import IO, ClassVar, cast

from diin_data.errors import InputError
from diin_data.files import CacheWriteError, cached, key_of

LINE_LIMIT = 1_000_000
NOT_UTF8 = 'this is not UTF-8; save the file as UTF-8 ("CSV UTF-8" in Excel)'
_SMALLEST_CACHED_DIGEST = 10_000_000  # bytes of the file

Lines = Iterator[tuple[int, str]]  # numbered from 1, with their line ends


@dataclass(frozen=True)
class Source:
    path: Path
    member: str | None = None  # a file in a zip archive, or a workbook's sheet
    _copy: list[IO[bytes]] = field(default_factory=list, init=False, repr=False, compare=False)
    is_in_memory: ClassVar[bool] = False
    is_plain: ClassVar[bool] = False  # whether its pairs were made from documents, without markup

    @classmethod
    def named(cls, name: str | Path) -> "Source":
        """`-` is stdin, `a.zip/folder/file` a file in an archive, `a.xlsx/Dev` a sheet."""
        path = Path(os.path.expanduser(name))
        for parent in path.parents:
            if parent.suffix.lower() in (".zip", ".xlsx") and parent.is_file():
                return cls(parent, path.relative_to(parent).as_posix())
        return cls(path)

    @property
    def is_stdin(self) -> bool:
        return str(self.path) == "-"

    @property
    def is_folder(self) -> bool:
        return not self.is_stdin and self.path.is_dir()

    @property
    def is_stream(self) -> bool:
        """Whether it can be read only once, as a pipe can."""
        is_special = self.path.exists() and not (self.path.is_file() or self.is_folder)
        return not self.is_in_memory and (self.is_stdin or is_special)

    @property
    def is_in_archive(self) -> bool:
        return self.path.suffix.lower() == ".zip"

    @property
    def sheet(self) -> str | None:
        return None if self.is_in_archive else self.member

    @property
    def name(self) -> str:
        return Path(self.member or self.path).name

    @property
    def size(self) -> int:
        """Bytes on disk; for a file in an archive, the archive's."""
        files = saved_dataset_files(self.path) if self.is_folder else [self.path]
        return sum(path.stat().st_size for path in files)

    def exists(self) -> bool:
        return os.path.exists(self.path)  # also false for a name that is too long

    def __str__(self) -> str:
        return "standard input" if self.is_stdin else str(self.path / (self.member or ""))

    @contextmanager
    def open(self, unpacked: bool = True) -> Iterator[io.BufferedReader]:
        try:
            with ExitStack() as stack:
                file = self._open_packed(stack)
                if unpacked and self.is_in_archive:
                    archive = stack.enter_context(zipfile.ZipFile(file))
                    file = stack.enter_context(self._open_member(archive))
                if unpacked and self.name.lower().endswith(".gz"):
                    file = cast(IO[bytes], stack.enter_context(gzip.open(file)))
                peekable = (
                    file if hasattr(file, "peek") else io.BufferedReader(cast(io.RawIOBase, file))
                )
                yield cast(io.BufferedReader, peekable)
        except (OSError, EOFError, UnicodeDecodeError, zlib.error, zipfile.BadZipFile) as error:
            reason = getattr(error, "strerror", None) or error
            raise InputError(f"cannot read {self}: {reason}") from error

    def keep(self) -> None:
        """Copies a stream to a temporary file, so that it can be read again."""
        if self.is_stream and not self._copy:
            copy = tempfile.TemporaryFile()  # noqa: SIM115
            weakref.finalize(self, copy.close)
            with self.open(unpacked=False) as file:
                shutil.copyfileobj(file, copy)
            self._copy.append(copy)

    def _open_packed(self, stack: ExitStack) -> IO[bytes]:
        if self._copy:
            self._copy[0].flush()
            os.lseek(number := self._copy[0].fileno(), 0, os.SEEK_SET)
            return stack.enter_context(open(number, "rb", closefd=False))
        return sys.stdin.buffer if self.is_stdin else stack.enter_context(self.path.open("rb"))

    def _open_member(self, archive: zipfile.ZipFile) -> IO[bytes]:
        names = [n for n in archive.namelist() if not n.endswith("/") and "__MACOSX" not in n]
        if self.member in names or (self.member is None and len(names) == 1):
            try:
                return archive.open(self.member or names[0])
            except RuntimeError as error:  # encrypted, or packed in a way that Python lacks
                raise InputError(f"cannot read {self}; unpack it first: {error}") from error
        raise InputError(f"{self}: name one of the archive's files as {self.path}/NAME: {names}")

    def lines(self) -> Lines:
        with self.open() as file:
            yield from self.lines_of(as_text(file))

    def lines_of(self, *parts: IO[str]) -> Lines:
        """The lines of this source, once it is open."""
        lines = (
            line for part in parts for line in iter(partial(part.readline, LINE_LIMIT + 1), "")
        )
        for number, line in enumerate(lines, 1):
            if len(line.encode(errors="replace")) > LINE_LIMIT:
                raise self.error(number, "the line is longer than the limit of 1 MB")
            if not is_unicode(line):
                raise self.error(number, NOT_UTF8)
            yield number, line

    def error(self, line: int | str, cause: str) -> InputError:
        """`line` is a line's number, or any other place in words, such as "row 3"."""
        unit = "" if isinstance(line, str) else "row " if self.is_in_memory else "line "
        return InputError(f"{self}, {unit}{line}: {cause}")

    def digest(self, cache_dir: Path, unpacked: bool = True) -> str:
        """A hash of the content. That of a large file is cached until the file changes."""
        if self.is_stream:
            raise InputError(f"{self} is not a file; training reads its data more than once")
        if self.is_folder:
            parts = [
                (path.relative_to(self.path).as_posix(), Source(path).digest(cache_dir))
                for path in saved_dataset_files(self.path)
            ]
            return hashlib.sha256(json.dumps(parts).encode()).hexdigest()

        def compute() -> str:
            start = hashlib.sha256(((self.sheet if unpacked else self.member) or "").encode())
            with self.open(unpacked) as file:
                return hashlib.file_digest(file, lambda: start).hexdigest()

        if not self.path.exists() or (stat := self.path.stat()).st_size < _SMALLEST_CACHED_DIGEST:
            return compute()
        state = [stat.st_ino, stat.st_size, stat.st_mtime_ns, stat.st_ctime_ns]
        key = key_of(str(self.path.resolve()), self.member, unpacked, state)
        entry = cache_dir / f"digest-{key}.json"
        try:
            return cached(
                entry,
                lambda path: path.write_text(json.dumps(compute())),
                lambda path: json.loads(path.read_text()),
            )
        except CacheWriteError:  # a read-only cache may still hold all else for this file
            return compute()


def saved_dataset_files(folder: Path) -> list[Path]:
    """For each split that `save_to_disk` wrote: its description, and then its Arrow files."""
    try:
        splits = [""]
        if (index := folder / "dataset_dict.json").exists():
            splits = json.loads(index.read_bytes())["splits"]
        files = []
        for part in (folder / split for split in splits):
            state = json.loads((part / "state.json").read_bytes())
            files += [part / "dataset_info.json"]
            files += [part / entry["filename"] for entry in state["_data_files"]]
    except (OSError, ValueError, KeyError, TypeError) as error:
        raise InputError(
            f"cannot read {folder}: it is a folder, but no dataset from save_to_disk;"
            " name a file in it"
        ) from error
    return files


def encoding_of(head: bytes) -> str:
    return "utf-16" if head.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)) else "utf-8-sig"


def as_text(file: io.BufferedReader) -> IO[str]:
    """Bad bytes pass the decoder, so that an error can name their line; see `is_unicode`."""
    return io.TextIOWrapper(file, encoding_of(file.peek(2)), "surrogateescape", newline="")


@contextmanager
def with_random_access(file: IO[bytes]) -> Iterator[IO[bytes]]:
    """The file itself, or a temporary copy of a pipe or of compressed data."""
    if isinstance(file, io.BufferedReader) and file.seekable():
        yield file
        return
    with tempfile.TemporaryFile() as copy:
        shutil.copyfileobj(file, copy)
        copy.seek(0)
        yield copy


def is_unicode(text: str) -> bool:
    """False for a lone surrogate, which is also what an undecodable byte becomes."""
    try:
        return text.isascii() or bool(text.encode())
    except UnicodeEncodeError:
        return False
