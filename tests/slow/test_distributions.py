"""The two wheels, and diin-tf-slim in a fresh environment outside the checkout."""

import json
import os
import re
import shutil
import subprocess
import sys
import zipfile

import pytest

from benchmarks.paths import ROOT
from tests.conftest import _need
from tests.helpers import STORED, Result, write_jsonl
from tests.serving_helpers import Client

PAIR = "--premise", "A dog runs.", "--hypothesis", "An animal moves."
PACKAGES = ("diin_tf", "keras_models", "preprocessing/diin_data")


@pytest.fixture(scope="module")
def wheels(made_once):
    """Slim's is built from its source archive, which must hold what its links lead to."""

    def build(folder):
        source, caches = folder / "source", shutil.ignore_patterns("__pycache__", "build")
        for name in (*PACKAGES, "slim", "recipes"):
            shutil.copytree(ROOT / name, source / name, symlinks=True, ignore=caches)
        for name in ("pyproject.toml", "setup.py", "README.md", "LICENSE"):
            shutil.copy(ROOT / name, source)
        command = [sys.executable, "-m", "build", "--no-isolation", "--outdir", folder]
        for words in (["--wheel", source], [source / "slim"]):
            subprocess.run([*command, *words], check=True, capture_output=True)
        shutil.rmtree(source)

    return {path.name.partition("-")[0]: path for path in made_once("wheels", build).glob("*.whl")}


@pytest.mark.parametrize("name", ["diin_tf", "diin_tf_slim"])
def test_a_wheel_holds_every_file_of_the_packages_and_no_other(wheels, name):
    with zipfile.ZipFile(wheels[name]) as wheel:
        packed = {name for name in wheel.namelist() if ".dist-info" not in name}
    assert packed == {
        path.relative_to((ROOT / package).parent).as_posix()
        for package in PACKAGES
        for path in (ROOT / package).rglob("*.*")
        if path.suffix != ".pyc"
    }


class Environment:
    def __init__(self, folder):
        self.folder, self.bin = folder, folder / "venv" / "bin"
        self.variables = {name: x for name, x in os.environ.items() if name != "PYTHONPATH"}
        self.variables["PATH"] = f"{self.bin}{os.pathsep}{os.environ['PATH']}"

    def run(self, *words, cwd=None):
        options = {"cwd": cwd or self.folder, "env": self.variables, "text": True}
        done = subprocess.run(list(map(str, words)), capture_output=True, **options)
        return Result(done.returncode, done.stdout, done.stderr)


def uv(*words):
    done = subprocess.run([sys.executable, "-m", "uv", *words], capture_output=True, text=True)
    _need("error sending request" not in done.stderr, "needs a package index")
    assert done.returncode == 0, done.stderr


@pytest.fixture(scope="module")
def small(made_once, wheels):
    def install(folder):
        uv("venv", "--clear", "--python", sys.executable, folder / "venv")
        wheel = wheels["diin_tf_slim"]  # pip compiles the modules too, and they count
        uv("pip", "install", "--python", folder / "venv", "--compile-bytecode", wheel)

    return Environment(made_once("slim", install))


def test_slim_is_small_and_has_all_that_it_requires(small):
    files = [path for path in (small.folder / "venv/lib").rglob("*") if path.is_file()]
    assert 100e6 < sum(path.stat().st_size for path in files) < 400e6
    assert "No module named 'tensorflow'" in small.run("python", "-c", "import tensorflow").err
    uv("pip", "check", "--python", small.folder / "venv")


def test_slim_predicts_evaluates_checks_classifies_and_exports(small, pretrained_large, tmp_path):
    row = {"premise": "A dog runs.", "hypothesis": "An animal moves.", "label": "entailment"}
    pairs = write_jsonl(tmp_path / "pairs.jsonl", [row])
    export = tmp_path / "export"
    assert small.run("diin", "export", "pretrained", export, "--format", "onnx").status == 0
    for model in ("pretrained", "pretrained-large", export):
        assert (
            json.loads(small.run("diin", "evaluate", model, pairs, "--json").out)["accuracy"] == 1
        )
    assert (
        small.run("diin", "predict", "pretrained-large", *PAIR).lines()[0]["label"] == "entailment"
    )
    (checked,) = small.run("diin", "check", "pretrained", pairs, "--format", "json").lines()
    assert checked["claims"][0]["verdict"] == "supported"
    options = "--text-column", "premise", "--labels", "animals,finance"
    (classified,) = small.run("diin", "classify", "pretrained-large", pairs, *options).lines()
    assert classified["label"] == "animals"


def test_slim_serves(small):
    command = [small.bin / "diin", "serve", "pretrained", "--port", "0"]
    options = {"cwd": small.folder, "env": small.variables, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen(command, **options) as server:
        try:
            call = Client(server.stderr.readline().split()[-1])
            body = {"text": "An animal moves.", "sources": ["A dog runs."]}
            assert call("/v1/check", body).json()["claims"][0]["verdict"] == "supported"
        finally:
            server.terminate()


def test_slim_names_what_to_install_for_the_rest(small, tmp_path):
    for words in (["train", "diin-quick"], ["predict", STORED / "v2/demo", *PAIR]):
        assert re.search("TensorFlow.*pip install [.]$", small.run("diin", *words).refusal())
    (parquet := tmp_path / "pairs.parquet").write_bytes(b"PAR1\x15" + bytes(20))
    assert "pip install pyarrow" in small.run("diin", "predict", "pretrained", parquet).refusal()
    for call in ("train('demo')", "load('pretrained').network"):
        error = small.run("python", "-c", f"import diin_tf; diin_tf.{call}").err.splitlines()[-1]
        assert re.match("diin_tf.UserError: .*TensorFlow.*pip install [.]$", error)
