"""All that a run needs in order to go on, in one file that is replaced whole."""

import json
import zipfile
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
import tensorflow as tf

from diin_tf.errors import RunError, UserError
from keras_models import PairClassifier
from preprocessing.files import replacing


@dataclass
class Progress:
    """Data order, schedules and dropout follow from `step`, and need no state of their own."""

    step: int = 0
    seconds: float = 0.0
    step_limit: int | None = None  # as last asked for
    evaluated_step: int = 0
    best_step: int = 0
    best_accuracy: float = -1.0
    waiting_since: int = 0  # the step from which patience counts
    out_of_patience: bool = False
    use_sgd: bool = False
    epoch_pairs: float = 0.0
    epoch_correct: float = 0.0
    unlogged: dict[str, float] = field(default_factory=dict)  # sums since the last logged line
    metrics_bytes: int = 0
    best_probabilities: list[np.ndarray] = field(default_factory=list)  # for each dev set


class Checkpoint:
    def __init__(
        self, path: Path, model: PairClassifier, accumulators: Sequence[Sequence[tf.Variable]]
    ) -> None:
        self.path = path
        self._variables = {f"weight/{i}": weight.value for i, weight in enumerate(model.weights)}
        for i, of_weight in enumerate(accumulators):
            self._variables |= {f"accumulator/{i}/{k}": v for k, v in enumerate(of_weight)}

    def save(self, progress: Progress) -> None:
        state = dict(vars(progress))
        arrays = {f"dev/{i}": array for i, array in enumerate(state.pop("best_probabilities"))}
        with replacing(self.path) as partial, zipfile.ZipFile(partial, "w") as archive:
            archive.writestr("progress.json", json.dumps(state))
            # One array at a time, since a word table and its accumulators are large.
            for name, value in (arrays | self._variables).items():
                array = np.asarray(tf.convert_to_tensor(value))
                if not np.isfinite(array).all():
                    raise RunError(f"a weight is not finite at step {progress.step}")
                with archive.open(f"{name}.npy", "w", force_zip64=True) as file:
                    np.save(file, array, allow_pickle=False)

    def restore(self) -> Progress:
        try:
            with np.load(self.path, allow_pickle=False) as stored:
                for name, variable in self._variables.items():
                    variable.assign(stored[name])
                count = sum(name.startswith("dev/") for name in stored)
                dev = [stored[f"dev/{i}"] for i in range(count)]
                return Progress(**json.loads(stored["progress.json"]), best_probabilities=dev)
        except (ValueError, KeyError, EOFError, zipfile.BadZipFile) as error:
            raise UserError(f"{self.path} is damaged: {error}") from error
