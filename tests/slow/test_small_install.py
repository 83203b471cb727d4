"""The install without TensorFlow, in a fresh environment outside the checkout."""

import json
import os
import re
import shutil
import subprocess
import tomllib
import venv

import pytest

from benchmarks.paths import ROOT
from tests.helpers import Result, write_jsonl
from tests.serving_helpers import Client
from tests.test_package import outside_packages

PAIR = "--premise", "A dog runs.", "--hypothesis", "An animal moves."


def test_the_group_repeats_the_packages_own_requirements():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())
    assert set(project["dependency-groups"]["serve"]) < set(project["project"]["dependencies"])


class Environment:
    def __init__(self, folder):
        self.folder, self.bin = folder, folder / "venv" / "bin"
        self.variables = {name: x for name, x in os.environ.items() if name != "PYTHONPATH"}
        self.variables["PATH"] = f"{self.bin}{os.pathsep}{os.environ['PATH']}"

    def run(self, *words, cwd=None):
        options = {"cwd": cwd or self.folder, "env": self.variables, "text": True}
        done = subprocess.run(list(map(str, words)), capture_output=True, **options)
        return Result(done.returncode, done.stdout, done.stderr)


@pytest.fixture(scope="module")
def small(made_once):
    def install(folder):
        venv.create(folder / "venv", with_pip=True, symlinks=True)
        guide = (ROOT / "docs" / "serving.md").read_text()
        (command,) = re.findall("pip install .*--group serve.*", guide)
        source = shutil.copytree(ROOT, folder / "source", ignore=outside_packages)
        result = Environment(folder).run("sh", "-c", command, cwd=source)
        if result.status and "Retrying" in result.err and not os.environ.get("CI"):
            shutil.rmtree(folder)
            pytest.skip("needs a package index")
        assert result.status == 0, result.err
        shutil.rmtree(source)

    return Environment(made_once("small-install", install))


def test_it_is_small(small):
    files = [path for path in (small.folder / "venv/lib").rglob("*") if path.is_file()]
    assert 100e6 < sum(path.stat().st_size for path in files) < 400e6
    assert "No module named 'tensorflow'" in small.run("python", "-c", "import tensorflow").err


def test_it_predicts_evaluates_checks_classifies_and_exports(small, pretrained_large, tmp_path):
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


def test_it_serves(small):
    command = [small.bin / "diin", "serve", "pretrained", "--port", "0"]
    options = {"cwd": small.folder, "env": small.variables, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen(command, **options) as server:
        try:
            call = Client(server.stderr.readline().split()[-1])
            body = {"text": "An animal moves.", "sources": ["A dog runs."]}
            assert call("/v1/check", body).json()["claims"][0]["verdict"] == "supported"
        finally:
            server.terminate()


def test_the_rest_says_what_is_missing(small, gru_run, tmp_path):
    for words in (["train", "diin-quick"], ["predict", gru_run, *PAIR]):
        assert re.search("TensorFlow.*pip install [.]$", small.run("diin", *words).refusal())
    (parquet := tmp_path / "pairs.parquet").write_bytes(b"PAR1\x15" + bytes(20))
    assert "pip install pyarrow" in small.run("diin", "predict", "pretrained", parquet).refusal()
    for call in ("train('demo')", "load('pretrained').network"):
        error = small.run("python", "-c", f"import diin_tf; diin_tf.{call}").err.splitlines()[-1]
        assert re.match("diin_tf.UserError: .*TensorFlow.*pip install [.]$", error)
