import hashlib
import json
import shutil
import socket
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from importlib.util import find_spec

import numpy as np
import pytest

import diin_tf
from benchmarks.paths import ROOT
from diin_data.reading.labels import NLI_LABELS
from diin_data.reading.pairs import Pair
from diin_tf.backends.hub.labels import output_names
from diin_tf.backends.opening import open_predictor
from tests.conftest import _need
from tests.helpers import ODD_PAIRS, STORED, diin, probabilities, write_jsonl

WORDS = "[PAD] [UNK] [CLS] [SEP] [MASK] a the dog cat man runs sleeps eats very x .".split()
OUTPUTS = ["CONTRADICTION", "ENTAILMENT", "NEUTRAL"]
LENGTH = 24
PAIRS = [("a dog runs .", "the cat sleeps ."), ("a man", "eats"), ("the very very cat", "a dog")]
ONE_PAIR = ["--premise", "a dog", "--hypothesis", "a cat"]


@pytest.fixture(scope="module")
def transformers():
    """Imported here, so that only a process that runs these tests holds PyTorch."""
    _need(find_spec("torch") and find_spec("transformers"), "needs the extra hub")
    import transformers

    return transformers


@pytest.fixture(scope="module")
def tiny(transformers, tmp_path_factory):
    folder = tmp_path_factory.mktemp("tiny")
    transformers.set_seed(0)
    config = transformers.BertConfig(
        vocab_size=len(WORDS),
        hidden_size=16,
        num_hidden_layers=2,
        num_attention_heads=2,
        intermediate_size=16,
        max_position_embeddings=LENGTH,
        initializer_range=0.4,
        id2label=dict(enumerate(OUTPUTS)),
    )
    transformers.BertForSequenceClassification(config).save_pretrained(folder)
    vocabulary = {word: index for index, word in enumerate(WORDS)}
    transformers.BertTokenizer(vocabulary, model_max_length=LENGTH).save_pretrained(folder)
    return folder


@pytest.fixture(scope="module")
def model(tiny):
    return diin_tf.load(f"hub:{tiny}")


@pytest.fixture
def changed(tiny, tmp_path):
    """A copy of the tiny model, with these changes to its config."""

    def copy(**changes):
        folder = shutil.copytree(tiny, tmp_path / "copy", dirs_exist_ok=True)
        config = json.loads((folder / "config.json").read_text())
        (folder / "config.json").write_text(json.dumps(config | {"label2id": None} | changes))
        return folder

    return copy


def test_the_answers_are_those_of_transformers_in_our_order(transformers, tiny, model):
    classify = transformers.pipeline("text-classification", str(tiny), top_k=None, device="cpu")
    many = PAIRS * 60  # several batches
    for (premise, hypothesis), result in zip(PAIRS, model.predict(many)[-3:], strict=True):
        scores = classify([{"text": premise, "text_pair": hypothesis}])[0]
        expected = {score["label"].lower(): score["score"] for score in scores}
        assert result["probabilities"] == pytest.approx(expected, abs=1e-5)
        assert tuple(result["probabilities"]) == model.labels == NLI_LABELS


@pytest.mark.parametrize(
    ("stored", "expected"),
    [
        ("Neutral,ENTAILS,refutes", "neutral,entailment,contradiction"),
        ("NOT_ENTAILMENT,ENTAILMENT", "not_entailment,entailment"),
        ("Same,Different", "Same,Different"),
    ],
)
def test_labels_take_our_spelling(stored, expected):
    assert output_names("m", stored.split(","), None) == expected.split(",")


@pytest.mark.parametrize("stored", [["0", "1"], ["LABEL_0", "LABEL_1"]])
def test_numbered_outputs_can_be_named(stored):
    names = output_names("m", stored, ["unsupported", "supported"])
    assert names == ["not_entailment", "entailment"]
    with pytest.raises(ValueError, match="--labels not_entailment,entailment"):
        output_names("m", stored, None)


