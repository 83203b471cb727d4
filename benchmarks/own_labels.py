"""What a user gains by labelling answers: `diin train` on RAGTruth's, scored on its other sources.

python -m benchmarks.own_labels --answers 50 200 1000

These models have seen a benchmark, so they never ship. They are scored in int8, as the parent is.
"""

import argparse
import json
import resource
import subprocess
import sys
import tempfile
import time
from copy import copy
from itertools import groupby
from pathlib import Path
from random import Random

import numpy as np
from tabulate import tabulate

import diin_tf
from benchmarks.answer_sets import answers_of
from diin_tf.checking.evaluation import AnswerEvaluation
from diin_tf.checking.labelled import source_key
from diin_tf.checking.scoring import in_words, threshold_for

_TEST_ANSWERS = 288  # 48 sources


def in_random_order_of_sources():
    groups = [list(group) for _, group in groupby(answers_of("ragtruth"), source_key)]
    return [answer for group in Random(0).sample(groups, len(groups)) for answer in group]


def tuned(parent, answers, folder):
    """The model, and the minutes that the command took: on the clock, and of the CPU."""
    file, run = folder / f"{len(answers)}.jsonl", folder / f"run-{len(answers)}"
    rows = (
        {"question": a.question, "sources": list(a.sources.values()), "answer": a.text}
        | {"label": "entailment" if a.is_supported else "not_entailment", "spans": a.spans or []}
        for a in answers
    )
    file.write_text("".join(json.dumps(row) + "\n" for row in rows))

    def clocks():
        return time.perf_counter(), sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])

    before = clocks()
    words = "train", "--init-from", parent, "--train", file, "--run-dir", run
    subprocess.run([sys.executable, "-m", "diin_tf", *words], check=True, stdout=sys.stderr)
    minutes = [(now - then) / 60 for now, then in zip(clocks(), before, strict=True)]
    return diin_tf.load(run), minutes


def scored(model, parent, parent_evaluation, test, folder):
    if model.weights_digest == parent.weights_digest:  # only the threshold was fitted
        evaluation = copy(parent_evaluation)
        evaluation.threshold = model.threshold
        return evaluation
    model.export(folder, "onnx", int8=True)
    return AnswerEvaluation(diin_tf.load(folder), test, "").run()


def row(title, evaluation, minutes=(0, 0)):
    scores = evaluation.summary()
    claims, answers = scores["claims"], scores["answers"]
    return {
        "Labelled answers": title,
        "Minutes": "{:.0f} ({:.0f} of CPU)".format(*minutes),
        "Threshold": f"{scores['threshold']:.2f}",
        "Sentence AUC": in_words(claims, "auc"),
        "Answer F1": in_words(answers, "f1"),
        "Faithful answers that fail": in_words(answers, "false_alarms"),
        "Others that pass": in_words(answers, "misses"),
    }


def named_threshold_holds(evaluation):
    """It is named on a random half of the sources, and tried on the rest, many times."""
    sources, shares = sorted({answer.source for answer in evaluation.answers}), []
    for seed in range(200):
        half = set(Random(seed).sample(sources, len(sources) // 2))
        threshold = threshold_for([a for a in evaluation.answers if a.source in half], 0.1)
        others = [a for a in evaluation.answers if a.source not in half and a.is_supported]
        shares.append(np.mean([answer.score < threshold for answer in others]))
    low, high = 100 * np.percentile(shares, [2.5, 97.5])
    return f"{np.mean(shares):.1%} on average ({low:.0f} to {high:.0f})"


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("parent", nargs="?", default="pretrained-large")
    parser.add_argument("--answers", nargs="+", type=int, default=[50, 200, 1000])
    arguments = parser.parse_args()
    answers = in_random_order_of_sources()
    test, train = answers[:_TEST_ANSWERS], answers[_TEST_ANSWERS:]
    parent = diin_tf.load(arguments.parent)
    before = AnswerEvaluation(parent, test, "").run()
    print("Named for 10% of false alarms, a threshold gives", named_threshold_holds(before))
    rows = [row("none", before)]
    with tempfile.TemporaryDirectory() as folder:
        for count in arguments.answers:
            model, minutes = tuned(arguments.parent, train[:count], Path(folder))
            after = scored(model, parent, before, test, Path(folder, f"export-{count}"))
            rows.append(row(f"{count:,}", after, minutes))
            print(tabulate(rows, "keys", "github", disable_numparse=True), end="\n\n", flush=True)


if __name__ == "__main__":
    main()
