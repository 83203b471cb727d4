"""Related words and inflections from WordNet, for a word's dominant sense only."""

import re
from functools import cache

from diin_data.augmentation import word_lists
from diin_data.text import wordnet

DOMINANCE = 0.75  # a sense's least share of its word's uses in WordNet's tagged corpus
_CONCRETE = (5, 6, 13, 18, 20)  # WordNet's topics of animals, artifacts, food, people and plants


@cache
def _sense(word: str, part: str) -> int | None:
    """The word's dominant synset, or None if it is ambiguous."""
    # Through its base forms, so that a plural such as "eggs" counts twice, and so as ambiguous.
    forms = dict.fromkeys(wordnet.part_of_speech(part).base_forms(word))
    found = (sense for form in forms for sense in wordnet.senses(form, part))
    senses = [sense for sense in found if word in wordnet.synset(sense).names]
    uses = [wordnet.uses(word, sense) for sense in senses]
    is_clear = len(senses) == 1 or (sum(uses) > 2 and uses[0] >= DOMINANCE * sum(uses))
    return senses[0] if is_clear else None


def _common_names(synsets: list[int], part: str) -> list[str]:
    """Single words in common use whose dominant sense is one of these."""
    return sorted(
        name
        for synset in synsets
        for name in wordnet.synset(synset).names
        if re.fullmatch("[a-z]{3,}", name) and wordnet.uses(name, synset) >= 3
        if _sense(name, part) == synset
    )


@cache
def synonyms(word: str, part: str) -> list[str]:
    sense = _sense(word, part)
    names = _common_names([sense], part) if sense and wordnet.uses(word, sense) else []
    return [name for name in names if name != word]


@cache
def antonyms(word: str, part: str) -> list[str]:
    found = wordnet.antonyms(word, sense) if (sense := _sense(word, part)) else []
    return sorted(name for name, synset in found if name.isalpha() and wordnet.uses(name, synset))


def _concrete_sense(noun: str) -> int | None:
    sense = _sense(noun, "n")
    return sense if sense and wordnet.synset(sense).topic in _CONCRETE else None


def _ancestors(number: int) -> set[int]:
    synset = wordnet.synset(number)
    parents = {*synset.hypernyms, *synset.pointers.get("@i", ())}  # also those of an instance
    return parents.union(*map(_ancestors, parents))


@cache
def hypernyms(noun: str) -> list[str]:
    above = _ancestors(sense) if (sense := _concrete_sense(noun)) else ()
    general = (name for name in word_lists.GENERAL_NOUNS if wordnet.senses(name, "n")[0] in above)
    return [name.replace("_", " ") for name in general]


@cache
def related_nouns(noun: str) -> list[str]:
    """Siblings, and the next more general nouns."""
    if not (sense := _concrete_sense(noun)):
        return []
    families = ([p, *wordnet.synset(p).pointers["~"]] for p in wordnet.synset(sense).hypernyms)
    # A larger family is too broad.
    return _common_names([s for f in families if len(f) <= 40 for s in f if s != sense], "n")


def is_animate(noun: str) -> bool:
    return noun in word_lists.PEOPLE or not {"person", "animal"}.isdisjoint(hypernyms(noun))


@cache
def base_verb(form: str) -> str | None:
    verbs = wordnet.part_of_speech("v")
    if irregular := verbs.irregular.get(form):
        return "feed" if form == "feed" else irregular[0]
    return next(iter(verbs.base_forms(form)), None)


@cache
def singular(noun: str) -> str | None:
    """The noun whose plural this is, unless the plural is a word of its own, as "glasses" is."""
    if irregular := [one for one, many in word_lists.PLURALS.items() if many == noun]:
        return irregular[0]
    base = next(iter(wordnet.part_of_speech("n").base_forms(noun)), None)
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
    return any(name.islower() and name[:4] == word[:4] for name in wordnet.synonyms(word))