def test_unnamed_outputs_need_labels_which_leave_a_files_numbers_alone(model, changed, tmp_path):
    name = f"hub:{changed(id2label={i: f'LABEL_{i}' for i in range(3)})}"
    assert "--labels" in diin("predict", name, *ONE_PAIR).refusal()
    assert "3 outputs" in diin("predict", name, *ONE_PAIR, "--labels", "a,b").refusal()
    results = model.predict(PAIRS)
    assert diin_tf.load(name, labels=OUTPUTS).predict(PAIRS) == results
    rows = [
        {"premise": p, "hypothesis": h, "label": NLI_LABELS.index(result["label"])}
        for (p, h), result in zip(PAIRS, results, strict=True)
    ]
    file = write_jsonl(tmp_path / "gold.jsonl", rows)
    (scores,) = diin("evaluate", name, file, "--json", "--labels", ",".join(OUTPUTS)).lines()
    assert scores["accuracy"] == model.evaluate(file)["accuracy"] == 1
    with pytest.raises(diin_tf.UserError, match="its own labels"):
        diin_tf.load(f"hub:{changed()}", labels=NLI_LABELS)


def test_odd_and_long_pairs(model):
    assert model.predict([]) == []
    assert np.allclose(probabilities(model.predict(ODD_PAIRS)).sum(axis=1), 1)
    around_the_limit = [("dog " * (LENGTH - 4 + more), "cat") for more in (-1, 0, 1)]
    cropped = model.predict(around_the_limit, long_premise="crop")
    assert [r["cropped"] for r in cropped] == [False, False, True]
    dressed, plain = model.predict([("<p>A **dog** runs [1].</p>", "cat"), ("A dog runs.", "cat")])
    assert dressed["probabilities"] == pytest.approx(plain["probabilities"], abs=1e-6)
    for premise in ("A dog runs. " * 20 + "The cat sleeps.", "dog " * 60 + "cat sleeps"):
        (result,) = model.predict([(premise, "cat sleeps")])
        assert "cat sleeps" in result["evidence"]
        assert not result["cropped"]


def test_padding_on_the_left_changes_no_answer(model, changed):
    path = changed() / "tokenizer_config.json"
    path.write_text(json.dumps(json.loads(path.read_text()) | {"padding_side": "left"}))
    found = probabilities(diin_tf.load(f"hub:{path.parent}").predict(PAIRS * 2))
    np.testing.assert_allclose(found, probabilities(model.predict(PAIRS * 2)), atol=1e-5)


def test_special_tokens_in_a_text_are_text(transformers, tmp_path):
    pieces = ["<pad>", "</s>", "<unk>", "▁", "▁a", *"<>/sapd"]
    tokenizer = transformers.T5Tokenizer(vocab=[(piece, -1.0) for piece in pieces], extra_ids=0)
    sizes = {"d_model": 8, "d_kv": 4, "d_ff": 8, "num_layers": 1, "num_heads": 2}
    config = transformers.T5Config(
        vocab_size=len(pieces), decoder_start_token_id=0, id2label=dict(enumerate(OUTPUTS)), **sizes
    )
    transformers.T5ForSequenceClassification(config).save_pretrained(tmp_path)
    tokenizer.save_pretrained(tmp_path)
    t5, pairs = diin_tf.load(f"hub:{tmp_path}"), [("a </s> a", "a<pad>"), ("a", "a")]
    arrays = t5.featuriser([Pair.of_text(*pair) for pair in pairs])
    assert (arrays["input_ids"] == tokenizer.eos_token_id).sum(axis=1).tolist() == [2, 2]
    alone = [probabilities(t5.predict([pair]))[0] for pair in pairs]
    np.testing.assert_allclose(probabilities(t5.predict(pairs)), alone, atol=1e-5)


def test_threads_share_a_model(model):
    pairs = [*PAIRS, ("dog " * 60, "cat")]
    with ThreadPoolExecutor(4) as pool:
        found = list(pool.map(lambda _: model.predict(pairs, long_premise="split"), range(12)))
    assert found == [model.predict(pairs, long_premise="split")] * 12


@pytest.mark.parametrize("has_bfloat16", [False, True])
def test_approximate_answers_are_close(tiny, model, data_dir, monkeypatch, has_bfloat16):
    monkeypatch.setattr("torch.cpu.get_capabilities", lambda: {"avx512_bf16": has_bfloat16})
    fast = open_predictor(f"hub:{tiny}", data_dir, approximate=True)
    error = np.abs(probabilities(fast.predict(PAIRS)) - probabilities(model.predict(PAIRS))).max()
    assert error < 0.05
    assert (error > 0) == has_bfloat16
    assert fast.digest == model.digest  # or a taught run could not resume on another processor


