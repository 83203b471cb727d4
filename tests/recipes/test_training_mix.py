"""The claims that `pretrained-large` is trained on."""

import re
from collections import Counter
from itertools import islice
from random import Random

import pytest
from hypothesis import given
from hypothesis import strategies as st

from recipes.claims import edits, values
from recipes.claims.passages import Passage, passage_from
from recipes.claims.scenarios import claims_from_scenarios

PARAGRAPH = [
    "Ada Brook (born 3 May 1950) is a Canadian painter.",
    "She sold 40 pictures to Carl Dunn in 1981.",
    "In 1990, she moved to Lisbon.",
]
OTHER = Passage(["Granite is a hard rock that is quarried near Aberdeen."], "", [])
VALUES = ["$1,200", "3 May", "May 3, 1999", "1987", "50%", "0.5", "seven", "12 hours", "3 pm"]
VALUES += ["£2.5 million", "third", "Monday", "June", "0", "007"]


def forms(rewrite, value):
    return {rewrite(value, Random(seed)) for seed in range(60)}


def test_a_value_is_written_in_other_ways():
    assert {"1200 dollars", "$1200"} == forms(values.rewritten, "$1,200")
    assert {"May 3rd", "the 3rd of May"} <= forms(values.rewritten, "3 May")
    assert "half" in forms(values.rewritten, "0.5")
    assert {"15:00", "three in the afternoon"} <= forms(values.rewritten, "3 pm")


@pytest.mark.parametrize("value", VALUES)
def test_a_changed_value_is_never_the_same_one(value):
    assert values.VALUE.search(f"It was {value}.")[0] == value
    assert forms(values.changed, value).isdisjoint({value} | forms(values.rewritten, value))


@given(st.integers(3, 999))
def test_one_bound_holds_and_the_other_does_not(number):
    def holds(bound):
        limit = int(re.sub(r"\D", "", bound))
        return number > limit if bound.startswith(("more", "over", "at least")) else number < limit

    found = forms(values.bounds, str(number)) - {None}  # rounding spoils some limits
    assert {tuple(map(holds, bounds)) for bounds in found} == {(True, False)}


def test_each_claim_of_an_edit_is_true_of_one_source_and_false_of_another():
    passage = Passage(PARAGRAPH, "Ada Brook sold 40 pictures.", [1])
    made = [edits.changed_value(passage, OTHER, Random(seed)) for seed in range(200)]
    for source, claim, label in made:
        is_same = re.search(r"sold \d+ pictures", claim)[0] in source
        assert label == ("entailment" if is_same else "contradiction")
    kinds = Counter((claim == passage.claim, label) for _, claim, label in made)
    assert len(kinds) == 4 and min(kinds.values()) > 20


@pytest.mark.usefixtures("shared")
def test_claims_name_a_pronouns_subject_and_join_sentences():
    passages = filter(None, (passage_from(PARAGRAPH, Random(seed)) for seed in range(300)))
    claims = {passage.claim for passage in passages}
    assert {"Ada Brook was born in 1950.", "Ada Brook sold 40 pictures to Carl Dunn."} <= claims
    assert any("born" in claim and "Lisbon" in claim for claim in claims)


@pytest.mark.usefixtures("shared")
def test_the_rules_are_seeded_and_unrelated_text_is_neutral():
    def made(seed):
        return list(islice(edits.claims_by_rule([PARAGRAPH, OTHER.sentences], Random(seed)), 150))

    assert made(0) == made(0) != made(1)
    passage = Passage(PARAGRAPH, "Ada Brook sold 40 pictures.", [1])
    found = {edits.unrelated(passage, OTHER, Random(seed)) for seed in range(20)}
    assert {("Brook" in source, label) for source, _, label in found} == {
        (True, "entailment"),
        (False, "neutral"),
    }


def test_every_scenario_fills_its_slots_and_half_of_the_claims_are_true():
    made = list(islice(claims_from_scenarios(Random(0)), 600))
    assert not any(re.search(r"[\[\]{}|]", e.premise + e.hypothesis) for e in made)
    assert 0.4 < sum(e.label == "entailment" for e in made) / len(made) < 0.55
