"""A test for each question. Run it with `pytest examples/integrations/test_answers.py`."""

import pytest

import diin_tf

checker = diin_tf.load("pretrained-large")

PASSAGES = ["The crossing takes 50 minutes.", "Parking at Port Aldren costs €6 a day."]
ANSWERS = {
    "How long is the crossing?": "The crossing takes 50 minutes.",
    "What does parking cost?": "Parking at Port Aldren costs €6 a day.",
}


def assistant(question: str) -> tuple[str, list[str]]:
    """Stands for yours: its answer, and the passages that it retrieved."""
    return ANSWERS[question], PASSAGES


@pytest.mark.parametrize("question", ANSWERS)
def test_the_passages_support_the_answer(question: str) -> None:
    answer, passages = assistant(question)
    result = checker.check(answer, passages, question=question)
    doubtful = [claim["text"] for claim in result.claims if claim["verdict"] != "supported"]
    assert result.verdict == "supported", doubtful or result.problem
