"""The layers that are written in ONNX's own operators, since their traced form would be slow."""

from collections.abc import Sequence
from functools import partial

import keras
import tensorflow as tf
from onnx import TensorProto, helper

from diin_tf.export.onnx.encoder import EncoderNodes
from diin_tf.export.onnx.nodes import Nodes, Value, WeightNames
from keras_models.layers import FastGRU, SentenceLSTM
from keras_models.structure import sublayers
from keras_models.transformer import TransformerEncoder

_LSTM_GATES = (0, 3, 1, 2)  # ONNX has the output gate second, and Keras last


class NativeLayers:
    """Takes over their calls in a model that is about to be traced.

    The traced graph has a gap for each call: the layer's inputs `leave` it as outputs, and its
    results `enter` as inputs. `nodes` fill the gaps after the conversion.
    """

    def __init__(self, model: keras.Model, weight: WeightNames) -> None:
        self.nodes, self._weight = Nodes("native"), weight
        self.leaving: list[Value] = []
        self.entering: list[Value] = []
        for _, layer in sublayers(model):
            own = vars(layer)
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
    ) -> tf.Tensor | tuple[tf.Tensor, tf.Tensor]:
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
        initial_state: Sequence[tf.Tensor] | None = None,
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


def lstm_states(
    n: Nodes,
    weight: WeightNames,
    directions: Sequence[keras.layers.LSTM],
    by_time: Value,
    lengths: Value,
    first_cells: Value,
) -> tuple[Value, Value]:
    """The outputs (batch, time, width), zero on padding, and the forward LSTM's last cell."""
    units = directions[0].units

    def stacked(name: str) -> Value:
        """(directions, gates, ...)."""
        weights = (weight(getattr(lstm.cell, name)) for lstm in directions)
        gates = (n.Split(n.Transpose(w), num_outputs=4, outputs=4) for w in weights)
        ordered = (n.Concat(*(own[i] for i in _LSTM_GATES), axis=0) for own in gates)
        return n.Concat(*(n.Unsqueeze(w, [0]) for w in ordered), axis=0)

    outputs, _, cells = n.LSTM(
        by_time,
        stacked("kernel"),
        stacked("recurrent_kernel"),
        n.Pad(stacked("bias"), [0, 0, 0, 4 * units]),  # ONNX has a second bias
        lengths,
        "",
        first_cells,
        hidden_size=units,
        direction="bidirectional" if len(directions) == 2 else "forward",
        outputs=3,
    )
    by_pair = n.Transpose(outputs, perm=[2, 0, 1, 3])
    return n.Reshape(by_pair, [0, 0, len(directions) * units]), n.Gather(cells, 0)


def gru_states(n: Nodes, products: Value, start: Value, kernel: Value, units: int) -> Value:
    """As `layers.fast_gru.gru_states`. ONNX's own GRU cannot start from the products."""
    gates_kernel, candidate_kernel = n.Split(kernel, [2 * units, units], axis=1, outputs=2)
    step = Nodes(n.new_name())
    state, at_time = step.new_name(), step.new_name()
    of_gates, of_candidate = step.Split(at_time, [2 * units, units], axis=1, outputs=2)
    gates = step.Sigmoid(step.Add(of_gates, step.MatMul(state, gates_kernel)))
    update, reset = step.Split(gates, axis=1, num_outputs=2, outputs=2)
    of_state = step.MatMul(step.Mul(reset, state), candidate_kernel)
    candidate = step.Tanh(step.Add(of_candidate, of_state))
    new = step.Add(candidate, step.Mul(update, step.Sub(state, candidate)))
    inputs, outputs = (
        [helper.make_tensor_value_info(name, TensorProto.FLOAT, [None, None]) for name in names]
        for names in ((state, at_time), (new, step.Identity(new)))
    )
    body = helper.make_graph(step.nodes, "gru_step", inputs, outputs, step.constants)
    return n.Scan(start, products, body=body, num_scan_inputs=1, outputs=2)[1]
