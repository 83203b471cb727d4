"""The report's overall results: the runs, their scores, and how the scores grow."""

from collections import defaultdict
from collections.abc import Sequence
from statistics import median

import numpy as np

from diin_tf import figures
from diin_tf.errors import UserError
from diin_tf.experiments import EXPERIMENTS
from diin_tf.experiments.experiment import listed_scores
from diin_tf.figures import Curve
from diin_tf.report import comparison
from diin_tf.report.content import Percent, Row, Section, Table
from diin_tf.report.variants import Departure, Variant
from diin_tf.runs.folder import Metrics, RunFolder

_TRAINING = "training (running mean)"


def _published(variant: Variant, split: str | None) -> Percent | None:
    """The published score on a split such as `snli/test`."""
    if not variant.paper_row or split is None:
        return None
    corpus, name = split.split("/")
    is_its_corpus = corpus == variant.paper_row.settings.corpus
    score = variant.paper_row.published.get(name) if is_its_corpus else None
    return None if score is None else Percent(score / 100)


def _full_experiment(variant: Variant) -> str | None:
    """Marks a published score that is not the variant's own."""
    return f"the full {variant.shortens.name}" if variant.shortens and variant.paper_row else None


def _rate(variant: Variant) -> int | None:
    rates = []
    for run in variant.runs:
        logged = [line["pairs_per_second"] for line in run.metrics() if "pairs_per_second" in line]
        rates += logged[1:] or logged  # the first includes tracing
    return round(median(rates)) if rates else None


def _source(variant: Variant) -> str | None:
    """Of the published score. An experiment that no paper has is marked as ours."""
    if variant.paper_row:
        return variant.paper_row.source
    experiment = EXPERIMENTS.get(variant.experiment)
    return "ours" if experiment and experiment.source == "ours" else None


