"""Augmented pairs, through the public interface. The sentences here are written for the tests."""

import gzip
import json
import os
import re
import subprocess
import sys
from collections import Counter
from itertools import islice

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from benchmarks.paths import ROOT, corpus_file
from diin_data import augmentation
from diin_data.augmentation import augmented_pairs

pytestmark = pytest.mark.usefixtures("shared")

E, N, C = LABELS = "entailment", "neutral", "contradiction"
PAIRS = [
    ("A tall man is painting a red fence in the garden.", "A man is painting.", E),
    ("The nurse is reading a poem.", "The nurse is swimming.", C),
    ("Three goats are grazing near a barn.", "The goats are hungry.", N),
    ("We moved to Lisbon in 1984.", "Our family liked Lisbon.", N),
    ("The committee was unhappy with my budget.", "The budget caused complaints.", E),
]


def augmented_from(*pairs):
    """All that some seeds make from a few pairs, by rule."""
    by_rule = {}
    for seed in range(40):
        for pair in augmented_pairs(pairs, 1000, seed):
            by_rule.setdefault(pair.rule, set()).add(pair[:3])
    return by_rule


def labels_of(sentence, premise, hypothesis):
    augmented = set().union(
        *augmented_from((sentence, sentence, E), (sentence, "Yes.", None)).values()
    )
    return {label for *texts, label in augmented if texts == [premise, hypothesis]}


@pytest.fixture(scope="module")
def from_corpora(shared):
    pairs = []
    for corpus, count in (("snli", 1300), ("multinli", 700)):
        with gzip.open(corpus_file(corpus, "train"), "rt", encoding="utf-8") as file:
            rows = map(json.loads, islice(file, count))
            pairs += [(row["sentence1"], row["sentence2"], row["gold_label"]) for row in rows]
    return pairs, list(augmented_pairs(pairs, 4000, seed=0))


@pytest.mark.parametrize(
    ("sentence", "changed", "forward", "backward"),
    [
        ("The nurse is sleeping.", "The nurse is not sleeping.", C, C),
        ("The nurse carries a tray.", "The nurse does not carry a tray.", C, C),
        ("We bought a lamp.", "We didn't buy a lamp.", C, C),
        ("The nurse won't sing.", "The nurse will sing.", C, C),
        ("There is a lamp on the desk.", "There is no lamp on the desk.", C, C),
        ("The lamp is cheap.", "The lamp is expensive.", C, C),
        ("The nurse is playing a flute.", "The nurse is playing an accordion.", C, C),
        ("A nurse is cleaning the sofa.", "A nurse is cleaning the couch.", E, E),
        ("A nurse is feeding a horse.", "A nurse is feeding an animal.", E, N),
        ("An elderly nurse is singing.", "A nurse is singing.", E, N),
        ("A nurse is singing in a tent.", "A nurse is singing.", E, N),
        ("Two nurses are singing.", "2 nurses are singing.", E, E),
        ("A dog is chasing a goat.", "A goat is being chased by a dog.", E, E),
        ("A nurse and a pilot are singing.", "A pilot and a nurse are singing.", E, E),
    ],
)
def test_an_edit_has_the_right_label_in_each_direction(sentence, changed, forward, backward):
    assert labels_of(sentence, sentence, changed) == {forward}
    assert labels_of(sentence, changed, sentence) == {backward}


@pytest.mark.parametrize("other", ["A goat is chasing a dog.", "A dog is being chased by a goat."])
def test_exchanged_roles_contradict(other):
    sentence = "A dog is chasing a goat."
    assert labels_of(sentence, sentence, other) == {C}


def test_a_negation_reverses_what_a_dropped_detail_entails():
    sentence = "A nurse is singing in a tent."
    short, long = "A nurse is not singing.", "A nurse is not singing in a tent."
    assert labels_of(sentence, short, long) == {E}
    assert labels_of(sentence, long, short) == {N}


def test_not_one_opposite_may_imply_the_other():
    sentence, negative = "The nurse is inside.", "The nurse is not inside."
    assert labels_of(sentence, "The nurse is outside.", negative) == {E}
    assert labels_of(sentence, negative, "The nurse is outside.") == {None}


@pytest.mark.parametrize(
    ("sentence", "rules"),
    [
        ("Some nurses are singing.", {"negated_one"}),  # some are, and some are not
        ("Every horse is in a red barn.", {"hypernym", "dropped"}),
        ("The nurse is not feeding a brown horse.", {"hypernym", "dropped", "sibling"}),
    ],
)
def test_no_rule_gives_a_label_inside_a_scope_that_changes_it(sentence, rules):
    augmented = augmented_from((sentence, "Yes.", None))
    assert "identity" in augmented
    assert not [pair for rule in rules for pair in augmented.get(rule, ()) if pair[2]]


def test_a_negation_counts_only_for_its_own_clause():
    augmented = augmented_from(
        ("Yes.", "The nurse is singing.", None), ("No.", "The lamp is red.", None)
    )
    for premise, hypothesis, label in augmented["negated_clause"]:
        clauses = re.split(r"; |, \w+ ", premise.replace("n't", " not").lower()[:-1])
        assert label == (E if hypothesis.replace("n't", " not").lower()[:-1] in clauses else C)
    assert {label for *_, label in augmented["negated_clause"]} == {E, C}


