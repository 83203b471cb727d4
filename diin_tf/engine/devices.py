"""The devices and workers that a run uses."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from functools import cache
from typing import Any

import numpy as np
import tensorflow as tf
from tensorflow.python.eager import context as eager

from diin_tf.engine.micro_batches import Batch, MicroBatching, batch_logits
from diin_tf.engine.process import warn_of_unused_gpu
from diin_tf.engine.rendezvous import Rendezvous
from diin_tf.engine.workers import Workers
from diin_tf.errors import UserError
from keras_models import PairClassifier


class Cluster:
    """The replicas of all workers, as one worker sees them."""

    def __init__(self, strategy: tf.distribute.Strategy | None = None) -> None:
        self.strategy = strategy or tf.distribute.get_strategy()
        self.devices = strategy.extended.worker_devices if strategy else _default_devices()[:1]
        self.on_gpu = "GPU" in self.devices[0]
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
        """The given devices, else all GPUs, else the CPU, of this process alone."""
        names = _default_devices() if devices is None else list(map(_short_name, devices))
        _check_present(names, [_short_name(d.name) for d in tf.config.list_logical_devices()])
        if names == _default_devices()[:1]:
            return cls()
        return cls(_mirrored_strategy(*names))

    @classmethod
    def join(cls, rendezvous: Rendezvous, facts: Mapping[str, Any]) -> "Cluster":
        """Once all workers are ready, and agree on the `facts`. Call `choose_gpus` first."""
        gpus = len(tf.config.get_visible_devices("GPU"))
        with rendezvous.joining({**facts, "the number of GPUs": gpus}):
            strategy = _multi_worker_strategy(rendezvous.workers, on_gpu=gpus > 0)
        rendezvous.abort_others = _report_to_cluster
        return cls(strategy)

    def describe(self) -> str:
        names = ", ".join(map(_short_name, self.devices))
        return names if self.workers == 1 else f"{names} on each of {self.workers} workers"

    def own_shares(self, items: np.ndarray) -> list[np.ndarray]:
        """Divides the items among all replicas, and returns the shares of this worker's."""
        own = range(self.first_replica, self.first_replica + len(self.devices))
        return [items[replica :: self.replicas] for replica in own]

    def run(self, function: Callable[[Batch], Any], shares: Sequence[Batch]) -> Sequence[Any]:
        """Inside a `tf.function`: calls `function` on each local replica, with its share."""
        batch = self.strategy.experimental_distribute_values_from_function(
            lambda context: shares[context.replica_id_in_sync_group - self.first_replica]
        )
        return self.strategy.experimental_local_results(self.strategy.run(function, (batch,)))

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
        self, model: PairClassifier, batching: MicroBatching
    ) -> Callable[[Sequence[Batch]], list[np.ndarray]]:
        """A function from this worker's shares of some pairs to their logits."""

        def on_replica(batch: Batch) -> tf.Tensor:
            return batch_logits(model, batching)(batch)

        @tf.function(
            input_signature=[[batching.signature() for _ in self.devices]], autograph=False
        )
        def on_worker(shares: Sequence[Batch]) -> Sequence[tf.Tensor]:
            return self.run(on_replica, shares)

        return lambda shares: [p.numpy() for p in on_worker(list(map(batching.convert, shares)))]


@cache
def _mirrored_strategy(*devices: str) -> tf.distribute.Strategy:
    """Kept, since a second strategy on the same devices would reuse the first's collective keys."""
    return tf.distribute.MirroredStrategy(list(devices))


def _short_name(device: str) -> str:
    """GPU:0, from any spelling: gpu:0, /gpu:0, /job:worker/device:GPU:0, or GPU."""
    kind, _, number = device.split("/")[-1].split("device:")[-1].partition(":")
    return f"{kind.upper()}:{number or 0}"


def _check_present(names: list[str], present: list[str]) -> None:
    if not names or len(set(names).intersection(present)) < len(names):
        raise UserError(
            f"cannot use the devices {', '.join(names)}; this machine has {', '.join(present)}"
        )


def _default_devices() -> list[str]:
    if not tf.config.list_physical_devices("GPU"):
        warn_of_unused_gpu()
    found = tf.config.list_logical_devices("GPU") or tf.config.list_logical_devices("CPU")
    return [_short_name(device.name) for device in found]


def choose_gpus(devices: Sequence[str] | None) -> None:
    """For a worker, which uses all GPUs that TensorFlow sees, or else one CPU device."""
    gpus = {_short_name(gpu.name): gpu for gpu in tf.config.list_physical_devices("GPU")}
    if not gpus:
        warn_of_unused_gpu()
    if devices is not None:
        names = list(map(_short_name, devices))
        _check_present(names, ["CPU:0", *gpus])
        if "CPU:0" in names and len(names) > 1:
            raise UserError("for a worker, devices must be either GPUs or CPU:0")
        tf.config.set_visible_devices([gpus[name] for name in gpus if name in names], "GPU")


@cache
def _multi_worker_strategy(workers: Workers, on_gpu: bool) -> tf.distribute.Strategy:
    """Kept, since a process joins once. The rendezvous has put the workers in `TF_CONFIG`."""
    kinds = tf.distribute.experimental.CommunicationImplementation
    options = tf.distribute.experimental.CommunicationOptions(
        implementation=kinds.NCCL if on_gpu else kinds.AUTO
    )
    try:
        return tf.distribute.MultiWorkerMirroredStrategy(communication_options=options)
    except RuntimeError as error:
        raise UserError(
            f"a worker must join before TensorFlow runs anything ({error}); give init_from and"
            " teacher by name, and load models afterwards"
        ) from error


def _report_to_cluster(message: str) -> None:
    """TensorFlow notices a worker that dies, but waits for one that has left in good order."""
    with suppress(tf.errors.OpError):  # the cluster has already failed
        eager.context().report_error_to_cluster(tf.errors.ABORTED, message)
