"""A DeepEval metric that needs no language model as its judge."""

from deepeval import evaluate
from deepeval.metrics import BaseMetric
from deepeval.test_case import LLMTestCase

import diin_tf

checker = diin_tf.load("pretrained-large")


class Supported(BaseMetric):
    """Passes if the retrieval context supports each claim of the output."""

    __name__ = "Supported"

    def __init__(self, threshold: float = checker.threshold) -> None:
        self.threshold = threshold

    def measure(self, test_case: LLMTestCase) -> float:
        passages = [getattr(given, "context", given) for given in test_case.retrieval_context]
        result = checker.check(test_case.actual_output, passages, test_case.input, self.threshold)
        doubtful = [claim for claim in result.claims if claim["verdict"] != "supported"]
        self.reason = " ".join(f"{c['verdict']}: {c['text']}" for c in doubtful) or result.problem
        self.score, self.success = result.score, result.score >= self.threshold
        return self.score

    async def a_measure(self, test_case: LLMTestCase) -> float:
        return self.measure(test_case)


if __name__ == "__main__":
    context = ["The crossing takes 50 minutes.", "Parking at the pier costs €6 a day."]
    answers = {
        "How long is the crossing?": "The crossing takes 50 minutes.",
        "Can I park?": "Parking at the pier is free.",
    }
    cases = [
        LLMTestCase(input=question, actual_output=answer, retrieval_context=context)
        for question, answer in answers.items()
    ]
    for case in evaluate(cases, [Supported()]).test_results:
        print(f"{'passed' if case.success else 'failed'}: {case.actual_output}")
