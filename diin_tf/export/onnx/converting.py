"""Converts a Keras network, and refuses one whose graph would answer otherwise."""

import numpy as np

from diin_data.featurisers import Featuriser
from diin_tf.engine.micro_batches import MicroBatching
from diin_tf.errors import UserError
from diin_tf.export.onnx.probing import PROBES, TOLERANCE, probed
from diin_tf.export.onnx.sessions import RUNTIME_ERRORS, TEMPERATURE, Weights, open_session
from diin_tf.export.onnx.tracing import traced_graph
from diin_tf.export.onnx.writing import named_by
from diin_tf.inference.calibration import softmax
from keras_models import PairClassifier
from keras_models.structure import weights_by_path


def converted(
    model: PairClassifier, featuriser: Featuriser, temperature: float
) -> tuple[bytes, Weights]:
    """The graph, and the network's present weights that it names."""

    def refusal(reason: object) -> UserError:
        return UserError(
            f"{type(model).__name__} cannot be exported to ONNX ({reason!s:.200}); export it as a"
            " SavedModel"
        )

    try:
        graph = traced_graph(model, featuriser).SerializeToString()
    except UserError:
        raise
    except Exception as error:  # a model of the user's own may fail in any way
        raise refusal(str(error).partition("\n")[0]) from error
    weights = {path: weight.numpy() for path, weight in weights_by_path(model).items()}
    weights[TEMPERATURE] = np.array(temperature, np.float32)
    weights = dict(named_by(graph, weights))

    features = featuriser(PROBES)
    try:
        found = probed(open_session(graph, weights), featuriser)
    except RUNTIME_ERRORS as error:
        raise refusal(error) from error
    expected = model(MicroBatching(featuriser.inputs, len(PROBES)).convert(features)).numpy()
    difference = np.abs(found - softmax(expected, temperature)).max()
    if not difference <= TOLERANCE:
        raise refusal(f"its probabilities would differ by {difference:.1g}")
    return graph, weights
