"""What holds for every model, and what the earlier systems add."""

import keras
import numpy as np
import pytest
import tensorflow as tf
from numpy.lib.stride_tricks import sliding_window_view

import diin_tf
from benchmarks.samples import narrow, random_batch
from diin_data.reading.pairs import Pair
from diin_data.vocabulary import Vocabulary
from diin_tf.experiments import find
from diin_tf.runs.models import build_model
from keras_models import KIM, DRBiLSTM, HybridCNN
from keras_models.layers import SentenceLSTM
from tests.helpers import ONE_OF_EACH_MODEL, batching_for, eagerly, randomise

VARIANTS = ["lstm-snli", "decomposable-intra-snli", "residual-snli"]


@pytest.mark.parametrize("name", ONE_OF_EACH_MODEL + VARIANTS)
def test_a_pairs_logits_depend_on_neither_its_batch_nor_its_padding(name):
    chosen = find(name).settings.changed(dict(word.split("=") for word in narrow(name)))
    if chosen.model == "KIM":
        chosen = chosen.changed({"relation_attention": 2, "relation_pooling": True})
    model = build_model(chosen, chosen.featuriser(Vocabulary(tuple("abcdefg"), tuple("abc"))), 5)
    randomise(model, np.random.default_rng(0))
    batching, most = batching_for(model, chosen), model.length
    lengths = [(0, 0), (1, most - 1), (5, 3), (most, most)]
    batch = batching.convert(random_batch(model, lengths, np.random.default_rng(0)))
    for row, logits in enumerate(model(batch)[:-1]):
        alone = batching.cropped({key: tf.constant(x[row : row + 1]) for key, x in batch.items()})
        np.testing.assert_allclose(model(alone)[0], logits, atol=2e-5)


@pytest.mark.parametrize("name", ONE_OF_EACH_MODEL)
def test_every_model_computes_in_bfloat16(name):
    changes = dict(word.split("=") for word in narrow(name)) | {"precision": "bfloat16"}
    chosen = find(name).settings.changed(changes)
    model = build_model(chosen, chosen.featuriser(), 5)  # building classifies a batch
    assert model.classifier.compute_dtype == "bfloat16"


@pytest.mark.parametrize("bidirectional", [False, True])
def test_our_recurrence_and_the_path_for_cudnn_agree_in_values_and_gradients(bidirectional):
    random, lengths = np.random.default_rng(0), tf.constant([4, 0, 1, 3])
    x, cell = (tf.constant(random.normal(size=s), tf.float32) for s in ((4, 4, 5), (4, 3)))
    layer = SentenceLSTM(3, bidirectional)
    layer.build(x.shape)
    randomise(layer, random)

    def run(use_cudnn):
        for lstm in layer.directions:
            lstm.use_cudnn = use_cudnn
        with tf.GradientTape() as tape:
            tape.watch([x, cell])
            first = 0 * cell if bidirectional else cell
            outputs, last = layer(x, lengths, first_cell=first, with_last_cell=True)
            loss = tf.reduce_sum(tf.sin(outputs)) + tf.reduce_sum(last**2)
        return [outputs, last, *tape.gradient(loss, [x, cell, *(w.value for w in layer.weights)])]

    for ours, kerass in zip(run(False), run("auto"), strict=True):
        np.testing.assert_allclose(ours, kerass, atol=1e-5)


def test_word_by_word_attention_follows_its_equations():
    chosen = find("word-attention-snli").settings.changed({"hidden_width": 3, "length": 5})
    model = build_model(chosen, chosen.featuriser(Vocabulary(tuple("abcdefg"))), 4)
    batch = random_batch(randomise(model, r := np.random.default_rng(0)), [(4, 3)], r)
    p, h = (
        model.projection(model.word_table(batch[f"{side}_words"][:, :count]))
        for side, count in (("premise", 4), ("hypothesis", 3))
    )
    y, _, cell = model.lstms[0].directions[0](p)
    h = model.lstms[1].directions[0](h, initial_state=[0 * cell, cell])[0][0].numpy()
    y, r = y[0].numpy(), np.zeros(3)
    w_y, w_h, w_r, w_t, w_p, w_x = (getattr(model, f"w_{letter}").numpy() for letter in "yhrtpx")
    for h_t in h:
        scores = np.exp(np.tanh(y @ w_y + h_t @ w_h + r @ w_r) @ model.w.numpy()[:, 0])
        r = scores / scores.sum() @ y + np.tanh(r @ w_t)
    expected = model.classifier(np.tanh(r @ w_p + h[-1] @ w_x)[None])
    np.testing.assert_allclose(model(batch), expected, atol=1e-5)


