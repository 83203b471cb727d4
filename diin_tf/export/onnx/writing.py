"""From a graph without weights to `model.onnx`, and to the folder of an export."""

import tempfile
from pathlib import Path

import onnx

from diin_tf.export.folder import new_export
from diin_tf.export.onnx.int8 import quantise
from diin_tf.export.onnx.sessions import Weights, write_folded
from diin_tf.runs.stored_model import StoredModel
from preprocessing.featurisers import Featuriser


def write_model(graph: bytes, weights: Weights, int8: bool, path: Path) -> None:
    named = {tensor.name for tensor in onnx.load_from_string(graph).graph.initializer}
    with tempfile.TemporaryDirectory() as scratch:
        folded = Path(scratch, "folded.onnx")
        write_folded(graph, {name: weights[name] for name in named & weights.keys()}, folded)
        model = onnx.load(folded)
    del model.opset_import[1:], model.graph.value_info[:]  # ONNX Runtime lists all that it knows
    if int8:
        quantise(model)
    path.write_bytes(model.SerializeToString())


def write_export(
    graph: bytes,
    weights: Weights,
    stored: StoredModel,
    featuriser: Featuriser,
    folder: Path,
    int8: bool,
) -> None:
    with new_export(folder, stored, featuriser, runtime="onnx", int8=int8) as export:
        write_model(graph, weights, int8, export.onnx_path)
