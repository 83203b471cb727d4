from dataclasses import replace

import numpy as np
import pytest

import diin_tf
from diin_data.documents import Sentence, read_source
from diin_data.featurisers.characters import CharacterFeaturiser
from diin_data.featurisers.words import TreebankFeaturiser
from diin_data.reading.labels import NLI_LABELS
from diin_data.reading.pairs import Pair
from diin_data.vocabulary import Vocabulary
from diin_tf.checking.claims import Claim
from diin_tf.checking.evidence import EvidenceIndex
from diin_tf.checking.model import UntrainedReader
from diin_tf.checking.pairing import claim_pairs
from diin_tf.checking.relevance import word_statistics
from diin_tf.checking.verdicts import deciding_row
from tests.helpers import diin, probabilities, read_jsonl, write_jsonl

WORDS = TreebankFeaturiser(length=10, vocabulary=Vocabulary(("dog", "puppy", "car")))
VECTORS = np.array([[0, 0], [5, 5], [1, 0], [3, 0.5], [0, 1]])
FILLER = "The rain fell on the town. " * 5


def model_of(featuriser=WORDS, max_tokens=None, max_sentences=None):
    featuriser = replace(featuriser, length=max_tokens or featuriser.length)
    return UntrainedReader(featuriser, False, max_sentences)


def selected(model, sources, hypothesis):
    index = EvidenceIndex(list(map(read_source, sources)), model)
    return claim_pairs(model, index, Claim(Sentence(hypothesis, 0, 0)))[0]


def evidence(premise, hypothesis, *args, **options):
    return selected(model_of(*args, **options), [premise], hypothesis).pair.premise.text


@pytest.mark.parametrize(
    ("premise", "hypothesis", "expected"),
    [
        (
            "The end of it is here now. The start of it is here now. Bo left.",
            "Bo is here",
            "Bo left.",
        ),
        (f"{FILLER}Ann visited Oslo. {FILLER}", "Visits", "Ann visited Oslo."),
        (f"Bo left. {FILLER}Ann came.", "Ann came and Bo left.", "Bo left. Ann came."),
        (f"{FILLER}Ann came. She sang. {FILLER}", "Who sang?", "Ann came. She sang."),
        (f"{FILLER}Ann came. She sat. She sang.", "Who sang?", "Ann came. She sat. She sang."),
        # The second sentence has more of the words, but the third has the one that is missing.
        (
            f"Ann met Bo Li. Ann likes Bo Li. Oslo won. {FILLER}",
            "Ann met Bo Li in Oslo",
            "Ann met Bo Li. Oslo won.",
        ),
        (f"- No pets\n- A bus\n- An oven\n\n{FILLER}", "pets, oven", "No pets. An oven"),
        (f"|Tea|Price|\n|-|-|\n|Red|3|\n|Mint|4|\n\n{FILLER}", "Mint", "Tea: Mint, Price: 4"),
        ("Ann came. Bo left.", "Bo", "Ann came. Bo left."),
        (FILLER, "", "The rain fell on the town."),
        ("", "A dog", ""),
        (f"{FILLER}Die Brücken sind alt. {FILLER}", "Eine Brücke", "Die Brücken sind alt."),
        (f"{FILLER}दिल्ली राजधानी है। {FILLER}", "राजधानी", "दिल्ली राजधानी है।"),
        (f"- 東京は首都です。\n\n{FILLER}", "首都は東京", "東京は首都です。"),
        (f"{FILLER}It had eight. {FILLER}", "8", "It had eight."),
        ("Dogs go free. Cats go free. Cars cost 4.", "cats go free", "Cats go free."),
        ("Cats go free? No.", "Cats go free", "Cats go free? No."),
        ("Cats go free. This ended. Go.", "Cats go free", "Cats go free. This ended."),
    ],
)
def test_the_most_relevant_sentences_that_fit_are_read_in_order(premise, hypothesis, expected):
    assert evidence(premise, hypothesis, max_tokens=9) == expected


