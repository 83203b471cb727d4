"""Rules that add or remove a negation."""

from diin_data.augmentation import lexicon, structure, substitution, word_lists
from diin_data.augmentation.sentences import (
    CONTRADICTION,
    ENTAILMENT,
    NEUTRAL,
    Block,
    Example,
    RuleOutput,
    TaggedSentence,
    compose,
    tagged,
)

_AUXILIARIES = "is are was were am will would can could should".split()
_DO = {"VBZ": "does", "VBP": "do", "VBD": "did"}
_UNCONTRACTED = {"ca": "can", "wo": "will"}
_CONTRACTED = {"can": "can't", "will": "won't", "am": "am not"}


def _is_negatable(s: TaggedSentence) -> bool:
    if not s.verb or not word_lists.NOT_NEGATABLE.isdisjoint(s.words) or "," in s.shape:
        return False
    # In "A man dressed in red", the tagger takes the participle for a past tense.
    is_caption = s.words[0] in word_lists.CAPTION_STARTS and s.tags[s.verb] == "VBD"
    return not is_caption and "&" not in s.shape[s.verb :] and s.shape[s.verb + 1] != "."


def _verb_phrasings(s: TaggedSentence) -> list[str]:
    """What can stand for the main verb to negate it."""
    verb, rest = s.words[s.verb], s.shape[s.verb + 1 :].lstrip("R")
    is_perfect = verb in ("has", "have", "had") and rest[0] == "E"
    if is_perfect and not lexicon.base_verb(s.words[-len(rest)]):
        return []  # the tagger took a noun for a participle
    if verb in _AUXILIARIES or is_perfect:
        full = "cannot" if verb == "can" else f"{verb} not"
        never = [f"{verb} never"] if is_perfect or verb in ("was", "were", "will") else []
        return [full, _CONTRACTED.get(verb, f"{verb}n't"), *never]
    if verb[0] == "'":
        return [f"{verb} not"] if verb in ("'m", "'re", "'ll") else []
    base, do = lexicon.base_verb(verb), _DO.get(s.tags[s.verb])
    # A verb that agrees with no subject, as in "A dog walk", is a noun or a slip.
    is_doubtful = do == "do" and s.shape[0] != "O" and s.tags[s.verb - 1] != "NNS"
    if not base or not do or is_doubtful or rest[0] == "b" or base in ("be", "do"):
        return []
    return [f"{do} not {base}", f"{do}n't {base}", *([f"never {verb}"] if do == "did" else [])]


def negations(s: TaggedSentence, are_equivalent: bool = False) -> list[str]:
    """Phrasings of the opposite. "Never" and "no" say more than "not", so are not equivalent."""
    if not _is_negatable(s) or "n" in s.shape or not (verbs := _verb_phrasings(s)):
        return []
    at, words = s.verb, s.words
    if s.shape[0] == "e":
        has_article = words[2] in ("a", "an") and words[3] not in ("lot", "couple", "number")
        with_not = (s.replaced(1, 2, verb) for verb in verbs if "n't" in verb)
        return [s.replaced(2, 3, "no"), *with_not] if has_article else []
    texts = [s.replaced(at, at + 1, v) for v in verbs if not (are_equivalent and "never" in v)]
    if not are_equivalent and "&" not in s.shape and "of" not in words[:at]:
        if words[0] in ("a", "an"):
            texts.append(s.replaced(0, 1, "no"))
        if words[at - 1] in word_lists.PEOPLE and at == 2:
            texts.append(s.replaced(0, at, "nobody" if len(words) % 2 else "no one"))
    return texts


def affirmed(s: TaggedSentence) -> str | None:
    """The sentence without its only negation."""
    at, words = s.verb, s.words
    if words[:1] == ["nobody"] and at == 1 and word_lists.NOT_NEGATABLE.isdisjoint(words[1:]):
        return None if "n" in s.shape else s.replaced(0, 1, "somebody")
    if not _is_negatable(s) or s.shape.count("n") != 1 or s.shape[at + 1] != "n":
        return None
    # "Does not go" gives "does go", which needs no inflection.
    return s.replaced(at, at + 2, _UNCONTRACTED.get(words[at], words[at]))


