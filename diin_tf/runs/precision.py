"""What `precision=auto` means on this machine."""

from pathlib import Path

import tensorflow as tf
from tensorflow.python.util._pywrap_util_port import IsMklEnabled  # there is no public form


def chosen_precision(precision: str) -> str:
    """Without both the CPU's instructions and oneDNN, bfloat16 is far slower than float32."""
    if precision != "auto":
        return precision
    cpu = Path("/proc/cpuinfo")
    has_instructions = cpu.is_file() and "avx512_bf16" in cpu.read_text()
    is_fast = has_instructions and IsMklEnabled() and not tf.config.get_visible_devices("GPU")
    return "bfloat16" if is_fast else "float32"
