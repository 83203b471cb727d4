import json
import subprocess
import sys
from functools import cache
from itertools import islice

import numpy as np
import pytest
import tensorflow as tf
from tensorflow.core.protobuf.saved_model_pb2 import SavedModel

import diin_tf
from benchmarks.paths import DATA, corpus_file
from diin_data.reading.pair_file import PairFile
from diin_data.reading.sources import Source
from tests.helpers import ODD_PAIRS, diin, probabilities, randomise

REQUEST_PARTS = {
    "diin": {"_tokens", "_tags", "_match"},
    "cafe": {"_tokens", "_tags"},
    "diin-chars-autoencoded": {""},
    "gru-single": {""},
    "kim-snli": {"_tokens"},
}
SERVER = """
import json, sys
for name in ("diin_tf", "keras_models", "diin_data", "nltk"):
    sys.modules[name] = None
import tensorflow as tf
for line in sys.stdin:
    folder, requests = json.loads(line)
    model = tf.saved_model.load(folder)
    for signature, request in requests.items():
        serve = model.signatures[signature]
        inputs = {name: tf.constant(value) for name, value in request.items()}
        answer, nothing = serve(**inputs), serve(**{name: x[:0] for name, x in inputs.items()})
        print(json.dumps({
            "probabilities": answer["probabilities"].numpy().tolist(),
            "labels": [label.decode() for label in answer["label"].numpy()],
            "nothing": [nothing[name].shape.as_list() for name in ("probabilities", "label")],
        }))
"""


@cache
def lively(run):
    """A barely trained model answers all pairs alike, which would hide a wrong feature."""
    model = diin_tf.load(run)
    network = randomise(model.network, np.random.default_rng(0))
    network.classifier.kernel.assign(network.classifier.kernel * 5)
    return model


@pytest.fixture(scope="module")
def exported(trained, made_once):
    return lambda name: made_once(f"{name}-export", lively(trained(name)).export)


def test_exports_stand_alone_and_answer_raw_text(toy, trained, exported):
    pairs = [*toy.pairs, *ODD_PAIRS, ("A kitten. It is. Dr. No—in the U.S.", "It isn't a cat .")]
    if DATA.is_dir():
        real = islice(PairFile(Source(corpus_file("multinli", "dev_matched"))), 50)
        pairs += [(pair.premise.text, pair.hypothesis.text) for pair in real]
    text = dict(zip(("premise", "hypothesis"), zip(*pairs, strict=True), strict=True))
    lines, expected = [], []
    for name, parts in REQUEST_PARTS.items():
        predicted, export = lively(trained(name)).predict(pairs), diin_tf.load(exported(name))
        assert np.ptp(probabilities(predicted), axis=0).max() > 0.02, name
        np.testing.assert_allclose(
            probabilities(export.predict(pairs)), probabilities(predicted), atol=1e-5
        )
        request = export.request(pairs)
        assert request.keys() == {side + part for side in text for part in parts}
        lines.append(json.dumps([str(exported(name)), {"serving_default": request, "text": text}]))
        expected += [predicted] * 2

    command = [sys.executable, "-c", SERVER]
    done = subprocess.run(command, input="\n".join(lines), capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    for served, predicted in zip(map(json.loads, done.stdout.splitlines()), expected, strict=True):
        np.testing.assert_allclose(served["probabilities"], probabilities(predicted), atol=1e-5)
        assert served["labels"] == [prediction["label"] for prediction in predicted]
        assert served["nothing"] == [[0, 3], [0]]


@pytest.mark.parametrize("name", ["diin", "cafe"])
def test_an_export_is_small_and_holds_no_python_or_gpu_operation(name, exported):
    folder = exported(name)
    assert sum(path.stat().st_size for path in folder.rglob("*")) < 15e6
    (graph,) = SavedModel.FromString((folder / "saved_model.pb").read_bytes()).meta_graphs
    operations = {op.name for op in graph.meta_info_def.stripped_op_list.op}
    assert "StaticRegexReplace" in operations
    assert not [op for op in operations if "PyFunc" in op or "Cudnn" in op or ">" in op]


def test_a_request_with_broken_text_or_unequal_sizes(exported):
    model = tf.saved_model.load(str(exported("gru-single")))

    def answer(premises, hypotheses):
        inputs = {"premise": tf.constant(premises), "hypothesis": tf.constant(hypotheses)}
        return model.signatures["text"](**inputs)["probabilities"]

    np.testing.assert_array_equal(
        answer([b"The \xff baker"], ["is"]), answer(["The baker"], ["is"])
    )
    with pytest.raises(tf.errors.InvalidArgumentError, match="a row for each pair"):
        answer(["a"], ["b", "c", "d"])


def test_saved_model_cli_shows_the_signature_and_nothing_is_overwritten(gru_run, exported, capsys):
    from tensorflow.python.tools import saved_model_cli

    folder = exported("gru-single")
    saved_model_cli._show_inputs_outputs(str(folder), "serve", "text")  # what `show` calls
    shown = capsys.readouterr().out
    assert all(
        f"['{name}']" in shown for name in ("premise", "hypothesis", "probabilities", "label")
    )
    assert "not an empty folder" in diin("export", gru_run, folder).refusal()
