"""The first use of a ready model that predicts in int8, with a small one in its place."""

import json
import shutil

import pytest

import diin_tf
from diin_tf.runs.stored_model import READY_MODELS
from tests.helpers import finish, start, wait_for

PAIR = "A dog runs.", "An animal moves."


@pytest.fixture
def folder(tmp_path):
    folder = shutil.copytree(READY_MODELS["pretrained"], tmp_path / "model")
    record = json.loads((folder / "run.json").read_text())
    (folder / "run.json").write_text(json.dumps(record | {"int8": True}))
    return folder


def test_a_killed_process_and_two_at_once_leave_one_sound_file(folder, tmp_path):
    def started():
        pair = "--premise", PAIR[0], "--hypothesis", PAIR[1]
        return start("predict", folder, *pair, "--data-dir", tmp_path)

    killed = started()
    wait_for(lambda: list(tmp_path.glob("cache/*.lock")), killed)
    killed.kill()
    finish(killed)
    first, second = map(finish, [started(), started()])
    assert first.lines() == second.lines()
    assert (first.err + second.err).count("Preparing") == 1
    assert sorted(path.suffix for path in tmp_path.glob("cache/*")) == [".lock", ".onnx"]


def test_a_damaged_file_is_made_again_and_another_model_gets_its_own(folder, tmp_path):
    expected = diin_tf.load(folder, data_dir=tmp_path).predict([PAIR])
    (path,) = tmp_path.glob("cache/*.onnx")
    sound = path.read_bytes()
    for damaged in (sound[:5], sound[:5_000_000] + bytes(100) + sound[5_000_100:]):
        path.write_bytes(damaged)
        assert diin_tf.load(folder, data_dir=tmp_path).predict([PAIR]) == expected
        assert path.read_bytes() != damaged

    record = json.loads((folder / "run.json").read_text())
    (folder / "run.json").write_text(json.dumps(record | {"temperature": 9.0}))
    (softer,) = diin_tf.load(folder, data_dir=tmp_path).predict([PAIR])
    assert softer["probabilities"]["entailment"] < expected[0]["probabilities"]["entailment"] - 0.1
