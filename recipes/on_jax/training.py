"""AdamW on one device, with steps that are compiled once for all trials. Set KERAS_BACKEND=jax."""

import json
import time
from collections.abc import Mapping, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

import jax
import jax.numpy as jnp
import keras
import numpy as np

import keras_models
from keras_models.layers import Noise
from keras_models.structure import weights_by_path
from recipes.on_jax.batches import FILLER, Batches, drawn, targets
from recipes.on_jax.files import (
    MODEL,
    PIECE_TABLE,
    Arrays,
    Part,
    Recipe,
    Trained,
    dequantised,
    read_archive,
)

Weights = dict[str, jax.Array]
_BETA_1, _BETA_2, _EPSILON = 0.9, 0.999, 1e-8
_PREDICTION_BATCH = 128
_REPORTS = 10  # in a trial


class _State(NamedTuple):
    weights: Weights
    means: Weights
    squares: Weights


class _Scalars(NamedTuple):
    """Arguments of the compiled step, so that another recipe needs no compiling."""

    step: int = 0
    seed: int = 0
    rate: float = 0.0
    encoder_rate: float = 0.0
    weight_decay: float = 0.0
    clip_norm: float = 0.0


class Trainer:
    """Starts compiling at once. The checkpoint is read only when it is first needed.

    Args:
        folder: What `pack_model` and `pack_checkpoint` wrote.
        lengths: Pairs are padded to the next of these. Each costs two compilations.
        batch_size: By default, that of the packed settings.
        policy: Keras's name for the precision.
    """

    def __init__(
        self,
        folder: Path,
        lengths: Sequence[int],
        batch_size: int | None = None,
        policy: str = "mixed_bfloat16",
    ) -> None:
        description = json.loads((folder / MODEL).read_text())
        self.folder, self.lengths = folder, lengths
        self.recipe = Recipe(**description["recipe"])
        self.batch_size = batch_size or description["batch_size"]
        self._entailment = description["entailment"]
        keras.utils.set_random_seed(self.recipe.seed)
        with jax.default_device(jax.devices("cpu")[0]):  # a GPU compiles each initialiser slowly
            kind = getattr(keras_models, description["model"])
            self.model = kind(**description["arguments"], dtype=policy)
        self._variables = weights_by_path(self.model)
        self._steps: dict[int, Future[jax.stages.Compiled]] = {}
        self._predictions: dict[int, Future[jax.stages.Compiled]] = {}
        self._start_compiling()

    def wait_until_compiled(self) -> None:
        for future in (*self._steps.values(), *self._predictions.values()):
            future.result()

    def train(
        self,
        parts: Mapping[str, Part],
        shares: Mapping[str, float],
        teacher: Mapping[str, np.ndarray] | None = None,
        start: Trained | None = None,
        **changes: float,
    ) -> Trained:
        """One trial.

        Args:
            shares: For each part to train on, how often an epoch has its pairs, such as 0.3 or 2.
            teacher: For any of those parts, another model's logits.
            start: A trial to go on from, in place of the checkpoint.
            changes: To the `Recipe`. Its seed decides the order and dropout. New weights start
                the same in all trials.
        """
        recipe = replace(self.recipe, **changes)  # type: ignore[arg-type]
        chosen, teacher = {name: parts[name] for name in shares}, teacher or {}
        batches = self._batches(Part.joined(list(chosen.values())), self.batch_size)
        wanted = np.concatenate(
            [
                targets(part.labels, self.model.classes, teacher.get(name), recipe.teacher_weight)
                for name, part in chosen.items()
            ]
        )
        random, plan = np.random.default_rng(recipe.seed), []
        for _ in range(recipe.max_epochs):
            pairs = drawn(list(map(len, chosen.values())), list(shares.values()), random)
            epoch = batches.cut(pairs)
            plan += [epoch[index] for index in random.permutation(len(epoch))]

        first, frozen = self._checkpoint
        weights = jax.device_put(start.weights if start else first)
        state = _State(weights, *(jax.tree.map(jnp.zeros_like, weights) for _ in range(2)))
        steps = {length: future.result() for length, future in self._steps.items()}
        started, losses = time.perf_counter(), []
        for step, (length, rows) in enumerate(plan):
            own = wanted[rows] * (rows != FILLER)[:, None]
            scalars = _scheduled(recipe, step, len(plan))
            state, loss = steps[length](state, frozen, batches.inputs(length, rows), own, scalars)
            losses.append(loss)
            if (step + 1) * _REPORTS % len(plan) < _REPORTS:
                mean, losses = np.mean(jax.device_get(losses)), []
                seconds = time.perf_counter() - started
                print(f"step {step + 1}/{len(plan)}: loss {mean:.4f}, {seconds:.1f} s", flush=True)
                if not np.isfinite(mean):
                    raise FloatingPointError("the loss is not finite; lower the learning rate")
        weights = jax.device_get(state.weights)
        return Trained(
            weights, recipe, dict(shares), self.batch_size, len(plan), len(pairs), seconds
        )

    def logits(self, part: Part, trained: Trained | None = None) -> np.ndarray:
        """(pairs, classes). Without a trial, those of the checkpoint."""
        first, frozen = self._checkpoint
        weights = jax.device_put(trained.weights if trained else first)
        batches = self._batches(part, _PREDICTION_BATCH)
        plan = batches.cut(np.arange(len(part)))
        found = [
            self._predictions[length].result()(weights, frozen, batches.inputs(length, rows))
            for length, rows in plan
        ]
        order = np.argsort(np.concatenate([rows for _, rows in plan]))
        return np.concatenate(jax.device_get(found))[order[-len(part) :]]  # fillers sort first

    def _batches(self, part: Part, size: int) -> Batches:
        if not self._pieces["is_used"][part.pieces].all():
            raise ValueError("the checkpoint was packed without some of these pairs' pieces")
        return Batches(part, self.lengths, size)

    @cached_property
    def _pieces(self) -> Arrays:
        return read_archive(self.folder / "pieces")

    @cached_property
    def _checkpoint(self) -> tuple[Arrays, Weights]:
        """The first values of the trained weights, and on the device the frozen ones."""
        given = dequantised(read_archive(self.folder / "encoder"))
        given[PIECE_TABLE] = table = np.zeros(self._variables[PIECE_TABLE].shape, np.float32)
        table[self._pieces["is_used"]] = dequantised(self._pieces)["rows"]
        given = {n: x for n, x in given.items() if x.shape == self._shapes.get(n)}
        values = {n: given[n] if n in given else v.numpy() for n, v in self._variables.items()}
        first, frozen = self._trained_and_frozen(values)
        return first, jax.device_put(frozen)

    @cached_property
    def _shapes(self) -> dict[str, tuple[int, ...]]:
        return {name: tuple(variable.shape) for name, variable in self._variables.items()}

    def _trained_and_frozen(self, values: Mapping[str, object]) -> tuple[dict, dict]:
        trained = {n: x for n, x in values.items() if self._variables[n].trainable}
        return trained, {n: x for n, x in values.items() if n not in trained}

    def _start_compiling(self) -> None:
        """Tracing holds Python's lock, and compiling does not."""
        specs = {name: jax.ShapeDtypeStruct(s, np.float32) for name, s in self._shapes.items()}
        weights, frozen = self._trained_and_frozen(specs)
        state = _State(weights, weights, weights)
        wanted = np.zeros((self.batch_size, self.model.classes + 1), np.float32)
        pool = ThreadPoolExecutor()
        for length in self.lengths:
            inputs = self._blank(self.batch_size, length)
            step = jax.jit(self._step, donate_argnums=0)
            lowered = step.lower(state, frozen, inputs, wanted, _Scalars())
            self._steps[length] = pool.submit(lowered.compile)
        for length in self.lengths:
            inputs = self._blank(_PREDICTION_BATCH, length)
            lowered = jax.jit(self._logits).lower(weights, frozen, inputs)
            self._predictions[length] = pool.submit(lowered.compile)
        pool.shutdown(wait=False)

    def _blank(self, pairs: int, length: int) -> Arrays:
        shapes = self.model.input_shapes.items()
        return {name: np.zeros((pairs, length)[: len(shape)], np.int32) for name, shape in shapes}

    def _logits(
        self, weights: Weights, frozen: Weights, inputs: Arrays, noise: Noise | None = None
    ) -> jax.Array:
        self.model.embedders["pieces"].joined_length = inputs["premise_pieces"].shape[1]
        values = [(self._variables[name], x) for name, x in (weights | frozen).items()]
        with keras.StatelessScope(values):
            return self.model(inputs, training=noise is not None, noise=noise)

    def _loss(
        self, weights: Weights, frozen: Weights, inputs: Arrays, wanted: jax.Array, noise: Noise
    ) -> jax.Array:
        logs = jax.nn.log_softmax(self._logits(weights, frozen, inputs, noise))
        is_other = np.arange(self.model.classes) != self._entailment
        not_entailed = jax.nn.logsumexp(logs[:, is_other], axis=1, keepdims=True)
        return -jnp.sum(wanted * jnp.hstack([logs, not_entailed])) / self.batch_size

    def _step(
        self, state: _State, frozen: Weights, inputs: Arrays, wanted: jax.Array, now: _Scalars
    ) -> tuple[_State, jax.Array]:
        """The same update as `diin_tf.engine.optimizers`."""
        noise = Noise(now.step, jnp.array([now.seed, now.step], "uint32"))
        loss, slopes = jax.value_and_grad(self._loss)(state.weights, frozen, inputs, wanted, noise)
        norm = jnp.sqrt(sum(jnp.sum(slope**2) for slope in slopes.values()))
        clipping = now.clip_norm / jnp.maximum(norm, now.clip_norm)
        correction = jnp.sqrt(1 - _BETA_2 ** (now.step + 1)) / (1 - _BETA_1 ** (now.step + 1))
        new = _State({}, {}, {})
        for name, weight in state.weights.items():
            slope = clipping * slopes[name]
            new.means[name] = _BETA_1 * state.means[name] + (1 - _BETA_1) * slope
            new.squares[name] = _BETA_2 * state.squares[name] + (1 - _BETA_2) * slope**2
            change = correction * new.means[name] / (jnp.sqrt(new.squares[name]) + _EPSILON)
            if weight.ndim > 1:
                change += now.weight_decay * weight
            factor = now.encoder_rate if name.startswith("embedders/pieces/") else 1
            new.weights[name] = weight - factor * now.rate * change
        return new, loss


def _scheduled(recipe: Recipe, step: int, steps: int) -> _Scalars:
    """As `diin_tf.engine.schedules`: the rate rises, and then falls to 2%."""
    warmup_steps = recipe.warmup_epochs * steps / recipe.max_epochs
    share = min((step + 1) / (warmup_steps + 1), max(0.02, 1 - step / steps))
    rest = recipe.encoder_rate, recipe.weight_decay, recipe.clip_norm
    return _Scalars(step, recipe.seed, share * recipe.learning_rate, *map(float, rest))
