"""Reads whole texts and sources from files, folders and standard input."""

import os
import re
from collections.abc import Iterator, Sequence
from itertools import islice
from pathlib import Path

from diin_data.documents import Document
from diin_data.documents.extracting import MOST_CHARACTERS, decoded_text, past_the_limit
from diin_data.documents.formats import readers
from diin_data.errors import InputError
from diin_data.office import MOST_BYTES
from diin_data.progress import log
from diin_data.reading.names import listed
from diin_data.reading.sources import Source

__all__ = ["MOST_CHARACTERS", "document_of", "past_the_limit", "read_document", "read_documents"]

_TEXT_SUFFIXES = (".txt", ".text", ".md", ".markdown", ".mdx", ".rst", ".html", ".htm", ".json")
_OUR_PAGE = re.compile(r"""<meta(?=[^<>]*\bgenerator\b)[^<>]*content=["']?diin-tf\b""")
_OUR_TABLE = re.compile(r"(?m)^\S+ (?:supported|unsupported|contradicted) +[01]\.\d\d+  \S")
_OUR_KEYS = ("score", "verdict", "claims", "text")


class Documents(dict[str, str | Document]):
    """Sources by their paths. A string is to be read as `read_source` does."""

    def __init__(self) -> None:
        self.unread: dict[str, str] = {}  # the files that were left out, each with a sentence why


def read_document(source: Source) -> str:
    """The text to be checked."""
    data = _bytes_of(source, 4 * MOST_CHARACTERS + 4)
    if data.startswith(b"%PDF-"):
        raise InputError(f"{source} is a binary file; save its text as .txt, .md or .html")
    return decoded_text(data, str(source))


def document_of(data: bytes, name: str) -> str | Document:
    """A source file's content, in the format that its name or else its first bytes show."""
    if len(data) > MOST_BYTES:
        raise InputError(f"{name} must stay within the limit of {MOST_BYTES // 10**6} MB")
    suffix = _suffix(name)
    if data.startswith(b"%PDF-"):
        suffix = ".pdf"
    elif data.startswith(b"PK\3\4") and suffix not in readers():
        suffix = ".docx" if b"word/document" in data else ".xlsx" * (b"xl/workbook" in data)
    return readers().get(suffix, decoded_text)(data, name)


def read_documents(sources: Sequence[Source], checked: str | None = None) -> Documents:
    """A file that holds the `checked` text, or a report of ours, would support any claim of it.

    Those are left out, as is a folder's file that cannot be read. A named one is refused.
    """
    documents, seen, size = Documents(), set[Path](), 0
    words = re.findall(r"\w+", checked or "")
    for source in sources:
        has_text = False
        for file in map(Source, _files_in(source.path)) if source.is_folder else [source]:
            identity = Path(os.path.realpath(file.path), file.member or "")
            if identity in seen:
                has_text = True
                continue
            try:
                document = _read_source(file, source.is_folder)
            except InputError as error:
                if not source.is_folder:
                    raise
                documents.unread[str(file)] = str(error)
                continue
            seen.add(identity)
            text = document if isinstance(document, str) else document.text
            if words and len(text) < 9 * len(checked or "") and re.findall(r"\w+", text) == words:
                documents.unread[str(file)] = f"{file} is the text itself"
            elif _is_our_report(text):
                documents.unread[str(file)] = f"{file} is a report of diin check"
            else:
                documents[str(file)], has_text = document, True
                if (size := size + len(text)) > MOST_CHARACTERS:
                    raise past_the_limit("the sources")
        if source.is_folder and not has_text:
            raise InputError(f"the folder {source} has no source{_reasons(documents.unread)}")
    if documents.unread:
        log.warning(
            f"files that are not read ({len(documents.unread):,}){_reasons(documents.unread)}"
        )
    return documents


def _read_source(file: Source, is_in_folder: bool) -> str | Document:
    if is_in_folder and not file.path.is_file():
        raise InputError(f"{file} is a broken link, a locked folder or no regular file")
    if is_in_folder and _suffix(file.name) not in (*_TEXT_SUFFIXES, *readers()):
        raise InputError(f"{file} is in no format of a source")
    if file.sheet:
        raise InputError(f"a workbook is one source; give {file.path}, not {listed([file.sheet])}")
    return document_of(_bytes_of(file, MOST_BYTES), str(file))


def _bytes_of(source: Source, limit: int) -> bytes:
    """A little more than the limit at most."""
    data = bytearray()
    with source.open() as file:
        while len(data) <= limit and (part := file.read(1 << 20)):
            data += part
    return bytes(data)


def _suffix(name: str) -> str:
    return Path(name.lower().removesuffix(".gz")).suffix


def _is_our_report(text: str) -> bool:
    is_json = text.lstrip()[:1] in "{[" and all(f'"{key}":' in text for key in _OUR_KEYS)
    return is_json or bool(_OUR_PAGE.search(text, 0, 5000) or _OUR_TABLE.search(text, 0, 5000))


def _reasons(unread: dict[str, str]) -> str:
    shown = [*islice(unread.values(), 10), *["..."] * (len(unread) > 10)]
    return f": {'; '.join(shown)}" if shown else ""


def _files_in(folder: Path) -> Iterator[Path]:
    """At any depth, through links, and in a fixed order. Not hidden files, nor Office's locks."""
    visited, locked = set[str](), list[Path]()
    walk = os.walk(folder, followlinks=True, onerror=lambda e: locked.append(Path(e.filename)))
    for parent, folders, names in walk:
        if (real := os.path.realpath(parent)) in visited:
            folders.clear()
            continue
        visited.add(real)
        folders[:] = sorted(name for name in folders if not name.startswith("."))
        yield from (Path(parent, n) for n in sorted(names) if not n.startswith((".", "~$")))
    yield from locked
