"""Runs each page's commands and code in order, in a folder with the files that the pages name.

Trainings stop after two steps. A command that cannot run here must stand in `NOT_RUN`.
Each command is held to `tests/manual_outcomes.py`, and what Python prints to `PRINTED`.
"""

import argparse
import csv
import http.client
import io
import json
import re
import runpy
import shlex
import shutil
import subprocess
import sys
from contextlib import ExitStack, chdir, redirect_stdout
from importlib.util import find_spec
from pathlib import Path
from unittest.mock import patch

import numpy as np
import openpyxl
import pytest

import diin_tf
from benchmarks.paths import ROOT
from benchmarks.tiny_encoders import write_encoder
from diin_tf.cli.arguments import parse
from diin_tf.cli.training import job_of
from tests.conftest import _need, running_eagerly
from tests.helpers import diin, probabilities, read_jsonl, start, write_jsonl
from tests.manual import MANUAL, blocks, commands
from tests.manual_outcomes import FEW, OF_COMMAND

# The start of each such command, in the page's order. They install, need a scheduler, a GPU or
# Docker, or train on downloaded corpora and vectors. Ours are still parsed and planned.
NOT_RUN = {
    "README.md": [
        "python3 -m venv",
        "pip install .",
        "diin train diin-quick",
        "diin study uray-quick",
        "diin study uray",
    ],
    "contextual.md": [
        "diin train diin-contextual-snli",
        "diin train diin-contextual",
        "diin train esim",
    ],
    "data.md": ["diin train diin-quick"],
    "experiments.md": [
        "diin train diin --train",
        "diin train diin",
        "diin train --config",
        "diin study uray",
        "diin study diin",
        "diin study mitura",
    ],
    "export.md": ["docker run", "curl"],
    "fine-tuning.md": ["diin train esim-snli"],
    "hub.md": ["pip install"],
    "pretrained.md": [
        "diin train ready",
        "python -m diin_tf.runs.packing",
        "python -m diin_tf.export.onnx",
    ],
    "python.md": ["diin train diin-quick"],
    "scaling.md": [
        "pip install",
        "python -m benchmarks.gpu",
        "export TF_CONFIG",
        "diin train diin",
        "sbatch",
        "diin study uray",
        "sbatch",
    ],
    "serving.md": ["pip install", "export DIIN_API_KEY", "docker build"],
}
# A pattern for all that each page's Python prints.
PRINTED = {
    "checking.md": r"contradicted The pool opens at six\. Our pool opens at 9\.?\n",
    "export.md": r"\[array\(\[\[.*'probabilities': .*",
    "python.md": r"contradiction \{'entailment': 0\.0.*",
    "tutorial.md": r"accuracy (9[5-9]|100)\.\d%.*conflict because: The tired baker.*b'conflict'.*",
}
TUNING = "train --init-from pretrained --train pairs.csv --run-dir runs/mine".split()
# These stand in for the ready models where a command trains one or writes its SavedModel.
NARROW = {"pretrained": "esim-snli", "pretrained-large": "ready-large"}
SHORT = ["--steps", 2, "--set", "devices=CPU:0"]
COLUMNS = ["premise", "hypothesis", "label"]


def write_table(name, rows, **dialect):
    with open(name, "w", newline="", encoding="utf-8") as file:
        csv.writer(file, **dialect).writerows(rows)


def write_files(toy):
    rows = [[row[name] for name in COLUMNS] for row in read_jsonl(toy.train_file)]
    few = rows[:FEW]
    write_table("pairs.csv", [COLUMNS, *rows[FEW : FEW + 40]])
    write_table("test.csv", [COLUMNS, *few])
    write_table("new.csv", [row[:2] for row in (COLUMNS, *few)])
    write_table("tickets.csv", [["body"], ["I was charged twice."], ["My parcel is late."]])
    write_table("scitail.tsv", few, delimiter="\t")
    two_way = [[p, h, int(label == "entailment")] for p, h, label in few]
    for name in ("wnli.tsv", "quora.tsv"):
        write_table(name, [COLUMNS, *two_way], delimiter="\t")
    write_jsonl(Path("nested.jsonl"), [{"pair": {"left": p, "right": h}} for p, h, _ in few])
    words = {"entailment": "yes", "neutral": "maybe", "contradiction": "no"}
    book = openpyxl.Workbook()
    for row in (COLUMNS, *([p, h, words[label]] for p, h, label in few)):
        book.active.append(row)
    book.save("mine.xlsx")
    Path("examples").symlink_to(ROOT / "examples")
    Path("runs").mkdir()


