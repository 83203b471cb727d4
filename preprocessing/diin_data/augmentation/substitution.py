"""Rules that change one word."""

from collections.abc import Callable, Sequence
from random import Random

from diin_data.augmentation import lexicon, word_lists
from diin_data.augmentation.sentences import (
    CONTRADICTION,
    ENTAILMENT,
    Block,
    Example,
    RuleOutput,
    TaggedSentence,
)

Edit = tuple[int, str]  # a position, and the word to put there
Options = Callable[[TaggedSentence, int], Sequence[str]]
_PARTS = {"J": "a", "R": "r"}
# Captions use these so often that they would crowd out the other words.
_FREQUENT = "man woman men women boy girl boys girls lady sitting standing old young".split()


def _edit(s: TaggedSentence, options: Options, rng: Random) -> Edit | None:
    """Replaces a word that occurs once with one that is absent; else the meaning may not change."""
    found = [(at, new) for at in range(len(s.words) - 1) if (new := options(s, at))]
    if not found:
        return None
    at, words = rng.choice(found)
    word = rng.choice(words)
    return (at, word) if s.words.count(s.words[at]) == 1 and word.lower() not in s.words else None


def _nouns(
    s: TaggedSentence, at: int, related: Callable[[str], Sequence[str] | None]
) -> Sequence[str]:
    """Related nouns in the same number. Parts of compounds, as in "hot dog", stay."""
    if s.shape[at] != "N" or s.shape[at + 1] in "NP" or s.shape[at - 1] in "NP":
        return ()
    if s.words[at + 1] == "of" or s.words[at - 1] == "hot":
        return ()
    if s.tags[at] == "NN":
        return related(s.words[at]) or ()
    noun = lexicon.singular(s.words[at])
    return [lexicon.plural(other) for other in (noun and related(noun)) or ()]


def _has_determiner(s: TaggedSentence, at: int) -> bool:
    """Whether any countable noun fits here."""
    return s.tags[at] == "NNS" or s.shape[:at].rstrip("J").endswith("D")


def _siblings(s: TaggedSentence, at: int) -> Sequence[str]:
    word = s.words[at]
    if s.tokens[at] in word_lists.SIBLING_NAMES:
        is_alone = "P" not in (s.shape[at - 1], s.shape[at + 1])
        return word_lists.SIBLING_NAMES[s.tokens[at]] if is_alone else ()
    if word in word_lists.ORDINALS:
        return word_lists.ORDINALS[word] if s.shape[at - 1 : at + 2] == "DJN" else ()
    if word in word_lists.COLOURS:
        is_idiom = s.shape[at] == "P" or not word_lists.PEOPLE.isdisjoint(s.words[at + 1 : at + 2])
        return () if is_idiom else word_lists.COLOURS[word]
    if not word_lists.GENDERED.isdisjoint(s.words) and lexicon.is_animate(word):
        return ()  # "A woman on his bike"
    return _nouns(s, at, word_lists.SIBLING_NOUNS.get)


def _opposites(s: TaggedSentence, at: int) -> Sequence[str]:
    is_fixed = s.shape[at] in "PN" or s.words[at + 1] in ("school", "dog", "dogs", "of", "up")
    is_fixed |= s.words[at - 1] in ("year", "years") or s.words[at + 1] == "down"
    if s.words[at] == "old" and s.shape[at + 1] in "JNP":  # no "young building"
        is_fixed |= not lexicon.is_animate(lexicon.singular(s.words[at + 1]) or s.words[at + 1])
    return () if is_fixed else word_lists.OPPOSITES.get(s.words[at], ())


def _wordnet_antonyms(s: TaggedSentence, at: int) -> Sequence[str]:
    if s.words[at] in word_lists.NOT_NEGATABLE or s.words[at] in word_lists.COLOURS:
        return ()
    if s.shape[at] == "J" or s.words[at].endswith("ly"):
        return lexicon.antonyms(s.words[at], _PARTS.get(s.shape[at], "r"))
    return _nouns(s, at, lambda noun: lexicon.antonyms(noun, "n"))


def _listed_synonyms(s: TaggedSentence, at: int) -> Sequence[str]:
    if s.words[at] in ("little", "present", "film") or "P" in s.shape[at : at + 2]:
        return ()  # ambiguous words serve as replacements, but are never replaced
    is_compound = s.shape[at] == "N" and "N" in (s.shape[at - 1], s.shape[at + 1])
    is_predicate = s.words[at] in ("small", "happy") and (s.shape[at + 1] == "N") == (
        s.words[at] == "happy"
    )  # neither "is little" nor "a glad man"
    return () if is_compound or is_predicate else word_lists.SYNONYMS.get(s.words[at], ())


