"""Finds the sources that a citation mark names."""

import re
from collections.abc import Iterator, Mapping
from pathlib import PurePath
from typing import NamedTuple

from diin_data.documents import Document
from diin_data.documents.marks import FILE_NAME, PAGE, SOURCE_WORD
from diin_tf.checking.outputs import SourceName

_NUMBERS = re.compile(rf"(?i)\^?(?:(?:{SOURCE_WORD})?\d++(?:[,;&–^ -]|and)*)+")
_RANGE = re.compile(r"(\d+)(?: ?[–-] ?(\d+))?")
# As in "[3] The museum ..." or "Passage 3: The museum ...".
_OWN_NUMBER = re.compile(
    rf"(?i)\s*(?:\[(?:{SOURCE_WORD})?(\d{{1,3}})\]|{SOURCE_WORD}(\d{{1,3}}) ?[:\n])"
)
_NUMBERED_NAME = re.compile(rf"(?i)\[?(?:{SOURCE_WORD})?(\d{{1,3}})\]?")
_PLACE = re.compile(rf"(?i)(?:#|{PAGE}).*|^sources?: ")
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
        numbers = {name: int(m[m.lastindex or 0]) for name, m in found.items() if m}
        self._numbered = {number: name for name, number in numbers.items()}
        if is_positional and len(numbers) < len(sources):
            self._numbered = dict(enumerate(sources, 1))
        elif len(self._numbered) < len(numbers):  # no mark can tell them apart
            self._numbered = {}
        self._texts = [source.text for source in sources.values()]

    def cited(self, mark: str) -> Iterator[Cited]:
        inner = mark.strip("[]()【】 ").translate(_SUPERSCRIPTS)
        name = _PLACE.sub("", inner).strip().casefold()
        paths = {source: PurePath(source.casefold()) for source in self._names}
        named = [
            s
            for s, path in paths.items()
            if inner == s or name in (str(path), path.name, path.stem)
        ]
        if named:
            yield Cited(named[0] if len(named) == 1 else None, True)
        elif len(name) < 80 and _NUMBERS.fullmatch(name) and self._numbered:
            ranges = _RANGE.findall(name)
            numbers = [n for a, b in ranges for n in range(int(a), int(b or a) + 1)]
            yield from map(self._by_number, list(dict.fromkeys(numbers))[:_MOST_CITED])
        else:
            names_a_file = bool(self._names) and bool(re.fullmatch(FILE_NAME, name.split(" ")[-1]))
            yield Cited(None, not names_a_file)

    def _by_number(self, number: int) -> Cited:
        if number in self._numbered:
            return Cited(self._numbered[number], True)
        # Several numbered passages may have been logged as one text.
        return Cited(None, not number or any(f"[{number}]" in text for text in self._texts))
