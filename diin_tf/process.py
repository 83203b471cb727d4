"""Starts TensorFlow in a process that is ours. `diin_tf.load` leaves a user's process as it is."""

import ctypes
import logging
import os
import platform
from contextlib import suppress

_MOST_SIDE_BY_SIDE = 8

_ENVIRONMENT = {
    "TF_CPP_MIN_LOG_LEVEL": "3",
    # oneDNN's kernels are no faster here, and it keeps memory for every shape that it meets.
    "TF_ENABLE_ONEDNN_OPTS": "0",
    # The system's allocator returns each large tensor's pages, and faults them in again.
    "TF_CPU_ALLOCATOR_USE_BFC": "true",
}
# glibc's M_TRIM_THRESHOLD, M_TOP_PAD and M_MMAP_THRESHOLD: the same for scratch space.
_MALLOC_OPTIONS = {-1: 256 << 20, -2: 64 << 20, -3: 32 << 20}


def _cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def groups_side_by_side() -> int:
    return min(_cores(), _MOST_SIDE_BY_SIDE)


def start_tensorflow() -> None:
    """Whatever the user's environment already says is kept."""
    for name, value in _ENVIRONMENT.items():
        os.environ.setdefault(name, value)
    os.environ["KERAS_BACKEND"] = "tensorflow"
    if platform.libc_ver()[0] == "glibc":
        for option, size in _MALLOC_OPTIONS.items():
            ctypes.CDLL(None).mallopt(option, size)
    import tensorflow as tf

    tf.get_logger().setLevel(logging.ERROR)
    logging.getLogger("absl").setLevel(logging.ERROR)
    with suppress(RuntimeError):  # TensorFlow has already run, and keeps its settings
        for gpu in tf.config.list_physical_devices("GPU"):
            tf.config.experimental.set_memory_growth(gpu, True)
        # Small convolutions share a core badly, so each core takes a group of its own instead.
        if "TF_NUM_INTRAOP_THREADS" not in os.environ and _cores() <= _MOST_SIDE_BY_SIDE:
            tf.config.threading.set_intra_op_parallelism_threads(1)
