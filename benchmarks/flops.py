"""The arithmetic that a model needs, and that the machine can do."""

import numpy as np
import tensorflow as tf

from benchmarks.measuring import seconds_for
from keras_models.layers.folding import Axis, Fold


def forward_flops(model, lengths):
    """FLOPs of one pair's matrix products and convolutions, with the pair folded on its own.

    Convolutions count in their direct form and the transition at the pooling's size, so that the
    figure does not depend on how the DenseNet is tuned.
    """

    def size(layers):
        return sum(np.prod(w.shape) for layer in layers for w in layer.weights if w.ndim > 1)

    if hasattr(model, "grus"):
        per_token = size([model.projections[0], *model.grus[0]])
        return 2 * (sum(lengths) * per_token + size([*model.hidden, model.classifier]))
    if hasattr(model, "composition"):
        per_token = size([model.encoder, model.projection, model.composition])
        return 2 * (sum(lengths) * per_token + size([model.hidden, model.classifier]))
    rows = [min(length + 1, model.length) for length in lengths]
    total = sum(rows) * size([*model.highways, *model.fuse_gates[:1]]) + size([model.classifier])
    total += np.prod(rows) * np.prod(model.densenet.scale_down_kernel.shape)
    fold = Fold(*(Axis.ending_in_padding(count, model.length) for count in rows), batch_size=1)
    for block in model.densenet.blocks:
        width = block.group_ends[0]
        total += fold.rows.size * fold.columns.size * width * block.channels
        for later in range(block.depth, 0, -1):
            fold = fold.for_convolution()
            total += fold.rows.size * fold.columns.size * 9 * width * later * block.growth
            width = block.growth
        fold = fold.for_pooling()
        total += fold.rows.size * fold.columns.size * block.depth * block.growth * block.channels
        fold = fold.pooled()
    return 2 * total


def peak_flops():
    """Peak FLOP/s, measured with a large matrix product."""
    matrix = tf.random.normal((2000, 2000))
    return 2 * 2000**3 / min(seconds_for(tf.matmul, matrix, matrix) for _ in range(5))
