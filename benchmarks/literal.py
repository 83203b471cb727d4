"""DIIN written out plainly: tiled attention, a concatenating DenseNet, and all the padding.

It is the tests' oracle and the benchmark's baseline. It borrows a model's variables, and nothing
of its computation.
"""

import tensorflow as tf


def _affine(x, layer):
    return tf.tensordot(x, layer.kernel.value, 1) + layer.bias.value


def _embed(model, batch, side, drop):
    dtype, parts = model.variable_dtype, []
    if model.word_table is not None:
        parts.append(drop(tf.gather(model.word_table.embeddings.value, batch[f"{side}_words"])))
    if model.char_table is not None:
        chars = drop(tf.gather(model.char_table.embeddings.value, batch[f"{side}_chars"]))
        windows = tf.nn.conv2d(chars, model.char_cnn.kernel.value[None], 1, "VALID")
        parts.append(tf.reduce_max(tf.nn.relu(windows + model.char_cnn.bias.value), axis=2))
    if f"{side}_tags" in model.input_shapes:
        parts.append(
            tf.one_hot(batch[f"{side}_tags"] - 1, model.embedders["tags"].count, dtype=dtype)
        )
    if f"{side}_match" in model.input_shapes:
        parts.append(tf.cast(batch[f"{side}_match"], dtype)[..., None])
    if f"{side}_letters" in batch:
        letters = tf.cast(batch[f"{side}_letters"], tf.int32)
        parts.append(tf.one_hot(letters - 1, model.get_config()["alphabet_size"], dtype=dtype))
    elif f"{side}_one_hot" in model.input_shapes:
        parts.append(tf.cast(batch[f"{side}_one_hot"], dtype))
    x = tf.concat(parts, axis=-1)
    if model.autoencoder is not None:
        trigrams = tf.concat([x[:, :-2], x[:, 1:-1], x[:, 2:]], axis=-1)
        hidden = tf.tanh(_affine(trigrams, model.autoencoder.hidden))
        x = tf.tanh(_affine(hidden, model.autoencoder.code))
    return x


def _attend(x, lengths, layer):
    rows = x.shape[1]
    queries = tf.tile(x[:, :, None], [1, 1, rows, 1])
    keys = tf.tile(x[:, None], [1, rows, 1, 1])
    scores = _affine(tf.concat([queries, keys, queries * keys], axis=-1), layer)[..., 0]
    is_real = tf.sequence_mask(lengths, rows, x.dtype)
    return tf.nn.softmax(scores - 1e30 * (1 - is_real[:, :, None] * is_real[:, None])) @ x


def _encode(model, batch, index, drop, seen):
    side = ("premise", "hypothesis")[index]
    x = seen[f"{side}/embedding"] = _embed(model, batch, side, drop)
    for highway in model.highways:
        gate = tf.sigmoid(_affine(x, highway.gate))
        x = gate * tf.nn.relu(_affine(x, highway.transform)) + (1 - gate) * x
    seen[f"{side}/highway"] = x
    if not model.attentions:
        return x
    a = seen[f"{side}/attention"] = _attend(x, batch[f"{side}_length"], model.attentions[index])
    if not model.fuse_gates:
        return a
    fuse = model.fuse_gates[index]
    z, r, f = (
        _affine(drop(x), fuse.of_input[q]) + _affine(drop(a), fuse.of_attended[q]) for q in range(3)
    )
    seen[f"{side}/fuse"] = tf.sigmoid(r) * x + tf.sigmoid(f) * tf.tanh(z)
    return seen[f"{side}/fuse"]


def _pointwise(grid, kernel, bias):
    return tf.nn.bias_add(tf.nn.conv2d(grid, kernel.value[None, None], 1, "SAME"), bias.value)


def _densenet(net, grid, seen):
    grid = seen["densenet/scale_down"] = _pointwise(
        grid, net.scale_down_kernel, net.scale_down_bias
    )
    for n, block in enumerate(net.blocks, 1):
        for kernel, bias in zip(block.kernels, block.biases, strict=True):
            new = tf.nn.bias_add(tf.nn.conv2d(grid, kernel.value, 1, "SAME"), bias.value)
            grid = tf.concat([grid, tf.nn.relu(new)], axis=-1)
        seen[f"densenet/block{n}"] = grid
        grid = _pointwise(grid, block.transition_kernel, block.transition_bias)
        grid = seen[f"densenet/transition{n}"] = tf.nn.max_pool2d(grid, 2, 2, "VALID")
    return tf.reshape(grid, (-1, grid.shape[1:].num_elements()))


def activations(model, batch, keep_rate=1.0):
    """Every stage's output, `logits` among them, for a fully padded batch."""

    def drop(x):
        return x if keep_rate == 1 else tf.nn.dropout(x, 1 - keep_rate)

    seen = {}
    p, h = (_encode(model, batch, index, drop, seen) for index in range(2))
    if model.densenet is None:
        p, h = tf.reduce_max(p, axis=1), tf.reduce_max(h, axis=1)
        features = tf.concat([p, h, p - h, p * h], axis=-1)
    else:
        features = _densenet(model.densenet, drop(p[:, :, None] * h[:, None]), seen)
    return seen | {"logits": _affine(drop(features), model.classifier)}


def summed_cross_entropy(model, batch, keep_rate=1.0):
    logits = activations(model, batch, keep_rate)["logits"]
    return tf.reduce_sum(tf.nn.sparse_softmax_cross_entropy_with_logits(batch["label"], logits))
