"""A few pairs, on which each step of a conversion must keep the answers."""

import numpy as np
import onnxruntime as ort

from diin_data.featurisers import Featuriser
from diin_data.reading.pairs import Pair
from diin_tf.export.onnx.running import Runner
from diin_tf.inference.calibration import softmax

TOLERANCE = 1e-4  # of a probability
INT8_TOLERANCE = 0.25  # rounding moves a close call by a tenth or so
PROBES = [
    Pair.of_text("A man in a red shirt is playing a guitar on a stage.", "A woman sleeps."),
    Pair.of_text("Dogs run.", "Two dogs are not running through the park in 2018."),
    Pair.of_text("The old ferry leaves at noon, " * 50, "A ferry leaves."),
    Pair.of_text("", "Yes"),
]


def probed(session: ort.InferenceSession, featuriser: Featuriser) -> np.ndarray:
    return softmax(Runner(session, featuriser).logits(featuriser(PROBES)))