def test_a_model_of_few_sentences_gets_another_only_for_new_words():
    premise = "Ann met Bo. Ann met Li. Oslo won."
    assert evidence(premise, "Ann met with Bo", max_tokens=99) == premise
    assert evidence(premise, "Ann met with Bo", max_tokens=99, max_sentences=2) == "Ann met Bo."
    assert evidence(premise, "Bo won", max_tokens=99, max_sentences=2) == "Ann met Bo. Oslo won."


def test_a_model_with_word_vectors_finds_related_words_in_several_sources():
    class WithVectors(UntrainedReader):
        def word_statistics(self, words):
            return word_statistics(WORDS.vocabulary, VECTORS.__getitem__, words)

    sources = [f"{FILLER}A car stops.", "# Pets\n\n- A **dog** runs."]
    ((source, found),) = selected(WithVectors(WORDS, False, 1), sources, "puppy").evidence
    assert (source, found.start, found.end, found.kind) == (1, 10, 25, "list item")


@pytest.mark.parametrize(
    ("source", "claim", "read"),
    [
        ("It cost $7.3 million.", "The cost was $730,000.", "It cost $7,300,000."),
        ("It cost $4,200,000.", "The cost was $4.2m.", "It cost $4.2m."),
        ("It cost $1,900,000,000.", "The cost was $190 million.", "It cost $1.9 billion."),
        ("It is 1200 m long.", "The length is 1,200 m.", "It is 1,200 m long."),
        ("It ends on 2031-05-03.", "The end is in June.", "It ends on 3 May 2031."),
        ("It ends on 2031-05-03.", "The end is on May 5, 2031.", "It ends on May 3, 2031."),
        ("It ends on 2031-05-03.", "The end is 2031-03-05.", "It ends on 2031-05-03."),
        ("Open 9:00 to 17:30.", "It shuts at 5 pm.", "Open 9:00 to 5:30 pm."),
        ("Call 5550100 now.", "It has 2 million users.", "Call 5550100 now."),
    ],
)
def test_a_sources_values_are_spelled_as_the_claim_would(source, claim, read):
    assert evidence(source, claim, max_tokens=30) == read


@pytest.mark.parametrize(
    "featuriser", [WORDS, CharacterFeaturiser(length=40)], ids=["words", "characters"]
)
@pytest.mark.parametrize("place", [0, 37, 119, 299, 300])
def test_a_long_sentence_is_cut_into_windows_that_fit(featuriser, place):
    words = [f"w{i}," for i in range(300)]
    premise = " ".join([*words[:place], "red balloon", *words[place:]])
    found = evidence(premise, "A red balloon", featuriser)
    assert "red balloon" in found and found in premise
    assert not featuriser([Pair.of_text(found, "")])["cropped"][0]


@pytest.mark.parametrize(
    ("rows", "expected"),
    [
        ([[0.9, 0.1, 0], [0.4, 0.3, 0.3]], 1),
        ([[0.4, 0.3, 0.3], [0.45, 0.55, 0]], 1),
        ([[0.3, 0.3, 0.4], [0, 0.55, 0.45], [0.9, 0, 0.1]], 0),
    ],
)
def test_a_contradiction_decides_before_a_doubt_and_a_doubt_before_an_entailment(rows, expected):
    assert deciding_row(np.array(rows), NLI_LABELS) == expected


def test_split_judges_the_evidence_in_predict_and_evaluate(toy, gru_run, tmp_path):
    rows = read_jsonl(toy.dev_file)
    noise = "Rain fell on zebras all night. Nobody knew why."
    hidden = [row | {"premise": f"{noise} {row['premise']} {noise}"} for row in rows]
    file = write_jsonl(tmp_path / "hidden.jsonl", hidden)
    plain, split = (
        diin("predict", gru_run, path, "--long-premise", way).lines()
        for path, way in ((toy.dev_file, "crop"), (file, "split"))
    )
    assert [row["evidence"] for row in split] == [row["premise"] for row in rows]
    assert not any(row["cropped"] for row in split)
    np.testing.assert_allclose(probabilities(split), probabilities(plain), atol=1e-6)

    model = diin_tf.load(gru_run)
    assert model.evaluate(hidden)["cropped"] == len(rows)
    assert model.evaluate(hidden, long_premise="split") == model.evaluate(rows)
    with pytest.raises(diin_tf.UserError, match="crop or split"):
        model.predict(rows, long_premise="cut")
