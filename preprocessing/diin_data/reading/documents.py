"""Reads whole texts from files, folders and standard input."""

import os
from collections.abc import Iterator, Sequence
from pathlib import Path

from diin_data.errors import InputError
from diin_data.progress import log
from diin_data.reading.names import listed
from diin_data.reading.sources import Source, as_text, is_unicode

MOST_CHARACTERS = 20_000_000  # of a text, and of its sources together; War and Peace has 3 million
_SUFFIXES = (".txt", ".md", ".markdown", ".html", ".htm")


class _BinaryFile(InputError):
    pass


def past_the_limit(what: str) -> InputError:
    return InputError(f"{what} must stay within the limit of {MOST_CHARACTERS:,} characters")


def read_document(source: Source) -> str:
    """With its line ends as they are, so that positions are the file's."""
    with source.open() as file:
        reader = as_text(file)
        text = reader.read(MOST_CHARACTERS + 1)
        reader.detach()  # type: ignore[attr-defined]  # or it would close standard input
    if "\0" in text or text.startswith("%PDF-"):
        raise _BinaryFile(f"{source} is a binary file; save its text as .txt, .md or .html")
    if len(text) > MOST_CHARACTERS:
        raise past_the_limit(str(source))
    if not is_unicode(text):
        line = next(n for n, line in enumerate(text.split("\n"), 1) if not is_unicode(line))
        raise source.error(line, "this is not UTF-8; save the file as UTF-8")
    return text


def read_documents(sources: Sequence[Source], checked: Source | None = None) -> dict[str, str]:
    """Each file's text by its path. A folder never gives the `checked` file, its own support."""
    texts: dict[str, str] = {}
    seen, size = set[Path](), 0
    for source in sources:
        skipped, is_folder, has_text = [], source.is_folder, False
        for file in map(Source, _files_in(source.path)) if is_folder else [source]:
            if is_folder and not (file.path.suffix.lower() in _SUFFIXES and file.path.is_file()):
                skipped.append(file.name)
                continue
            if (
                is_folder
                and checked
                and checked.path.is_file()
                and file.path.samefile(checked.path)
            ):
                log.info(f"{file} is the text itself, and no source")
                continue
            try:
                if (identity := file.path.resolve() / (file.member or "")) not in seen:
                    texts[str(file)] = text = read_document(file)
                    seen.add(identity)
                    size += len(text)
                has_text = True
            except _BinaryFile as error:
                if not is_folder:
                    raise
                log.warning(f"skipped: {error}")
            if size > MOST_CHARACTERS:
                raise past_the_limit("the sources")
        if skipped:
            count = f"{len(skipped):,} of the files in {source}"
            log.warning(f"skipped {count}, as not .txt, .md or .html: {listed(skipped)}")
        if not has_text:
            raise InputError(f"the folder {source} has no source: no text in .txt, .md or .html")
    return texts


def _files_in(folder: Path) -> Iterator[Path]:
    """At any depth and in a fixed order, without hidden ones such as those in .git."""

    def refuse(error: OSError) -> None:
        raise InputError(f"cannot read {error.filename}: {error.strerror}") from error

    for parent, folders, names in os.walk(folder, onerror=refuse):
        folders[:] = sorted(name for name in folders if not name.startswith("."))
        yield from (Path(parent, name) for name in sorted(names) if not name.startswith("."))
