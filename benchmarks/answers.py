"""Scores models through `check` on real answers that people, or another model, have labelled.

python -m benchmarks.answers pretrained-large word-overlap flag-all
python -m benchmarks.answers hub:MoritzLaurer/mDeBERTa-v3-base-mnli-xnli --sets memerag_de

A model is any name that `load` takes, or one of those two baselines.
"""

import argparse
import json
import time
from statistics import fmean

import numpy as np
from tabulate import tabulate

import diin_tf
from benchmarks.answer_sets import ENGLISH, HALVES, OTHER_LANGUAGES, answers_of
from benchmarks.measuring import use_shared_data
from diin_tf.checking.cases import Case
from diin_tf.checking.evaluation import AnswerEvaluation
from diin_tf.checking.model import Judgement
from diin_tf.checking.relevance import WordStatistics
from diin_tf.checking.scoring import in_words
from diin_tf.checking.terms import shared_words

_MEASURES = {"auc": "AUC", "false_alarms": "False alarms", "misses": "Misses", "f1": "F1"}
_ABOUT_TEN = range(8, 13)  # claims


class Baseline:
    """Its score is a function of the claim and of all the sources."""

    labels, threshold = ("entailment", "not_entailment"), 0.5
    reads_context, premise_sentences = False, None

    def __init__(self, name, score):
        self.name, self._score = name, score

    def count_tokens(self, plain):
        return len(plain.split())

    def max_premise_tokens(self, plain_hypothesis):
        return 10**6

    def word_statistics(self, words):
        return WordStatistics()

    def judge(self, pairs):
        for pair in pairs:
            score = self._score(pair.hypothesis.text, pair.premise.text)
            yield Judgement(np.array([score, 1 - score]), False)


BASELINES = {"word-overlap": shared_words, "flag-all": lambda claim, sources: 0.0}


def scored(model, name, half, most):
    answers, started = answers_of(name, half, most), time.perf_counter()
    evaluation = AnswerEvaluation(model, answers, name).run()
    rate = len(answers) / (time.perf_counter() - started)
    summary = evaluation.summary()
    if name == "expertqa":  # each answer is one sentence
        summary["claims"] = summary["answers"]
    long_ones_fail = [
        found.score < model.threshold
        for answer, found in zip(answers, evaluation.answers, strict=True)
        if answer.is_supported and len(Case.of_row(answer).claims) in _ABOUT_TEN
    ]
    return summary | {"answers_a_second": rate, "long_ones_fail": long_ones_fail}


def tables(summaries):
    for unit, title in (("claims", "Sentences"), ("answers", "Answers")):
        found = [(s["file"], s[unit]) for s in summaries if s[unit]]
        rows = [
            [name, f"{s['count']:,}", *(in_words(s, m) for m in _MEASURES)] for name, s in found
        ]
        if len(found) > 1:
            means = [fmean(s[measure] for _, s in found) for measure in _MEASURES]
            rows.append(["Mean", "", f"{means[0]:.3f}", *(f"{mean:.0%}" for mean in means[1:])])
        yield tabulate(rows, [title, "Count", *_MEASURES.values()], "github", disable_numparse=True)


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("models", nargs="+")
    parser.add_argument("--sets", nargs="+", choices=ENGLISH + OTHER_LANGUAGES, default=ENGLISH)
    parser.add_argument("--half", choices=HALVES, default="reporting")
    parser.add_argument("--most", type=int, help="answers of each set")
    parser.add_argument("--json", type=argparse.FileType("a"), help="also append all scores here")
    arguments = parser.parse_args()
    use_shared_data()
    for name in arguments.models:
        model = Baseline(name, BASELINES[name]) if name in BASELINES else diin_tf.load(name)
        summaries = [scored(model, s, arguments.half, arguments.most) for s in arguments.sets]
        print(f"{name}, at the threshold {model.threshold:g}", *tables(summaries), sep="\n\n")
        counts = ("problems", "no_claims", "marked_but_skipped")
        print("\n", {count: sum(s[count] for s in summaries) for count in counts})
        fail = [fails for s in summaries for fails in s["long_ones_fail"]]
        print(f"Of {len(fail)} faithful answers with 8 to 12 claims, {sum(fail)} fail")
        rates = (f"{s['file']} {s['answers_a_second']:.1f}" for s in summaries)
        print("Answers a second:", ", ".join(rates), "\n", flush=True)
        if arguments.json:
            print(*map(json.dumps, summaries), sep="\n", file=arguments.json, flush=True)


if __name__ == "__main__":
    main()
