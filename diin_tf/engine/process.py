"""Process-wide settings. The command line and `train` choose them; `load` leaves them alone."""

import ctypes
import gc
import logging
import os
import platform
import shutil
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext, suppress
from functools import cache

from preprocessing.progress import log

_MOST_IN_PARALLEL = 8

_ENVIRONMENT = {
    "TF_CPP_MIN_LOG_LEVEL": "3",
    # oneDNN's kernels gain little on ever-changing shapes, and keep memory for each of them.
    "TF_ENABLE_ONEDNN_OPTS": "0",
}
_OPTIONAL_IMPORTS = ("jax", "pandas", "scipy.stats", "sklearn")
# glibc's M_TRIM_THRESHOLD, M_TOP_PAD and M_MMAP_THRESHOLD.
_MALLOC_OPTIONS = {-1: 256 << 20, -2: 64 << 20, -3: 32 << 20}


def _cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def parallel_micro_batches() -> int:
    return min(_cores(), _MOST_IN_PARALLEL)


def keep_freed_memory() -> None:
    """By default each large tensor's pages go back to the system, and are faulted in again."""
    os.environ.setdefault("TF_CPU_ALLOCATOR_USE_BFC", "true")
    if platform.libc_ver()[0] == "glibc":  # for the kernels' scratch space
        for option, size in _MALLOC_OPTIONS.items():
            ctypes.CDLL(None).mallopt(option, size)


@contextmanager
def without_optional_imports() -> Iterator[None]:
    """TensorFlow and NLTK import these wherever they are installed, at a cost of seconds.

    Only for a process that is ours, since those libraries then go without them for good.
    """
    hidden = [name for name in _OPTIONAL_IMPORTS if name not in sys.modules]
    sys.modules.update(dict.fromkeys(hidden))  # type: ignore[arg-type]  # None fails an import
    try:
        yield
    finally:
        for name in hidden:
            del sys.modules[name]


def start_tensorflow(is_own_process: bool = False) -> None:
    """Keeps any choice that the user has made, in the environment or in code."""
    for name, value in _ENVIRONMENT.items():
        os.environ.setdefault(name, value)
    os.environ["KERAS_BACKEND"] = "tensorflow"
    keep_freed_memory()
    gc.set_threshold(50_000)  # importing and tracing make millions of objects, and little garbage
    with without_optional_imports() if is_own_process else nullcontext():
        import tensorflow as tf

    tf.get_logger().setLevel(logging.ERROR)
    logging.getLogger("absl").setLevel(logging.ERROR)
    tf.config.experimental.enable_tensor_float_32_execution(False)  # see `using_tf32`
    with suppress(RuntimeError):  # TensorFlow has already run, and keeps its settings
        for gpu in tf.config.list_physical_devices("GPU"):
            tf.config.experimental.set_memory_growth(gpu, True)
        # Small convolutions split badly over cores, so each core runs its own micro-batch.
        threads = tf.config.threading.get_intra_op_parallelism_threads()
        is_chosen = threads or "TF_NUM_INTRAOP_THREADS" in os.environ
        if not is_chosen and _cores() <= _MOST_IN_PARALLEL:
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
                ' Install the CUDA libraries with: pip install "tensorflow[and-cuda]".'
                " TF_CPP_MIN_LOG_LEVEL=0 shows TensorFlow's own reason"
            )
