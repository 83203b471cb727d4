"""The layers that are written in ONNX's own operators, since their traced form would be slow."""

from collections.abc import Callable
from functools import partial
from typing import Any

import keras
import tensorflow as tf
from onnx import TensorProto

from diin_tf.export.onnx.encoder import EncoderNodes
from diin_tf.export.onnx.nodes import Nodes, Value
from keras_models.layers import SentenceLSTM
from keras_models.structure import sublayers
from keras_models.transformer import TransformerEncoder

_LSTM_GATES = (0, 3, 1, 2)  # ONNX has the output gate second, and Keras last


class NativeLayers:
    """Takes over their calls in a model that is about to be traced.

    The traced graph has a gap for each call: the layer's inputs `leave` it as outputs, and its
    results `enter` as inputs. `nodes` fill the gaps after the conversion.
    """

    def __init__(self, model: keras.Model, weight: Callable[[Any], Value]) -> None:
        self.nodes, self._weight = Nodes("native"), weight
        self.leaving: list[Value] = []
        self.entering: list[Value] = []
        for _, layer in sublayers(model):
            if type(layer) is SentenceLSTM:
                layer.call = partial(self._lstm, layer)  # type: ignore[method-assign]
            elif type(layer) is TransformerEncoder:
                layer.call = partial(self._encoder, layer)  # type: ignore[method-assign,assignment]

    def _leave(self, tensor: tf.Tensor) -> Value:
        self.leaving.append(tf.identity(tensor, "leaving").name)
        return self.leaving[-1]

    def _enter(self, value: Value, *shape: int | None) -> tf.Tensor:
        tensor = tf.compat.v1.placeholder(tf.float32, shape, "entering")
        self.entering.append(self.nodes.Identity(value, name=tensor.name))
        return tensor

    def _encoder(
        self, encoder: TransformerEncoder, *inputs: tf.Tensor, first: bool = False
    ) -> tf.Tensor:
        nodes = EncoderNodes(self.nodes, self._weight, encoder, list(map(self._leave, inputs)))
        return self._enter(nodes.vectors(first), *[None] * (1 if first else 2), encoder.width)

    def _lstm(
        self,
        layer: SentenceLSTM,
        x: tf.Tensor,
        lengths: tf.Tensor,
        first_cell: tf.Tensor | None = None,
        with_last_cell: bool = False,
    ) -> Any:
        n, count = self.nodes, len(layer.directions)

        def stacked(name: str) -> Value:
            """(directions, gates, ...)."""
            weights = (self._weight(getattr(lstm.cell, name)) for lstm in layer.directions)
            gates = (n.Split(n.Transpose(w), num_outputs=4, outputs=4) for w in weights)
            ordered = (n.Concat(*(own[i] for i in _LSTM_GATES), axis=0) for own in gates)
            return n.Concat(*(n.Unsqueeze(w, [0]) for w in ordered), axis=0)

        start = "" if first_cell is None else self._leave(tf.stack([first_cell] * count))
        outputs, _, cells = n.LSTM(
            self._leave(tf.transpose(x, [1, 0, 2])),
            stacked("kernel"),
            stacked("recurrent_kernel"),
            n.Pad(stacked("bias"), [0, 0, 0, 4 * layer.units]),  # ONNX has a second bias
            n.Cast(self._leave(lengths), to=TensorProto.INT32),
            "",
            start,
            hidden_size=layer.units,
            direction="bidirectional" if count == 2 else "forward",
            outputs=3,
        )
        width = count * layer.units
        by_pair = n.Reshape(n.Transpose(outputs, perm=[2, 0, 1, 3]), [0, 0, width])
        states = self._enter(by_pair, None, None, width)
        if not with_last_cell:
            return states
        last_cell = self._enter(n.Gather(cells, 0), None, layer.units)
        return states, tf.where(lengths[:, None] > 0, last_cell, 0.0)
