"""Which run is compared with which, and whether the difference is more than noise.

`correct` is always (seeds, pairs) of true and false.
"""

from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np
from scipy import stats

from diin_tf.checking.scoring import wilson_interval
from diin_tf.errors import UserError
from diin_tf.figures import Estimate
from diin_tf.report.variants import Variant

_SIGNIFICANCE = 0.05

Bases = Mapping[Variant, Variant]  # what each variant's gain is measured against


def estimate(correct: np.ndarray) -> Estimate:
    """The mean accuracy, and Wilson's 95% interval for a sample of that many pairs."""
    accuracy, pairs = float(correct.mean()), correct.shape[1]
    return Estimate(accuracy, *wilson_interval(round(accuracy * pairs), pairs))


def spread(correct: np.ndarray) -> float | None:
    """The sample standard deviation of the seeds' accuracies."""
    return float(correct.mean(axis=1).std(ddof=1)) if len(correct) > 1 else None


def paired_p_value(ours: np.ndarray, theirs: np.ndarray) -> float:
    """McNemar's exact test for one seed each; else a paired t-test on each pair's mean."""
    difference = ours.mean(axis=0) - theirs.mean(axis=0)
    if not difference.any():
        return 1.0
    if len(ours) == len(theirs) == 1:
        return float(
            stats.binomtest(int(np.sum(difference > 0)), np.count_nonzero(difference)).pvalue
        )
    return float(stats.ttest_1samp(difference, 0).pvalue)


def named_base(name: Path, variants: Sequence[Variant]) -> Variant:
    """The variant of `--base`: by its name in the report, or by a folder with its runs."""
    folder = name.resolve()
    found = [variant for variant in variants if variant.name == str(name)] or [
        variant
        for variant in variants
        if any(run.path.resolve().is_relative_to(folder) for run in variant.runs)
    ]
    if len(found) != 1:
        fault = "holds several experiments" if found else "names none of the finished runs"
        names = ", ".join(variant.name for variant in found or variants)
        raise UserError(f"--base {name} {fault}; give the name or the folder of one of: {names}")
    return found[0]


def choose_bases(variants: Sequence[Variant], chosen: Variant | None) -> Bases:
    """A variant that builds on no other is compared with the likest earlier one of that kind."""
    if chosen:
        return {variant: chosen for variant in variants if variant is not chosen}
    bases: dict[Variant, Variant] = {}
    unrelated: list[Variant] = []
    for variant in variants:
        if not (candidates := _built_on(variant, variants)):
            candidates = [other for other in unrelated if variant.main_set(other.scores)]
            unrelated.append(variant)
        if candidates:
            bases[variant] = _likest(variant, candidates)
    return bases


def _built_on(variant: Variant, variants: Sequence[Variant]) -> list[Variant]:
    """Of those with the same data: runs of its base experiment, else plainer runs of its own."""
    alike = [
        other
        for other in variants
        if other.record.digests("train") == variant.record.digests("train")
        and other.runs[0].settings.limit == variant.runs[0].settings.limit
        and variant.main_set(other.scores)
    ]
    bases = [v for v in alike if v.experiment == variant.record.base and not v.is_hypothesis_only]
    plainer = [
        other
        for other in alike
        if other.experiment == variant.experiment
        and other.departures.items() < variant.departures.items()
    ]
    return plainer if variant.is_hypothesis_only else bases or plainer


def _likest(variant: Variant, others: Sequence[Variant]) -> Variant:
    def distance(other: Variant) -> tuple[bool, int]:
        differences = variant.departures.items() ^ other.departures.items()
        return other.experiment != variant.experiment, len(differences)

    return min(others, key=distance)


def hypothesis_only_twin(variant: Variant, variants: Sequence[Variant]) -> Variant | None:
    """The variant that differs from this one only in that it never saw a premise."""
    twins = (
        other
        for other in variants
        if other.is_hypothesis_only
        and other.experiment == variant.experiment
        and other.departures_beside("hypothesis_only") == variant.departures
    )
    return next(twins, None)


def findings(variants: Sequence[Variant], base: Variant | None) -> list[str]:
    """Which variant is best, in plain words, for each group that was scored on the same pairs."""
    found = []
    remaining = sorted(variants, key=lambda variant: variant is not base)
    while remaining:
        first, *others = remaining
        data = first.main_set({name for other in others for name in other.scores})
        rivals = [other for other in others if data in other.scores]
        if data:
            found.append(_ranking([first, *rivals], data, base))
        else:
            found.append(_alone(first, has_others=len(variants) > 1))
        remaining = [other for other in others if other not in rivals]
    return found


def _alone(variant: Variant, has_others: bool) -> str:
    data = variant.main_set() or ""
    accuracy, low, high = estimate(variant.scores[data].correct)
    text = f"{variant.name} scores {accuracy:.2%} on {data} (95% interval {low:.2%} to {high:.2%})."
    return text + " It is not ranked: the other runs were scored on other pairs." * has_others


def _ranking(variants: Sequence[Variant], data: str, base: Variant | None) -> str:
    """The best against the base, if that is another, and else against the next best."""
    best, second, *rest = sorted(variants, key=lambda v: -v.scores[data].correct.mean())
    other = base if base and base in rest else second
    ours, theirs = best.scores[data].correct, other.scores[data].correct
    place = f"On {data} ({ours.shape[1]:,} pairs)"
    if ours.mean() == theirs.mean():
        tied = (v.name for v in variants if v.scores[data].correct.mean() == ours.mean())
        return f"{place}, {' and '.join(tied)} tie for the best score, {ours.mean():.2%}."
    role = "the base, " if other is base else "the next best, " * bool(rest)
    return (
        f"{place}, {best.name} scores highest: {ours.mean():.2%}, against {theirs.mean():.2%} for"
        f" {role}{other.name}. {_noise(ours, theirs)}"
    )


def _noise(ours: np.ndarray, theirs: np.ndarray) -> str:
    """A lead must stand out from the choice of pairs and, where that is known, from the seeds."""
    lead = f"The lead of {100 * (ours.mean() - theirs.mean()):.2f} points"
    over_pairs = paired_p_value(ours, theirs)
    if not over_pairs < _SIGNIFICANCE:
        return f"{lead} could be noise (p = {over_pairs:.2g})."
    if min(len(ours), len(theirs)) == 1:
        return (
            f"{lead} is more than the noise of these pairs (p = {over_pairs:.2g}), but it takes"
            " several seeds of both to tell it from a lucky seed."
        )
    seeds = (value for x in (ours, theirs) for value in (x.mean(), spread(x), len(x)))
    over_seeds = stats.ttest_ind_from_stats(*seeds, equal_var=False).pvalue
    verdict = "is more than noise" if over_seeds < _SIGNIFICANCE else "could be the seeds' noise"
    return f"{lead} {verdict} (p = {over_pairs:.2g} over pairs, {over_seeds:.2g} over seeds)."
