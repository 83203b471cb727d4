"""Base forms and synsets from WordNet's files, as NLTK finds them.

NLTK's own reader takes seconds to open, and parses all of a synset where only its names are needed.
"""

from collections.abc import Iterator
from functools import cache
from typing import NamedTuple

from diin_data import nltk_data

# WordNet's rules for base forms: an inflection's ending, and the base form's.
_ENDINGS = {
    "noun": "s> ses>s ves>f xes>x zes>z ches>ch shes>sh men>man ies>y",
    "verb": "s> ies>y es>e es> ed>e ed> ing>e ing>",
    "adj": "er> est> er>e est>e",
    "adv": "",
}

_PARTS = {"n": 0, "v": 1, "a": 2, "s": 2, "r": 3}  # a pointer's letter -> its part of speech


class Synset(NamedTuple):
    """A synset's number is 4 × its byte offset, plus the index of its part of speech."""

    names: tuple[str, ...]
    topic: int  # the number of its lexicographer file, such as 5 for animals
    pointers: dict[str, list[int]]  # by WordNet's symbol
    antonyms: tuple[tuple[int, int, int], ...]  # the index of a name here, a synset, and one there

    @property
    def hypernyms(self) -> list[int]:
        """Without those of an instance."""
        return self.pointers.get("@", [])


class _Entry(NamedTuple):
    topic: str
    letter: str
    names: list[str]
    name_ids: list[str]  # hexadecimal
    pointers: str


class _PartOfSpeech:
    def __init__(self, name: str) -> None:
        self.endings = [rule.split(">") for rule in _ENDINGS[name].split()]
        self._endings_by_letter = {
            letter: [rule for rule in self.endings if rule[0][-1] == letter]
            for letter in {ending[-1] for ending, _ in self.endings}
        }
        entries = (line.split(" ", 1) for line in _lines(f"index.{name}"))
        # The licence's lines start with a space.
        self.index = {lemma: entry for lemma, entry in entries if lemma}
        self.irregular = {form: bases for form, *bases in map(str.split, _lines(f"{name}.exc"))}
        self.synsets = nltk_data.read(nltk_data.WORDNET, f"data.{name}")

    def base_forms(self, word: str) -> list[str]:
        bases = self.irregular.get(word) or [
            word.removesuffix(ending) + base
            for ending, base in self._endings_by_letter.get(word[-1:], ())
            if word.endswith(ending)
        ]
        return [form for form in (word, *bases) if form in self.index]

    def offsets(self, lemma: str) -> list[int]:
        fields = self.index[lemma].split()
        return list(map(int, fields[-int(fields[1]) :]))

    def attested_senses(self, lemma: str) -> int:
        """How many of its senses occur in WordNet's tagged corpus."""
        fields = self.index[lemma].split()
        return int(fields[-int(fields[1]) - 1])

    def entry(self, offset: int) -> _Entry:
        line = self.synsets[offset : self.synsets.index(b"|", offset)].decode()
        _, topic, letter, count, rest = line.split(" ", 4)
        *fields, pointers = rest.split(" ", 2 * int(count, 16))
        # An adjective may carry its position, as in "(a)".
        names = [name.partition("(")[0] for name in fields[::2]]
        return _Entry(topic, letter, names, fields[1::2], pointers)

    def forms(self) -> Iterator[str]:
        yield from self.irregular
        for lemma in self.index:
            yield lemma
            for ending, base in self.endings:
                if lemma.endswith(base):
                    yield lemma.removesuffix(base) + ending


def synonyms(word: str) -> set[str]:
    """The names in all synsets of a lower-case word's base forms."""
    return {
        name
        for part in _parts_of_speech()
        for lemma in part.base_forms(word)
        for offset in part.offsets(lemma)
        for name in part.entry(offset).names
    }


def base_forms(word: str) -> list[str]:
    """Those of a lower-case word in any part of speech, the best attested first."""
    found = [(p.attested_senses(b), b) for p in _parts_of_speech() for b in p.base_forms(word)]
    return [base for _, base in sorted(found, key=lambda entry: (-entry[0], entry[1] != word))]


@cache
def synset(number: int) -> Synset:
    entry = _entry(number)
    count, *fields = entry.pointers.split()
    pointers: dict[str, list[int]] = {}
    antonyms = []
    for start in range(0, 4 * int(count), 4):
        symbol, target, letter, places = fields[start : start + 4]
        other = int(target) * len(_ENDINGS) + _PARTS[letter]
        pointers.setdefault(symbol, []).append(other)
        if symbol == "!":
            antonyms.append((int(places[:2], 16) - 1, other, int(places[2:], 16) - 1))
    return Synset(tuple(entry.names), int(entry.topic), pointers, tuple(antonyms))


def antonyms(name: str, number: int) -> list[tuple[str, int]]:
    """The names and synsets of the opposites of a name in one of its senses."""
    names, *_, links = synset(number)
    return [(synset(n).names[there], n) for here, n, there in links if names[here] == name]


def uses(name: str, number: int) -> int:
    """How often a name has this sense in WordNet's tagged corpus."""
    entry, head = _entry(number), ":"
    if entry.letter == "s":  # a satellite adjective's key names the adjective that it is like
        like = _entry(synset(number).pointers["&"][0])
        head = f"{like.names[0]}:{int(like.name_ids[0], 16):02}"
    name_id = int(entry.name_ids[entry.names.index(name)], 16)
    key = f"{name}%{'nvars'.index(entry.letter) + 1}:{entry.topic}:{name_id:02}:{head}"
    return _uses_by_key().get(key.lower(), 0)


def senses(name: str, letter: str | None = None) -> list[int]:
    """The synsets that have this name in this letter case, in one part of speech or in all."""
    numbers = (n for n in _senses_in_any_case(name.lower()) if name in synset(n).names)
    return [n for n in numbers if letter is None or n % len(_ENDINGS) == _PARTS[letter]]


def names() -> set[str]:
    """All names of one word, in their letter case."""
    lemmas = {lemma for part in _parts_of_speech() for lemma in part.index if "_" not in lemma}
    found = (name for x in lemmas for n in _senses_in_any_case(x) for name in synset(n).names)
    return {name for name in found if "_" not in name}


def _senses_in_any_case(lemma: str) -> Iterator[int]:
    for index, part in enumerate(_parts_of_speech()):
        if lemma in part.index:
            yield from (offset * len(_ENDINGS) + index for offset in part.offsets(lemma))


def known_words() -> set[str]:
    """Every word that has synonyms, with its inflections. Phrases are left out."""
    return {form for part in _parts_of_speech() for form in part.forms() if "_" not in form}


def part_of_speech(letter: str) -> _PartOfSpeech:
    return _parts_of_speech()[_PARTS[letter]]


def _entry(number: int) -> _Entry:
    offset, part = divmod(number, len(_ENDINGS))
    return _parts_of_speech()[part].entry(offset)


def _lines(file: str) -> list[str]:
    return nltk_data.read(nltk_data.WORDNET, file).decode().splitlines()


@cache
def _uses_by_key() -> dict[str, int]:
    return {key: int(count) for key, _, count in map(str.split, _lines("cntlist.rev"))}


@cache
def _parts_of_speech() -> list[_PartOfSpeech]:
    return [_PartOfSpeech(name) for name in _ENDINGS]
