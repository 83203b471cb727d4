import os
import shutil

import pytest
from hypothesis import settings

from diin_tf.engine.process import start_tensorflow
from tests.paths import DATA, SHARED

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")

os.environ.pop("TF_CONFIG", None)
os.environ["CUDA_VISIBLE_DEVICES"] = "-1"  # tolerances and determinism are those of a CPU
os.environ["NLTK_DATA"] = str(DATA / "nltk_data")
start_tensorflow()

import tensorflow as tf  # noqa: E402

tf.config.set_logical_device_configuration(
    tf.config.list_physical_devices("CPU")[0], [tf.config.LogicalDeviceConfiguration()] * 2
)


def _need(is_present, reason):
    if not is_present:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(reason)


@pytest.fixture(scope="session")
def shared():
    _need(SHARED.is_dir(), "needs the shared reference files and data in ../shared")
    return SHARED


@pytest.fixture(scope="session")
def chromium():
    path = shutil.which("chromium") or shutil.which("chromium-browser")
    _need(path, "needs chromium on the path")
    return path


@pytest.fixture(scope="session", autouse=True)
def data_dir(tmp_path_factory):
    folder = tmp_path_factory.mktemp("data")
    os.environ["DIIN_DATA_DIR"] = str(folder)
    return folder


@pytest.fixture(scope="session")
def toy(tmp_path_factory):
    from tests.helpers import Toy

    return Toy(tmp_path_factory.mktemp("toy"))


@pytest.fixture(scope="session")
def gru_run(toy, tmp_path_factory):
    """Read it, or copy it first."""
    return toy.train("gru-single", tmp_path_factory.mktemp("gru") / "run", steps=12)
