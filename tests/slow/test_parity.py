"""Against numbers recorded from the authors' code, within the tolerances stated with them."""

import h5py
import numpy as np
import pytest

from benchmarks import literal
from benchmarks.paths import ROOT
from tests.classic_reference import open_reference
from tests.reference import arrays_under
from tests.replay import main, replay

NUMBERS = ROOT / "tests/reference_numbers"
DIIN = {"logits": 2e-4, "loss": 5e-5, "gradient": 2e-2, "norm": 1e-3, "change": 5e-2, "after": 5e-3}
GRU = {"logits": 5e-5, "loss": 2e-5, "gradient": 1e-4, "norm": 1e-4, "change": 1e-3, "after": 1e-4}


def load(name):
    path = NUMBERS / f"{name}.h5"
    with h5py.File(path) as file:
        return open_reference(path), arrays_under(file)


def change_error(reference, found, recorded, group="after_steps"):
    names = [name for name in reference.weights if f"{group}/{name}" in recorded]
    ours, theirs = (
        np.concatenate([(arrays[f"{at}/{n}"] - reference.weights[n]).ravel() for n in names])
        for arrays, at in ((found, "after_steps"), (recorded, group))
    )
    return np.linalg.norm(ours - theirs) / np.linalg.norm(theirs)


def assert_gradients(found, recorded, relative, absolute):
    names = {name for name in recorded if name.startswith("gradients/")}
    assert names and names == {name for name in found if name.startswith("gradients/")}
    for name in names:
        error = np.linalg.norm(found[name] - recorded[name])
        assert error <= relative * np.linalg.norm(recorded[name]) + absolute, name


def assert_replayed(reference, found, recorded):
    allowed = GRU if reference.is_gru else DIIN
    logits = "activations/logits"
    assert np.abs(found[logits] - recorded[logits]).max() < allowed["logits"]
    for name in ("loss/cross_entropy", "loss/l2", "loss/difference", "loss/total"):
        assert found[name] == pytest.approx(recorded[name], abs=allowed["loss"]), name
    assert_gradients(found, recorded, allowed["gradient"], 1e-5)
    norm, after = "gradient_norm/merged", "loss/total_after_steps"
    assert found[norm] == pytest.approx(recorded[norm], rel=allowed["norm"])
    assert found[after] == pytest.approx(recorded[after], abs=allowed["after"])
    assert change_error(reference, found, recorded) < allowed["change"]


@pytest.mark.parametrize(
    ("name", "changes"),
    [("diin_word", {}), ("diin_char", {"group_size": 2}), ("gru_double", {"group_size": 3})]
    + [("gru_double", {"tuned_for": "gpu"})],  # compiled
)
def test_logits_losses_gradients_and_weight_changes(name, changes, optimised):
    reference, recorded = load(name)
    assert_replayed(reference, replay(reference, **changes), recorded)


def test_the_replay_command_needs_only_inputs_and_weights(tmp_path, optimised):
    reference, recorded = load("gru_single")
    stripped, out = tmp_path / "in.h5", tmp_path / "out.h5"
    with h5py.File(NUMBERS / "gru_single.h5") as whole, h5py.File(stripped, "w") as file:
        file.attrs.update(whole.attrs)
        for name in ("inputs", "labels", "weights"):
            whole.copy(name, file)
    main([str(stripped), str(out)])
    with h5py.File(out) as file:
        assert_replayed(reference, arrays_under(file), recorded)


def test_unfolded_gradients_and_tensorflow_1s_adadelta():
    reference, recorded = load("diin_word")
    found = replay(reference, optimizer="adadelta-tf1", fold=False, group_size=6)
    assert_gradients(found, recorded, DIIN["gradient"], 1e-5)
    assert change_error(reference, found, recorded, "after_steps_tf1") < DIIN["change"]
    assert change_error(reference, found, recorded) > 0.2
    original = recorded["gradient_norm/original"]
    assert found["gradient_norm/merged"] == pytest.approx(original, rel=5e-5)


@pytest.mark.parametrize("name", ["diin_word", "diin_char"])
def test_the_literal_version_matches_every_activation(name):
    reference, recorded = load(name)
    found = literal.activations(reference.model(), reference.batch())
    expected = {
        n.removeprefix("activations/"): a for n, a in recorded.items() if "activations/" in n
    }
    assert "logits" in expected
    for stage, array in expected.items():
        assert np.abs(found[stage][: len(array)] - array).max() < DIIN["logits"], stage


@pytest.mark.parametrize(
    ("name", "group_size"),
    [("esim", 3), ("infersent", 1), ("infersent_tanh", 9), ("shortcut", 2), ("residual", 9)]
    + [("decomposable", 2)],
)
def test_the_classic_models_logits_losses_and_gradients(name, group_size):
    reference, recorded = load(name)
    found = replay(reference, group_size=group_size)
    assert np.abs(found["activations/logits"] - recorded["activations/logits"]).max() < 2e-5
    assert found["loss/total"] == pytest.approx(recorded["loss/total"], abs=2e-5)
    norm = "gradient_norm/merged"
    assert found[norm] == pytest.approx(recorded[norm], rel=1e-4)
    assert_gradients(found, recorded, 1e-4, 1e-6)
