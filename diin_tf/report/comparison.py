"""One line for each model: its published scores, ours, its size and its speed."""

from collections.abc import Sequence
from typing import Any

from diin_tf.experiments import EXPERIMENTS
from diin_tf.experiments.experiment import listed_scores
from diin_tf.report.content import Percent, Section, Table
from diin_tf.report.variants import Variant


def _row(variant: Variant) -> dict[str, Any]:
    tests = [name for name, scores in variant.scores.items() if scores.role == "test"]
    name = (tests or list(variant.scores))[0]
    record, results = variant.record, variant.results
    pairs = sum(r.step for r in results) * min(record.settings["batch_size"], record.train_pairs)
    seconds = sum(r.training_seconds for r in results)
    return {
        "Experiment": variant.name,
        "Published": listed_scores(variant.published) or None,
        "Ours": Percent(variant.scores[name].correct.mean()),
        "Majority": Percent(variant.scores[name].majority()),
        "Ours is on": name,
        "Training pairs": record.train_pairs,
        "Parameters": record.parameters,
        "Pairs a second": round(pairs / seconds) if seconds else None,
        "Source": EXPERIMENTS[variant.experiment].source if variant.published else None,
    }


def comparison_section(variants: Sequence[Variant]) -> Section:
    text = (
        "Ours is the mean over seeds, on the first test set, or else on the first dev set. A"
        " published score comes from the full corpus and may be on another split; its source says"
        " if it is not the paper's own. Parameters leave out the embedding tables. The rate is that"
        " of training, without evaluations, on the machine that each run had."
    )
    return Section("Comparison", text, tables=[Table("comparison", list(map(_row, variants)))])