@pytest.fixture
def reader(request, toy, registry, tmp_path, monkeypatch):
    def refuse(archive, _):
        pytest.fail(f"this would download {archive.name}; add the command to NOT_RUN")

    monkeypatch.setattr("diin_data.downloads.download", refuse)
    monkeypatch.chdir(tmp_path)
    write_files(toy)
    with ExitStack() as cleanup:
        yield Reader(request.getfixturevalue, cleanup)


class Reader:
    """Follows a page, as its reader would."""

    def __init__(self, fixture, cleanup):
        self.fixture, self.cleanup = fixture, cleanup
        self.names, self.results = {}, []  # what its Python defined, and its commands printed
        self.printed = io.StringIO()  # by its Python
        self.addresses = {}  # of the servers that it started, by those that it names

    def follow(self, page):
        not_run = list(NOT_RUN.get(page.name, ()))
        for language, block in blocks(page):
            if language == "python":
                self.provide(block)
                # For a few steps, tracing costs more.
                with running_eagerly(".fit(" in block), redirect_stdout(self.printed):
                    exec(compile(block, page.name, "exec"), self.names)
            elif language in ("sh", "console"):
                for command in commands(block):
                    if not_run and command.text.startswith(not_run[0]):
                        not_run.pop(0)
                        plan(command)
                    else:
                        self.run(command)
            elif language == "yaml":
                for command in commands("\n".join(re.findall(r"run: (diin .*)", block))):
                    plan(command)
            else:
                assert language == "json", f"no test reads a block of {language!r}"
                json.loads(block)
        assert not not_run, "these stand in NOT_RUN, and not on the page"

    def provide(self, text):
        """The models that another page made, or that would be downloaded."""
        if "runs/demo" in text and not Path("runs/demo").exists():
            shutil.copytree(self.fixture("demo_run"), "runs/demo/seed-0")
        if "runs/mine" in text and not Path("runs/mine").exists():
            Path("runs/mine").symlink_to(self.fixture("made_once")("manual-tuned", self.tune))
        if "pretrained-large" in text:
            self.fixture("pretrained_large")
        for name in re.findall(r"hub:(\S+)", text):  # a folder of that name comes first
            _need(find_spec("transformers"), "needs the extra hub")
            write_encoder(Path(name).absolute(), "bert")

    def tune(self, folder):
        words = list(map(self.narrow, TUNING))
        with running_eagerly(True):
            result = diin(*words, *SHORT, "--run-dir", folder)
        assert result.status == 0, result.err

    def run(self, command):
        program, *words = command.words
        if program == "diin":
            self.run_diin(command, words)
        elif program == "curl":
            self.send(words)
        else:
            assert program == "echo", f"add this to NOT_RUN: {command.text}"
            subprocess.run(["bash", "-c", command.text], check=True)

    def run_diin(self, command, words):
        if words in (["demo"], TUNING):  # a fixture runs these, once for all tests
            return self.provide("runs/demo" if words == ["demo"] else "runs/mine")
        if "examples/ferry/labelled.jsonl" in words:  # too few to tune on, so nothing is trained
            self.provide(command.text)
            return self.results.append(diin(*words))
        if words[0] == "train" or (words[0] == "export" and "onnx" not in words):
            words = [self.narrow(word) for word in words]
        arguments = parse(words)
        if words[0] == "train":
            vectors = [] if arguments.init_from else ["--vectors", self.fixture("toy").vectors]
            words += [*SHORT, *vectors]
        else:
            self.provide("runs/demo" if words[:2] == ["report", "runs"] else command.text)
        if words[0] == "serve":
            return self.serve(words, arguments.port)
        with running_eagerly(words[0] != "export"):
            result = diin(*words)
            assert result.status == command.status, f"{command.text}\n{result.err}"
            words = list(map(str, words))
            OF_COMMAND[words[0]](parse(words), words, result, self.fixture("toy"))
        self.results.append(result)
        if command.output:
            Path(command.output).write_text(result.out, "utf-8")

    def narrow(self, word):
        return str(self.fixture("trained")(NARROW[word])) if word in NARROW else word

    def serve(self, words, port):
        """On a free port, to which the page's requests then go."""
        server = self.cleanup.enter_context(start(*words, "--port", 0))
        self.cleanup.callback(server.terminate)
        line = next((line for line in server.stderr if "http://" in line), None)
        assert line, "the server did not start"
        self.addresses[f"localhost:{port}"] = re.search(r"http://([^/\s]+)", line)[1]

    def send(self, words):
        """What curl would, which a bare machine lacks."""
        parser = argparse.ArgumentParser("curl")
        parser.add_argument("url")
        parser.add_argument("-H", action="append", default=[])
        parser.add_argument("-d")
        request = parser.parse_args(words)
        host, _, path = request.url.partition("/")
        connection = http.client.HTTPConnection(self.addresses[host], timeout=60)
        self.cleanup.callback(connection.close)
        headers = dict(header.split(": ") for header in request.H)
        connection.request("POST" if request.d else "GET", f"/{path}", request.d, headers)
        response = connection.getresponse()
        assert response.status == 200, response.read()
        self.results.append(json.load(response))


