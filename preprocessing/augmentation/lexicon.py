"""Related words and inflections from WordNet, for a word's dominant sense only."""

import re
import warnings
from functools import cache
from typing import Any

from preprocessing import nltk_data
from preprocessing.augmentation import word_lists

DOMINANCE = 0.75  # a sense's least share of its word's uses in WordNet's tagged corpus
_CONCRETE = ("noun.animal", "noun.artifact", "noun.food", "noun.person", "noun.plant")


@cache
def _wordnet() -> Any:
    from nltk.corpus.reader.wordnet import WordNetCorpusReader
    from nltk.corpus.util import LazyCorpusLoader

    class EnglishReader(WordNetCorpusReader):
        def map_wn(self, version: str = "wordnet") -> None:
            """Takes seconds, and serves only other languages."""

    reader = LazyCorpusLoader("wordnet", EnglishReader, None)
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "The multilingual functions")
        reader.ensure_loaded()
    return reader


@cache
def _table(file: str) -> dict[str, list[str]]:
    lines = nltk_data.read(nltk_data.WORDNET, file).decode().splitlines()
    return {key: values for key, *values in map(str.split, lines)}


def _uses(lemma: Any) -> int:
    # NLTK's `count` searches the file at every call.
    return int(_table("cntlist.rev").get(lemma.key(), ["0"])[-1])


@cache
def _sense(word: str, part: str) -> Any:
    """The word's lemma in its dominant sense, or None if it is ambiguous."""
    lemmas = [lemma for lemma in _wordnet().lemmas(word, part) if lemma.name() == word]
    uses = list(map(_uses, lemmas))
    is_clear = len(lemmas) == 1 or (sum(uses) > 2 and uses[0] >= DOMINANCE * sum(uses))
    return lemmas[0] if is_clear else None


def _common_names(synsets: list[Any], part: str) -> list[str]:
    """Single words in common use whose dominant sense is one of these. NLTK's order varies."""
    return sorted(
        name
        for synset in synsets
        for lemma in synset.lemmas()
        if re.fullmatch("[a-z]{3,}", name := lemma.name()) and _uses(lemma) >= 3
        if (sense := _sense(name, part)) and sense.synset() == synset
    )


@cache
def synonyms(word: str, part: str) -> list[str]:
    sense = _sense(word, part)
    names = _common_names([sense.synset()], part) if sense and _uses(sense) else []
    return [name for name in names if name != word]


@cache
def antonyms(word: str, part: str) -> list[str]:
    sense = _sense(word, part)
    names = sorted(other.name() for other in sense.antonyms() if _uses(other)) if sense else []
    return [name for name in names if name.isalpha()]


def _concrete_sense(noun: str) -> Any:
    sense = _sense(noun, "n")
    return sense.synset() if sense and sense.synset().lexname() in _CONCRETE else None


@cache
def hypernyms(noun: str) -> list[str]:
    synset = _concrete_sense(noun)
    above = {s.name() for path in synset.hypernym_paths() for s in path[:-1]} if synset else ()
    return [word for name, word in word_lists.GENERAL_NOUNS.items() if name in above]


@cache
def related_nouns(noun: str) -> list[str]:
    """Siblings, and the next more general nouns."""
    if not (synset := _concrete_sense(noun)):
        return []
    parents = [s for s in synset.hypernyms() if len(s.hyponyms()) < 40]  # others are too broad
    family = [*parents, *(s for p in parents for s in p.hyponyms())]
    return _common_names([s for s in family if s != synset], "n")


def is_animate(noun: str) -> bool:
    return noun in word_lists.PEOPLE or not {"person", "animal"}.isdisjoint(hypernyms(noun))


@cache
def base_verb(form: str) -> str | None:
    if irregular := _table("verb.exc").get(form):
        return "feed" if form == "feed" else irregular[0]
    return _wordnet().morphy(form, "v")


@cache
def singular(noun: str) -> str | None:
    """The noun whose plural this is, unless the plural is a word of its own, as "glasses" is."""
    if irregular := [one for one, many in word_lists.PLURALS.items() if many == noun]:
        return irregular[0]
    base = _wordnet().morphy(noun, "n")
    return base if base and plural(base) == noun else None


def plural(noun: str) -> str:
    if noun in word_lists.PLURALS:
        return word_lists.PLURALS[noun]
    if noun.endswith("man") and noun != "human":
        return f"{noun[:-2]}en"
    if re.search("[^aeiou]y$", noun):
        return f"{noun[:-1]}ies"
    return noun + ("es" if noun.endswith(("s", "x", "ch", "sh")) else "s")


@cache
def is_common(word: str) -> bool:
    """Whether WordNet has the word without a capital."""
    names = (name for synset in _wordnet().synsets(word) for name in synset.lemma_names())
    return any(name.islower() and name[:4] == word[:4] for name in names)
