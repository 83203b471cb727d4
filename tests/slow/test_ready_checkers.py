"""The ready models whose bases are on the hub. All but the first test download them."""

import json
from pathlib import Path

import pytest

from diin_tf.experiments import find
from diin_tf.runs.stored_model import READY_MODELS, StoredModel
from tests.test_package import guarded_check


@pytest.mark.parametrize(
    "name, recipe",
    [
        ("pretrained-large-0.2", "ready-large"),
        ("pretrained-large", "checker-large-finish"),
        ("pretrained-xl", "checker-xl-finish"),
    ],
)
def test_the_package_holds_only_the_adapter_of_the_named_recipe(name, recipe):
    assert sum(path.stat().st_size for path in READY_MODELS[name].iterdir()) < 3e6
    assert StoredModel.named(name).settings.fixed() == find(recipe).settings.fixed()


def test_it_tells_ordinary_claims_apart(checker):
    scores = checker.evaluate(Path(__file__).with_name("ordinary_claims.jsonl"))  # model-labelled
    assert scores["accuracy"] > 0.88


def test_text_about_something_else_is_neutral(checker):
    pair = "The invoice was paid in March.", "Penguins live in the southern hemisphere."
    assert checker.predict([pair])[0]["label"] == "neutral"


def test_it_finds_what_the_sample_sources_support(checker, shared):
    folder = shared / "inputs" / "sources"
    cases = json.loads((folder / "expected.json").read_text())
    found, expected = {}, {name: c["predicted"] for name, c in cases.items() if "predicted" in c}
    for name in expected:
        flags = cases[name]["flags"]
        roles = (flag.removeprefix("--").removesuffix("-column") for flag in flags[::2])
        results = checker.predict(folder / name, columns=dict(zip(roles, flags[1::2], strict=True)))
        found[name] = [result["label"] == "entailment" for result in results]
    assert found == expected and len(found) > 3


def test_another_language_is_marked_and_not_entailed_and_jargon_is_read(checker):
    jargon = "Levetiracetam, lamotrigine and topiramate are anticonvulsants."
    german, turkish, chinese, english = checker.predict(
        [
            ("Das Hotel hat einen Pool.", "Das Hotel hat keinen Pool."),
            ("Adam bugün okula gitmedi.", "Adam bugün okula gitti."),
            ("他今天没有去学校。", "他今天去学校。"),
            (jargon, "Lamotrigine is an anticonvulsant."),
        ]
    )
    for result in (german, turkish, chinese):
        assert result["mostly_unknown"] and result["label"] != "entailment"
    assert (english["mostly_unknown"], english["label"]) == (False, "entailment")


def test_once_downloaded_it_needs_no_network(checker, tmp_path):
    guarded_check(checker.name, tmp_path)
