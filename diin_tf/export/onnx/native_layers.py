"""The layers that are written in ONNX's own operators, since their traced form would be slow."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import keras
import tensorflow as tf

from diin_tf.export.onnx.encoder import EncoderNodes
from diin_tf.export.onnx.nodes import Nodes, Value
from diin_tf.export.onnx.recurrent import gru_states, lstm_states
from keras_models.layers import FastGRU, SentenceLSTM
from keras_models.structure import sublayers
from keras_models.transformer import TransformerEncoder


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
            own: Any = vars(layer)
            if type(layer) is TransformerEncoder:
                own["call"] = partial(self._encoder, layer)
            elif type(layer) is FastGRU:
                own["states_from"] = partial(self._gru, layer)
            elif type(layer) is SentenceLSTM:
                own["call"] = partial(self._lstm, layer.directions)
            elif type(layer) is keras.layers.Bidirectional and _is_plain_lstm(layer.forward_layer):
                directions = [layer.forward_layer, layer.backward_layer]
                own["call"] = partial(self._keras_lstm, directions)
            elif _is_plain_lstm(layer):
                own["call"] = partial(self._keras_lstm, [layer])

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

    def _gru(self, gru: FastGRU, products: tf.Tensor, start: tf.Tensor | None = None) -> tf.Tensor:
        if start is None:
            start = tf.zeros((tf.shape(products)[1], gru.units))
        inputs = self._leave(products), self._leave(start), self._weight(gru.cell.recurrent_kernel)
        return self._enter(gru_states(self.nodes, *inputs, gru.units), None, None, gru.units)

    def _lstm(
        self,
        directions: Sequence[keras.layers.LSTM],
        x: tf.Tensor,
        lengths: tf.Tensor,
        first_cell: tf.Tensor | None = None,
        with_last_cell: bool = False,
    ) -> Any:
        units, count = directions[0].units, len(directions)
        by_time, counts = self._leave(tf.transpose(x, [1, 0, 2])), self._leave(lengths)
        start = "" if first_cell is None else self._leave(tf.stack([first_cell] * count))
        outputs, cell = lstm_states(self.nodes, self._weight, directions, by_time, counts, start)
        states = self._enter(outputs, None, None, count * units)
        if not with_last_cell:
            return states
        return states, tf.where(lengths[:, None] > 0, self._enter(cell, None, units), 0.0)

    def _keras_lstm(
        self,
        directions: Sequence[keras.layers.LSTM],
        sequences: tf.Tensor,
        initial_state: Any = None,
        mask: tf.Tensor | None = None,
        training: bool = False,
    ) -> tf.Tensor:
        if initial_state is not None:
            raise ValueError("it gives an LSTM an initial state")
        is_real = tf.ones(tf.shape(sequences)[:2], tf.int32) if mask is None else mask
        return self._lstm(directions, sequences, tf.reduce_sum(tf.cast(is_real, tf.int32), axis=1))


def _is_plain_lstm(layer: keras.Layer) -> bool:
    if type(layer) is not keras.layers.LSTM:
        return False
    return layer.return_sequences and layer.use_bias and not layer.return_state
