"""`serving_default` under TensorFlow Serving's `pad_variable_length_inputs`."""

import numpy as np
import pytest
import tensorflow as tf

import diin_tf
from benchmarks.samples import narrow
from diin_data.reading.pairs import Pair
from diin_tf.experiments import find
from diin_tf.export.graph_featurisers import graph_class
from diin_tf.export.graph_featurisers.splitting import says_nothing
from tests.helpers import STORED

PAIRS = [
    ("The man sleeps.", "A dog"),
    ("a dog is a", "a a a"),  # ends with the token that Serving pads with
    ("man " * 200, "The man " + "sleeps " * 200),
    ("A dog", "..."),
    ("", ""),
]


def batched(requests, extra):
    """As Serving merges requests: it pads each tensor with that tensor's first value."""

    def merged(tensors):
        width = max(len(tensor[0]) for tensor in tensors) + extra
        return [row + [t[0][0]] * (width - len(row)) for t in tensors for row in t]

    return {name: tf.constant(merged([r[name] for r in requests])) for name in requests[0]}


def trimmed(request):
    """As a caller writes it: only one empty token ends the longest row."""
    widths = {
        name.partition("_")[0]: max(sum(map(bool, row)) for row in rows) + 1
        for name, rows in request.items()
        if name.endswith("_tokens")
    }
    return {k: [row[: widths.get(k.partition("_")[0])] for row in v] for k, v in request.items()}


@pytest.mark.parametrize(
    ("name", "changes"),
    [
        ("esim-snli", {"exact_match": True, "match_by": "spelling", "chars": True}),
        ("decomposable-snli", {}),
        ("diin-contextual", {}),
        ("ready-large", {}),
    ],
)
def test_the_model_gets_the_same_arrays_however_much_is_added(name, changes):
    narrowed = dict(word.split("=") for word in narrow(name))
    featuriser = find(name).settings.changed(narrowed | changes).featuriser()
    graph, pairs = graph_class(featuriser)(featuriser), [Pair.of_text(*pair) for pair in PAIRS]
    expected = featuriser(pairs)
    for groups in ([[pair] for pair in pairs], [pairs[:2], pairs[2:]]):
        requests = [trimmed(graph.request(featuriser, group)) for group in groups]
        for extra in (0, 1, 5, 600):
            inputs = batched(requests, extra)
            found = graph.from_request(inputs)
            for key in featuriser.inputs:
                lengths = expected[f"{key.partition('_')[0]}_length"]
                for ours, theirs, length in zip(found[key], expected[key], lengths, strict=True):
                    real = np.s_[:length] if theirs.ndim else ()
                    np.testing.assert_array_equal(ours.numpy()[real], theirs[real], key)
            is_empty = says_nothing(graph.requested_hypotheses(inputs)).numpy().tolist()
            assert is_empty == [False, False, False, True, True]


def test_a_request_that_we_build_is_safe_for_an_old_export_too(shared):
    model = diin_tf.load(STORED / "v2/lstm-snli-export")
    serve = model.backend.saved_model.signatures["serving_default"]
    requests = [model.request([pair]) for pair in PAIRS]
    alone = np.concatenate([serve(**batched([r], 0))["probabilities"] for r in requests])
    for extra in (0, 600):
        np.testing.assert_allclose(serve(**batched(requests, extra))["probabilities"], alone, 1e-6)
