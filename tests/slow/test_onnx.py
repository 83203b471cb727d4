"""ONNX exports, and the ready models on ONNX Runtime."""

import os
import shutil
from itertools import islice

import numpy as np
import onnx
import onnxruntime as ort
import pytest
from onnx import numpy_helper
from tokenizers import Tokenizer

import diin_tf
from benchmarks.paths import corpus_file
from diin_data.reading.pair_file import PairFile
from diin_data.reading.sources import Source
from diin_data.synthetic import synthetic_file
from diin_tf.export.onnx.sessions import GPU
from tests.helpers import ODD_PAIRS, diin, probabilities, randomise, read_jsonl

LONG = " ".join(f"Room {n} has a view of the sea." for n in range(60)) + " The kitten is asleep."


def exported(model, folder, **options):
    model.export(folder, format="onnx", **options)
    return diin_tf.load(folder)


def assert_free_of_its_batch(model, pairs):
    alone = [result for pair in pairs for result in model.predict([pair])]
    np.testing.assert_allclose(probabilities(alone), probabilities(model.predict(pairs)), atol=1e-5)


def agreement(model, other, pairs):
    first, second = (probabilities(own.predict(pairs)) for own in (model, other))
    assert not np.array_equal(first, second)
    return np.mean(first.argmax(axis=1) == second.argmax(axis=1))


@pytest.fixture(scope="module")
def snli(shared):
    pairs = islice(PairFile(Source(corpus_file("snli", "dev"))), 0, 4000, 10)
    return [(pair.premise.text, pair.hypothesis.text) for pair in pairs]


@pytest.mark.parametrize(
    "name",
    ["diin", "gru-single", "kim-snli", "cafe", "diin-contextual", "hcnn-snli", "dr-bilstm-snli"],
)
def test_a_float_export_agrees_with_its_run(name, trained, toy, tmp_path):
    model, pairs = diin_tf.load(trained(name)), toy.pairs + ODD_PAIRS
    for seed in range(
        12 if name in ("kim-snli", "dr-bilstm-snli") else 1
    ):  # their first weights are very small
        randomise(model.network, np.random.default_rng(seed))
    expected, export = model.predict(pairs), exported(model, tmp_path / "export")
    assert np.ptp(probabilities(expected[: len(toy.pairs)]), axis=0).max() > 1e-3
    found = export.predict(pairs)
    np.testing.assert_allclose(probabilities(found), probabilities(expected), atol=1e-5)
    assert [result["cropped"] for result in found] == [result["cropped"] for result in expected]
    assert_free_of_its_batch(export, pairs)
    onnx.checker.check_model(tmp_path / "export" / "model.onnx")


@pytest.mark.parametrize("has_gpu", [True, False])
def test_with_onnx_runtimes_gpu_build_a_float_export_asks_for_the_gpu(
    has_gpu, gru_run, made_once, toy, monkeypatch, capsys
):
    folder = made_once("gru-onnx", lambda path: diin_tf.load(gru_run).export(path, format="onnx"))
    expected, batches = diin_tf.load(folder).predict(toy.pairs * 8), []

    class Session(ort.InferenceSession):
        """Computes on the CPU, whatever it is asked for."""

        def __init__(self, graph, options, providers, **rest):
            self.asked = [name if isinstance(name, str) else name[0] for name in providers]
            if GPU in self.asked and not has_gpu:
                raise RuntimeError("no CUDA-capable device is detected")
            super().__init__(graph, options, ["CPUExecutionProvider"], **rest)

        def get_providers(self):
            return self.asked

        def run(self, outputs, inputs):
            batches.append(len(inputs["premise_length"]))
            return super().run(outputs, inputs)

    monkeypatch.setattr(ort, "InferenceSession", Session)
    monkeypatch.setattr(ort, "get_available_providers", lambda: [GPU, "CPUExecutionProvider"])
    found = diin_tf.load(folder).predict(toy.pairs * 8)
    np.testing.assert_allclose(probabilities(found), probabilities(expected), atol=1e-5)
    assert (max(batches) == len(found)) == has_gpu
    assert not capsys.readouterr().out


def test_diin_in_int8(demo_run, data_dir, tmp_path):
    assert diin("export", demo_run, tmp_path / "export", "--format", "onnx", "--int8").status == 0
    rows = read_jsonl(synthetic_file("dev", data_dir).path)[:300]
    pairs = [(row["premise"], row["hypothesis"]) for row in rows]
    export = diin_tf.load(tmp_path / "export")
    assert agreement(export, diin_tf.load(demo_run), pairs) >= 0.99
    assert_free_of_its_batch(export, pairs[:60] + ODD_PAIRS)


def test_a_network_that_does_not_convert_is_refused_by_name(trained, tmp_path):
    result = diin("export", trained("word-attention-snli"), tmp_path / "out", "--format", "onnx")
    assert "WordByWordAttention cannot be exported to ONNX" in result.refusal()
    assert not list(tmp_path.iterdir())


def test_a_graph_that_answers_otherwise_is_refused(gru_run, tmp_path, monkeypatch):
    def without_recurrence(nodes, products, start, kernel, units):
        return nodes.Slice(products, [0], [units], [2])

    monkeypatch.setattr("diin_tf.export.onnx.native_layers.gru_states", without_recurrence)
    model = diin_tf.load(gru_run)
    randomise(model.network, np.random.default_rng(0))
    with pytest.raises(diin_tf.UserError, match="GRUEncoders cannot .* would differ by"):
        model.export(tmp_path / "export", format="onnx")


