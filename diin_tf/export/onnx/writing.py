"""From a graph without weights to `model.onnx`, and to the folder of an export."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np
import onnx

from diin_data.featurisers import Featuriser
from diin_data.files import writing_to
from diin_tf.errors import UserError
from diin_tf.export.folder import new_export
from diin_tf.export.onnx.int8 import quantise
from diin_tf.export.onnx.running import INT8_TOLERANCE, TOLERANCE, probed
from diin_tf.export.onnx.sessions import Weights, open_session, write_folded
from diin_tf.runs.stored_model import StoredModel


@dataclass(frozen=True)
class Graph:
    """A graph that only names its weights, with their values and the featuriser of its inputs."""

    content: bytes
    weights: Weights
    featuriser: Featuriser

    @cached_property
    def answers(self) -> np.ndarray:
        """Its probabilities for the probes."""
        return probed(open_session(self.content, self._named_weights()), self.featuriser)

    def write_model(self, path: Path, int8: bool) -> None:
        write_folded(self.content, self._named_weights(), path)
        model = onnx.load_from_string(path.read_bytes())
        del model.opset_import[1:], model.graph.value_info[:]  # ONNX Runtime lists all it knows
        if int8:
            quantise(model)
        path.write_bytes(model.SerializeToString())

    def write_export(self, stored: StoredModel, folder: Path, int8: bool) -> None:
        featuriser, expected = self.featuriser, self.answers
        with writing_to(folder), new_export(folder, stored, featuriser, "onnx", int8) as export:
            self.write_model(export.onnx_path, int8)
            difference = np.abs(probed(open_session(export.onnx_path), featuriser) - expected).max()
            if not difference <= (INT8_TOLERANCE if int8 else TOLERANCE):
                raise UserError(
                    f"{stored.record.model} cannot be exported to ONNX{' in int8' * int8}: its"
                    f" probabilities would differ by {difference:.1g}"
                )

    def _named_weights(self) -> Weights:
        """ONNX Runtime refuses a weight that the graph does not read."""
        named = {tensor.name for tensor in onnx.load_from_string(self.content).graph.initializer}
        return {name: weight for name, weight in self.weights.items() if name in named}
