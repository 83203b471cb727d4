"""A text and its sources, ready for any model."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from typing import Any

from diin_data.progress import log
from diin_data.reading.documents import MOST_CHARACTERS, past_the_limit
from diin_data.reading.sources import is_unicode
from diin_data.text.caching import cached_property
from diin_data.text.cleaning import says_nothing
from diin_tf.checking.claims import ClaimSpan, claims_of
from diin_tf.errors import UserError

SourceName = int | str
Sources = str | Iterable[str] | Mapping[Any, str]


@dataclass(frozen=True)
class Case:
    text: str
    sources: Mapping[SourceName, str]
    id: str | None = None  # of a log's row

    @classmethod
    def of(cls, text: str, sources: Sources) -> "Case":
        """Refuses what cannot be checked, and leaves out empty sources with a warning."""
        if isinstance(sources, str | bytes) or not isinstance(sources, Iterable):
            sources = [] if sources is None else [sources]
        given = sources.items() if isinstance(sources, Mapping) else enumerate(sources)
        named = {name if isinstance(name, int) else str(name): source for name, source in given}
        for what, value in [("the text", text), *((f"source {n!r}", s) for n, s in named.items())]:
            if not isinstance(value, str) or not is_unicode(value):
                raise UserError(f"{what} must be valid Unicode text, not {value!r:.80}")
        if len(text) > MOST_CHARACTERS:
            raise past_the_limit("the text")
        if sum(map(len, named.values())) > MOST_CHARACTERS:
            raise past_the_limit("the sources")
        case = cls(text, named)
        empty = dict.fromkeys(name for name, source in named.items() if says_nothing(source))
        if len(empty) < len(named):
            for name in empty:
                log.warning(f"source {name!r} is empty, and is left out")
            case = replace(case, sources={n: named[n] for n in named if n not in empty})
        if case.problem:
            raise UserError(case.problem)
        return case

    @cached_property
    def claims(self) -> list[ClaimSpan]:
        return claims_of(self.text)

    @cached_property
    def problem(self) -> str | None:
        """Why no claim of it can be supported."""
        if not self.sources:
            return "there are no sources to check the text against"
        if all(map(says_nothing, self.sources.values())):
            only, *others = self.sources
            return "all the sources are empty" if others else f"source {only!r} is empty"
        if not self.claims:
            reason = "headings, code, questions and courtesies claim nothing"
            return f"the text has no claim: {'it is empty' if not self.text.strip() else reason}"
        return None
