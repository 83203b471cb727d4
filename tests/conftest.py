import gc
import os
import pickle
import shutil
from contextlib import ExitStack, contextmanager
from functools import cache
from pathlib import Path
from unittest.mock import patch

import pytest
from filelock import FileLock
from hypothesis import settings

from benchmarks.paths import DATA, SHARED
from diin_data.featurisers import FEATURES
from diin_tf.engine.process import start_tensorflow
from diin_tf.experiments import EXPERIMENTS, SETTINGS_CLASSES, USER_MODELS, find
from diin_tf.experiments.feature_settings import USER_FEATURES

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")

os.environ.pop("TF_CONFIG", None)
os.environ["CUDA_VISIBLE_DEVICES"] = "-1"  # tolerances and determinism are those of a CPU
os.environ["NLTK_DATA"] = str(DATA / "nltk_data")
# What XLA compiles here runs a few times, so its machine code need not be fast.
os.environ["XLA_FLAGS"] = "--xla_backend_optimization_level=0"
start_tensorflow()

import tensorflow as tf  # noqa: E402
from tensorflow.python.util import tf_stack  # noqa: E402

# Both slow tracing: a wrapper around every operation, and a record of the stack that made it.
tf.debugging.disable_traceback_filtering()
tf_stack.extract_stack = lambda stacklevel=1, stack=tf_stack.extract_stack(): stack  # noqa: B008

tf.config.set_logical_device_configuration(
    tf.config.list_physical_devices("CPU")[0], [tf.config.LogicalDeviceConfiguration()] * 2
)


@pytest.fixture(autouse=True)
def _set_aside_old_objects():
    """Graphs leave millions of objects, which each later garbage collection would walk again."""
    yield
    gc.collect()
    gc.freeze()


def optimise_graphs(enabled):
    tf.config.optimizer.set_experimental_options({"disable_meta_optimizer": not enabled})


optimise_graphs(False)  # most graphs here run a few times, and optimising them would take longer


@pytest.fixture
def optimised():
    """As in the product. The tests of parity and those in processes of their own run so."""
    optimise_graphs(True)
    yield
    optimise_graphs(False)


@contextmanager
def running_eagerly(enabled):
    before = tf.config.functions_run_eagerly()
    tf.config.run_functions_eagerly(enabled)
    try:
        yield
    finally:
        tf.config.run_functions_eagerly(before)


@pytest.fixture
def eager():
    """See `helpers.eagerly`."""
    with running_eagerly(True):
        yield


def _need(is_present, reason):
    if not is_present:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(reason)


@pytest.fixture(scope="session")
def shared():
    _need(SHARED.is_dir(), "needs the shared reference files and data in ../shared")
    return SHARED


@pytest.fixture(scope="session")
def pretrained_large():
    return _from_the_hub("pretrained-large")


@pytest.fixture(scope="session", params=["pretrained-large", "pretrained-xl"])
def checker(request):
    return _from_the_hub(request.param)


@cache
def _from_the_hub(name):
    import diin_tf

    try:
        return diin_tf.load(name)
    except diin_tf.UserError as error:
        _need("cannot be reached" not in str(error), "needs the Hugging Face hub")
        raise


@pytest.fixture(scope="session")
def chromium():
    path = shutil.which("chromium") or shutil.which("chromium-browser")
    _need(path, "needs chromium on the path")
    return path


@pytest.fixture(scope="session", autouse=True)
def data_dir(made_once):
    """One for all test processes, so that each cache entry is made once."""
    folder = made_once("data", Path.mkdir)
    os.environ["DIIN_DATA_DIR"] = str(folder)
    return folder


@pytest.fixture(scope="session")
def toy(tmp_path_factory):
    from tests.helpers import Toy

    return Toy(tmp_path_factory.mktemp("toy"))


@pytest.fixture(scope="session")
def made_once(tmp_path_factory):
    """Gives a folder that `make` has written, once for all test processes. Copy it to change it."""
    root = tmp_path_factory.getbasetemp()
    root = (root.parent if "PYTEST_XDIST_WORKER" in os.environ else root) / "made-once"

    def folder(name, make):
        root.mkdir(exist_ok=True)
        with FileLock(root / f"{name}.lock"):
            if not (done := root / f"{name}.done").exists():
                with running_eagerly(False):  # whichever test asks first
                    make(root / name)
                done.touch()
        return root / name

    return folder


@pytest.fixture(scope="session", autouse=True)
def _share_wordnet_tables(made_once):
    """An export's tables of all WordNet take long to build, so only one test process does it."""

    from diin_tf.export.graph_featurisers import matching, relations

    def shared_result(build):
        def write(path):
            path.write_bytes(pickle.dumps(build()))

        return cache(lambda: pickle.loads(made_once(build.__name__, write).read_bytes()))

    with (
        patch.object(matching, "_wordnet_entries", shared_result(matching._wordnet_entries)),
        patch.object(relations, "_tables", shared_result(relations._tables)),
    ):
        yield


@pytest.fixture(scope="session")
def trained(toy, made_once, request):
    """An experiment's narrow run. Odd words are in its vocabulary, so that losing one shows."""

    def run(name):
        settings = find(name).settings
        if settings.featuriser().nltk_resources:
            request.getfixturevalue("shared")
        flags = ["--train", toy.odd_file, *(["--mix", toy.dev_file] if settings.mix else [])]
        changes = {"missing_vectors": "random", "drop_unknown": False}
        changes |= {"drop_cropped": False} if settings.drop_cropped else {}
        changes |= {"dense_blocks": 1} if getattr(settings, "dense_blocks", 0) else {}
        return made_once(name, lambda folder: toy.train(name, folder, 2, flags, **changes))

    return run


@pytest.fixture(scope="session")
def gru_run(toy, made_once):
    return made_once("gru", lambda folder: toy.train("gru-single", folder, steps=12))


@pytest.fixture(scope="session")
def demo_run(made_once):
    def train(folder):
        optimise_graphs(True)
        result = diin("demo", "--run-dir", folder, "--set", "devices=CPU:0")
        optimise_graphs(False)
        folder.with_suffix(".log").write_text(result.err + result.out)

    from tests.helpers import diin

    return made_once("demo-whole", train)


@pytest.fixture
def registry():
    """Forgets the models and features that a test registers."""
    from keras_models.embedders import EMBEDDERS

    with ExitStack() as stack:
        for table in (EXPERIMENTS, SETTINGS_CLASSES, USER_MODELS, FEATURES, EMBEDDERS):
            stack.enter_context(patch.dict(table))
        stack.callback(USER_FEATURES.clear)
        yield
