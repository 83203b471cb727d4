"""The two distributions' metadata, and what the package leaves alone."""

import os
import re
import subprocess
import sys
import tomllib

import pytest
from packaging.requirements import Requirement

from benchmarks.paths import ROOT
from diin_data.errors import NOT_IN_SLIM
from diin_tf.cli import main


def test_slim_has_the_main_requirements_except_those_that_it_can_name():
    full, slim = (
        tomllib.loads((folder / "pyproject.toml").read_text())["project"]
        for folder in (ROOT, ROOT / "slim")
    )
    needed = {line for line in full["dependencies"] if Requirement(line).name not in NOT_IN_SLIM}
    assert set(slim["dependencies"]) == needed
    for key in ("requires-python", "license", "scripts"):
        assert slim[key] == full[key]


def test_the_version_heads_the_changelog(capsys):
    with pytest.raises(SystemExit):
        main(["--version"])
    name, version = capsys.readouterr().out.split()
    assert name == "diin-tf"
    assert re.findall("^## (.*)", (ROOT / "CHANGELOG.md").read_text(), re.M)[0] == version


# Native code passes Python's sockets by, so ONNX Runtime may only be loaded with its telemetry off.
GUARDED_COMMAND = """
import os, sys

def guard(event, arguments):
    reports = event == "import" and arguments[0] == "onnxruntime"
    if event in ("socket.connect", "socket.getaddrinfo") or (
        reports and os.environ.get("ORT_DISABLE_TELEMETRY") != "1"
    ):
        print("stopped at", event, arguments[0], file=sys.stderr, flush=True)
        os._exit(1)

sys.addaudithook(guard)
from diin_tf.cli import main

sys.exit(main(sys.argv[1:]))
"""


def guarded_check(model, folder, **variables):
    """Checks a text in a new process, which ends before it could reach the network."""
    (folder / "text.txt").write_text("A dog runs in the park.")
    (folder / "park.txt").write_text("A dog runs in the park. It is spring.")
    words = ["check", model, "--text", "text.txt", "--source", "park.txt", "--fail-under", "0.5"]
    plain = {k: v for k, v in os.environ.items() if "TELEMETRY" not in k and "OFFLINE" not in k}
    command = [sys.executable, "-c", GUARDED_COMMAND, *words]
    done = subprocess.run(command, cwd=folder, env=plain | variables, capture_output=True)
    assert done.returncode == 0, done.stderr.decode()


def test_a_ready_model_leaves_the_network_the_home_and_a_users_modules_alone(tmp_path):
    (home := tmp_path / "home").mkdir()
    (tmp_path / "preprocessing.py").write_text("raise SystemExit('a module of the user')")
    places = dict.fromkeys(("HOME", "XDG_CACHE_HOME", "DIIN_DATA_DIR", "NLTK_DATA"), str(home))
    guarded_check("pretrained", tmp_path, **places)
    assert not list(home.iterdir())