def _opposite(s: TaggedSentence, block: Block, is_equivalent: bool = False) -> str | None:
    texts = negations(s, is_equivalent)
    return block.rng.choice(texts) if texts else affirmed(s)


def negated_one(example: Example, block: Block) -> RuleOutput:
    s = block.either(example)
    opposite = _opposite(s, block)
    return block.any_order(s.text, opposite, CONTRADICTION) if opposite else None


def negated_both(example: Example, block: Block) -> RuleOutput:
    s = block.either(example)
    weak = negations(s, are_equivalent=True)
    if len(set(weak)) < 2:
        return None
    hypothesis = block.rng.choice(weak)
    premise = block.rng.choice([text for text in negations(s) if text != hypothesis])
    return premise, hypothesis, ENTAILMENT


def negated_pair(example: Example, block: Block) -> RuleOutput:
    premise, hypothesis, label = example
    if not (opposite := _opposite(hypothesis, block, label != ENTAILMENT)):
        return None
    if label == ENTAILMENT:
        is_reversed = block.rng.random() < 0.3
        first, second = (opposite, premise.text) if is_reversed else (premise.text, opposite)
        return first, second, CONTRADICTION
    # If the subjects differ, they may be what decided the label, and "not" leaves them alone.
    subject = hypothesis.words[: hypothesis.verb]
    is_same = {*subject} - {"a", "an", "the"} <= {*premise.words[: len(subject) + 2]}
    if label == CONTRADICTION and is_same:
        return premise.text, opposite, ENTAILMENT
    return premise.text, opposite, None


def negated_edit(example: Example, block: Block) -> RuleOutput:
    """A negation together with another change, so that "not" occurs with every label."""
    s, rng = block.either(example), block.rng
    if not s.is_plain or not (texts := negations(s, are_equivalent=True)):
        return None
    negative = rng.choice(texts)
    if (edit := substitution.exclusive_edit(s, rng)) and edit[0] > s.verb:
        changed = s.replaced(edit[0], edit[0] + 1, edit[1])
        # "Not red" leaves open whether it is blue, but "not inside" implies "outside".
        word = lexicon.singular(s.words[edit[0]]) or s.words[edit[0]]
        is_one_of_two = s.words[edit[0]] in word_lists.OPPOSITES or word in word_lists.PEOPLE
        label = None if is_one_of_two else NEUTRAL
        if rng.random() < 0.3 and (others := negations(tagged([changed])[0], are_equivalent=True)):
            return block.any_order(negative, rng.choice(others), label)
        return rng.choice([(changed, negative, ENTAILMENT), (negative, changed, label)])
    if (cut := structure.final_detail(s)) and negative.endswith(detail := f" {s.part(cut)}"):
        short = compose(negative.removesuffix(detail), ".")
        return rng.choice(
            [
                (short, negative, ENTAILMENT),  # a negation reverses the direction
                (negative, s.replaced(cut, len(s.words) - 1, ""), None),
                (s.replaced(cut, len(s.words) - 1, ""), negative, NEUTRAL),
                (short, s.text, CONTRADICTION),
                (negative, short, NEUTRAL),
            ]
        )
    return None


def negated_clause(example: Example, block: Block) -> RuleOutput:
    """Two clauses, one of them negated: the label depends on which of them "not" belongs to."""
    rng = block.rng
    denied = block.either(example)
    if not (negatives := negations(denied, are_equivalent=True)):
        return None
    other = rng.choice(block.prose if example.is_prose else block.examples).hypothesis
    opposites = negations(other, are_equivalent=True)
    # A shared word could make one clause bear on the other.
    if not opposites or not denied.topics.keys().isdisjoint(other.topics):
        return None
    first, second = rng.sample([(denied, rng.choice(negatives)), (other, other.text)], 2)
    link = rng.choice((", and", ", but", ", while", ";"))
    premise = compose(first[1][:-1], link, second[0].inside(second[1]))
    hypothesis, label = rng.choice(
        [
            (other.text, ENTAILMENT),
            (other.text, ENTAILMENT),  # few other rules entail anything from a negated premise
            (rng.choice(opposites), CONTRADICTION),
            (rng.choice(opposites), CONTRADICTION),  # or contradict with two negations
            (rng.choice(negatives), ENTAILMENT),
            (denied.text, CONTRADICTION),
        ]
    )
    return premise, hypothesis, label