def test_dr_bilstm_starts_each_sentence_from_the_others_last_state():
    model = DRBiLSTM(word_count=9, word_width=4, hidden_width=3, dense_width=5, length=6)
    batch = random_batch(randomise(model, r := np.random.default_rng(0)), [(4, 2)], r)

    def read(lstm, x, start=(None, None)):
        (forward, *s_forward), (backward, *s_backward) = (
            own(x, initial_state=state) for own, state in zip(lstm.directions, start, strict=True)
        )
        return np.concatenate([forward, backward[:, ::-1]], axis=-1), (s_forward, s_backward)

    def dependently(lstm, x, other):
        return read(lstm, x, read(lstm, other)[1])[0]

    p = model.word_table(batch["premise_words"][:, :4])
    h = model.word_table(batch["hypothesis_words"][:, :2])
    p, h = dependently(model.encoder, p, h), dependently(model.encoder, h, p)
    projected, pooled = [], []
    for x, other in ((p, h), (h, p)):
        aligned = keras.ops.softmax(x @ other.swapaxes(1, 2)).numpy() @ other
        projected.append(model.projection(np.dstack([x, aligned, x - aligned, x * aligned])))
    for x, other in (projected, projected[::-1]):
        states = np.maximum(read(model.composition, x)[0], dependently(model.composition, x, other))
        pooled += [states.mean(axis=1), states.max(axis=1)]
    expected = model.classifier(model.hidden(np.hstack(pooled)))
    np.testing.assert_allclose(model(batch), expected, atol=1e-5)


def test_hcnn_follows_its_equations_on_fully_padded_sentences():
    model = HybridCNN(word_count=9, word_width=4, hidden_width=3, length=28)
    batch = random_batch(randomise(model, r := np.random.default_rng(0)), [(20, 3)], r)
    p, h = (
        model.word_table(batch[f"{side}_words"]).numpy()[0] * (np.arange(28) < count)[:, None]
        for side, count in (("premise", 20), ("hypothesis", 3))
    )

    def convolved(x, layer, stride=1):
        kernel, bias = layer.get_weights()
        axes = tuple(range(kernel.ndim - 2))
        windows = sliding_window_view(x, kernel.shape[:-2], axes)[::stride, ::stride]
        return np.tanh(np.tensordot(windows, np.moveaxis(kernel, -2, 0), len(axes) + 1) + bias)

    u, v = (convolved(np.pad(x, ((3, 3), (0, 0))), model.convolution).max(axis=0) for x in (p, h))
    grid = convolved(np.pad(p @ h.T, (2, 3))[..., None], model.pyramid[0])
    grid = convolved(grid.reshape(7, 4, 7, 4, 8).max(axis=(1, 3)), model.pyramid[2], stride=3)
    features = np.hstack([grid.max(axis=(0, 1)), u, v, u - v, u * v])
    expected = model.classifier(model.hidden(features[None]))
    np.testing.assert_allclose(model(batch), expected, atol=1e-5)
    with pytest.raises(ValueError, match="at least 28"):
        HybridCNN(word_count=9, length=27)


@pytest.mark.parametrize(
    ("first", "second", "numbers"),
    [
        ("dog", "animal", [0.75, 0, 0, 0, 0]),
        ("Animals", "dogs", [0, 0.75, 0, 0, 0]),
        ("wet", "dry", [0, 0, 1, 1, 0]),
        ("dog", "dogs", [0, 0, 0, 0, 1]),
        ("sofa", "couch", [0, 0, 0, 0, 1]),
        ("Paris", "city", [0, 0, 0, 0, 0]),  # an instance
        ("the", "the", [0, 0, 0, 0, 0]),
    ],
)
def test_kims_relations(shared, first, second, numbers):
    featuriser = find("kim").settings.featuriser()
    arrays = featuriser([Pair.of_text(f"of {first}", second)])
    model = KIM(hidden_width=1, word_count=2, word_width=1)
    relations = keras.ops.convert_to_numpy(model.relations(*model.sentences(arrays)))[0]
    assert relations[2, 1].tolist() == numbers  # after the markers
    assert relations.sum() == sum(numbers)


@pytest.mark.parametrize("name", ["word-attention-snli", "decomposable-snli", "kim-snli"])
@eagerly
@pytest.mark.slow
def test_models_with_attention_explain_themselves(name, trained, tmp_path):
    model = diin_tf.load(trained(name))
    explanation = model.explain("The sad baker is singing", "The baker sleeps")
    tokens = explanation.tokens["hypothesis"]
    assert [token for token in tokens if token[0] != "<"] == ["The", "baker", "sleeps"]
    assert explanation.scores.shape == (len(explanation.tokens["premise"]), len(tokens))
    assert explanation.scores.any()
    np.testing.assert_allclose(explanation.alignment.sum(axis=0), 1, atol=1e-5)
    explanation.save(tmp_path / "why.svg")
    assert "Attention to the premise" in (tmp_path / "why.svg").read_text()


@pytest.mark.parametrize(
    ("name", "width"), [("sum-snli", 8), ("infersent-snli", 8), ("shortcut", 8)]
)
@eagerly
@pytest.mark.slow
def test_sentence_encoders_give_vectors(name, width, trained):
    model, sentences = diin_tf.load(trained(name)), ["The baker sings", "The sad baker is reading"]
    vectors = model.encode(sentences)
    assert vectors.shape == (2, width)
    assert not np.allclose(*vectors)
    np.testing.assert_allclose(model.encode(sentences[:1])[0], vectors[0], atol=1e-6)


@eagerly
def test_evidence_leaves_room_for_the_markers(trained):
    pair = " ".join("abcdefghijklmnopqrstuvwxyz"), "k l"
    (result,) = diin_tf.load(trained("infersent-snli")).predict([pair], long_premise="split")
    assert "k l" in result["evidence"] and not result["cropped"]
