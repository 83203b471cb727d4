"""Trains `diin-contextual-snli` under JAX.

python -m recipes.on_jax.snli pack JOB DEV TRAIN [TRAIN ...]  # where diin-tf is installed
python -m recipes.on_jax.snli train JOB                       # on the GPU, with KERAS_BACKEND=jax
python -m recipes.on_jax.snli unpack JOB RUN
"""

import argparse
from itertools import compress
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from recipes.on_jax.files import Part, Trained

if TYPE_CHECKING:
    from recipes.on_jax.training import Trainer

EXPERIMENT = "diin-contextual-snli"
LENGTHS, BATCH_SIZE = (32, 48, 128), 128
TRIALS = [{"max_epochs": 2, "encoder_rate": 0.2}, {"max_epochs": 3, "encoder_rate": 0.1}]
ALL_PAIRS = {"train": 1, "held-out": 1}
_HELD_OUT = 0.025


def pack(job: Path, dev: Path, *train: Path) -> None:
    from diin_data.batches import held_out
    from diin_data.reading.pair_file import PairFile
    from diin_data.reading.pairs import Pair
    from diin_data.reading.sources import Source
    from diin_data.stored_pairs import premise_hash
    from diin_tf.experiments import find
    from recipes.on_jax import packing

    def labelled(*paths: Path) -> list[Pair]:
        return [pair for path in paths for pair in PairFile(Source.named(path)) if pair.label >= 0]

    settings, pairs = find(EXPERIMENT).settings, labelled(*train)
    is_held = held_out(np.fromiter(map(premise_hash, pairs), np.uint64), _HELD_OUT, 0)
    sets = {"train": compress(pairs, ~is_held), "held-out": compress(pairs, is_held)}
    parts = {
        name: packing.tokenised(own, settings.featuriser())
        for name, own in (sets | {"dev": labelled(dev)}).items()
    }
    for name, part in parts.items():
        part.save(job, name)
    packing.pack_model(job, settings)
    packing.pack_checkpoint(job, settings, parts.values())


def accuracy(trainer: "Trainer", part: Part, trained: Trained) -> float:
    return float(np.mean(trainer.logits(part, trained).argmax(axis=1) == part.labels))


def train_best(trainer: "Trainer") -> Trained:
    """Chooses among the trials on held-out training pairs, and trains that one on all pairs."""
    parts = {name: Part.load(trainer.folder, name) for name in (*ALL_PAIRS, "dev")}
    scores = []
    for trial in TRIALS:
        trained = trainer.train(parts, {"train": 1}, None, None, **trial)
        scores.append(accuracy(trainer, parts["held-out"], trained))
        print(f"{trial}: {scores[-1]:.2%} of the held-out pairs", flush=True)
    trial = TRIALS[np.argmax(scores)]
    trained = trainer.train(parts, ALL_PAIRS, None, None, **trial)
    print(f"{trial} on all pairs: {accuracy(trainer, parts['dev'], trained):.2%} of dev")
    return trained


def train(job: Path) -> None:
    from recipes.on_jax.training import Trainer

    train_best(Trainer(job, LENGTHS, BATCH_SIZE)).save(job / "trained")


def unpack(job: Path, run: Path) -> None:
    from diin_tf.experiments import find
    from recipes.on_jax import packing

    experiment = find(EXPERIMENT)
    packing.unpack(Trained.load(job / "trained"), experiment, experiment.settings, run)


def main() -> None:
    actions = {action.__name__: action for action in (pack, train, unpack)}
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("action", choices=actions)
    parser.add_argument("paths", type=Path, nargs="+")
    arguments = parser.parse_args()
    actions[arguments.action](*arguments.paths)  # type: ignore[operator]


if __name__ == "__main__":
    main()
