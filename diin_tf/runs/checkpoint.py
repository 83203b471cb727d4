"""All that a run needs in order to go on, in one file that is replaced whole."""

import json
import zipfile
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np
import tensorflow as tf

from diin_data.files import replacing
from diin_tf.errors import RunError, UserError
from diin_tf.runs.folder import RunFolder
from diin_tf.runs.migration import checkpoint_keys
from diin_tf.runs.models import load_best_weights
from diin_tf.runs.record import reading
from keras_models import PairClassifier
from keras_models.structure import stored_weights, sublayers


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
    setbacks: int = 0  # evaluations without gain
    epoch_pairs: float = 0.0
    epoch_correct: float = 0.0
    unlogged: dict[str, float] = field(default_factory=dict)  # sums since the last logged line
    metrics_bytes: int = 0
    best_probabilities: list[np.ndarray] = field(default_factory=list)  # for each dev set

    @property
    def is_at_best(self) -> bool:
        return self.best_step == self.step > 0


class Checkpoint:
    """Saves and restores the latest weights, and keeps `best.keras` in step with them.

    Frozen weights are stored once: here until there is a best model, and then only there.
    """

    def __init__(
        self, run: RunFolder, model: PairClassifier, accumulators: Sequence[Sequence[tf.Variable]]
    ) -> None:
        self.run, self.model = run, model
        weights = stored_weights(model)
        paths = {id(weight): path for path, weight in weights.items()}
        self._variables = {f"weight/{path}": weight.value for path, weight in weights.items()}
        for index, weight in enumerate(model.trainable_weights):
            for slot, variable in enumerate(accumulators[index]):
                self._variables[f"accumulator/{paths[id(weight)]}/{slot}"] = variable
        frozen_layers = (layer for _, layer in sublayers(model) if not layer.trainable)
        frozen = {id(weight) for layer in frozen_layers for weight in layer.weights}
        self._frozen = {f"weight/{path}" for key, path in paths.items() if key in frozen}

    def save(self, progress: Progress) -> None:
        had_best_model = self.run.best_model_path.is_file()
        self._write(progress, leave_out=self._frozen if had_best_model else set())
        if progress.is_at_best:
            self.save_best_model()
            if self._frozen and not had_best_model:
                self._write(progress, leave_out=self._frozen)

    def save_best_model(self) -> None:
        with replacing(self.run.best_model_path) as partial:
            self.model.save(partial)

    def _write(self, progress: Progress, leave_out: set[str]) -> None:
        state = dict(vars(progress))
        arrays = {f"dev/{i}": array for i, array in enumerate(state.pop("best_probabilities"))}
        arrays |= {name: x for name, x in self._variables.items() if name not in leave_out}
        with replacing(self.run.checkpoint_path) as partial, zipfile.ZipFile(partial, "w") as file:
            file.writestr("progress.json", json.dumps(state))
            # One array at a time, since a word table and its accumulators are large.
            for name, value in arrays.items():
                array = np.asarray(tf.convert_to_tensor(value))
                if not np.isfinite(array).all():
                    raise RunError(f"a weight is not finite at step {progress.step}")
                with file.open(f"{name}.npy", "w", force_zip64=True) as member:
                    np.save(member, array, allow_pickle=False)

    def restore(self) -> Progress:
        path = self.run.checkpoint_path
        with reading(path), np.load(path, allow_pickle=False) as stored:
            keys = checkpoint_keys(stored, list(self._variables))
            if in_best_model := self._frozen.intersection(keys).difference(stored):
                if not self.run.best_model_path.is_file():
                    raise UserError(f"{self.run.best_model_path} is missing; resuming needs it")
                load_best_weights(self.run, self.model)
            for key, variable in zip(keys, self._variables.values(), strict=True):
                if key not in in_best_model:
                    variable.assign(stored[key])
            count = sum(name.startswith("dev/") for name in stored)
            dev = [stored[f"dev/{i}"] for i in range(count)]
            return Progress(**json.loads(stored["progress.json"]), best_probabilities=dev)
