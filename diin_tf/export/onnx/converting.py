"""From a Keras network to an ONNX graph that names its weights and gives the same answers."""

import logging
from collections.abc import Iterator, Mapping
from contextlib import contextmanager

import keras
import numpy as np
import onnx
import tensorflow as tf
from onnx import TensorProto, helper
from tf2onnx.tfonnx import process_tf_graph

from diin_data.featurisers import Featuriser
from diin_tf.engine.micro_batches import Batch, MicroBatching
from diin_tf.errors import UserError
from diin_tf.export.graph_featurisers import graph_class
from diin_tf.export.onnx.native_layers import NativeLayers
from diin_tf.export.onnx.nodes import OPSET
from diin_tf.export.onnx.running import PROBES, TOLERANCE
from diin_tf.export.onnx.sessions import (
    INEXACT_BATCHES,
    LOGITS,
    RUNTIME_ERRORS,
    TEMPERATURE,
    WORD_IDS,
    WORD_VECTORS,
)
from diin_tf.export.onnx.writing import Graph
from diin_tf.inference.calibration import softmax
from diin_tf.runs.models import seeded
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
        content = _traced_graph(model, featuriser).SerializeToString()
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


def _traced_graph(model: PairClassifier, featuriser: Featuriser) -> onnx.ModelProto:
    with seeded(0):
        model = type(model).from_config(model.get_config())  # a copy, since its layers are changed
        model.build()
    model.choose_kernels(on_gpu=False, xla=True)  # the plain ones, as for any other compiler
    weights = weights_by_path(model)
    paths = {id(weight): path for path, weight in weights.items()}
    native = NativeLayers(model, lambda weight: paths[id(weight)])

    # A function's graph, since in a plain one `==` compares tensors by identity.
    with (
        tf.function(lambda: None, autograph=False)
        .get_concrete_function()
        .graph.as_default() as graph
    ):
        inputs, batch = _inputs(featuriser)
        values = {p: tf.compat.v1.placeholder(w.dtype, w.shape) for p, w in weights.items()}
        scope = keras.StatelessScope([(weights[path], value) for path, value in values.items()])
        values[TEMPERATURE] = tf.compat.v1.placeholder(tf.float32, [])
        with scope:
            outputs = {LOGITS: tf.identity(model(batch) / values[TEMPERATURE])}
            if model.word_table is not None:  # the search for evidence compares words
                inputs[WORD_IDS] = tf.compat.v1.placeholder(tf.int32, [None])
                outputs[WORD_VECTORS] = tf.identity(model.word_table(inputs[WORD_IDS]))

    names = {tensor.name: name for name, tensor in (inputs | values | outputs).items()}
    # Without the converter's optimisers, which mistake DIIN's shapes. ONNX Runtime has its own.
    with _quiet():
        converted = process_tf_graph(
            graph,
            input_names=[x.name for x in (inputs | values).values()] + native.entering,
            output_names=[x.name for x in outputs.values()] + native.leaving,
            tensors_to_rename=names,
            opset=OPSET,
        ).make_model("")
    whole = _assembled(converted, native, inputs, outputs, values)
    if not model.batches_exactly:
        helper.set_model_props(whole, {INEXACT_BATCHES: "true"})
    return whole


def _inputs(featuriser: Featuriser) -> tuple[Batch, Batch]:
    """The graph's inputs, and the network's."""
    if not (names := featuriser.hub_input_names):
        specs = MicroBatching(featuriser.inputs, 1).signature().items()
        inputs = {name: tf.compat.v1.placeholder(spec.dtype, spec.shape) for name, spec in specs}
        return inputs, dict(inputs)
    inputs = {name: tf.compat.v1.placeholder(tf.int64, [None, None]) for name in names}
    request = {name: tf.cast(array, tf.int32) for name, array in inputs.items()}
    return inputs, graph_class(featuriser)(featuriser).from_request(request)


def _assembled(
    converted: onnx.ModelProto,
    native: NativeLayers,
    inputs: Batch,
    outputs: Batch,
    weights: Mapping[str, tf.Tensor],
) -> onnx.ModelProto:
    def described(tensors: Batch) -> list[onnx.ValueInfoProto]:
        return [
            helper.make_tensor_value_info(name, _type_of(tensor), tensor.shape.as_list())
            for name, tensor in tensors.items()
        ]

    nodes = [*converted.graph.node, *native.nodes.nodes]  # ONNX Runtime sorts them
    read = {name for node in nodes for name in node.input}
    absent = [
        TensorProto(
            name=path,
            dims=weight.shape,
            data_type=_type_of(weight),
            data_location=TensorProto.EXTERNAL,
            external_data=[onnx.StringStringEntryProto(key="location", value="weights")],
        )
        for path, weight in weights.items()
        if path in read
    ]
    constants = [*converted.graph.initializer, *native.nodes.constants, *absent]
    graph = helper.make_graph(nodes, "nli", described(inputs), described(outputs), constants)
    return helper.make_model_gen_version(
        graph, producer_name="diin-tf", opset_imports=[helper.make_opsetid("", OPSET)]
    )


def _type_of(tensor: tf.Tensor) -> int:
    return helper.np_dtype_to_tensor_dtype(np.dtype(tensor.dtype.as_numpy_dtype))


@contextmanager
def _quiet() -> Iterator[None]:
    """The converter logs what it cannot convert, and goes on. ONNX Runtime then names it."""
    logger = logging.getLogger("tf2onnx")
    level = logger.level
    logger.setLevel(logging.CRITICAL)
    try:
        yield
    finally:
        logger.setLevel(level)