def test_an_ensemble_with_one_of_our_models(tiny, model):
    ours = diin_tf.load(STORED / "v1/export")
    both = diin_tf.load(f"hub:{tiny},{STORED / 'v1/export'}")
    mean = (probabilities(model.predict(PAIRS)) + probabilities(ours.predict(PAIRS))) / 2
    assert np.allclose(probabilities(both.predict(PAIRS)), mean, atol=1e-6)
    (long,) = both.predict([("dog " * LENGTH, "cat")], long_premise="crop")
    assert long["cropped"]
    assert len({model.digest, ours.digest, both.digest}) == 3
    assert ours.digest == diin_tf.load(STORED / "v1/export").digest


def test_the_digest_follows_weights_and_labels(transformers, model, changed):
    assert diin_tf.load(f"hub:{changed()}").digest == model.digest
    reordered = changed(id2label=dict(enumerate(NLI_LABELS)))
    assert diin_tf.load(f"hub:{reordered}").digest != model.digest
    network = transformers.BertForSequenceClassification.from_pretrained(folder := changed())
    network.classifier.bias.data += 1
    network.save_pretrained(folder)
    assert diin_tf.load(f"hub:{folder}").digest != model.digest


def test_a_runs_digest_follows_its_network():
    run = diin_tf.load(STORED / "v1/demo")
    before, weight = run.digest, run.network.trainable_weights[-1]
    assert run.digest == before
    weight.assign(weight + 1)
    assert run.digest != before


def test_what_needs_a_run_says_so(tiny, model, tmp_path):
    for use in (
        lambda: model.explain("a", "b"),
        lambda: model.export(tmp_path),
        lambda: model.encode(["a"]),
        lambda: model.network,
        lambda: model.dataset(PAIRS),
        lambda: model.request(PAIRS),
    ):
        with pytest.raises(diin_tf.UserError, match="not a hub model"):
            use()
    assert "not a hub model" in diin("export", f"hub:{tiny}", tmp_path).refusal()


@pytest.mark.parametrize(
    ("changes", "removed", "message"),
    [
        ({"architectures": ["BertForMaskedLM"]}, "", "it is a BertForMaskedLM"),
        ({"id2label": {0: "score"}}, "", "gives scores"),
        ({"num_hidden_layers": 3}, "", "no weights for"),
        ({"model_type": "own", "auto_map": {"AutoConfig": "own.Own"}}, "", "code of its own"),
        ({"quantization_config": {"quant_method": "eetq"}}, "", "download kernels"),
        ({}, "config.json", "no config.json"),
        ({}, "tokenizer*", "no tokenizer"),
        ({}, "model.safetensors", "cannot load"),
    ],
)
def test_a_folder_that_is_no_classifier(changed, changes, removed, message):
    folder = changed(**changes)
    for path in folder.glob(removed) if removed else ():
        path.unlink()
    assert message in diin("predict", f"hub:{folder}", *ONE_PAIR).refusal()


def test_a_model_brings_no_code(changed, model):
    import torch

    folder = changed(attn_implementation="owner/kernel")
    assert diin_tf.load(f"hub:{folder}").predict(PAIRS) == model.predict(PAIRS)
    (folder / "model.safetensors").unlink()
    torch.save({"classifier.bias": print}, folder / "pytorch_model.bin")
    assert "pickle" in diin("predict", f"hub:{folder}", *ONE_PAIR).refusal()


def test_a_wrong_name_or_no_network(transformers, monkeypatch):
    assert "needs a name" in diin("predict", "hub:", *ONE_PAIR).refusal()
    assert "neither a folder" in diin("predict", "hub:./absent", *ONE_PAIR).refusal()
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", True)
    assert "cannot be reached" in diin("predict", "hub:owner/absent", *ONE_PAIR).refusal()


def test_a_dead_connection_is_tried_once(transformers, tmp_path, monkeypatch):
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_CACHE", str(tmp_path))
    monkeypatch.setattr("time.sleep", lambda _: pytest.fail("it waits to try again"))
    with socket.socket() as deaf:  # it never listens, so it refuses every connection
        deaf.bind(("127.0.0.1", 0))
        url = f"http://127.0.0.1:{deaf.getsockname()[1]}"
        template = url + "/{repo_id}/resolve/{revision}/{filename}"
        monkeypatch.setattr("huggingface_hub.constants.ENDPOINT", url)
        monkeypatch.setattr("huggingface_hub.constants.HUGGINGFACE_CO_URL_TEMPLATE", template)
        assert "cannot be reached" in diin("predict", "hub:owner/absent", *ONE_PAIR).refusal()


