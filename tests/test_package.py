import os
import re
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

from benchmarks.paths import ROOT
from diin_tf.cli import main

PACKAGES = ("diin_tf", "keras_models", "preprocessing")


def outside_packages(folder, names):
    is_root = Path(folder) == ROOT
    return [name for name in names if is_root and (ROOT / name).is_dir() and name not in PACKAGES]


def test_the_wheel_holds_all_that_the_demo_and_the_ready_model_need(tmp_path):
    source = tmp_path / "source"
    shutil.copytree(ROOT, source, ignore=outside_packages)
    build = [
        sys.executable,
        "-m",
        "build",
        "--wheel",
        "--no-isolation",
        "--outdir",
        tmp_path,
        source,
    ]
    subprocess.run(build, check=True, capture_output=True)
    with zipfile.ZipFile(next(tmp_path.glob("*.whl"))) as wheel:
        wheel.extractall(tmp_path / "site")
        packed = {name for name in wheel.namelist() if ".dist-info" not in name}
    files = (path for package in PACKAGES for path in (ROOT / package).rglob("*.*"))
    assert packed == {
        path.relative_to(ROOT).as_posix().removeprefix("preprocessing/")
        for path in files
        if path.suffix != ".pyc"
    }

    empty = str(tmp_path / "empty")
    places = {"PYTHONPATH": str(tmp_path / "site"), "NLTK_DATA": empty, "DIIN_DATA_DIR": empty}

    def output(*words):
        command = [sys.executable, "-m", "diin_tf", *words]
        return subprocess.check_output(command, cwd=tmp_path, env=os.environ | places, text=True)

    pair = ["--premise", "A dog runs.", "--hypothesis", "An animal moves."]
    assert '"label": "entailment"' in output("predict", "pretrained", *pair)
    assert not Path(empty).exists()
    assert output("prepare", "demo").startswith(empty)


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
    words = ["check", model, "--text", "text.txt", "--source", "text.txt", "--fail-under", "0.5"]
    plain = {k: v for k, v in os.environ.items() if "TELEMETRY" not in k and "OFFLINE" not in k}
    command = [sys.executable, "-c", GUARDED_COMMAND, *words]
    done = subprocess.run(command, cwd=folder, env=plain | variables, capture_output=True)
    assert done.returncode == 0, done.stderr.decode()


def test_a_ready_model_leaves_the_network_the_home_and_a_users_modules_alone(tmp_path):
    (home := tmp_path / "home").mkdir()
    (tmp_path / "preprocessing.py").write_text("raise SystemExit('a module of the user')")
    guarded_check("pretrained", tmp_path, HOME=str(home), XDG_CACHE_HOME=str(home))
    assert not list(home.iterdir())
