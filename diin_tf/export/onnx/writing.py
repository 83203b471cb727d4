"""From a graph without weights to `model.onnx`, and to the folder of an export."""

from pathlib import Path

import numpy as np
import onnx

from diin_data.featurisers import Featuriser
from diin_data.files import writing_to
from diin_tf.errors import UserError
from diin_tf.export.folder import new_export
from diin_tf.export.onnx.int8 import quantise
from diin_tf.export.onnx.probing import INT8_TOLERANCE, TOLERANCE, probed
from diin_tf.export.onnx.sessions import Weights, open_session, write_folded
from diin_tf.runs.stored_model import StoredModel


def write_model(graph: bytes, weights: Weights, int8: bool, path: Path) -> None:
    write_folded(graph, named_by(graph, weights), path)
    model = onnx.load_from_string(path.read_bytes())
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
    expected = probed(open_session(graph, named_by(graph, weights)), featuriser)
    with writing_to(folder), new_export(folder, stored, featuriser, "onnx", int8) as export:
        write_model(graph, weights, int8, export.onnx_path)
        difference = np.abs(probed(open_session(export.onnx_path), featuriser) - expected).max()
        if not difference <= (INT8_TOLERANCE if int8 else TOLERANCE):
            raise UserError(
                f"{stored.record.model} cannot be exported to ONNX{' in int8' * int8}: its"
                f" probabilities would differ by {difference:.1g}"
            )


def named_by(graph: bytes, weights: Weights) -> Weights:
    """ONNX Runtime refuses a weight that the graph does not read."""
    named = {tensor.name for tensor in onnx.load_from_string(graph).graph.initializer}
    return {name: weight for name, weight in weights.items() if name in named}
