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
