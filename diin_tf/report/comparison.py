"""One line for each model: its published scores, ours, its size and its speed."""

from collections.abc import Sequence
from statistics import median
from typing import Any

from diin_tf.experiments import EXPERIMENTS
from diin_tf.experiments.experiment import listed_scores
from diin_tf.report.content import Percent, Section, Table
from diin_tf.report.variants import Variant


def _rate(variant: Variant) -> int | None:
    rates = []
    for run in variant.runs:
        logged = [line["pairs_per_second"] for line in run.metrics() if "pairs_per_second" in line]
        rates += logged[1:] or logged  # the first includes tracing
    return round(median(rates)) if rates else None


def _source(variant: Variant) -> str | None:
    """Of the published score. An experiment that no paper has is marked as ours."""
    experiment = EXPERIMENTS.get(variant.experiment)
    is_shown = experiment and (variant.published or experiment.source == "ours")
    return experiment.source if experiment and is_shown else None


def _row(variant: Variant) -> dict[str, Any]:
    tests = [name for name, scores in variant.scores.items() if scores.role == "test"]
    name = (tests or list(variant.scores))[0]
    record = variant.record
    return {
        "Experiment": variant.name,
        "Published": listed_scores(variant.published) or None,
        "Ours": Percent(variant.scores[name].correct.mean()),
        "Majority": Percent(variant.scores[name].majority()),
        "Our data": name,
        "As published": "yes" if variant.is_as_published else "no",
        "Steps": max(results.step for results in variant.results),
        "Training pairs": record.train_pairs,
        "Parameters": record.parameters,
        "Pairs a second": _rate(variant),
        "Source": _source(variant),
    }


def comparison_section(variants: Sequence[Variant]) -> Section:
    text = (
        "Ours is the mean over seeds, on the first test set, or else on the first dev set. A"
        " published score comes from the full corpus and may be on another split; its source says"
        " if it is not the paper's own. A run that is not as published differs as the table of runs"
        " says. Parameters leave out the embedding tables. The rate is the median of training's"
        " logged rates, on the machine that each run had; a run of very few steps understates it."
    )
    return Section("Comparison", text, tables=[Table("comparison", list(map(_row, variants)))])
