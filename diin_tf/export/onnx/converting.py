"""Converts a Keras network, and refuses one whose graph would answer otherwise."""

import numpy as np

from diin_data.featurisers import Featuriser
from diin_tf.engine.micro_batches import MicroBatching
from diin_tf.errors import UserError
from diin_tf.export.onnx.running import PROBES, TOLERANCE
from diin_tf.export.onnx.sessions import RUNTIME_ERRORS, TEMPERATURE
from diin_tf.export.onnx.tracing import traced_graph
from diin_tf.export.onnx.writing import Graph
from diin_tf.inference.calibration import softmax
from keras_models import PairClassifier
from keras_models.structure import weights_by_path


def converted(model: PairClassifier, featuriser: Featuriser, temperature: float) -> Graph:
    """With the network's present weights."""

    def refusal(reason: object) -> UserError:
        return UserError(
            f"{type(model).__name__} cannot be exported to ONNX ({reason!s:.200}); export it as a"
            " SavedModel"
        )

    try:
        content = traced_graph(model, featuriser).SerializeToString()
    except UserError:
        raise
    except Exception as error:  # a model of the user's own may fail in any way
        raise refusal(str(error).partition("\n")[0]) from error
    weights = {path: weight.numpy() for path, weight in weights_by_path(model).items()}
    weights[TEMPERATURE] = np.array(temperature, np.float32)
    graph = Graph(content, weights, featuriser)

    features = featuriser(PROBES)
    try:
        found = graph.answers
    except RUNTIME_ERRORS as error:
        raise refusal(error) from error
    expected = model(MicroBatching(featuriser.inputs, len(PROBES)).convert(features)).numpy()
    difference = np.abs(found - softmax(expected, temperature)).max()
    if not difference <= TOLERANCE:
        raise refusal(f"its probabilities would differ by {difference:.1g}")
    return graph
