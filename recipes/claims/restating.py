"""Claims that follow from a sentence: parts of it, turned round and reworded."""

import re
from collections.abc import Callable
from functools import lru_cache
from random import Random

from diin_data.text.tagger import english_tagger
from recipes.claims import phrases, values

_WORD = r"[A-ZÀ-Þ](?:[\w-]+|\.)"
NAME = rf"{_WORD}(?: (?:(?:of|de|van|von|the) )?{_WORD})*"
_TOKEN = re.compile(r"\w+(?:[.,'-]\w+)*|\S")
# Under these, a sentence with less in it can say more.
_SCOPE = re.compile(
    r"(?i)\b(?:no|not|never|nor|only|all|every|any|if|unless|without|first|last|most|least|few|or"
    r"|than|except|until|second|third|\w{3,}est|between|both|whether|denied|refused|failed)\b|n't"
)
_PARAPHRASED = phrases.any_of(phrases.PARAPHRASES)
_AUXILIARIES = ("is", "was", "are", "were", "has", "have", "had")
_OPENING = re.compile(
    r"((?:In|On|At|During|After|Since|From|By|Following) [^,]{3,45}(?:, \d{4})?), "
)
_ASIDE = re.compile(
    r", (?:which|who|where|whose|also known as|including) [^,]+(?:,(?= [a-z])|(?=\.$))"
)
_APPOSITIVE = re.compile(rf"({NAME}), ((?:an?|the) [^,]+),(?= [a-z])")
_CLAUSE_END = re.compile(
    r";|, (?=and |but |while |although |where |which |\w+ing )| (?=and (?:was|is|has) )"
)
_MODIFIER = re.compile(r" (?:in|on|at|during|after|with|near|since|for|under|when|because|from) ")


@lru_cache(maxsize=4096)
def tagged(text: str) -> list[tuple[re.Match[str], str]]:
    tokens = list(_TOKEN.finditer(text))
    return list(zip(tokens, english_tagger()([tuple(t[0] for t in tokens)])[0], strict=True))


def finite_verbs(text: str) -> list[re.Match[str]]:
    return [token for token, tag in tagged(text) if tag in ("VBZ", "VBP", "VBD", "MD")]


def subject_and_rest(text: str) -> tuple[str, str] | None:
    """For a sentence that opens with a short subject."""
    verbs = finite_verbs(text)
    if not verbs or not verbs[0].start() or tagged(text)[0][1] in ("IN", "RB", "VBG", "VBN", "EX"):
        return None
    subject = text[: verbs[0].start()].strip()
    is_simple = re.fullmatch(r"[\w .'-]{2,50}", subject) and not re.search(" (?:who|that)", subject)
    return (subject, text[verbs[0].start() :]) if is_simple else None


def inside(text: str) -> str:
    """The text as it would stand in the middle of a sentence."""
    is_name = any(tag.startswith("NNP") for _, tag in tagged(text)[:1]) or re.match(
        r"I\b|.[A-Z]", text
    )
    return text if is_name else text[:1].lower() + text[1:]


def capitalised(text: str) -> str:
    return text[:1].upper() + text[1:]


def without_brackets(text: str) -> str:
    return re.sub(r" ?\([^()]*\)", "", text)


def _without_aside(text: str, rng: Random) -> str:
    shorter = _APPOSITIVE.sub(r"\1", _ASIDE.sub("", text, count=1), count=1)
    return shorter if finite_verbs(shorter) else text


def _without_opening(text: str, rng: Random) -> str:
    opening = _OPENING.match(text)
    rest = capitalised(text[opening.end() :]) if opening else ""
    return rest if rest and subject_and_rest(rest) else text


def _cut_at(pattern: re.Pattern[str], text: str, rng: Random) -> str:
    verbs = finite_verbs(text)
    ends = {token.end() for token, tag in tagged(text) if tag.startswith(("NN", "CD"))}
    cuts = [cut.start() for cut in pattern.finditer(text) if cut.start() in ends]
    cuts = [cut for cut in cuts if verbs and cut > verbs[0].end() + 10]
    kept = text[: rng.choice(cuts)] if cuts else ""
    is_whole = kept.count('"') % 2 == 0 and kept.count("(") == kept.count(")")
    return f"{kept}." if kept and is_whole and subject_and_rest(kept) else text


def _second_predicate(text: str, rng: Random) -> str:
    parts, verbs = subject_and_rest(text), finite_verbs(text)
    if not parts or len(verbs) != 2 or not text[: verbs[1].start()].endswith((" and ", " but ")):
        return text
    is_participle = verbs[0][0] in _AUXILIARIES and verbs[1][0] not in _AUXILIARIES
    return text if is_participle else f"{parts[0]} {text[verbs[1].start() :]}"


