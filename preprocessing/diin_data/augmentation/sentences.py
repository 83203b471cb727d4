"""Tagged sentences that can be edited in place, and the blocks of pairs that rules draw on."""

import re
from collections import defaultdict
from collections.abc import Callable, Sequence
from functools import cached_property
from random import Random
from typing import NamedTuple

from diin_data.augmentation import word_lists
from diin_data.reading.labels import NLI_LABELS
from diin_data.text.tagger import english_tagger
from diin_data.text.tokenizer import Words, tokenize

ENTAILMENT, NEUTRAL, CONTRADICTION = NLI_LABELS

# A sentence's shape has a letter for each token, so that its grammar can be matched by a regex.
_TAG_LETTERS = {
    tag: letter
    for letter, tags in {
        "D": "DT PRP$", "C": "CD", "J": "JJ", "N": "NN NNS", "P": "NNP NNPS", "O": "PRP",
        "V": "VBZ VBP VBD MD", "G": "VBG", "E": "VBN", "b": "VB", "I": "IN", "T": "TO", "R": "RB",
        "p": "RP", "&": "CC", "s": "POS", "e": "EX", "W": "WDT WP WRB WP$", ",": ",", ".": ".",
    }.items()
    for tag in tags.split()
}  # fmt: skip
_WORD_LETTERS = dict.fromkeys(("not", "n't", "never"), "n")
_WORD_LETTERS |= dict.fromkeys(word_lists.CLAUSE_WORDS, "W")
NOUN_PHRASE = r"(?:D?C?J*[NP]+(?:sJ*N+)?)"
_SUBJECT = re.compile(rf"(?:[Oe]|{NOUN_PHRASE}(?:[I&]{NOUN_PHRASE}){{0,2}})(?=V)")
# One statement of moderate length, without quotes or brackets, whose tokens are as written.
_EDITABLE = re.compile(r"[A-Z](?!.*(?:''|\. |\.\.| '))[A-Za-z0-9 ,.'$%-]{5,170}\.")
_SPACED = re.compile(r" (?=[,.;:!?%)](?!\d)|n't\b|'(?:s|d|m|re|ve|ll)\b)|(?<=[($]) ")
_VOWEL_SOUND = re.compile(r"(?i)(?!uni|use|usu|eu|one\b|uk)[aeiou]|hour|honest|8|1[18]\b")


class TaggedSentence:
    """`words` are in lower case. A text that is not safe to edit has none."""

    def __init__(self, text: str, tokens: Words, tags: Words) -> None:
        self.text, self.tokens, self.tags = text, tokens, tags
        self.words = [token.lower() for token in tokens]
        self.shape = "".join(
            _WORD_LETTERS.get(word) or _TAG_LETTERS.get(tag, "x")
            for word, tag in zip(self.words, tags, strict=True)
        )
        # In a plain sentence, a more general word or a dropped detail keeps it true.
        self.is_plain = bool(tokens) and word_lists.SCOPE_WORDS.isdisjoint(self.words)
        self.is_plain &= {"MD", "JJS", "JJR", "RBS", "RBR"}.isdisjoint(tags)
        self.is_plain &= "W" not in self.shape and "n" not in self.shape
        subject = _SUBJECT.match(self.shape)
        # The main verb's position, or 0 unless the sentence is a single clause.
        is_single = self.shape.count("V") == 1 and "W" not in self.shape
        self.verb = subject.end() if subject and is_single else 0

    @cached_property
    def topics(self) -> dict[str, None]:
        """Stems of the content words, as an ordered set."""
        words = re.findall("[a-z]{3,}", self.text.lower())
        return {word.rstrip("s")[:5]: None for word in words if word not in word_lists.COMMON}

    @cached_property
    def _starts(self) -> list[int]:
        starts, at = [], 0
        for token in self.tokens:
            starts.append(at := self.text.find(token, at))
            at += len(token)
        return [*starts, len(self.text)]

    def part(self, start: int, end: int | None = None) -> str:
        """The text of some tokens, as it would stand inside a sentence."""
        text = self.text[self._starts[start] : self._starts[-1 if end is None else end]].strip()
        return text if start else self.inside(text)

    def inside(self, text: str) -> str:
        """A text that starts as this sentence does, without the capital unless a name needs it."""
        is_common = self.shape[0] != "P" and self.tokens[0] != "I"
        return text[:1].lower() + text[1:] if is_common and text[1:2] == text[1:2].lower() else text

    def replaced(self, start: int, end: int, new: str) -> str:
        rest = f"{new} {self.part(end)}".strip()
        if start and self.words[start - 1] in ("a", "an"):
            return compose(self.part(0, start - 1), with_article(rest))
        return compose(self.part(0, start), rest)


def tidied(text: str) -> str:
    """Ordinary spacing and a final stop, also for text that was spaced into tokens."""
    text = _SPACED.sub("", " ".join(text.split()))
    return f"{text}." if text[:1].isupper() and text[-1].isalnum() else text


def compose(*parts: str) -> str:
    text = _SPACED.sub("", " ".join(filter(None, parts)))
    return text[:1].upper() + text[1:]


def with_article(text: str) -> str:
    return f"an {text}" if _VOWEL_SOUND.match(text) else f"a {text}"


def tagged(texts: Sequence[str]) -> list[TaggedSentence]:
    tokens = [tokenize(text) if _EDITABLE.fullmatch(text) else () for text in texts]
    return list(map(TaggedSentence, texts, tokens, english_tagger()(tokens)))


class Example(NamedTuple):
    premise: TaggedSentence
    hypothesis: TaggedSentence
    label: str | None

    @property
    def is_prose(self) -> bool:
        """Not an image caption: two captions are read as describing the same scene."""
        premise = self.premise
        if not premise.words or premise.words[0] in word_lists.CAPTION_STARTS:
            return False
        return "MD" in premise.tags or not word_lists.PROSE_WORDS.isdisjoint(premise.words)


class Block:
    """Tagged input pairs, and the random numbers that the rules use."""

    def __init__(self, pairs: Sequence[tuple[str, str, str | None]], rng: Random) -> None:
        sentences = tagged([tidied(text) for pair in pairs for text in pair[:2]])
        labels = (label if label in NLI_LABELS else None for _, _, label in pairs)
        self.examples = list(map(Example, sentences[::2], sentences[1::2], labels))
        self.prose = [example for example in self.examples if example.is_prose]
        self.rng = rng
        self.by_topic: dict[str, list[Example]] = defaultdict(list)
        for example in self.examples:
            for topic in example.hypothesis.topics:
                self.by_topic[topic].append(example)

    def either(self, example: Example) -> TaggedSentence:
        return example.premise if self.rng.random() < 0.5 else example.hypothesis

    def any_order(self, first: str, second: str, label: str | None) -> "RuleOutput":
        return (first, second, label) if self.rng.random() < 0.5 else (second, first, label)

    def one_way(self, specific: str, general: str) -> "RuleOutput":
        is_forward = self.rng.random() < 0.5
        return (specific, general, ENTAILMENT) if is_forward else (general, specific, NEUTRAL)


RuleOutput = tuple[str, str, str | None] | None  # None where a rule does not apply
Rule = Callable[[Example, Block], RuleOutput]