def _wordnet_synonyms(s: TaggedSentence, at: int) -> Sequence[str]:
    if s.shape[at] == "J" or (s.shape[at] == "R" and s.words[at].endswith("ly")):
        return lexicon.synonyms(s.words[at], _PARTS[s.shape[at]])
    return _nouns(s, at, lambda noun: lexicon.synonyms(noun, "n"))


def _changed(s: TaggedSentence, edit: Edit) -> str:
    return s.replaced(edit[0], edit[0] + 1, edit[1])


def exclusive_edit(s: TaggedSentence, rng: Random) -> Edit | None:
    return _edit(s, lambda s, at: _opposites(s, at) or _siblings(s, at), rng)


def sibling(example: Example, block: Block) -> RuleOutput:
    s = block.either(example)
    if not (edit := _edit(s, _siblings, block.rng)):
        return None
    if edit[1] in _FREQUENT and block.rng.random() < 0.7:
        return None
    # What is said of France may hold for Spain too, but what is in France is not in Spain.
    is_open = edit[1][0].isupper() and s.words[edit[0] - 1] not in ("in", "on", "from")
    label = CONTRADICTION if s.is_plain and not is_open else None
    return block.any_order(s.text, _changed(s, edit), label)


def antonym(example: Example, block: Block) -> RuleOutput:
    s = block.either(example)
    if edit := _edit(s, _opposites, block.rng):
        if edit[1] in _FREQUENT and block.rng.random() < 0.6:
            return None
        is_certain = s.is_plain and (s.verb > 0 or not example.is_prose)
        return block.any_order(s.text, _changed(s, edit), CONTRADICTION if is_certain else None)
    edit = _edit(s, _wordnet_antonyms, block.rng) if example.is_prose else None
    return block.any_order(s.text, _changed(s, edit), None) if edit else None


def synonym(example: Example, block: Block) -> RuleOutput:
    s = block.either(example)
    if edit := _edit(s, _listed_synonyms, block.rng):
        if edit[1] in _FREQUENT and block.rng.random() < 0.6:
            return None
        return block.any_order(s.text, _changed(s, edit), ENTAILMENT)
    edit = _edit(s, _wordnet_synonyms, block.rng)
    return block.any_order(s.text, _changed(s, edit), None) if edit else None


def _noun_edit(s: TaggedSentence, related: Callable[[str], list[str]], rng: Random) -> Edit | None:
    edit = _edit(s, lambda s, at: _nouns(s, at, related), rng)
    return edit if edit and _has_determiner(s, edit[0]) else None


def hypernym(example: Example, block: Block) -> RuleOutput:
    s = block.either(example)
    if not s.is_plain or not (edit := _noun_edit(s, lexicon.hypernyms, block.rng)):
        return None
    # These would crowd out the rest, and "his" or "her" would tell who is meant.
    if edit[1] in ("person", "people") and (block.rng.random() < 0.6 or "PRP$" in s.tags):
        return None
    if s.tags[edit[0]] == "NNS" and example.is_prose:
        return s.text, _changed(s, edit), None  # "Dogs bark" does not entail "Animals bark"
    return block.one_way(s.text, _changed(s, edit))


def related_noun(example: Example, block: Block) -> RuleOutput:
    s = block.either(example)
    edit = _noun_edit(s, lexicon.related_nouns, block.rng)
    return block.any_order(s.text, _changed(s, edit), None) if edit else None


def changed_hypothesis(example: Example, block: Block) -> RuleOutput:
    """The same edits where the sentences differ in other ways too."""
    premise, s, label = example
    if block.rng.random() < 0.3:
        edit = _edit(s, _listed_synonyms, block.rng)
        return (premise.text, _changed(s, edit), label) if edit else None
    if label != ENTAILMENT or not (edit := exclusive_edit(s, block.rng)):
        return None
    if edit[1].lower() in premise.words or (edit[1] in _FREQUENT and block.rng.random() < 0.7):
        return None
    is_stated = s.words[edit[0]] in premise.words and premise.is_plain and s.is_plain
    is_certain = is_stated and not example.is_prose and edit[1].islower()
    return premise.text, _changed(s, edit), CONTRADICTION if is_certain else None
