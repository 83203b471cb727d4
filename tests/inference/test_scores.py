"""`evaluate`'s scores, against scikit-learn's."""

import numpy as np
import pytest
from sklearn import metrics
from sklearn.calibration import calibration_curve
from sklearn.dummy import DummyClassifier

from diin_tf.inference.scores import Tally


@pytest.mark.parametrize(("classes", "used"), [(2, 2), (3, 3), (7, 5)])
@pytest.mark.parametrize("seed", range(3))
def test_the_scores_are_scikit_learns(classes, used, seed):
    random = np.random.default_rng(seed)
    gold = random.integers(used, size=200)
    probabilities = np.zeros((200, classes))
    probabilities[:, :used] = [random.dirichlet(0.5 + (np.arange(used) == g)) for g in gold]
    predicted, tally = probabilities.argmax(axis=1), Tally([f"c{i}" for i in range(classes)])
    for block in np.array_split(np.arange(200), 3):
        tally.add(gold[block], predicted[block], probabilities[block])
    found = tally.scores()

    expected = metrics.precision_recall_fscore_support(
        gold, predicted, labels=range(classes), zero_division=0
    )
    ours = [
        [row[key] for key in ("precision", "recall", "f1", "support")]
        for row in found["per_label"].values()
    ]
    np.testing.assert_allclose(ours, np.transpose(expected))
    assert found["macro_f1"] == pytest.approx(metrics.f1_score(gold, predicted, average="macro"))
    assert found["majority"] == DummyClassifier().fit(gold, gold).score(gold, gold)
    assert found["accuracy"] == metrics.accuracy_score(gold, predicted)
    for end in found["interval"]:  # Wilson's ends lie 1.96 of their own standard errors away
        assert abs(end - found["accuracy"]) == pytest.approx(
            1.96 * np.sqrt(end * (1 - end) / 200), rel=1e-3
        )

    confidence = probabilities.max(axis=1)
    right, claimed = calibration_curve(gold == predicted, confidence, n_bins=10)
    sizes = np.histogram(confidence, np.linspace(0, 1, 11))[0]
    error = np.average(np.abs(right - claimed), weights=sizes[sizes > 0])
    assert found["calibration_error"] == pytest.approx(error)

    assert len(found.get("thresholds", [])) == 9 * (classes == 2)
    for row in found.get("thresholds", []):
        accepted = probabilities[:, 1] >= row["threshold"]
        assert row["precision"] == pytest.approx(metrics.precision_score(gold, accepted))
        assert row["recall"] == pytest.approx(metrics.recall_score(gold, accepted))
