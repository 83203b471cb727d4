"""Rules that turn a supported claim into a true or a false one.

An edit is made to the claim, to the source, to both or to neither. The claim is false in the first
two cases and true in the others, so that neither text alone tells the label.
"""

import re
from collections.abc import Callable, Iterator, Mapping
from itertools import accumulate, islice
from random import Random

from recipes.claims import phrases, values
from recipes.claims.example import (
    CONTRADICTION,
    ENTAILMENT,
    NEUTRAL,
    NOT_ENTAILMENT,
    Example,
)
from recipes.claims.passages import Passage, passage_from
from recipes.claims.restating import (
    NAME,
    inside,
    restated,
    reworded,
    shortened,
    subject_and_rest,
    tagged,
    without_brackets,
)

Made = tuple[str, str, str] | None  # source, claim and label; None where a rule does not apply
Rule = Callable[[Passage, Passage, Random], Made]  # the second passage is about something else

_OPPOSED = phrases.any_of(phrases.OPPOSITES)
_HEDGED = phrases.any_of([phrase for row in phrases.HEDGES for phrase in row[:1]])
_VAGUE = re.compile(r"(?:than|over|under|about|around|least|most|nearly|to|almost|ly|some|and) $")
_LISTED = re.compile(rf"\0(?:, {NAME})*,? (?:(?:and|or|&) )?(?:the )?\0")
_PER_PASSAGE = 2  # tagging a passage costs more than editing it


def _replaced(text: str, changes: Mapping[str, str]) -> str:
    return phrases.any_of(list(changes)).sub(lambda found: changes[found[0]], text)


def _edited(passage: Passage, changes: Mapping[str, str], label: str, rng: Random) -> Made:
    source, claim = _replaced(passage.text, changes), _replaced(passage.claim, changes)
    evidence = " ".join(passage.sentences[at] for at in passage.evidence)
    if claim == passage.claim or _replaced(evidence, changes) == evidence:
        return None
    return _crossed((passage.text, source), (passage.claim, claim), label, rng)


def _crossed(sources: tuple[str, str], claims: tuple[str, str], label: str, rng: Random) -> Made:
    """Each source supports the claim in its own position, and not the other."""
    source, claim = rng.random() < 0.35, rng.random() < 0.5
    claim = claim if source == claim or rng.random() < 0.9 else source
    return sources[source], claims[claim], ENTAILMENT if source == claim else label


def _exact_values(text: str) -> list[str]:
    found = values.VALUE.finditer(text)
    return [value[0] for value in found if not _VAGUE.search(text[: value.start()])]


def _names(text: str) -> list[str]:
    proper = {token.start() for token, tag in tagged(text) if tag.startswith("NNP")}
    names = (name[0] for name in re.finditer(NAME, text) if name.start() in proper)
    return [
        name for name in dict.fromkeys(names) if not values.VALUE.search(name) and name != "May"
    ]


def _are_distinct(a: str, b: str, text: str) -> bool:
    """Not two forms of one name, nor two items of one list."""
    is_listed = _LISTED.search(without_brackets(text).replace(a, "\0").replace(b, "\0"))
    return not is_listed and set(a.split()).isdisjoint(b.split())


def changed_value(passage: Passage, other: Passage, rng: Random) -> Made:
    if not (found := _exact_values(passage.claim)):
        return None
    old = rng.choice([v for v in found if values.kind(v) != "year"] or found)
    if values.kind(old) == "year" and rng.random() < 0.6:  # years would crowd out the rest
        return None
    return _edited(passage, {old: values.changed(old, rng)}, CONTRADICTION, rng)


def misplaced_value(passage: Passage, other: Passage, rng: Random) -> Made:
    pairs = [
        (old, new)
        for old in _exact_values(passage.claim)
        for new in _exact_values(passage.text)
        if values.kind(old) == values.kind(new) and _are_distinct(old, new, passage.text)
    ]
    if not pairs:
        return None
    old, new = rng.choice(pairs)
    return _edited(passage, {old: new, new: old}, CONTRADICTION, rng)


def compared_value(passage: Passage, other: Passage, rng: Random) -> Made:
    for value in _exact_values(passage.claim):
        before = "in " if values.kind(value) == "year" else ""
        place = re.search(rf"(?<!the )(?<![A-Z]\w\w )\b{before}{re.escape(value)}\b", passage.claim)
        is_count = before or re.search(rf" [a-z]+ {re.escape(value)} [a-z]+s\b", passage.claim)
        if place and is_count and (bounds := values.bounds(value, rng)):
            is_false = rng.random() < 0.5
            claim = passage.claim[: place.start()] + bounds[is_false] + passage.claim[place.end() :]
            return passage.text, claim, CONTRADICTION if is_false else ENTAILMENT
    return None


