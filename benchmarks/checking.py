"""`check` on whole documents, beside a hub model on the cropped document and in SummaC's way.

Each set is cut in two. Choose a rule on `--half first --rules`, and report on the second.
"""

import argparse
import json
import time
from functools import cache
from pathlib import Path

import numpy as np
from diin_data.text.sentences import split_sentences
from sklearn.metrics import roc_auc_score
from tabulate import tabulate

from benchmarks.measuring import use_shared_data
from benchmarks.paths import wider_rows
from diin_data.downloads import data_folder
from diin_data.reading.pairs import Pair, in_blocks
from diin_tf.backends.opening import needs_tensorflow, open_predictor
from diin_tf.checking.cases import Case
from diin_tf.checking.judging import check_cases
from diin_tf.engine.process import keep_freed_memory, start_tensorflow

HUB = "hub:cross-encoder/nli-deberta-v3-xsmall"
SETS = ("frank", "summeval", "factcc", "wice", "begin")
RULES = {"least": np.min, "product": np.prod, "mean": np.mean}


@cache
def opened(name):
    """The hub model runs in the fastest precision that the processor has."""
    start_tensorflow(onednn=True) if needs_tensorflow(name) else keep_freed_memory()
    model = open_predictor(name, data_folder(), approximate=True)
    model.predict([("It is warm.", "It is ready.")])
    return model


def probabilities(model, pairs):
    blocks = model.score([Pair.of_text(*pair) for pair in pairs], "crop")
    return np.concatenate([block.probabilities for block in blocks])


# Each way gives, for each row, the probabilities of each of its claims.
def by_check(model, rows):
    cases = [Case(row["hypothesis"], {0: row["premise"]}) for row in rows]
    for result in check_cases(model, cases):
        yield [list(claim["probabilities"].values()) for claim in result.claims]


def by_cropping(model, rows):
    return probabilities(model, [(r["premise"], r["hypothesis"]) for r in rows])[:, None].tolist()


def by_best_sentence(model, rows):
    for row in rows:
        sentences, claims = (split_sentences(row[side]) for side in ("premise", "hypothesis"))
        grid = probabilities(model, [(s, claim) for claim in claims for s in sentences])
        grid = grid.reshape(len(claims), len(sentences), -1)
        yield [each[each[:, 0].argmax()].tolist() for each in grid]


BASELINES = {"cropped": by_cropping, "summac": by_best_sentence}


def sample(name, half, count):
    """The first rows of each label. A smaller sample is a part of a larger one."""
    rows = list(enumerate(wider_rows("eval", f"doc_{name}")))
    rows = rows[len(rows) // 2 :] if half == "second" else rows[: len(rows) // 2]
    each = [[r for r in rows if (r[1]["label"] == "entailment") == wanted] for wanted in (0, 1)]
    return {f"{name} {number}": row for own in each for number, row in own[: count // 2]}


def judged(way, rows, kept):
    """For each row, its claims' probabilities and its share of the CPU time."""
    file = kept and kept / f"{way.replace('/', '-')}.json"
    known = json.loads(file.read_text()) if file and file.exists() else {}
    for names in in_blocks([name for name in rows if name not in known], 20):
        model, started = opened(HUB if way in BASELINES else way), time.process_time()
        claims = list(BASELINES.get(way, by_check)(model, [rows[name] for name in names]))
        seconds = (time.process_time() - started) / len(names)
        known |= {name: (own, seconds) for name, own in zip(names, claims, strict=True)}
        if file:
            file.write_text(json.dumps(known))
    return [known[name] for name in rows]


def auc_with_error(is_true, scores):
    """Hanley and McNeil's standard error."""
    auc, true, false = roc_auc_score(is_true, scores), is_true.sum(), (~is_true).sum()
    spread = (true - 1) * (auc / (2 - auc) - auc**2) + (false - 1) * (2 / (1 + auc) - 1) * auc**2
    return auc, np.sqrt((auc * (1 - auc) + spread) / true / false)


def scored(rows, results, rule):
    """AUC, its standard error, and the balanced accuracy of "every claim is supported"."""
    is_true = np.array([row["label"] == "entailment" for row in rows.values()])
    texts = [np.array(claims or [[0, 1, 0]]) for claims, _ in results]
    accepted = np.array([not claims.argmax(axis=1).any() for claims in texts])
    balanced = 50 * (accepted[is_true].mean() + (~accepted[~is_true]).mean())
    return *auc_with_error(is_true, [RULES[rule](claims[:, 0]) for claims in texts]), balanced


def table_rows(way, rules, samples, kept):
    results = [judged(way, rows, kept) for rows in samples]
    texts = [row["hypothesis"] for rows in samples for row in rows.values()]
    seconds = sum(seconds for own in results for _, seconds in own)
    rate = sum(len(Case(text, {}).claims) for text in texts) / seconds
    for rule in rules:
        aucs, errors, balanced = np.array(
            [scored(*both, rule) for both in zip(samples, results, strict=True)]
        ).T
        cells = [f"{auc:.2f} / {share:.0f}" for auc, share in zip(aucs, balanced, strict=True)]
        error = np.linalg.norm(errors) / len(errors)
        mean = f"{aucs.mean():.3f} ± {error:.3f} / {balanced.mean():.0f}"
        yield [way, rule, *cells, mean, f"{rate:.1f}"]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("ways", nargs="*", default=["pretrained", "pretrained-large", *BASELINES])
    parser.add_argument("--half", choices=["first", "second"], default="second")
    parser.add_argument("--rows", type=int, default=60, help="of each set, half of them true")
    parser.add_argument("--sets", nargs="+", choices=SETS, default=SETS)
    parser.add_argument("--rules", action="store_true", help="compare the rules that join claims")
    parser.add_argument("--keep", type=Path, help="a folder of answers, which later runs reuse")
    arguments = parser.parse_args()
    use_shared_data()
    if arguments.keep:
        arguments.keep.mkdir(parents=True, exist_ok=True)
    samples = [sample(name, arguments.half, arguments.rows) for name in arguments.sets]
    table = []
    for way in arguments.ways:
        rules = RULES if arguments.rules else ["mean" if way == "summac" else "least"]
        table += table_rows(way, rules, samples, arguments.keep)
    sets = [f"{name} ({len(rows)})" for name, rows in zip(arguments.sets, samples, strict=True)]
    print("AUC / balanced accuracy; ± is a standard error")
    print(tabulate(table, ["Way", "Rule", *sets, "Mean", "Claims a CPU second"], "github"))


if __name__ == "__main__":
    main()
