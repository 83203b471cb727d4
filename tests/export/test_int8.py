import numpy as np
import pytest
from onnx import TensorProto, helper, numpy_helper

from diin_tf.export.onnx.int8 import quantise
from diin_tf.export.onnx.nodes import OPSET
from diin_tf.export.onnx.sessions import open_session


@pytest.mark.parametrize("factor", [1, 250])
def test_a_few_large_rows_of_a_kernel_do_not_round_the_others_away(factor):
    random = np.random.default_rng(0)
    kernel, rows = (random.normal(size=shape).astype("float32") for shape in ((256, 32), (9, 256)))
    kernel[[3, 77]] *= factor
    rows[:, [3, 77]] = 0  # as in DeBERTa, whose large rows are for rare tokens
    x, y = (helper.make_tensor_value_info(name, TensorProto.FLOAT, None) for name in "xy")
    node, weight = helper.make_node("MatMul", "xw", "y"), numpy_helper.from_array(kernel, "w")
    model = helper.make_model(
        helper.make_graph([node], "product", [x], [y], [weight]),
        opset_imports=[helper.make_opsetid("", OPSET)],
        ir_version=8,
    )
    quantise(model)
    session = open_session(model.SerializeToString())
    for inputs in (rows, rows + 1):  # the latter meets the large rows too
        (found,), expected = session.run(None, {"x": inputs}), inputs @ kernel
        assert 0 < np.linalg.norm(found - expected) < 0.03 * np.linalg.norm(expected)