def test_bounds_agree_with_the_numbers():
    words = "two three four five six seven eight nine ten".split()
    augmented = augmented_from(("Three nurses are singing.", "Yes.", None))["number"]
    seen = set()
    for premise, hypothesis, label in augmented:
        if bound := re.match(r"(More|Fewer) than (\w+)", hypothesis):
            difference = words.index(premise.split()[0].lower()) - words.index(bound[2])
            assert label == (E if (difference > 0) == (bound[1] == "More") else C)
            seen.add((bound[1], label))
    assert len(seen) == 4


def test_a_name_changed_in_both_sentences_keeps_the_label():
    for premise, hypothesis, label in augmented_from(PAIRS[3])["same_name"]:
        name = re.fullmatch(r"We moved to (.+) in 1984\.", premise)[1]
        assert name != "Lisbon"
        assert (hypothesis, label) == (f"Our family liked {name}.", N)


def test_a_swapped_entailment_is_left_to_the_teacher():
    assert augmented_from(PAIRS[0])["swapped"] == {(PAIRS[0][1], PAIRS[0][0], None)}


def test_an_unknown_label_is_not_passed_on():
    augmented = augmented_from((*PAIRS[3][:2], "-"))
    assert {label for *_, label in augmented["same_name"]} == {None}


def test_the_seed_alone_decides_the_pairs():
    augmented = list(augmented_pairs(PAIRS, 50, seed=1))
    assert len(augmented) == 50
    assert list(augmented_pairs(PAIRS, 30, seed=1)) == augmented[:30]
    assert list(augmented_pairs(PAIRS, 50, seed=2)) != augmented
    # Another process hashes strings differently, and so orders its sets differently.
    code = f"import diin_data.augmentation as a; print(list(a.augmented_pairs({PAIRS}, 50, 1)))"
    environment = os.environ | {"PYTHONHASHSEED": "random"}
    output = subprocess.check_output([sys.executable, "-c", code], cwd=ROOT, env=environment)
    assert output.decode().strip() == str(augmented)


def test_without_a_teacher_the_count_is_of_labelled_pairs():
    labelled = [pair for pair in augmented_pairs(PAIRS, 1000, 0) if pair.label]
    assert list(augmented_pairs(PAIRS, 50, 0, with_unlabelled=False)) == labelled[:50]


def test_nothing_is_built_from_an_excluded_sentence():
    def mentions(excluded):
        augmented = list(augmented_pairs(PAIRS, 1000, 0, excluded))
        assert len(augmented) > 50
        return any("goat" in pair.premise + pair.hypothesis for pair in augmented)

    assert mentions([""])
    assert not mentions(["the goats are  hungry ", ""])


def test_no_edit_gives_an_excluded_sentence():
    def found(excluded):
        augmented = (
            pair for seed in range(200) for pair in augmented_pairs(PAIRS, 1000, seed, excluded)
        )
        return {
            (side, pair[side] == sentence)
            for pair in augmented
            for side in (0, 1)
            if sentence in pair[side]
        }

    sentence = "The committee was not unhappy with my budget."
    assert found([]) >= {(0, True), (1, True), (0, False)}  # the last is a joined premise
    assert not found([sentence])


WORDS = "A There I is 're 'm am has not n't cannot a old red dog dogs two 7 and , in Oslo é ( \""


@settings(max_examples=150)
@given(st.lists(st.lists(st.sampled_from(WORDS.split()), max_size=6), min_size=2, max_size=2))
def test_odd_text_gives_well_formed_pairs(sentences):
    for pair in augmented_pairs([(*map(" ".join, sentences), E)], 100, 0):
        assert pair.premise.strip() and pair.hypothesis.strip()
        assert pair.label in (*LABELS, None)


def test_no_input_or_no_count_gives_no_pairs():
    assert not list(augmented_pairs([], 10, 0))
    assert not list(augmented_pairs(PAIRS, 0, 0))


def test_pairs_are_new_and_most_have_a_label(from_corpora):
    pairs, augmented = from_corpora
    assert (
        len({pair[:2] for pair in augmented} - {pair[:2] for pair in pairs})
        == len(augmented)
        == 4000
    )
    assert 0.5 < sum(pair.label is not None for pair in augmented) / len(augmented) < 0.7


def test_the_docstring_lists_the_rules(from_corpora):
    listed = re.findall(r"^ *(\w+): ", augmentation.__doc__, re.MULTILINE)
    assert set(listed) == {pair.rule for pair in from_corpora[1]}


def negated_sides(pair):
    return tuple(bool(re.search(r"\b(not|no|never)\b|n't", text.lower())) for text in pair[:2])


def overlap(pair):
    premise, hypothesis = (set(re.findall(r"\w+", text.lower())) for text in pair[:2])
    return len(premise & hypothesis) / len(hypothesis)


@pytest.mark.parametrize(
    "has_cue",
    [
        lambda pair: negated_sides(pair) == (True, False),
        lambda pair: negated_sides(pair) == (False, True),
        lambda pair: negated_sides(pair) == (True, True),
        lambda pair: overlap(pair) >= 0.8,
        lambda pair: overlap(pair) == 1,
    ],
    ids=["premise negated", "hypothesis negated", "both negated", "high overlap", "full overlap"],
)
def test_a_shortcut_does_not_give_the_label_away(from_corpora, has_cue):
    counts = Counter(pair.label for pair in from_corpora[1] if pair.label and has_cue(pair))
    shares = [counts[label] / counts.total() for label in LABELS]
    assert min(shares) > 0.05 and max(shares) < 0.7
