"""The LSTM's and the GRU's recurrences in ONNX's operators."""

from collections.abc import Callable, Sequence
from typing import Any

import keras
from onnx import TensorProto, helper

from diin_tf.export.onnx.nodes import Nodes, Value

_LSTM_GATES = (0, 3, 1, 2)  # ONNX has the output gate second, and Keras last


def lstm_states(
    n: Nodes,
    weight: Callable[[Any], Value],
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
