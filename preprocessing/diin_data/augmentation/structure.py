"""Rules that reorder or drop parts of a sentence, or put it inside another."""

import re

from diin_data.augmentation import lexicon, word_lists
from diin_data.augmentation.sentences import (
    CONTRADICTION,
    ENTAILMENT,
    NEUTRAL,
    NOUN_PHRASE,
    Block,
    Example,
    RuleOutput,
    TaggedSentence,
    compose,
)

_TRANSITIVE = re.compile(rf"({NOUN_PHRASE})(VG?)((?=[DC]){NOUN_PHRASE})(?:I{NOUN_PHRASE})*\.")
_TWO_SUBJECTS = re.compile(r"(DJ*N+|P+)&(DJ*N+|P+)[VG]")
_FINAL_PHRASE = re.compile(rf"(?<=[NG])I{NOUN_PHRASE}\.")
# Verbs that are incomplete without their place, and nouns of idioms such as "in fact".
_NEEDS_PLACE = re.compile(r"\b(?:put|plac|set|keep|kept|look|li[ve]|lay|lying|lean|spen|get|has)")
_IDIOMS = ("fact", "general", "time", "times", "order", "mind", "common", "front", "hand", "hands")


def _transitive(s: TaggedSentence) -> tuple[re.Match[str], str] | None:
    """Subject, verb and object, and the verb's base form."""
    if not s.is_plain or not (match := _TRANSITIVE.fullmatch(s.shape)) or "PRP$" in s.tags:
        return None
    following = s.words[match.end(3)]
    if following != "." and following not in word_lists.PLACE_PREPOSITIONS:
        return None  # the phrase belongs to the object
    if match[2] == "VG" and s.words[match.start(2)] not in ("is", "are", "was", "were"):
        return None
    verb = lexicon.base_verb(s.words[match.end(2) - 1])
    return (match, verb) if verb and "another" not in s.words else None


def _is_plural(s: TaggedSentence, end: int) -> bool:
    return s.tags[end - 1] in ("NNS", "NNPS")


def _is_animate(s: TaggedSentence, end: int) -> bool:
    noun = lexicon.singular(s.words[end - 1]) if _is_plural(s, end) else s.words[end - 1]
    return lexicon.is_animate(noun or "")


def exchanged(example: Example, block: Block) -> RuleOutput:
    s = block.either(example)
    if (match := _TWO_SUBJECTS.match(s.shape)) and s.words[match.end(1)] == "and":
        if "PRP$" in s.tags[: match.end()] or "another" in s.words:
            return None
        both = f"{s.part(*match.span(2))} and {s.part(*match.span(1))}"
        return block.any_order(s.text, s.replaced(0, match.end(2), both), ENTAILMENT)
    if not (found := _transitive(s)):
        return None
    match, verb = found
    ends = match.end(1), match.end(3)
    if _is_plural(s, ends[0]) != _is_plural(s, ends[1]) or s.shape[0] not in "DC":
        return None
    is_one_way = verb in word_lists.PARTICIPLES
    if verb == "be" or not (is_one_way or all(_is_animate(s, end) for end in ends)):
        return None
    text = compose(*(s.part(*match.span(group)) for group in (3, 2, 1)), s.part(ends[1]))
    return s.text, text, CONTRADICTION if is_one_way else None


def passive(example: Example, block: Block) -> RuleOutput:
    s = block.either(example)
    if not (found := _transitive(s)) or found[1] not in word_lists.PARTICIPLES:
        return None
    match, verb = found
    # With the roles exchanged too, so that a passive does not give the label away.
    agent, patient = (3, 1) if (is_exchanged := block.rng.random() < 0.35) else (1, 3)
    forms = ("was", "were") if s.tags[match.start(2)] == "VBD" else ("is", "are")
    text = compose(
        s.part(*match.span(patient)),
        forms[_is_plural(s, match.end(patient))],
        "being" if match[2] == "VG" else "",
        f"{word_lists.PARTICIPLES[verb]} by {s.part(*match.span(agent))}",
        s.part(match.end(3)),
    )
    if s.shape[0] not in "DCP":
        return None
    if is_exchanged:
        return s.text, text, CONTRADICTION
    return block.any_order(s.text, text, ENTAILMENT)


def final_detail(s: TaggedSentence) -> int | None:
    """Where a last phrase of place or time starts, if the sentence is complete without it."""
    if not s.is_plain or not (match := _FINAL_PHRASE.search(s.shape)):
        return None
    at = match.start()
    is_place = s.words[at] in word_lists.PLACE_PREPOSITIONS and s.words[-2] not in _IDIOMS
    is_complete = "G" in s.shape[:at] or 0 < s.verb < at and s.tags[s.verb] == "VBZ"
    is_complete &= s.words[at - 1] not in ("front", "part", "place", "role", "interest", "turns")
    return at if is_place and is_complete and not _NEEDS_PLACE.search(s.text) else None


def dropped(example: Example, block: Block) -> RuleOutput:
    s = block.either(example)
    last = len(s.words) - 1
    spans = [
        (at, at + 1)
        for at in (match.start() for match in re.finditer("(?<=[DC])J(?=N)", s.shape))
        if s.is_plain and s.words[at] in word_lists.PLAIN_ADJECTIVES
        if s.words[at + 1] not in (*_IDIOMS, "bit", "way", "number", "amount", "deal")
    ]
    if at := final_detail(s):
        spans.append((at, last))
    # A second clause, after a complete first one without a negation.
    if clause := re.match(r"[^VWn,]+V[^VWn,]*[NPGJ](?=,?[W&][DOP][^V,]*V)", s.shape):
        link = s.words[clause.end() : clause.end() + 2]
        if not {"while", "because", "but", "although"}.isdisjoint(link):
            spans.append((clause.end(), last))
    return block.one_way(s.text, s.replaced(*block.rng.choice(spans), "")) if spans else None


def identity(example: Example, block: Block) -> RuleOutput:
    text = block.either(example).text
    return text, text, ENTAILMENT


def embedded(example: Example, block: Block) -> RuleOutput:
    """The hypothesis stands in the premise word for word, and the words around it decide."""
    s, rng = block.either(example), block.rng
    if not s.verb or "MD" in s.tags or s.words[0] in ("maybe", "perhaps"):
        return None
    label = rng.choice((ENTAILMENT, ENTAILMENT, NEUTRAL, NEUTRAL, NEUTRAL, CONTRADICTION))
    frame = rng.choice(word_lists.FRAMES[label]).replace("WHO", rng.choice(word_lists.SPEAKERS))
    return compose(frame.format(s.part(0, len(s.words) - 1)), "."), s.text, label
