"""Opens a graph in ONNX Runtime, with its weights if it only names them."""

import sys
from collections.abc import Mapping
from contextlib import redirect_stdout
from pathlib import Path

import numpy as np
import onnxruntime as ort
from onnxruntime.capi import onnxruntime_pybind11_state as native

from diin_data.progress import log

LOGITS, WORD_IDS, WORD_VECTORS, TEMPERATURE = "logits", "word_ids", "word_vectors", "temperature"
INEXACT_BATCHES = "inexact_batches"  # a key of the graph's metadata
GPU, _CPU = "CUDAExecutionProvider", "CPUExecutionProvider"
# By default it would multiply in TF32, and time every convolution's kernels for each new shape.
_GPU_OPTIONS = {"use_tf32": "0", "cudnn_conv_algo_search": "HEURISTIC"}
# What ONNX Runtime raises. They have no common base.
RUNTIME_ERRORS = (
    native.Fail,
    native.InvalidArgument,
    native.InvalidGraph,
    native.InvalidProtobuf,
    native.NoSuchFile,
    native.NotImplemented,
    native.RuntimeException,
)

Weights = Mapping[str, np.ndarray]

ort.disable_telemetry_events()  # for a program that imported ONNX Runtime before diin_tf


def open_session(
    graph: Path | bytes, weights: Weights | None = None, may_use_gpu: bool = False
) -> ort.InferenceSession:
    """It runs in the calling thread alone, and several threads may call it at once."""
    if may_use_gpu and GPU in ort.get_available_providers():
        with redirect_stdout(sys.stderr):  # it prints what it cannot find
            ort.preload_dlls()  # CUDA's libraries, where pip has put them
        try:
            return _session(graph, weights or {}, ort.SessionOptions(), [], on_gpu=True)
        except (RuntimeError, *RUNTIME_ERRORS) as error:  # such as on a cluster's login node
            log.warning(f"ONNX Runtime cannot use a GPU, so the CPU is used: {error}")
    options = ort.SessionOptions()
    options.enable_mem_pattern = False  # it would keep a plan for every shape that it meets
    # On a CPU these fused kernels take two to five times as long as their parts.
    return _session(graph, weights or {}, options, ["BiasGeluFusion", "SkipLayerNormFusion"])


def write_folded(graph: bytes, weights: Weights, path: Path) -> None:
    """Writes the graph with its weights, and with all that depends on them alone worked out."""
    options = ort.SessionOptions()
    # This level keeps to standard operators, and suits any processor.
    options.graph_optimization_level = ort.GraphOptimizationLevel.ORT_ENABLE_BASIC
    options.optimized_model_filepath = str(path)
    options.add_session_config_entry("session.disable_prepacking", "1")
    try:
        _session(graph, weights, options, ["MatMulAddFusion"])  # `quantise` looks for MatMul
    except native.InvalidProtobuf as error:
        raise OSError("the disk is full, or the model has over 2 GB") from error


def _session(
    graph: Path | bytes,
    weights: Weights,
    options: ort.SessionOptions,
    disabled: list[str],
    on_gpu: bool = False,
) -> ort.InferenceSession:
    options.intra_op_num_threads = 1
    options.log_severity_level = 4  # it would log the errors that it also raises
    values = [ort.OrtValue.ortvalue_from_numpy(np.asarray(w, order="C")) for w in weights.values()]
    if values:
        options.add_external_initializers(list(weights), values)
    return ort.InferenceSession(
        graph,
        options,
        [(GPU, _GPU_OPTIONS), _CPU] if on_gpu else [_CPU],
        disabled_optimizers=disabled,
        enable_fallback=False,
    )
