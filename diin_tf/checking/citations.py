"""Finds the sources that a citation mark names."""

import re
from collections.abc import Iterator, Mapping
from pathlib import PurePath
from typing import NamedTuple

from diin_data.documents import Document
from diin_tf.checking.outputs import SourceName

_LABEL = r"(?:source|doc|document|ref|cite|passage|context|chunk)s?[ :_#]*"
_NUMBERS = re.compile(rf"(?i)\^?(?:(?:{_LABEL})?\d++(?:[,;&–^ -]|and)*)+")
_RANGE = re.compile(r"(\d+)(?: ?[–-] ?(\d+))?")
# As in "[3] The museum ..." or "Passage 3: The museum ...".
_OWN_NUMBER = re.compile(rf"(?i)\s*(?:\[(?:{_LABEL})?(\d{{1,3}})\]|{_LABEL}(\d{{1,3}}) ?[:\n])")
_NUMBERED_NAME = re.compile(rf"(?i)\[?(?:{_LABEL})?(\d{{1,3}})\]?")
_PLACE = re.compile(r"(?i)(?:#|[,:]? p(?:age|p?\.) ?\d).*|^sources?: ")
_SUPERSCRIPTS = str.maketrans("⁰¹²³⁴⁵⁶⁷⁸⁹", "0123456789")
_MOST_CITED = 20  # by one mark


class Cited(NamedTuple):
    source: SourceName | None  # None where the mark names none of them
    may_exist: bool  # false if it surely names one that is not there


class Bibliography:
    """`[1]` is the first source, unless the sources bring their own numbers or names."""

    def __init__(self, sources: Mapping[SourceName, Document]) -> None:
        self._names = [name for name in sources if isinstance(name, str)]
        is_positional = list(sources) == list(range(len(sources)))
        found = {
            name: _OWN_NUMBER.match(source.text)
            if is_positional
            else _NUMBERED_NAME.fullmatch(str(name))
            for name, source in sources.items()
        }
        self._numbered = {int(m[m.lastindex or 0]): name for name, m in found.items() if m}
        if is_positional and len(self._numbered) < len(sources):
            self._numbered = dict(enumerate(sources, 1))

    def cited(self, mark: str) -> Iterator[Cited]:
        inner = mark.strip("[]()【】 ").translate(_SUPERSCRIPTS)
        name = _PLACE.sub("", inner).strip().casefold()
        for source in self._names:
            path = PurePath(source.casefold())
            if inner == source or name in (str(path), path.name, path.stem):
                yield Cited(source, True)
                return
        if len(name) < 80 and _NUMBERS.fullmatch(name) and self._numbered:
            ranges = _RANGE.findall(name)
            numbers = [n for a, b in ranges for n in range(int(a), int(b or a) + 1)]
            for number in list(dict.fromkeys(numbers))[:_MOST_CITED]:
                is_known = number in self._numbered
                yield Cited(self._numbered[number] if is_known else None, is_known or not number)
        else:
            names_a_file = bool(self._names) and bool(re.search(r"\w\.[a-z]{2,4}$", name))
            yield Cited(None, not names_a_file)
