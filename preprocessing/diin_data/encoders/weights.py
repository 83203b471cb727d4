"""A checkpoint's tensors, under the paths that the weights have in our models."""

from collections.abc import Iterator, Sequence

import numpy as np
from safetensors import SafetensorError
from safetensors.numpy import load_file

from diin_data.encoders.architecture import Sizes, architecture, read_config
from diin_data.encoders.checkpoint import WEIGHTS, Checkpoint
from diin_data.errors import InputError
from diin_data.reading.labels import LabelNames

ENCODER = "embedders/pieces/encoder"

Weights = dict[str, np.ndarray]
_Entry = tuple[str, str, tuple[int, ...]]  # our path, their name, and their shape


def checkpoint_weights(checkpoint: Checkpoint, labels: Sequence[str]) -> Weights:
    """The encoder's, and those of a first-token head as far as the checkpoint has them."""
    tensors, sizes = _tensors(checkpoint), architecture(checkpoint)
    weights = {}
    for path, name, shape in encoder_entries(sizes):
        if name not in tensors or tensors[name].shape != shape:
            raise InputError(f"{WEIGHTS} of {checkpoint.name} has no {name} of the shape {shape}")
        weights[f"{ENCODER}/{path}"] = tensors[name]
    for path, name, _ in _dense("pooler", "pooler.dense", 0, 0):
        if name in tensors:
            weights[path] = tensors[name]
    if "classifier.weight" in tensors and (order := _class_order(checkpoint, labels)):
        weights |= {p: tensors[n][order] for p, n, _ in _dense("classifier", "classifier", 0, 0)}
    return {
        path: (array.T if path.endswith("kernel") else array).astype(np.float32, copy=False)
        for path, array in weights.items()
    }


def _tensors(checkpoint: Checkpoint) -> Weights:
    import ml_dtypes  # noqa: F401  (teaches NumPy bfloat16)

    path = checkpoint.file(WEIGHTS)
    try:
        tensors = load_file(path)
    except (SafetensorError, OSError) as error:
        raise InputError(f"{path} is damaged: {error}") from error

    def plain(name: str) -> str:
        name = name.removeprefix("bert.").removeprefix("deberta.")
        return name.replace("Norm.gamma", "Norm.weight").replace("Norm.beta", "Norm.bias")

    return {plain(name): tensor for name, tensor in tensors.items()}


def _class_order(checkpoint: Checkpoint, labels: Sequence[str]) -> list[int] | None:
    """The checkpoint's output for each label, if it has the same classes."""
    finder, names = LabelNames(labels, {}, two_way=False), read_config(checkpoint).get("id2label")
    outputs = {finder.class_named(name): int(output) for output, name in (names or {}).items()}
    is_same = set(outputs) == set(range(len(labels))) and len(names or ()) == len(labels)
    return [outputs[index] for index in range(len(labels))] if is_same else None


def _dense(path: str, name: str, inputs: int, outputs: int) -> Iterator[_Entry]:
    yield f"{path}/kernel", f"{name}.weight", (outputs, inputs)
    yield f"{path}/bias", f"{name}.bias", (outputs,)


def encoder_entries(sizes: Sizes) -> Iterator[_Entry]:
    width, inner, buckets = sizes["width"], sizes["inner_width"], sizes["position_buckets"]

    def table(path: str, name: str, rows: int) -> _Entry:
        return f"{path}/embeddings", f"{name}_embeddings.weight", (rows, width)

    def norm(path: str, name: str) -> Iterator[_Entry]:
        yield f"{path}/scale", f"{name}.LayerNorm.weight", (width,)
        yield f"{path}/offset", f"{name}.LayerNorm.bias", (width,)

    yield table("pieces", "embeddings.word", sizes["piece_count"])
    yield from norm("input_norm", "embeddings")
    if sizes["segment_count"]:
        yield table("segments", "embeddings.token_type", sizes["segment_count"])
    if buckets:
        yield table("positions", "encoder.rel", 2 * buckets)
        yield from norm("position_norm", "encoder")
    else:
        yield table("positions", "embeddings.position", sizes["max_positions"])
    for index in range(sizes["depth"]):
        path, name = f"blocks/{index}", f"encoder.layer.{index}"
        for part in ("query", "key", "value"):
            theirs = f"{name}.attention.self.{part}{'_proj' if buckets else ''}"
            yield from _dense(f"{path}/attention/{part}", theirs, width, width)
        yield from _dense(f"{path}/attention/mix", f"{name}.attention.output.dense", width, width)
        yield from norm(f"{path}/attention_norm", f"{name}.attention.output")
        yield from _dense(f"{path}/widen", f"{name}.intermediate.dense", width, inner)
        yield from _dense(f"{path}/narrow", f"{name}.output.dense", inner, width)
        yield from norm(f"{path}/output_norm", f"{name}.output")
