import json
import subprocess
import sys
from itertools import islice
from pathlib import Path

import numpy as np
import pytest

import diin_tf
from preprocessing.reading.pair_file import PairFile
from preprocessing.reading.sources import Source
from tests.helpers import ODD_PAIRS, diin, probabilities
from tests.paths import DATA, corpus_file

SERVER = """
import json, sys
for name in ("diin_tf", "keras_models", "preprocessing", "nltk"):
    sys.modules[name] = None
import tensorflow as tf
model = tf.saved_model.load(sys.argv[1])
serve = model.signatures["serving_default"]
inputs = {name: tf.constant(value) for name, value in json.load(sys.stdin).items()}
answer, nothing = serve(**inputs), serve(**{name: x[:0] for name, x in inputs.items()})
print(json.dumps({
    "probabilities": answer["probabilities"].numpy().tolist(),
    "labels": [label.decode() for label in answer["label"].numpy()],
    "nothing": [nothing[name].shape.as_list() for name in ("probabilities", "label")],
}))
"""


@pytest.mark.parametrize(
    ("name", "inputs"),
    [
        ("diin", {"_tokens", "_tags", "_match"}),
        ("cafe-bilstm", {"_tokens", "_tags"}),
        ("diin-chars", {""}),
        ("gru-double", {""}),
    ],
)
def test_an_export_stands_alone(name, inputs, toy, tmp_path, request):
    if inputs != {""}:
        request.getfixturevalue("shared")
    pairs = toy.pairs + ODD_PAIRS
    if DATA.is_dir():
        real = islice(PairFile(Source(corpus_file("multinli", "dev_matched"))), 50)
        pairs += [(pair.premise.text, pair.hypothesis.text) for pair in real]
    # With these, the vocabulary has the odd words, and a word that is lost changes the result.
    odd = tmp_path / "odd.jsonl"
    odd.write_text(
        "\n".join(json.dumps({"premise": p, "hypothesis": h, "label": 0}) for p, h in pairs[:50])
    )
    run = toy.train(
        name, tmp_path / "run", 2, ["--train", odd], missing_vectors="random", drop_unknown=False
    )
    folder = tmp_path / "export"
    assert diin("export", run, folder).status == 0
    expected = diin_tf.load(run).predict(pairs)

    exported = diin_tf.load(folder)
    body = exported.request(pairs)
    assert body.keys() == {side + part for side in ("premise", "hypothesis") for part in inputs}
    command = [sys.executable, "-c", SERVER, folder]
    done = subprocess.run(command, input=json.dumps(body), capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    served = json.loads(done.stdout)
    np.testing.assert_allclose(served["probabilities"], probabilities(expected), atol=1e-5)
    assert served["labels"] == [prediction["label"] for prediction in expected]
    assert served["nothing"] == [[0, 3], [0]]
    np.testing.assert_allclose(
        probabilities(exported.predict(ODD_PAIRS[1:2])), probabilities(expected[32:33]), atol=1e-5
    )


def test_saved_model_cli_shows_the_signature_and_nothing_is_overwritten(gru_run, tmp_path):
    assert diin("export", gru_run, tmp_path).status == 0
    tool = Path(sys.executable).with_name("saved_model_cli")
    command = [
        tool,
        "show",
        "--dir",
        tmp_path,
        "--tag_set",
        "serve",
        "--signature_def",
        "serving_default",
    ]
    shown = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    assert all(
        f"['{name}']" in shown for name in ("premise", "hypothesis", "probabilities", "label")
    )
    assert "not an empty folder" in diin("export", gru_run, tmp_path).refusal()
