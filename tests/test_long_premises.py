import numpy as np
import pytest

import diin_tf
from diin_tf.inference.evidence import TokenBudget, WordStatistics, with_best_part, word_statistics
from preprocessing.featurisers.characters import CharacterFeaturiser
from preprocessing.featurisers.treebank import TreebankFeaturiser
from preprocessing.reading.pairs import Pair
from preprocessing.vocabulary import Vocabulary
from tests.helpers import diin, probabilities, read_jsonl, write_jsonl

WORDS = TreebankFeaturiser(length=10, vocabulary=Vocabulary(("dog", "puppy", "car")))
VECTORS = np.array([[0, 0], [5, 5], [1, 0], [3, 0.5], [0, 1]])


def evidence(premise, hypothesis, featuriser=WORDS):
    def describe(words):
        if not featuriser.has_words:
            return WordStatistics()
        return word_statistics(featuriser.vocabulary, VECTORS.__getitem__, words)

    budget = TokenBudget(featuriser.max_tokens, featuriser.count_tokens)
    return with_best_part(Pair.of_text(premise, hypothesis), budget, describe).premise.text


@pytest.mark.parametrize(
    ("premise", "hypothesis", "expected"),
    [
        ("A car stops. A dog runs. A bird sings.", "A puppy", "A dog runs."),
        ("It is the end. It is the start. Bo left. It is the time.", "It is Bo", "Bo left."),
        ("A dog and a puppy ran. Bo left. It rained.", "Bo dog puppy", "Bo left."),
        ("Ann came. Bo left.", "Bo", "Ann came. Bo left."),
        ("One. Two. Three.", "", "One."),
        ("", "A dog", ""),
    ],
)
def test_the_most_relevant_sentence_is_chosen(premise, hypothesis, expected):
    assert evidence(premise, hypothesis) == expected


@pytest.mark.parametrize(
    "featuriser", [WORDS, CharacterFeaturiser(length=40)], ids=["words", "characters"]
)
@pytest.mark.parametrize("place", [0, 37, 99, 100])
def test_a_long_sentence_is_cut_into_windows_that_fit(featuriser, place):
    words = [f"w{i}," for i in range(100)]
    premise = " ".join([*words[:place], "red balloon", *words[place:]])
    found = evidence(premise, "A red balloon", featuriser)
    assert "red balloon" in found and found in premise
    assert not featuriser([Pair.of_text(found, "")])["cropped"][0]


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
