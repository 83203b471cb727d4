"""The manual's links, its generated parts, and the docstrings of the public interface."""

import inspect
import re
import textwrap

import keras
import numpy as np
import pytest

import diin_tf
import keras_models
from benchmarks.paths import ROOT
from diin_tf.checking.result import CheckResult
from diin_tf.inference.predictor import Predictor
from keras_models import layers
from tests import doc_tables
from tests.helpers import eagerly
from tests.manual import ALL_PAGES, MANUAL, anchors, links

PYTHON_PAGE = (ROOT / "docs" / "python.md").read_text("utf-8")
KERAS_CLASSES = {
    name: getattr(module, name)
    for module in (keras_models, layers)
    for name in module.__all__
    if re.search(rf"`(keras_models\.)?{name}[`(]", PYTHON_PAGE) and name != "layers"
}
MEMBERS = sorted(set(re.findall(r"`\.(\w+)[`(]", PYTHON_PAGE)) - {"labels", "threshold"})
PUBLIC = {
    **{name: getattr(diin_tf, name) for name in diin_tf.__all__},
    **{f"Predictor.{name}": getattr(Predictor, name) for name in MEMBERS},
    "Predictor": Predictor,
    "CheckResult": CheckResult,
    **KERAS_CLASSES,
}


def test_links_and_anchors_resolve():
    broken = []
    for page in ALL_PAGES:
        for link in (link for link in links(page) if "://" not in link):
            path, _, anchor = link.partition("#")
            target = page.parent / path if path else page
            if not target.exists() or (anchor and anchor not in anchors(target)):
                broken.append(f"{page.name}: {link}")
    assert not broken


def test_the_readme_leads_to_every_page():
    assert set(MANUAL[1:]) <= {ROOT / link.partition("#")[0] for link in links(MANUAL[0])}


def test_the_pages_that_the_code_names_exist():
    folders = "diin_tf", "keras_models", "preprocessing", "recipes", "benchmarks", "examples"
    code = "".join(p.read_text("utf-8") for f in folders for p in (ROOT / f).rglob("*.py"))
    named = set(re.findall(r"docs/[\w-]+\.md", code))
    assert named and [name for name in named if not (ROOT / name).is_file()] == []


def test_the_modules_that_the_manual_names_exist():
    text = "".join(page.read_text("utf-8") for page in ALL_PAGES)
    named = {name.replace(".", "/") for name in re.findall(r"python -m (\w+\.[\w.]+)", text)}
    modules = {n for n in named if (ROOT / f"{n}.py").is_file()}
    assert named and [n for n in named - modules if not (ROOT / n / "__main__.py").is_file()] == []


@pytest.mark.parametrize("page", doc_tables.PAGES, ids=lambda page: page.name)
@pytest.mark.parametrize("columns", ["40", "200"])
def test_the_generated_parts_are_current(page, columns, monkeypatch):
    monkeypatch.setenv("COLUMNS", columns)
    assert page.read_text("utf-8") == doc_tables.updated(page), "run: python -m tests.doc_tables"


def test_the_citation_has_this_version():
    assert f"\nversion: {diin_tf.__version__}\n" in (ROOT / "CITATION.cff").read_text("utf-8")


def own_arguments(item):
    if inspect.isclass(item):
        is_ours = item in KERAS_CLASSES.values() and "__init__" in vars(item)
        item = item.__init__ if is_ours else None
    parameters = inspect.signature(item).parameters.values() if inspect.isfunction(item) else ()
    named = (p.name for p in parameters if p.kind not in (p.VAR_KEYWORD, p.VAR_POSITIONAL))
    return set(named) - {"self"}


def section(item, title):
    found = re.search(rf"^{title}:\n((?: .*\n|\n)+)", inspect.getdoc(item) + "\n", re.MULTILINE)
    return textwrap.dedent(found[1]) if found else ""


@pytest.mark.parametrize("name", PUBLIC)
def test_a_docstring_has_the_arguments_and_an_example(name):
    lists = re.findall(r"^([\w, ]+):", section(PUBLIC[name], "Args"), re.MULTILINE)
    assert own_arguments(PUBLIC[name]) <= set(", ".join(lists).split(", "))
    assert section(PUBLIC[name], "Example")


def test_the_examples_of_the_keras_classes_run():
    names = {"keras": keras, "np": np, **KERAS_CLASSES}
    exec(section(keras_models.PairClassifier, "Example"), names)  # it makes their batch
    for item in KERAS_CLASSES.values():
        exec(section(item, "Example"), own := dict(names))
        assert own["logits"].shape == (1, 3)


@eagerly
@pytest.mark.slow
def test_the_other_examples_run(toy, gru_run, trained, registry, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "runs").mkdir()
    (tmp_path / "runs" / "gru").symlink_to(gru_run)
    for name in ("pairs.jsonl", "test.jsonl"):
        (tmp_path / name).symlink_to(toy.dev_file)
    ready, narrow = diin_tf.load("pretrained"), diin_tf.load(trained("esim-snli"))
    names = {"diin_tf": diin_tf, "keras": keras, **KERAS_CLASSES}
    for name in sorted(PUBLIC.keys() - KERAS_CLASSES.keys()):
        model = narrow if name in ("Predictor.explain", "Predictor.network") else ready
        exec(section(PUBLIC[name], "Example"), names | {"model": model})
    assert all((tmp_path / name).exists() for name in ("why.png", "served/model.onnx"))
