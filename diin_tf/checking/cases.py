"""A text, its sources and its question, ready for any model."""

import json
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from os import PathLike, fspath

from diin_data.documents import Document, plain_text, read_source, read_text
from diin_data.errors import InputError
from diin_data.progress import log
from diin_data.reading.answers import Answer
from diin_data.reading.documents import MOST_CHARACTERS, Documents, past_the_limit, read_documents
from diin_data.reading.sources import Source, is_unicode
from diin_data.text.caching import cached_property
from diin_tf.checking.claims import STATES_NOTHING, Claim, claims_of
from diin_tf.checking.outputs import Skipped, SourceName
from diin_tf.errors import UserError

# A string, a path, a record, or an object of LangChain or LlamaIndex; or a list or dict of them.
Sources = object


@dataclass(frozen=True, eq=False)
class Case:
    text: str
    given: Mapping[SourceName, str | Document]
    question: str = ""
    # Of a log's row:
    id: str | None = None
    fields: Mapping[str, str] = field(default_factory=dict)
    row_problem: str | None = None  # what its reader found wrong with it
    unread: Mapping[str, str] = field(default_factory=dict)  # source files left out, and why

    @classmethod
    def of(cls, text: str, sources: Sources, question: str | None = None) -> "Case":
        """Refuses what cannot be checked."""
        for what, value in (("the text", text), ("the question", question or "")):
            if len(_checked_text(what, value)) > MOST_CHARACTERS:
                raise past_the_limit(what)
        named, unread = _named(sources, text)
        if sum(len(s if isinstance(s, str) else s.text) for s in named.values()) > MOST_CHARACTERS:
            raise past_the_limit("the sources")
        case = cls(text, named, question or "", unread=unread)
        if case.problem:
            raise UserError(case.problem)
        for name in (name for name, source in case.sources.items() if not source.said):
            log.warning(f"source {name!r} is empty")
        return case

    @classmethod
    def of_row(cls, row: Answer) -> "Case":
        """A log's row. What keeps it from being checked is its `problem`."""
        return cls(row.text, row.sources, row.question, row.id, row.fields, row.problem)

    @cached_property
    def sources(self) -> dict[SourceName, Document]:
        """Empty ones too, since citations count them."""
        return {n: read_source(s) if isinstance(s, str) else s for n, s in self.given.items()}

    @cached_property
    def source_names(self) -> list[SourceName]:
        return list(self.given)

    @property
    def claims(self) -> list[Claim]:
        return [] if self.problem else self._parts[0]

    @property
    def skipped(self) -> list[Skipped]:
        return self._parts[1]

    @cached_property
    def _parts(self) -> tuple[list[Claim], list[Skipped]]:
        names = [name for name in self.given if isinstance(name, str)]
        return claims_of(read_text(self.text, names), plain_text(self.question))

    @cached_property
    def problem(self) -> str | None:
        """Why it cannot be checked."""
        try:
            return self.row_problem or self._problem_of_text() or self._problem_of_sources()
        except InputError as error:
            return str(error)

    def _problem_of_text(self) -> str | None:
        reasons = {part["reason"] for part in self.skipped}
        if self._parts[0] or (STATES_NOTHING in reasons and "code" not in reasons):
            return None
        if unread := sorted(reasons - {"markup", STATES_NOTHING}):
            return f"the text has no claim: all of it is skipped, as {' and '.join(unread)}"
        return "the text has no claim: it is empty"

    def _problem_of_sources(self) -> str | None:
        """A text that only declines needs no sources."""
        if not self._parts[0] or any(source.said for source in self.sources.values()):
            return None
        if not self.sources:
            return "there are no sources to check the text against"
        only, *others = self.sources
        return "all the sources are empty" if others else f"source {only!r} is empty"


def _named(
    sources: Sources, checked: str
) -> tuple[dict[SourceName, str | Document], dict[str, str]]:
    """Also the files that were left out."""
    unread = dict(sources.unread) if isinstance(sources, Documents) else {}
    is_one = isinstance(sources, str | bytes) or _text_of_object(sources) is not None
    if is_one or not isinstance(sources, Iterable):
        sources = [] if sources is None else [sources]
    named: dict[SourceName, str | Document] = {}
    for key, source in sources.items() if isinstance(sources, Mapping) else enumerate(sources):
        name = key if isinstance(key, int) else str(key)
        if isinstance(source, PathLike):
            found = read_documents([Source.named(fspath(source))], checked)
            unread |= found.unread
            is_renamed = isinstance(name, str) and len(found) == 1
            named |= {name if is_renamed else path: file for path, file in found.items()}
        elif isinstance(source, Document):
            named[name] = source
        else:
            text = _text_of_object(source)
            named[name] = _checked_text(f"source {name!r}", source if text is None else text)
    return named, unread


def _text_of_object(source: object) -> str | None:
    if hasattr(source, "page_content"):
        return str(source.page_content)
    return str(source.get_content()) if hasattr(source, "get_content") else None


def _checked_text(what: str, value: object) -> str:
    if isinstance(value, Mapping) and what.startswith("source"):
        try:
            value = json.dumps(value, ensure_ascii=False, default=str)
        except (TypeError, ValueError, RecursionError) as error:
            raise UserError(f"{what} is no record that JSON can hold: {error}") from None
    if not isinstance(value, str) or not is_unicode(value):
        raise UserError(f"{what} must be valid Unicode text, not {value!r:.80}")
    return value
