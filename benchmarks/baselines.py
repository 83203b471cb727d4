"""The baselines. Each returns a function that trains and one that predicts."""

import keras
import numpy as np
import tensorflow as tf

from benchmarks import literal


def literal_diin(model, settings):
    """The whole batch at once; characters, with grids 33 times as large, one pair at a time."""
    weights = [weight.value for weight in model.trainable_weights]
    optimizer = keras.optimizers.Adadelta(0.5, 0.95, 1e-8, global_clipnorm=1.0)
    size = 1 if settings.tokenizer == "characters" else settings.batch_size

    def parts(batch):
        arrays = {
            name: batch[name].astype("int32") for name in (*settings.featuriser().inputs, "label")
        }
        starts = range(0, len(batch["label"]), size)
        return ({name: x[at : at + size] for name, x in arrays.items()} for at in starts)

    @tf.function
    def gradients(part):
        with tf.GradientTape() as tape:
            loss = literal.summed_cross_entropy(model, part, keep_rate=0.9) / settings.batch_size
            penalty = settings.l2 * sum(tf.nn.l2_loss(k.value) for k in model.l2_kernels)
            tied = sum(tf.nn.l2_loss(p.value - h.value) for p, h in model.tied_kernels)
            loss += (penalty + settings.difference_penalty * tied) * size / settings.batch_size
        return [tf.convert_to_tensor(gradient) for gradient in tape.gradient(loss, weights)]

    apply = tf.function(lambda summed: optimizer.apply(summed, model.trainable_weights))
    logits = tf.function(lambda part: literal.activations(model, part)["logits"])

    def train(batches):
        for batch in batches:
            apply([tf.add_n(g) for g in zip(*map(gradients, parts(batch)), strict=True)])

    return train, lambda batch: [logits(part).numpy() for part in parts(batch)]


def stock_gru(model, settings):
    """The same network in stock layers, under `fit` and `predict`."""
    inputs = [keras.Input((None,), dtype="int32") for _ in range(2)]
    table = keras.layers.Embedding(model.word_table.input_dim, model.word_width, mask_zero=True)
    table.trainable = False
    states = []
    for words in inputs:
        # `TimeDistributed` would compute the same, but in Keras 3.16 needs a fixed length.
        x = keras.layers.Dense(settings.hidden_width, "relu")(table(words))
        states.append(keras.layers.GRU(settings.hidden_width, reset_after=False)(x))
    x = keras.layers.Concatenate()(states)
    for _ in range(settings.dense_layers):
        x = keras.layers.Dense(settings.dense_width, "relu")(x)
    stock = keras.Model(inputs, keras.layers.Dense(3, "softmax")(x))
    return _under_fit(stock, "rmsprop", settings)


def stock_esim(model, settings):
    """The same network, dropout, optimiser and clipping, in stock layers."""
    layers, ops, width = keras.layers, keras.ops, settings.hidden_width
    inputs = [keras.Input((None,), dtype="int32") for _ in range(2)]
    table = layers.Embedding(model.word_table.input_dim, model.word_width)
    encoder, composition = (
        layers.Bidirectional(layers.LSTM(width, return_sequences=True)) for _ in range(2)
    )
    projection, attention = layers.Dense(width, "relu"), layers.Attention()
    masks = [ops.not_equal(words, 0) for words in inputs]

    def drop(x):
        return layers.Dropout(1 - settings.keep_rate)(x)

    encoded = [encoder(drop(table(x)), mask=mask) for x, mask in zip(inputs, masks, strict=True)]
    pooled = []
    for own, other in ((0, 1), (1, 0)):
        a, mask = encoded[own], masks[own]
        aligned = attention([a, encoded[other]], mask=[mask, masks[other]])
        compared = ops.concatenate([a, aligned, a - aligned, a * aligned], axis=-1)
        states = composition(drop(projection(compared)), mask=mask)
        pooled.append(layers.GlobalAveragePooling1D()(states, mask=mask))
        pooled.append(ops.max(ops.where(mask[..., None], states, -1e30), axis=1))
    x = layers.Dense(width, "tanh")(drop(ops.concatenate(pooled, axis=-1)))
    stock = keras.Model(inputs, layers.Dense(3, "softmax")(drop(x)))
    assert stock.count_params() == model.count_params()
    optimizer = keras.optimizers.Adam(settings.learning_rate, global_clipnorm=settings.clip_norm)
    return _under_fit(stock, optimizer, settings)


def _under_fit(stock, optimizer, settings):
    """Each batch is padded to its own longest sentence."""
    stock.compile(optimizer, "sparse_categorical_crossentropy")

    def dataset(batches):
        def cropped(batch, side):
            return batch[f"{side}_words"][:, : max(batch[f"{side}_length"].max(), 1)]

        items = [((cropped(b, "premise"), cropped(b, "hypothesis")), b["label"]) for b in batches]
        words = tf.TensorSpec((None, None), tf.int32)
        signature = (words, words), tf.TensorSpec((None,), tf.int32)
        counted = tf.data.experimental.assert_cardinality(len(items))
        return tf.data.Dataset.from_generator(lambda: items, output_signature=signature).apply(
            counted
        )

    def predict(batch):
        cuts = np.array_split(
            np.arange(len(batch["label"])), len(batch["label"]) // settings.batch_size
        )
        stock.predict(
            dataset({name: x[cut] for name, x in batch.items()} for cut in cuts), verbose=0
        )

    return lambda batches: stock.fit(dataset(batches), shuffle=False, verbose=0), predict
