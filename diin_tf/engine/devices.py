"""The devices and workers that a run uses, and the defaults that suit them."""

import json
import math
import os
from collections.abc import Callable, Sequence
from functools import cache
from typing import Any

import numpy as np
import tensorflow as tf

from diin_tf.engine.groups import Batch, Grouping, as_inputs, grouped_logits, input_signature
from diin_tf.engine.process import groups_side_by_side
from diin_tf.errors import UserError
from diin_tf.experiments.settings import Settings
from keras_models import PairClassifier

_GPU_GROUP_FACTOR = 10
_GPU_SHAPES_PER_AXIS = 4


def grouping_for(settings: Settings, on_gpu: bool) -> Grouping:
    """The settings' choices, with those left open made for the device."""
    if settings.tuned_for == "gpu" or (settings.tuned_for == "auto" and on_gpu):
        size = settings.cpu_group_size * _GPU_GROUP_FACTOR
        round_to, side_by_side = math.ceil(settings.length / _GPU_SHAPES_PER_AXIS), 1
    else:
        size, round_to, side_by_side = settings.cpu_group_size, 1, groups_side_by_side()
    return Grouping(
        size=settings.group_size or size,
        fold=settings.fold,
        round_to=settings.round_to or round_to,
        xla=settings.xla,
        side_by_side=side_by_side,
    )


class Cluster:
    """The replicas of all workers, as one worker sees them."""

    def __init__(self, strategy: tf.distribute.Strategy | None = None) -> None:
        self.strategy = strategy or tf.distribute.get_strategy()
        self.devices = strategy.extended.worker_devices if strategy else _default_devices()[:1]
        self.is_distributed = strategy is not None
        self.replicas = self.strategy.num_replicas_in_sync
        self.workers = self.replicas // len(self.devices)
        self.first_replica = 0
        if self.workers > 1:
            ids = self.strategy.experimental_distribute_values_from_function(
                lambda context: context.replica_id_in_sync_group
            )
            self.first_replica = int(self.strategy.experimental_local_results(ids)[0])
        self.is_chief = self.first_replica == 0

    @classmethod
    def find(cls, devices: Sequence[str] | None = None) -> "Cluster":
        """The workers of `TF_CONFIG`, else the given devices, else all GPUs, else the CPU."""
        if os.environ.get("TF_CONFIG"):
            return cls(_multi_worker_strategy())
        defaults = _default_devices()
        names = defaults if devices is None else [_short(device) for device in devices]
        present = [_short(device.name) for device in tf.config.list_logical_devices()]
        if not names or len(set(names).intersection(present)) < len(names):
            raise UserError(
                f"cannot use the devices {', '.join(names)}; this machine has {', '.join(present)}"
            )
        return cls(None if names == defaults[:1] else _mirrored(*names))

    def describe(self) -> str:
        names = ", ".join(map(_short, self.devices))
        return names if self.workers == 1 else f"{names} on each of {self.workers} workers"

    def grouping(self, settings: Settings) -> Grouping:
        return grouping_for(settings, on_gpu="GPU" in self.devices[0])

    def own_shares(self, items: np.ndarray) -> list[np.ndarray]:
        """Deals items out to all replicas, and keeps the shares of this worker's."""
        own = range(self.first_replica, self.first_replica + len(self.devices))
        return [items[replica :: self.replicas] for replica in own]

    def run(self, function: Callable[..., Any], shares: Sequence[Batch], *arguments: Any) -> Any:
        """Inside a `tf.function`: calls `function` on each replica, with its share."""
        batch = self.strategy.experimental_distribute_values_from_function(
            lambda context: shares[context.replica_id_in_sync_group - self.first_replica]
        )
        return self.strategy.run(function, (batch, *arguments))

    def signature(self, model: PairClassifier, labelled: bool) -> list[dict[str, tf.TensorSpec]]:
        """Describes the shares of all this worker's replicas."""
        return [input_signature(model, labelled) for _ in self.devices]

    def sum_over_workers(self, array: np.ndarray) -> np.ndarray:
        """Every worker must call this at the same point, with an array of the same shape."""
        if self.workers == 1:
            return array
        parts = self.strategy.experimental_distribute_values_from_function(
            lambda c: tf.constant(array * (c.replica_id_in_sync_group == self.first_replica))
        )
        return self.strategy.reduce("SUM", parts, axis=None).numpy()

    def from_chief(self, array: np.ndarray) -> np.ndarray:
        return self.sum_over_workers(array if self.is_chief else np.zeros_like(array))

    def classifier(
        self, model: PairClassifier, settings: Settings
    ) -> Callable[[Sequence[Batch]], list[np.ndarray]]:
        """A function from this worker's shares of some pairs to their probabilities."""
        grouping = self.grouping(settings)

        def on_replica(batch: Batch) -> tf.Tensor:
            return tf.nn.softmax(grouped_logits(model, grouping)(batch))

        @tf.function(input_signature=[self.signature(model, labelled=False)], autograph=False)
        def on_worker(shares: Sequence[Batch]) -> Sequence[tf.Tensor]:
            return self.strategy.experimental_local_results(self.run(on_replica, shares))

        return lambda shares: [p.numpy() for p in on_worker(as_inputs(shares, model.input_shapes))]


@cache
def _mirrored(*devices: str) -> tf.distribute.Strategy:
    """A second strategy on the same devices would reuse the keys of the first one's sums."""
    return tf.distribute.MirroredStrategy(list(devices))


def _short(device: str) -> str:
    """GPU:0, from any spelling: gpu:0, /gpu:0, /job:worker/device:GPU:0, or GPU."""
    kind, _, number = device.split("/")[-1].removeprefix("device:").partition(":")
    return f"{kind.upper()}:{number or 0}"


def _default_devices() -> list[str]:
    found = tf.config.list_logical_devices("GPU") or tf.config.list_logical_devices("CPU")
    return [_short(device.name) for device in found]


def _multi_worker_strategy() -> tf.distribute.Strategy:
    try:
        if not {"cluster", "task"} <= set(json.loads(os.environ["TF_CONFIG"])):
            raise ValueError('it needs "cluster" and "task"')
        return tf.distribute.MultiWorkerMirroredStrategy()
    except (ValueError, KeyError, TypeError) as error:
        raise UserError(f"TF_CONFIG does not describe a cluster: {error}") from error
