"""How an export's folder appears."""

import os
import shutil

import pytest

from diin_tf.errors import UserError
from diin_tf.export.folder import check_export, new_export
from diin_tf.runs.stored_model import StoredModel


@pytest.mark.parametrize("exists", [True, False])
def test_a_killed_export_is_cleared_away_and_a_living_one_is_not(exists, tmp_path):
    model = StoredModel.named("pretrained")
    featuriser, first, second = model.featuriser(), tmp_path / "first", tmp_path / "second"
    place = second if exists else tmp_path
    with new_export(first, model, featuriser, "onnx") as living:
        scratch = living.path.parent
        killed = shutil.copytree(scratch, place / f"{scratch.name}-killed")  # nobody has its lock
        check_export(second, "onnx", int8=False)
        with new_export(second, model, featuriser, "onnx"):
            assert living.path.exists() and not killed.exists()
    assert sorted(os.listdir(tmp_path)) == ["first", "second"]
    assert os.listdir(first) == os.listdir(second) == ["assets.extra"]


def test_a_hidden_file_of_the_users_is_named(tmp_path):
    (tmp_path / ".notes").touch()
    with pytest.raises(UserError, match="not an empty folder: it holds .notes"):
        check_export(tmp_path, "onnx", int8=False)