def _comparison_row(variant: Variant) -> Row:
    name, record = variant.main_set() or "", variant.record
    return {
        "Experiment": variant.name,
        "Published": listed_scores(variant.paper_row.published) if variant.paper_row else None,
        "Published for": _full_experiment(variant),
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
    rows = list(map(_comparison_row, variants))
    return Section("Comparison", text, tables=[Table("comparison", rows)])


def _evaluations(run: RunFolder) -> dict[int, Metrics]:
    found = {line["step"]: line for line in run.metrics() if "dev_accuracy" in line}
    results = run.results()
    if results and not {results.best_step, results.step} <= found.keys():
        raise UserError(f"{run.metrics_path} is damaged: it lacks the run's last evaluations")
    return found


def _majority(variant: Variant, data_set: str) -> Percent | None:
    is_training = data_set == _TRAINING
    share = variant.record.train_majority if is_training else variant.scores[data_set].majority()
    return None if share is None else Percent(share)


def _score_row(variant: Variant, name: str, base: Variant | None, twin: Variant | None) -> Row:
    scores, blind = variant.scores[name], twin.scores.get(name) if twin else None
    ours, spread = comparison.estimate(scores.correct), comparison.spread(scores.correct)
    theirs = base.scores[name].correct if base and name in base.scores else None
    published = _published(variant, scores.official)
    row: Row = {
        "Data": name,
        "Experiment": variant.name,
        "Pairs": len(scores.rows),
        "Seeds": len(variant.runs),
        "Accuracy": Percent(ours.accuracy),
        "Majority": _majority(variant, name),
        "Hypothesis only": Percent(blind.correct.mean()) if blind else None,
        "SD": None if spread is None else Percent(spread),
        "95% low": Percent(ours.low),
        "95% high": Percent(ours.high),
        "Known words": None if scores.known_words is None else Percent(scores.known_words),
        "Published": published,
        "Published for": _full_experiment(variant) if published else None,
        "As published": "yes" if variant.is_as_published else "no",
        "Base": None,
        "Gain": None,
        "p": None,
    }
    if base and theirs is not None:
        p_value = float(f"{comparison.paired_p_value(scores.correct, theirs):.3g}")
        row |= {"Base": base.name, "Gain": Percent(ours.accuracy - theirs.mean()), "p": p_value}
    return row


def _training_row(variant: Variant, like: Row) -> Row:
    seeds = zip(variant.runs, variant.results, strict=True)
    best = [_evaluations(run)[results.best_step] for run, results in seeds]
    is_whole_corpus = not {"train files", "limit"} & set(variant.departures)
    split = f"{variant.runs[0].settings.corpus}/train" if is_whole_corpus else None
    accuracies = [line["train_accuracy"] for line in best]
    return dict.fromkeys(like) | {
        "Data": _TRAINING,
        **{column: like[column] for column in ("Experiment", "Seeds", "As published")},
        "Pairs": variant.record.train_pairs,
        "Accuracy": Percent(float(np.mean(accuracies))),
        "Majority": _majority(variant, _TRAINING),
        "SD": Percent(float(np.std(accuracies, ddof=1))) if len(best) > 1 else None,
        "Published": _published(variant, split),
    }


def scores_section(variants: Sequence[Variant], bases: comparison.Bases) -> Section:
    rows = []
    for variant in variants:
        base, twin = bases.get(variant), comparison.hypothesis_only_twin(variant, variants)
        rows += [_score_row(variant, name, base, twin) for name in variant.scores]
        if variant.paper_row and "train" in variant.paper_row.published:
            rows.append(_training_row(variant, rows[-1]))
    order = list(dict.fromkeys(row["Data"] for row in rows))
    rows.sort(key=lambda row: order.index(row["Data"]))
    text = (
        "Accuracy in percent, of each run's best model, as the mean over seeds with its standard"
        " deviation (SD). Seeds is their number. Majority is the accuracy of always giving the"
        " commonest label. Hypothesis only, where a study has it, is that of the same model trained"
        " without premises."
        " The interval (Wilson's) and the paired test against the base (McNemar's"
        " exact test, or with several seeds a t-test on each pair's mean) cover the choice of test"
        " pairs, not of seeds. Published scores are other people's, after full training on the full"
        " corpus, and stand only beside the same split. A run that is not as published is no"
        " reproduction: the next table says how it differs."
    )
    return Section("Scores", text, tables=[Table("scores", rows)])


def runs_section(variants: Sequence[Variant]) -> Section:
    shared = {
        key: text
        for key, text in variants[0].departures.items()
        if all(other.departures.get(key) == text for other in variants)
    }

    def row(name: str, differences: dict[str, Departure], variant: Variant | None) -> Row:
        runs = variant.runs if variant else []
        texts = [difference.text for difference in differences.values()]
        if variant and variant.shortens:
            texts.insert(0, f"shortened from {variant.shortens.name}")
        return {
            "Experiment": name,
            "Seeds": len(runs) or None,
            "Steps": ", ".join(str(results.step) for results in variant.results) if variant else "",
            "Training pairs": variant.record.train_pairs if variant else None,
            "Parameters": variant.record.parameters if variant else None,
            "Differences from the published experiment": "; ".join(texts)
            or ("no others" if shared else "none"),
            "Folders": ", ".join(str(run.path) for run in runs),
            "Trained as": variant.experiment if variant else None,
        }

    rows = [row("Every run below", shared, None)] if shared else []
    rows += [row(v.name, v.departures_beside(*shared), v) for v in variants]
    text = "Runs count as seeds of one experiment only when their data and all else is equal."
    return Section("Runs", text, tables=[Table("runs", rows)])


def epochs_section(variants: Sequence[Variant]) -> Section:
    panels: dict[str, dict[str, Curve]] = defaultdict(dict)
    rows: list[Row] = []
    for variant in variants:
        seeds = [_evaluations(run) for run in variant.runs]
        steps = [step for step in seeds[0] if all(step in seed for seed in seeds)]
        epochs = [seeds[0][step]["epoch"] for step in steps]
        accuracies = np.array(  # (seeds, evaluations, data sets)
            [
                [[seed[s]["train_accuracy"], *seed[s]["dev_accuracy"].values()] for s in steps]
                for seed in seeds
            ]
        )
        names = [_TRAINING, *(name for name, s in variant.scores.items() if s.role == "dev")]
        for name, means in zip(names, accuracies.mean(axis=0).T, strict=False):
            majority = _majority(variant, name)
            panels[name][variant.name] = Curve(epochs, means, majority)
            rows += [
                {
                    "Data": name,
                    "Experiment": variant.name,
                    "Epoch": round(x, 3),
                    "Accuracy": Percent(y),
                    "Majority": majority,
                }
                for x, y in zip(epochs, means, strict=True)
            ]
    text = (
        "The mean over seeds, as far as all of them ran. Training accuracy is the epoch's running"
        " mean, with dropout on. A dashed line is the majority baseline."
    )
    figure = figures.curves(panels, "Epoch")
    return Section("Accuracy by epoch", text, {"epochs": figure}, [Table("epochs", rows, True)])


def size_series(variants: Sequence[Variant]) -> list[list[Variant]]:
    """Variants that differ only in `limit`, from the smallest training set to the largest."""
    series = defaultdict(list)
    for variant in variants:
        series[variant.experiment, *variant.departures_beside("limit").values()].append(variant)
    return list(series.values())


def sizes_section(variants: Sequence[Variant]) -> Section | None:
    all_series = size_series(variants)
    if all(len(series) == 1 for series in all_series):
        return None
    panels: dict[str, dict[str, Curve]] = defaultdict(dict)
    rows: list[Row] = []
    for series in all_series:
        largest = series[-1]
        line = largest.name.removesuffix(f" (limit={largest.runs[0].settings.limit})")
        for name in largest.scores:
            points = [
                (variant.record.train_pairs, variant.scores[name].correct.mean())
                for variant in series
                if name in variant.scores
            ]
            majority = _majority(largest, name)
            panels[name][line] = Curve([x for x, _ in points], [y for _, y in points], majority)
            rows += [
                {
                    "Data": name,
                    "Experiment": line,
                    "Training pairs": x,
                    "Accuracy": Percent(y),
                    "Majority": majority,
                }
                for x, y in points
            ]
    text = "The mean over seeds. The other figures show each experiment at its largest size."
    figure = figures.curves(panels, "Training pairs", sizes=True)
    return Section(
        "Accuracy by training-set size", text, {"sizes": figure}, [Table("sizes", rows, True)]
    )
