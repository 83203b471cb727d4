"""Synonyms from WordNet's files, as NLTK finds them.

NLTK's own reader takes seconds to open, and parses all of a synset where only its names are needed.
"""

from collections.abc import Iterator
from functools import cache

from preprocessing import nltk_data

# WordNet's rules for base forms: an inflection's ending, and the base form's.
_ENDINGS = {
    "noun": "s> ses>s ves>f xes>x zes>z ches>ch shes>sh men>man ies>y",
    "verb": "s> ies>y es>e es> ed>e ed> ing>e ing>",
    "adj": "er> est> er>e est>e",
    "adv": "",
}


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

    def synonyms(self, lemma: str) -> Iterator[str]:
        fields = self.index[lemma].split()
        for offset in map(int, fields[-int(fields[1]) :]):
            line = self.synsets[offset : self.synsets.index(b"|", offset)].decode()
            _, _, _, count, rest = line.split(" ", 4)
            count_of_fields = 2 * int(count, 16)  # each name has a number after it
            for name in rest.split(" ", count_of_fields)[:count_of_fields:2]:
                yield name.partition("(")[0]  # an adjective may carry its position, as in "(a)"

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
        for name in part.synonyms(lemma)
    }


def known_words() -> set[str]:
    """Every word that has synonyms, with its inflections. Phrases are left out."""
    return {form for part in _parts_of_speech() for form in part.forms() if "_" not in form}


@cache
def _parts_of_speech() -> list[_PartOfSpeech]:
    return [_PartOfSpeech(name) for name in _ENDINGS]