def plan(command):
    """Checks all that can be checked without running it."""
    subprocess.run(["bash", "-n", "-c", command.text], check=True)
    for path in re.findall(r"examples/[\w./-]+", command.text):
        assert Path(path).exists(), path
    program, *words = command.words
    if program == "diin":
        plan_diin(words)
    elif [program, *words[:1]] == ["python", "-m"]:
        parse_module(*words[1:])


def plan_diin(words):
    arguments = parse(words)
    files = [f for role in ("train", "dev", "test") for f in getattr(arguments, role, None) or ()]
    for path in map(Path, [*files, getattr(arguments, "vectors", None) or "pairs.csv"]):
        if not path.exists() and not path.is_absolute():  # a placeholder
            path.parent.mkdir(exist_ok=True)
            shutil.copy("pairs.csv", path)
    if words[0] == "study":
        result = diin(*words, "--print-commands")
        assert result.status == 0 and " train " in result.out, result.err
        plan_diin(shlex.split("train " + result.out.splitlines()[0].partition(" train ")[2]))
    elif words[0] in ("train", "prepare"):
        assert job_of(arguments).settings


def parse_module(module, *words):
    """Runs it up to the end of its own parser."""
    parse_args = argparse.ArgumentParser.parse_args

    def stop(parser):
        parse_args(parser, words)
        sys.exit("parsed")

    with (
        patch.object(argparse.ArgumentParser, "parse_args", stop),
        chdir(ROOT),
        pytest.raises(SystemExit, match="parsed"),
    ):
        runpy.run_module(module, run_name="__main__")


def outcome_of_the_readme(reader):
    assert "2 supported, 1 contradicted, 1 unsupported" in reader.results[0].out
    assert reader.results[2].lines()[0]["label"] == "contradiction"


def outcome_of_the_guide(reader):
    table, _, scores, fitting, _, failure, _ = reader.results
    assert re.search(r"contradicted +0\.\d\d  Parking there is free.\n.*costs €6 a day", table.out)
    assert "8 (4 unsupported)" in scores.out and "No threshold does better" in fitting.out
    assert "Parking there is free." in Path("report.html").read_text("utf-8")
    assert failure.err.endswith("1 of 3 failed, and none may: parking\n")


def outcome_of_the_tutorial(reader):
    names = reader.names
    assert names["scores"]["accuracy"] > 0.95 > names["scores"]["majority"]
    assert names["answer"]["evidence"] == "The tired baker is in the park."
    assert names["answer"]["label"] == names["why"].label == "conflict"
    assert names["reply"]["label"].numpy().tolist() == [b"conflict"]


def outcome_of_export(reader):
    names, pairs = reader.names, [("A dog runs.", "An animal runs.")]
    (logits,) = names["onnxruntime"].InferenceSession("large/model.onnx").run(None, names["inputs"])
    assert logits.argmax() == 0  # entailment
    texts = dict(zip(COLUMNS, map(names["tf"].constant, zip(*pairs, strict=True)), strict=False))
    with running_eagerly(True):
        expected = probabilities(diin_tf.load("runs/mine").predict(pairs))
    np.testing.assert_allclose(names["serve"](**texts)["probabilities"], expected, atol=1e-4)


def outcome_of_python(reader):
    names = reader.names
    assert len(names["model"].network.history.history["loss"]) == 3
    assert names["encoded"].shape == (2, 7, 16)


def outcome_of_serving(reader):
    assert [claim["verdict"] for claim in reader.results[0]["claims"]] == ["supported"]


OUTCOMES = {
    "export.md": outcome_of_export,
    "python.md": outcome_of_python,
    "serving.md": outcome_of_serving,
    "README.md": outcome_of_the_readme,
    "guide.md": outcome_of_the_guide,
    "tutorial.md": outcome_of_the_tutorial,
}


@pytest.mark.filterwarnings("ignore:.*found in sys.modules")
@pytest.mark.parametrize("page", [p for p in MANUAL if blocks(p)], ids=lambda page: page.name)
def test_a_page(page, reader):
    reader.follow(page)
    assert re.fullmatch(PRINTED.get(page.name, ""), reader.printed.getvalue(), re.S)
    if page.name in OUTCOMES:
        OUTCOMES[page.name](reader)


def test_the_listed_pages_exist():
    assert {*NOT_RUN, *PRINTED, *OUTCOMES} <= {page.name for page in MANUAL if blocks(page)}