_SHORTENINGS: list[Callable[[str, Random], str]] = [
    _without_aside,
    _without_opening,
    _second_predicate,
    lambda text, rng: _cut_at(_CLAUSE_END, text, rng),
    lambda text, rng: _cut_at(_MODIFIER, text, rng),
]


def shortened(text: str, rng: Random, chance: float = 0.7) -> str:
    """A sentence that says less."""
    text = without_brackets(text)
    if not _SCOPE.search(text):
        for shorten in _SHORTENINGS:
            text = shorten(text, rng) if rng.random() < chance else text
    return text


def _implied(text: str) -> list[str]:
    """Short sentences for what the text says in passing."""
    found = []
    date = r"(?:\d\d? \w+ |\w+ \d\d?, )(\d{4})"
    if life := re.match(rf"({NAME}) \((?:born )?({date})(?: ?[–-] ?({date}))?\)", text):
        found += [f"{life[1]} was born on {life[2]}.", f"{life[1]} was born in {life[3]}."]
        found += [f"{life[1]} died on {life[4]}.", f"{life[1]} died in {life[5]}."] * bool(life[4])
    text = without_brackets(text)
    if _SCOPE.search(text):
        return found
    if (aside := _APPOSITIVE.match(text)) and subject_and_rest(_APPOSITIVE.sub(r"\1", text)):
        found.append(f"{aside[1]} {'was' if 'ed ' in text else 'is'} {aside[2]}.")
    if (parts := subject_and_rest(text)) and len(finite_verbs(text)) <= 2:
        subject, rest = parts
        agent = (
            rf"(\w+ed|built|made|won|led|sold|held) by ((?:the )?{NAME})(?=[,.]| and | in | for )"
        )
        if passive := re.match(rf"(?:is an? [\w -]{{3,50}}?|was|is) {agent}", rest):
            verb, who = passive.groups()
            found.append(f"{subject} was {verb} by {who}.")
            if subject not in ("He", "She", "They"):
                found += [capitalised(f"{who} {verb} {inside(subject)}.")] * 3
        if role := re.match(rf"(is|was) (the [a-z ]+ of (?:the )?{NAME})\.", rest):
            found += [capitalised(f"{role[2]} {role[1]} {subject}.")] * (subject not in "He She It")
    return found


def _turned(text: str, rng: Random) -> str:
    """With its opening at the end, or a closing date at the start."""
    if (opening := _OPENING.match(text)) and len(finite_verbs(text)) == 1:
        return capitalised(f"{text[opening.end() : -1]} {inside(opening[1])}.")
    closing = re.search(r" ((?:in|on) (?:\d\d? )?(?:[A-Z]\w+ )?(?:\d\d?, )?\d{4})\.$", text)
    if closing and len(finite_verbs(text)) == 1 and subject_and_rest(text):
        return capitalised(f"{closing[1]}, {inside(text[: closing.start()])}.")
    return text


def restated(text: str, rng: Random) -> str:
    """A claim that follows from the sentence, mostly in its words."""
    if (implied := _implied(text)) and rng.random() < 0.5:
        return rng.choice(implied)
    text = shortened(text, rng)
    return _turned(text, rng) if rng.random() < 0.6 else text


def reworded(text: str, rng: Random) -> str:
    """The same statement, with other words and with its values in other forms."""

    def sometimes(chance: float, other: Callable[[str], str]) -> Callable[[re.Match[str]], str]:
        return lambda found: other(found[0]) if rng.random() < chance else found[0]

    text = values.VALUE.sub(sometimes(0.45, lambda value: values.rewritten(value, rng)), text)
    text = _PARAPHRASED.sub(sometimes(0.65, lambda old: rng.choice(phrases.PARAPHRASES[old])), text)
    return capitalised(text)


def joined(first: str, second: str, rng: Random) -> str:
    """One sentence that says what the two say."""
    a, b = subject_and_rest(first), subject_and_rest(second)
    first = first.rstrip(". ")
    if a and b and (b[0] == a[0] or b[0] in ("He", "She", "It")):
        subject, rest = a[0], a[1].rstrip(". ")
        forms = [f"{first} and {b[1]}"] * 2
        if subject not in ("He", "She", "It", "They", "I", "We", "You"):
            pronoun = (
                "who"
                if re.search(r"\b(?:[Hh]e|[Ss]he|born|his|her)\b", first + second)
                else "which"
            )
            forms.append(f"{subject}, {pronoun} {rest}, {b[1]}")
            if copula := re.match(r"(?:is|was) ((?:an?|the) .*)", rest):
                forms += [f"{subject}, {copula[1]}, {b[1]}"] * 2
        return rng.choice(forms)
    return f"{first}{rng.choice((', and ', ' and ', '; '))}{inside(second)}"
