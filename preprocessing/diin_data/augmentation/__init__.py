"""Augmented pairs: new training pairs, derived from the given ones. See docs/fine-tuning.md.

Each rule follows, with its labels and an example (premise → hypothesis). E, N and C are entailment,
neutral and contradiction. "Kept" is the label of the input pair, and "teacher" marks a rule with
model-labelled pairs. `generation.py` sets their shares.

    negated_one: C
        The nurse is not asleep. → The nurse is asleep.
    negated_both: E
        No nurse is singing. → A nurse isn't singing.
    negated_pair: E or C from the input's label; teacher
        The nurse is reading. → The nurse is not swimming.
    negated_edit: E, N or C; teacher
        The lamp is blue. → The lamp is not red.
    negated_clause: E or C
        The lamp is not red, but the nurse is singing. → The nurse is singing.
    sibling: C; teacher
        A nurse plays a flute. → A nurse plays a banjo.
    antonym: C; teacher for WordNet's antonyms
        The lamp is cheap. → The lamp is expensive.
    synonym: E; teacher for WordNet's synonyms
        A nurse cleans the sofa. → A nurse cleans the couch.
    hypernym: E, or N in reverse; teacher
        A nurse feeds a horse. → A nurse feeds an animal.
    related_noun: Teacher
        A nurse feeds a horse. → A nurse feeds a mule.
    changed_hypothesis: C, or kept for a synonym; teacher
        A nurse plays a flute on a stage. → Someone has a banjo.
    number: E, N or C; teacher
        Five nurses sing. → More than three nurses sing.
    same_name: Kept
        We moved to Velotan. → We liked Velotan.
    changed_name: Teacher
        We moved to Lisbon. → We moved to Velotan.
    exchanged: C, or E around "and"; teacher
        A dog chases a goat. → A goat chases a dog.
    passive: E, or C with the roles exchanged
        A dog chases a goat. → A goat is chased by a dog.
    dropped: E, or N in reverse
        A nurse is singing in a tent. → A nurse is singing.
    embedded: E, N or C
        Omar asked whether the lamp is red. → The lamp is red.
    identity: E
        The lamp is red. → The lamp is red.
    swapped: C for captions that contradict; teacher
        A nurse sings. → A tall nurse sings a hymn.
    joined: Kept, or an edit's; teacher
        Our rent went up. We sold the piano, she told reporters. → We sold the piano.
    unrelated: N
        Our rent went up. → The glacier feeds three lakes.
    topical: Teacher
        A nurse feeds a horse. → The horse is pulling a cart.

A word such as "not", "every" or "if" can change what an edit means. In such a sentence words are
not dropped or generalised, and an opposite or a sibling is left to the teacher. Each label occurs
with a negation in the premise, in the hypothesis and in both, and among pairs that share most of
their words, so none of these gives the label away.
"""

from diin_data.augmentation.generation import VERSION, AugmentedPair, augmented_pairs

__all__ = ["VERSION", "AugmentedPair", "augmented_pairs"]
