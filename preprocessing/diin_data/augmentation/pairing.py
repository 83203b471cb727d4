"""Rules that combine whole sentences anew."""

from diin_data.augmentation import names, negation, structure, substitution, word_lists
from diin_data.augmentation.sentences import CONTRADICTION, NEUTRAL, Block, Example, RuleOutput

# A summary repeats its source with a small change, or with none.
_EDITS = (
    structure.identity,
    structure.dropped,
    structure.dropped,
    substitution.synonym,
    substitution.antonym,
    negation.negated_one,
    names.number,
    names.changed_name,
)


def swapped(example: Example, block: Block) -> RuleOutput:
    premise, hypothesis, label = example
    if label == CONTRADICTION and block.rng.random() < 0.5:
        return None  # other rules make enough of these
    # A contradiction holds both ways, but one in prose often rests on what the premise implies.
    is_certain = label == CONTRADICTION and premise.is_plain and not example.is_prose
    return hypothesis.text, premise.text, CONTRADICTION if is_certain else None


def _neighbour(example: Example, block: Block) -> Example | None:
    """The pair that shares most words with this one, among a few that share one."""
    topics, rng = example.premise.topics, block.rng
    if not (groups := [block.by_topic[topic] for topic in topics if topic in block.by_topic]):
        return None
    others = (rng.choice(group) for group in rng.choices(groups, k=6))
    return max(
        (other for other in others if other.premise.text != example.premise.text),
        key=lambda other: len(topics.keys() & other.hypothesis.topics.keys()),
        default=None,
    )


def topical(example: Example, block: Block) -> RuleOutput:
    other = _neighbour(example, block)
    return (example.premise.text, other.hypothesis.text, None) if other else None


def unrelated(example: Example, block: Block) -> RuleOutput:
    if not example.is_prose:
        return None
    premise, hypothesis = example.premise, block.rng.choice(block.prose).hypothesis
    is_apart = len(hypothesis.topics) > 2 and premise.topics.keys().isdisjoint(hypothesis.topics)
    return (premise.text, hypothesis.text, NEUTRAL) if is_apart else None


def joined(example: Example, block: Block) -> RuleOutput:
    rng = block.rng
    if not example.premise.words or (not example.is_prose and rng.random() < 0.85):
        return None
    core: RuleOutput = example.premise.text, example.hypothesis.text, example.label
    if rng.random() < 0.4:
        core = rng.choice(_EDITS)(example, block) or core
    if not core or not core[0].endswith("."):
        return None
    premise, hypothesis, label = core
    parts, topics = [premise], example.premise.topics | example.hypothesis.topics
    for _ in range(rng.randint(1, 3)):
        other = _neighbour(example, block) if rng.random() < 0.2 else None
        if not other or other.is_prose != example.is_prose:
            other = rng.choice(block.prose or block.examples)
        if (s := block.either(other)).words and s.text not in (*parts, hypothesis):
            parts.append(s.text)
            if not topics.keys().isdisjoint(s.topics):
                label = None  # the added sentence may bear on the hypothesis
    if len(parts) < 2:
        return None
    if example.is_prose and rng.random() < 0.3:
        at = rng.randrange(len(parts))
        parts[at] = f"{parts[at][:-1]}, {rng.choice(word_lists.ATTRIBUTIONS)}."
    rng.shuffle(parts)
    return " ".join(parts), hypothesis, label
