"""Base forms and synsets from WordNet's files, as NLTK finds them.

NLTK's own reader takes seconds to open, and parses all of a synset where only its names are needed.
"""

from collections.abc import Iterator
from functools import cache
from typing import NamedTuple

from preprocessing import nltk_data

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
    hypernyms: tuple[int, ...]  # without those of an instance
    antonyms: tuple[tuple[int, int, int], ...]  # the index of a name here, a synset, and one there


class _PartOfSpeech:
    def __init__(self, name: str) -> None:
        def lines(file: str) -> list[str]:
            return nltk_data.read(nltk_data.WORDNET, file).decode().splitlines()

        self.endings = [rule.split(">") for rule in _ENDINGS[name].split()]
        entries = (line.split(" ", 1) for line in lines(f"index.{name}"))
        # The licence's lines start with a space.
        self.index = {lemma: entry for lemma, entry in entries if lemma}
        self.irregular = {form: bases for form, *bases in map(str.split, lines(f"{name}.exc"))}
        self.synsets = nltk_data.read(nltk_data.WORDNET, f"data.{name}")

    def base_forms(self, word: str) -> list[str]:
        bases = self.irregular.get(word) or [
            word.removesuffix(ending) + base
            for ending, base in self.endings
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

    def names_and_pointers(self, offset: int) -> tuple[list[str], str]:
        line = self.synsets[offset : self.synsets.index(b"|", offset)].decode()
        _, _, _, count, rest = line.split(" ", 4)
        *fields, pointers = rest.split(" ", 2 * int(count, 16))  # each name has a number after it
        # An adjective may carry its position, as in "(a)".
        return [name.partition("(")[0] for name in fields[::2]], pointers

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
        for name in part.names_and_pointers(offset)[0]
    }


def base_forms(word: str) -> list[str]:
    """Those of a lower-case word in any part of speech, the best attested first."""
    found = [(p.attested_senses(b), b) for p in _parts_of_speech() for b in p.base_forms(word)]
    return [base for _, base in sorted(found, key=lambda entry: (-entry[0], entry[1] != word))]


@cache
def synset(number: int) -> Synset:
    offset, part = divmod(number, len(_ENDINGS))
    names, rest = _parts_of_speech()[part].names_and_pointers(offset)
    count, *fields = rest.split()
    hypernyms, antonyms = [], []
    for start in range(0, 4 * int(count), 4):
        symbol, target, letter, places = fields[start : start + 4]
        other = int(target) * len(_ENDINGS) + _PARTS[letter]
        if symbol == "@":
            hypernyms.append(other)
        elif symbol == "!":
            antonyms.append((int(places[:2], 16) - 1, other, int(places[2:], 16) - 1))
    return Synset(tuple(names), tuple(hypernyms), tuple(antonyms))


def senses(name: str) -> list[int]:
    """The synsets that have this name, in this letter case."""
    return [number for number in _senses_in_any_case(name.lower()) if name in synset(number).names]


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


@cache
def _parts_of_speech() -> list[_PartOfSpeech]:
    return [_PartOfSpeech(name) for name in _ENDINGS]
