"""Starts TensorFlow in a process that is ours. `diin_tf.load` leaves a user's process as it is."""

import ctypes
import gc
import logging
import os
import platform
from contextlib import suppress

_MOST_SIDE_BY_SIDE = 8

_ENVIRONMENT = {
    "TF_CPP_MIN_LOG_LEVEL": "3",
    # oneDNN's kernels gain little on ever-changing shapes, and keep memory for each of them.
    "TF_ENABLE_ONEDNN_OPTS": "0",
}
# glibc's M_TRIM_THRESHOLD, M_TOP_PAD and M_MMAP_THRESHOLD.
_MALLOC_OPTIONS = {-1: 256 << 20, -2: 64 << 20, -3: 32 << 20}


def _cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def groups_side_by_side() -> int:
    return min(_cores(), _MOST_SIDE_BY_SIDE)


def keep_freed_memory() -> None:
    """By default each large tensor's pages go back to the system, and are faulted in again."""
    os.environ.setdefault("TF_CPU_ALLOCATOR_USE_BFC", "true")
    if platform.libc_ver()[0] == "glibc":  # for the kernels' scratch space
        for option, size in _MALLOC_OPTIONS.items():
            ctypes.CDLL(None).mallopt(option, size)


def start_tensorflow() -> None:
    """Whatever the user's environment already says is kept."""
    for name, value in _ENVIRONMENT.items():
        os.environ.setdefault(name, value)
    os.environ["KERAS_BACKEND"] = "tensorflow"
    keep_freed_memory()
    gc.set_threshold(50_000)  # importing and tracing make millions of objects, and little garbage
    import tensorflow as tf

    tf.get_logger().setLevel(logging.ERROR)
    logging.getLogger("absl").setLevel(logging.ERROR)
    with suppress(RuntimeError):  # TensorFlow has already run, and keeps its settings
        for gpu in tf.config.list_physical_devices("GPU"):
            tf.config.experimental.set_memory_growth(gpu, True)
        # Small convolutions share a core badly, so each core takes a group of its own instead.
        if "TF_NUM_INTRAOP_THREADS" not in os.environ and _cores() <= _MOST_SIDE_BY_SIDE:
            tf.config.threading.set_intra_op_parallelism_threads(1)