def test_an_existing_folder_is_filled_and_not_replaced(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert diin("export", "pretrained", ".", "--format", "onnx").status == 0
    assert sorted(os.listdir()) == ["assets.extra", "model.onnx"]


def test_bad_options_are_refused(tmp_path):
    assert "int8 needs" in diin("export", "pretrained", tmp_path / "out", "--int8").refusal()
    with pytest.raises(diin_tf.UserError, match="saved_model or onnx, not 'tflite'"):
        diin_tf.load("pretrained").export(tmp_path / "out", format="tflite")


def test_a_contextual_export_works_without_this_project(trained, toy, tmp_path):
    model, pairs, folder = diin_tf.load(trained("ready-large")), toy.pairs[:5], tmp_path / "export"
    randomise(model.network, np.random.default_rng(0))
    model.export(folder, format="onnx")
    tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
    tokenizer.enable_padding()
    encoded = tokenizer.encode_batch(pairs)
    inputs = {
        "input_ids": [pair.ids for pair in encoded],
        "token_type_ids": [pair.type_ids for pair in encoded],
        "attention_mask": [pair.attention_mask for pair in encoded],
    }
    (logits,) = ort.InferenceSession(folder / "model.onnx").run(["logits"], inputs)
    odds = np.exp(logits)
    expected = probabilities(model.predict(pairs))
    np.testing.assert_allclose(odds / odds.sum(axis=1, keepdims=True), expected, atol=1e-5)
    for path in filter(lambda path: path.is_file(), folder.rglob("*")):
        assert model.featuriser.encoder_name.encode() not in path.read_bytes()


@pytest.fixture(scope="module")
def small_int8(tmp_path_factory):
    folder = tmp_path_factory.mktemp("int8") / "export"
    diin_tf.load("pretrained").export(folder, format="onnx", int8=True)
    return folder


def test_esim_in_int8(small_int8, snli):
    model, export = diin_tf.load("pretrained"), diin_tf.load(small_int8)
    assert agreement(export, model, snli) >= 0.99
    assert_free_of_its_batch(export, snli[:60] + ODD_PAIRS)
    assert "kitten" in export.predict([(LONG, "A cat naps.")])[0]["evidence"]  # by word vectors


def test_no_int8_product_can_saturate_without_vnni(small_int8):
    graph = onnx.load(small_int8 / "model.onnx").graph
    names = {node.input[1] for node in graph.node if node.op_type == "MatMulIntegerToFloat"}
    kernels = [numpy_helper.to_array(x).astype(int) for x in graph.initializer if x.name in names]
    assert len(kernels) > 1
    for kernel in kernels:
        for own in (kernel.clip(min=0), -kernel.clip(max=0)):
            assert 255 * np.add.reduceat(own, np.arange(0, len(own), 2)).max() < 2**15


def test_an_export_is_protected_and_its_damage_is_named(small_int8, toy, tmp_path):
    folder = shutil.copytree(small_int8, tmp_path / "export")
    path = folder / "model.onnx"
    assert "overwrite" in diin("evaluate", folder, toy.dev_file, "--errors", path).refusal()
    assert "not an export" in diin("export", folder, tmp_path / "x", "--format", "onnx").refusal()
    path.write_bytes(path.read_bytes()[:100_000])
    assert f"{path} is damaged" in diin("predict", folder, toy.dev_file).refusal()
    path.unlink()
    assert f"{path} is missing" in diin("predict", folder, toy.dev_file).refusal()


def test_a_ready_model_follows_its_network_once_that_is_changed(toy, tmp_path):
    model, pairs = diin_tf.load("pretrained"), [*toy.pairs, *ODD_PAIRS, (LONG, "A cat naps.")]
    before, digest, network = model.predict(pairs), model.digest, model.network
    assert model.digest == digest
    assert model.predict(pairs) == before
    network.classifier.bias.assign_add([1, 1, 1])  # the same probabilities, but from Keras
    np.testing.assert_allclose(
        probabilities(model.predict(pairs)), probabilities(before), atol=1e-5
    )
    network.classifier.bias.assign([-50, 50, -50])
    assert model.digest != digest
    for changed in (model, exported(model, tmp_path / "export")):
        assert {result["label"] for result in changed.predict(pairs)} == {"neutral"}


def test_the_large_models_graph_is_current_and_its_int8_is_close(pretrained_large, snli, tmp_path):
    pairs = [*snli[:3], (LONG[:900], "Room 3 has no view.")]
    in_float = exported(pretrained_large, tmp_path / "export")
    network = diin_tf.load("pretrained-large")
    bias = network.network.classifier.bias
    bias.assign(bias + 1)  # which changes no probability, but makes Keras answer
    expected = probabilities(network.predict(pairs))
    np.testing.assert_allclose(probabilities(in_float.predict(pairs)), expected, atol=1e-4)
    assert agreement(pretrained_large, in_float, snli[:200]) >= 0.99
    assert_free_of_its_batch(pretrained_large, snli[:30] + ODD_PAIRS + pairs)