def swapped_names(passage: Passage, other: Passage, rng: Random) -> Made:
    if len(names := _names(passage.claim)) < 2:
        return None
    a, b = rng.sample(names, 2)
    if not _are_distinct(a, b, passage.text) or re.search("known as|called|married", passage.claim):
        return None
    return _edited(passage, {a: b, b: a}, CONTRADICTION, rng)


def misplaced_name(passage: Passage, other: Passage, rng: Random) -> Made:
    names = _names(passage.claim)
    others = [name for name in _names(without_brackets(passage.text)) if name not in passage.claim]
    if not names or not others:
        return None
    a = rng.choice(names)
    b = min(others, key=lambda name: (abs(name.count(" ") - a.count(" ")), rng.random()))
    is_distinct = _are_distinct(a, b, passage.text)
    return _edited(passage, {a: b, b: a}, NOT_ENTAILMENT, rng) if is_distinct else None


def invented_name(passage: Passage, other: Passage, rng: Random) -> Made:
    names, others = _names(passage.claim), _names(other.text)
    if not names or not (others := [name for name in others if name not in passage.text]):
        return None
    old = rng.choice(names)
    new = min(others, key=lambda name: (abs(name.count(" ") - old.count(" ")), rng.random()))
    return _edited(passage, {old: new}, NOT_ENTAILMENT, rng)


def changed_noun(passage: Passage, other: Passage, rng: Random) -> Made:
    tag = rng.choice(("NN", "NN", "NNS", "VBD"))
    old, new = (
        [
            token[0]
            for token, own in tagged(text)
            if own == tag and re.fullmatch("[a-z]{5,}", token[0])
        ]
        for text in (passage.claim, rng.choice((passage, other)).text)
    )
    if not old or not (new := [word for word in new if word not in passage.claim]):
        return None
    a, b = rng.choice(old), rng.choice(new)
    is_distinct = _are_distinct(a, b, passage.text)
    return _edited(passage, {a: b, b: a}, NOT_ENTAILMENT, rng) if is_distinct else None


def opposite(passage: Passage, other: Passage, rng: Random) -> Made:
    if not (found := [word for word in _OPPOSED.findall(passage.claim) if word != "with"]):
        return None
    old = rng.choice(found)
    new = rng.choice(phrases.OPPOSITES[old])
    return None if new in passage.text else _edited(passage, {old: new}, CONTRADICTION, rng)


def negated(passage: Passage, other: Passage, rng: Random) -> Made:
    verb = re.search(r"\b(is|was|are|were|will|can)( not)? ([a-z]+ \w+)", passage.claim)
    if not verb or re.match("also|still|both|only|never|no ", verb[3]):
        return None
    new = f"{verb[1]}{'' if verb[2] else ' not'} {verb[3]}"
    return _edited(passage, {verb[0]: new}, CONTRADICTION, rng)


def wrong_subject(passage: Passage, other: Passage, rng: Random) -> Made:
    """What one sentence says of its subject, said of another's."""
    parts = subject_and_rest(passage.claim)
    found = (subject_and_rest(without_brackets(sentence)) for sentence in passage.sentences)
    subjects = [
        s[0] for s in found if s and len(s[0]) > 5 and not s[0].startswith(("This", "The "))
    ]
    if not parts or len(parts[0]) <= 5 or parts[0].startswith(("This", "The ")):
        return None
    own = set(parts[0].replace("'s", "").split())
    if not (subjects := [s for s in subjects if own.isdisjoint(s.replace("'s", "").split())]):
        return None
    if rng.random() < 0.4:
        return passage.text, passage.claim, ENTAILMENT
    return passage.text, f"{rng.choice(subjects)} {parts[1]}", NOT_ENTAILMENT


def hedged(passage: Passage, other: Passage, rng: Random) -> Made:
    """The weaker phrase follows from the stronger, and not the other way round."""
    weak = _HEDGED.search(passage.claim)
    if not weak or re.search(r"\b(?:not|no|if|the|as|how|so) $", passage.claim[: weak.start()]):
        return None
    strong = rng.choice(next(row for row in phrases.HEDGES if row[0] == weak[0])[1:])
    source, claim = (_replaced(text, {weak[0]: strong}) for text in (passage.text, passage.claim))
    if source == passage.text:
        return None
    overstated = (passage.text, claim, NOT_ENTAILMENT)
    supported = rng.choice([(source, claim), (passage.text, passage.claim)])
    return overstated if rng.random() < 0.55 else (*supported, ENTAILMENT)


