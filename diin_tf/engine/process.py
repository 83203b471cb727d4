"""Sets TensorFlow's process-wide options. `train` restores them when it returns."""

import ctypes
import gc
import logging
import math
import os
import platform
import shutil
import subprocess
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import cache
from importlib.metadata import distributions
from pathlib import Path

import joblib

from diin_data.progress import log

_MOST_IN_PARALLEL = 8

_ENVIRONMENT = {
    "TF_CPP_MIN_LOG_LEVEL": "3",
    # By default each large tensor's pages go back to the system, and are faulted in again.
    "TF_CPU_ALLOCATOR_USE_BFC": "true",
}
# glibc's M_TRIM_THRESHOLD, M_TOP_PAD and M_MMAP_THRESHOLD.
_MALLOC_OPTIONS = {-1: 256 << 20, -2: 64 << 20, -3: 32 << 20}


def cores() -> int:
    """Those that the process may use, within its affinity and its container's quota."""
    return min([joblib.cpu_count(), *nested_quotas()])


@cache
def nested_quotas(root: Path = Path("/")) -> list[int]:
    """In cores, of the process's cgroup and those above it. joblib reads only the topmost."""
    quotas = []
    with suppress(OSError):
        for line in (root / "proc/self/cgroup").read_text().splitlines():
            _, controllers, name = line.split(":", 2)
            files = ["cpu.cfs_quota_us", "cpu.cfs_period_us"] if controllers else ["cpu.max"]
            own = Path(name.lstrip("/"))
            for group in (own, *own.parents):
                folder = root / "sys/fs/cgroup" / controllers / group
                with suppress(OSError, ValueError):  # it has no such file, or its quota is "max"
                    words = " ".join((folder / file).read_text() for file in files).split()
                    quotas.append(math.ceil(int(words[0]) / int(words[1])))
    return [quota for quota in quotas if quota > 0]  # version 1 writes -1 for none


def parallel_micro_batches() -> int:
    return min(cores(), _MOST_IN_PARALLEL)


def keep_freed_memory() -> None:
    """For the kernels' scratch space. It cannot be undone, so it is for a process that is ours."""
    if platform.libc_ver()[0] == "glibc":
        for option, size in _MALLOC_OPTIONS.items():
            ctypes.CDLL(None).mallopt(option, size)


def start_tensorflow(onednn: bool = False) -> None:
    """For a process that is ours."""
    os.environ["KERAS_BACKEND"] = "tensorflow"
    keep_freed_memory()
    _choose_settings(ExitStack(), onednn)
    import tensorflow as tf

    tf.config.experimental.enable_tensor_float_32_execution(False)  # see `using_tf32`
    for gpu in tf.config.list_physical_devices("GPU"):
        with suppress(RuntimeError, ValueError):  # it has already run, or has a memory limit
            tf.config.experimental.set_memory_growth(gpu, True)


class _BorrowedProcess:
    """While any thread trains in another program's process, that process has our settings."""

    def __init__(self) -> None:
        self._lock, self._trainings, self._undo = threading.Lock(), 0, ExitStack()

    @contextmanager
    def __call__(self, onednn: bool = False) -> Iterator[None]:
        with self._lock:
            if not self._trainings:
                with ExitStack() as undo:
                    _choose_settings(undo, onednn)
                    self._undo = undo.pop_all()
            self._trainings += 1
        try:
            yield
        finally:
            with self._lock:
                self._trainings -= 1
                if not self._trainings:
                    self._undo.close()


borrowed_process = _BorrowedProcess()


def _choose_settings(undo: ExitStack, onednn: bool) -> None:
    """Keeps the user's own choices. TensorFlow reads most of these once, as it starts."""
    # oneDNN's kernels gain little on ever-changing shapes, and keep memory for each of them.
    environment = _ENVIRONMENT | {"TF_ENABLE_ONEDNN_OPTS": str(int(onednn))}
    for name in environment.keys() - os.environ.keys():
        os.environ[name] = environment[name]
        undo.callback(os.environ.pop, name, None)
    undo.callback(gc.set_threshold, *gc.get_threshold())
    gc.set_threshold(50_000)  # importing and tracing make millions of objects, and little garbage
    import tensorflow as tf

    for logger in (tf.get_logger(), logging.getLogger("absl")):
        undo.callback(logger.setLevel, logger.level)
        logger.setLevel(logging.ERROR)
    # Small convolutions split badly over cores, so each core runs its own micro-batch.
    threads = tf.config.threading.get_intra_op_parallelism_threads()
    if not threads and "TF_NUM_INTRAOP_THREADS" not in os.environ and cores() <= _MOST_IN_PARALLEL:
        with suppress(RuntimeError):  # TensorFlow has already run, and keeps its settings
            tf.config.threading.set_intra_op_parallelism_threads(1)


@contextmanager
def using_tf32(enabled: bool) -> Iterator[None]:
    """Unless told otherwise, TensorFlow rounds the factors of products to 10 bits on a GPU."""
    import tensorflow as tf

    before = tf.config.experimental.tensor_float_32_execution_enabled()
    tf.config.experimental.enable_tensor_float_32_execution(enabled)
    try:
        yield
    finally:
        tf.config.experimental.enable_tensor_float_32_execution(before)


@cache
def warn_of_unused_gpu() -> None:
    """For when TensorFlow finds no GPU. It gives the reason only in its log, which we hide."""
    is_hidden = os.environ.get("CUDA_VISIBLE_DEVICES") in ("", "-1")
    if is_hidden or not shutil.which("nvidia-smi"):
        return
    with suppress(OSError, subprocess.SubprocessError):
        if subprocess.check_output(["nvidia-smi", "-L"], timeout=10).startswith(b"GPU "):
            log.warning(
                "this machine has an NVIDIA GPU, but TensorFlow cannot use it, so the CPU is used."
                " Install the CUDA libraries with:"
                ' pip install "tensorflow[and-cuda]" "nvidia-cudnn-cu12<9.11".'
                " TF_CPP_MIN_LOG_LEVEL=0 shows TensorFlow's own reason"
            )


def warn_of_mixed_cuda() -> None:
    """`pip install ".[gpu,hub]"` refuses this, but one install after the other does not."""
    builds = (f"nvidia-cudnn-cu{major}" for major in (12, 13))
    if all(any(distributions(name=name)) for name in builds):
        log.warning(
            "cuDNN and NCCL are installed for both CUDA 12 and 13, and one has overwritten the"
            " other's files, so the GPU may fail. Make a new environment, with PyTorch's CPU build"
        )
