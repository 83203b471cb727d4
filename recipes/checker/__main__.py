"""Trains a checker on a sample of the mix, and stores its threshold."""

import argparse
from pathlib import Path

import diin_tf
from diin_data.reading.sources import Source
from diin_tf.checking.pairing import CONTEXT_END
from diin_tf.checking.scoring import Scored, threshold_for
from diin_tf.checking.verdicts import ENTAILMENT
from diin_tf.engine.process import keep_freed_memory
from diin_tf.experiments import find
from diin_tf.runs.folder import RunFolder
from diin_tf.training.answers import as_claims
from recipes.checker.mix import is_held_out
from recipes.checker.sampling import SHARES, grounded, part_of, sample

_DEV = "held-out claims"
_FALSE_ALARMS = 0.2  # of the held-out true claims, which are harder than most of a real answer


def main() -> None:
    parser = argparse.ArgumentParser("python -m recipes.checker", description=__doc__)
    parser.add_argument("experiment", help="one whose name starts with checker-")
    parser.add_argument("data", type=Path, help="the folder of corpora")
    parser.add_argument("run", type=Path, help="the run folder")
    parser.add_argument("--pairs", type=int, required=True, help="to train on")
    parser.add_argument("--held-out", type=int, default=500, help="pairs to calibrate on")
    parser.add_argument("--init-from", help="the model to start from")
    parser.add_argument("--shares", nargs="+", default=[], metavar="PART=N", help="of the mix")
    parser.add_argument("--grounded", action="store_true", help="drop doubtful true claims")
    parser.add_argument("--set", nargs="+", default=[], metavar="KEY=VALUE")
    parser.add_argument("--cache", type=Path, default=Path("runs/mix"), help="keeps the parts")
    arguments = parser.parse_args()
    keep_freed_memory()
    changed = dict(change.split("=") for change in arguments.shares)
    shares = SHARES | {name: SHARES[name]._replace(pairs=int(n)) for name, n in changed.items()}
    names = (name for name, share in shares.items() if share.pairs)
    parts = {name: part_of(name, arguments.data, arguments.cache) for name in names}
    if arguments.grounded:
        parts = {name: grounded(name, part) for name, part in parts.items()}

    settings = find(arguments.experiment).settings

    def claims(title: str, held_out: bool, count: int) -> Source:
        side = {n: [p for p in part if is_held_out(p.id) == held_out] for n, part in parts.items()}
        return as_claims(sample(side, count, shares, settings.seed), settings.labels, title)

    diin_tf.train(
        arguments.experiment,
        train=claims("the mix", False, arguments.pairs),
        dev=claims(_DEV, True, arguments.held_out),
        init_from=arguments.init_from,
        run_dir=arguments.run,
        settings=dict(change.split("=", 1) for change in arguments.set),
    )
    store_threshold(RunFolder(arguments.run))


def store_threshold(run: RunFolder) -> None:
    results = run.results()
    assert results is not None
    rows = run.predictions(_DEV, results.scores[_DEV].pairs)
    scored = [
        Scored(row["probabilities"][ENTAILMENT], row["gold_label"] == ENTAILMENT, row["id"])
        for row in rows
        if CONTEXT_END in row["hypothesis"]  # claims of answers, and not plain pairs
    ]
    threshold = round(threshold_for(scored, _FALSE_ALARMS) or 0.5, 2)
    run.write_record(run.record.model_copy(update={"threshold": threshold}))
    print(f"The threshold is {threshold}.")


if __name__ == "__main__":
    main()