def missing_detail(passage: Passage, other: Passage, rng: Random) -> Made:
    """The source loses a part that the claim keeps."""
    at = rng.choice(passage.evidence)
    shorter = shortened(passage.sentences[at], rng, chance=0.4)
    source = " ".join([*passage.sentences[:at], shorter, *passage.sentences[at + 1 :]])
    lost = _content(passage.claim) & _content(passage.text) - _content(source)
    if len(lost) < 2 and not any(word[0].isdigit() for word in lost):
        return None
    if rng.random() < 0.35:
        return passage.text, passage.claim, ENTAILMENT
    return source, passage.claim, NEUTRAL


def invented_detail(passage: Passage, other: Passage, rng: Random) -> Made:
    borrowed = re.findall(rf" ((?:in|at|with|near|for) (?:the )?{NAME}|in \d{{4}})[,.]", other.text)
    detail = rng.choice(borrowed * 12 + phrases.listed(phrases.DETAILS))
    at = passage.evidence[-1]
    if _content(detail) & _content(passage.text) or not passage.sentences[at].endswith("."):
        return None
    ending = f"{'' if detail[0] == ',' else ' '}{detail}."
    claim = passage.claim[:-1] + ending
    if rng.random() < 0.5:
        return passage.text, claim, NEUTRAL
    if passage.claim.split()[-1] != passage.sentences[at].split()[-1]:
        return None
    sentences = list(passage.sentences)
    sentences[at] = sentences[at][:-1] + ending
    return " ".join(sentences), claim, ENTAILMENT


def missing_evidence(passage: Passage, other: Passage, rng: Random) -> Made:
    gone = rng.choice(passage.evidence)
    source = " ".join(text for at, text in enumerate(passage.sentences) if at != gone)
    if not source or len(_content(passage.claim) - _content(source)) < 3:
        return None
    if rng.random() < 0.35:
        return passage.text, passage.claim, ENTAILMENT
    return source, passage.claim, NEUTRAL


def unrelated(passage: Passage, other: Passage, rng: Random) -> Made:
    if rng.random() < 0.3:
        both = rng.sample([passage.text, other.sentences[0]], 2)
        return " ".join(both), passage.claim, ENTAILMENT
    return other.text, passage.claim, NEUTRAL


def reply(passage: Passage, other: Passage, rng: Random) -> Made:
    """A turn in a conversation, which may add something of the speaker's own."""
    source = passage.sentences[passage.evidence[0]]
    fact = inside(restated(source, rng)).rstrip(".")
    opener, remark = (rng.choice(phrases.listed(t)) for t in (phrases.OPENERS, phrases.REMARKS))
    forms = [
        (f"{opener} {fact}.", ENTAILMENT),
        (rng.choice((f"{opener} {fact}", f"Did you know that {fact}?", f"{fact}!")), ENTAILMENT),
        (f"{opener} {fact}, {rng.choice(('and ', 'but ', ''))}{remark}.", NEUTRAL),
        (rng.choice((f"{remark}, {fact}.", f"{opener} {remark}.")), NEUTRAL),
    ]
    return source, *rng.choice(forms)


def _content(text: str) -> set[str]:
    return set(re.findall(r"[a-z]{5,}|\d+|\b[A-Z]\w{3,}", text))


SHARES: dict[Rule, int] = {
    changed_value: 15,
    misplaced_value: 9,
    compared_value: 5,
    swapped_names: 8,
    misplaced_name: 8,
    invented_name: 6,
    changed_noun: 6,
    opposite: 5,
    negated: 2,
    wrong_subject: 3,
    hedged: 4,
    missing_detail: 10,
    invented_detail: 5,
    missing_evidence: 6,
    unrelated: 3,
    reply: 6,
}


def claims_by_rule(paragraphs: list[list[str]], rng: Random) -> Iterator[Example]:
    """Without end. Each passage goes to the rules that are furthest behind their shares."""
    counts = dict.fromkeys(SHARES, 0)
    weights = list(accumulate(min(len(paragraph), 3) for paragraph in paragraphs))
    while True:
        own, other = rng.choices(paragraphs, cum_weights=weights, k=2)
        if own is other or not (passage := passage_from(own, rng)):
            continue
        rules = sorted(SHARES, key=lambda rule: counts[rule] / SHARES[rule])
        tries = ((rule, rule(passage, Passage(other[:2], "", []), rng)) for rule in rules)
        for rule, (source, claim, label) in islice(((r, m) for r, m in tries if m), _PER_PASSAGE):
            counts[rule] += 1
            yield Example(source, reworded(claim, rng), label, rule.__name__)
