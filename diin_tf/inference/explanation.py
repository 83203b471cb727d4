"""A picture of how a model came to one decision."""

from collections.abc import Callable
from pathlib import Path

import tensorflow as tf

from diin_tf.engine.groups import as_inputs
from diin_tf.errors import UserError
from diin_tf.inference.outputs import prediction
from diin_tf.inference.predictor import Predictor, RunPredictor
from diin_tf.report import figures
from preprocessing.files import replacing
from preprocessing.reading.pairs import Pair


def _gradient(function: Callable[[tf.Tensor], tf.Tensor], x: tf.Tensor) -> tf.Tensor:
    with tf.GradientTape() as tape:
        tape.watch(x)
        y = function(x)
    return tape.gradient(y, x)


def explain(predictor: Predictor, pair: Pair, path: Path) -> None:
    if not isinstance(predictor, RunPredictor):
        raise UserError("--explain needs a single run folder")
    if path.suffix.lower() not in (".png", ".pdf", ".svg"):
        raise UserError(f"--explain writes a .png, .pdf or .svg file, not {path}")
    model, features = predictor.model, predictor.featuriser.features
    scored = next(predictor.score([pair]))
    inputs = as_inputs([scored.features], model.input_shapes)[0]
    maps = model.explain(tf.nest.map_structure(tf.constant, inputs), _gradient)
    if not maps:
        raise UserError("--explain needs a DIIN run with a DenseNet; this model has no word pairs")
    tokens = {side: parts["tokens"][: features.length] for side, parts in features.analyse(pair)}
    if not all(tokens.values()):
        raise UserError("--explain needs two sentences that are not empty")
    verdict = prediction(predictor.labels, scored.probabilities[0])
    title = f"{verdict['label']} ({verdict['probabilities'][verdict['label']]:.0%})"
    figure = figures.explanation({name: m[0].numpy() for name, m in maps.items()}, tokens, title)
    with replacing(path) as partial:
        figure.savefig(partial, dpi=150)