@pytest.fixture
def hub(changed, tmp_path, monkeypatch):
    """The requests to a stand-in for the hub, whose one model has only `.bin` weights."""
    import huggingface_hub
    import torch
    from huggingface_hub.utils import _http
    from safetensors.torch import load_file

    folder, requests, commit = changed(), [], "0" * 40
    torch.save(load_file(folder / "model.safetensors"), folder / "pytorch_model.bin")
    (folder / "model.safetensors").unlink()
    httpx = sys.modules[type(huggingface_hub.get_session()).__module__.partition(".")[0]]

    def answer(request):
        requests.append(request)
        name, headers = request.url.path.rpartition("/")[2], {"X-Repo-Commit": commit}
        if "/resolve/" not in request.url.path or not (folder / name).is_file():
            return httpx.Response(404, headers=headers | {"X-Error-Code": "EntryNotFound"})
        content = (folder / name).read_bytes()
        headers["ETag"] = hashlib.sha256(content).hexdigest()
        return httpx.Response(200, headers=headers, content=content)

    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_CACHE", str(tmp_path / "cache"))
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", False)
    transport = httpx.MockTransport(answer)
    monkeypatch.setattr(_http, "_GLOBAL_CLIENT_FACTORY", lambda: httpx.Client(transport=transport))
    monkeypatch.setattr(_http, "_GLOBAL_CLIENT", None)
    return requests


def test_the_hub_is_asked_for_missing_files_and_nothing_else(hub, model, tmp_path, monkeypatch):
    conversions = []
    monkeypatch.setattr(
        "transformers.modeling_utils.auto_conversion", lambda name, **_: conversions.append(name)
    )
    assert diin_tf.load("hub:owner/tiny").digest == model.digest
    assert "torch/" not in hub[0].headers["user-agent"]  # as it is with telemetry

    hub.clear()
    assert diin_tf.load("hub:owner/tiny").digest == model.digest
    assert not hub

    (weights,) = tmp_path.glob("cache/*/snapshots/*/pytorch_model.bin")
    weights.unlink()  # as a download leaves it that was stopped
    assert diin_tf.load("hub:owner/tiny").digest == model.digest
    assert not conversions


def test_a_revision_is_fetched_and_then_found_in_the_cache(hub, model):
    assert diin_tf.load("hub:owner/tiny@v2").digest == model.digest
    assert "/owner/tiny/resolve/v2/config.json" in hub[0].url.path
    assert not any("/resolve/main/" in request.url.path for request in hub)
    hub.clear()
    assert diin_tf.load(f"hub:owner/tiny@{'0' * 40}").digest == model.digest
    assert diin_tf.load("hub:owner/tiny@v2").name == "hub:owner/tiny@v2"
    assert not hub
    diin_tf.load("hub:owner/tiny")  # another revision, which the cache does not know
    assert hub


def test_without_the_extra(monkeypatch):
    monkeypatch.setitem(sys.modules, "torch", None)
    assert ".[hub]" in diin("predict", "hub:owner/name", *ONE_PAIR).refusal()


def test_the_command_needs_no_tensorflow_which_may_follow(tiny):
    """The other tests import the two in the opposite order."""
    script = f"""
import sys, diin_tf.cli
assert diin_tf.cli.main(["predict", "hub:{tiny}", *{ONE_PAIR}]) == 0
assert "tensorflow" not in sys.modules
import tensorflow as tf
assert tf.matmul([[2.0]], [[3.0]]) == 6
assert diin_tf.load("hub:{tiny}").predict({PAIRS})
"""
    done = subprocess.run([sys.executable, "-c", script], cwd=ROOT, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr


def test_a_real_model_by_name(transformers):
    try:
        real = diin_tf.load("hub:cross-encoder/nli-MiniLM2-L6-H768")
    except diin_tf.UserError as error:
        _need("cannot be reached" not in str(error), "needs the Hugging Face hub")
        raise
    hypotheses = ("A man is eating.", "A man is eating with his wife.", "Nobody is eating.")
    results = real.predict([("A man is eating a pizza.", text) for text in hypotheses])
    assert tuple(result["label"] for result in results) == NLI_LABELS
