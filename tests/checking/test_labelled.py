"""Scores on labelled answers, and the claims that training learns from them."""

import json
import re

import numpy as np
import pytest
from sklearn.metrics import roc_auc_score

import diin_tf
from diin_tf.checking.evaluation import AnswerEvaluation
from diin_tf.checking.scoring import Scored, best_threshold, scores_of, threshold_for
from diin_tf.runs.folder import RunFolder
from diin_tf.training.planning import plan_job
from tests.fake_models import overlap_model
from tests.helpers import diin, write_jsonl

SOURCE = "The pool is heated. Pets stay free."


def row(answer, *unsupported, source=SOURCE, **more):
    label = "not_entailment" if unsupported else "entailment"
    return {
        "sources": [source],
        "answer": answer,
        "label": label,
        "unsupported": unsupported,
    } | more


ROWS = [
    row("The pool is heated. Pets stay free."),
    row("The pool is warm. Pets stay free."),
    row("The pool is heated. Zebras graze.", "Zebras"),
    row("Pets stay free. I hope this helps!", "I hope"),
]


def drawn(count, seed):
    random = np.random.default_rng(seed)
    labels = random.random(count) < 0.7
    scores = np.round(1 / (1 + np.exp(-random.normal(2 * labels - 1))), 3)
    return [
        Scored(float(s), bool(y), str(n // 4))
        for n, (s, y) in enumerate(zip(scores, labels, strict=True))
    ]


def test_answers_and_claims_are_scored_as_check_judges_them():
    scores = overlap_model().evaluate(ROWS)
    answers, claims = scores["answers"], scores["claims"]
    assert (answers["count"], answers["false_alarms"], answers["misses"]) == (4, 0.5, 0.5)
    assert (claims["count"], claims["false_alarms"], claims["misses"]) == (8, 1 / 6, 0.5)
    assert scores["marked_but_skipped"] == 1
    assert overlap_model().evaluate(ROWS, threshold=0.99)["answers"]["false_alarms"] == 1


def test_the_command_prints_the_scores_and_writes_the_mistakes(tmp_path, monkeypatch):
    monkeypatch.setattr("diin_tf.cli.evaluating.open_model", lambda _: overlap_model())
    file, errors = write_jsonl(tmp_path / "log.jsonl", ROWS), tmp_path / "errors.jsonl"
    out = diin("evaluate", "any", file, "--errors", errors).out
    assert "4 (2 unsupported)" in out and "best balanced accuracy" in out
    assert [json.loads(line)["id"] for line in errors.read_text().splitlines()] == ["2", "4"]
    one_class = write_jsonl(tmp_path / "one.jsonl", ROWS[:2])
    assert "both supported and unsupported" in diin("evaluate", "any", one_class).refusal()


@pytest.mark.parametrize("seed", range(3))
def test_the_auc_is_scikit_learns_and_no_threshold_beats_the_best(seed):
    items = drawn(200, seed)
    scores = scores_of(items, best_threshold(items))
    assert scores["auc"] == pytest.approx(
        roc_auc_score([i.is_supported for i in items], [i.score for i in items])
    )
    low, high = scores["intervals"]["auc"]
    assert low < scores["auc"] < high
    assert all(scores["balanced_accuracy"] >= p["balanced_accuracy"] for p in scores["curve"])


@pytest.mark.parametrize("seed", range(3))
def test_a_printed_threshold_gives_the_rates_beside_it(tmp_path, monkeypatch, seed):
    random = np.random.default_rng(seed)
    items = [Scored(s, n % 3 > 0, str(n)) for n, s in enumerate(random.beta(1, 0.2, 60).tolist())]
    summary = overlap_model().evaluate(ROWS) | {"answers": scores_of(items, 0.5), "claims": None}
    monkeypatch.setattr("diin_tf.cli.evaluating.open_model", lambda _: overlap_model())
    monkeypatch.setattr(AnswerEvaluation, "summary", lambda _: summary)
    out = diin("evaluate", "any", write_jsonl(tmp_path / "log.jsonl", ROWS)).out
    rows = re.findall(r"^ *([\d.e-]+) +(\d+%) +(\d+%)", out, re.MULTILINE)
    assert len(rows) > 10
    for threshold, *printed in rows:
        rates = scores_of(items, float(threshold))
        assert printed == [f"{rates['false_alarms']:.0%}", f"{rates['misses']:.0%}"]


def test_four_right_answers_do_not_make_a_rate_certain():
    items = [Scored(score, score > 0.5, str(score)) for score in (0.1, 0.2, 0.8, 0.9)]
    intervals = scores_of(items, 0.5)["intervals"]
    assert intervals["misses"][1] > 0.5 > intervals["auc"][0]


def test_a_threshold_for_a_tenth_of_false_alarms_gives_that_on_new_answers():
    new = np.array([item.score for item in drawn(20_000, 999) if item.is_supported])
    shares = [np.mean(new < threshold_for(drawn(100, seed), 0.1)) for seed in range(100)]
    assert np.mean(shares) == pytest.approx(0.1, abs=0.015)
    assert threshold_for(drawn(5, 0), 0.1) is None


def log(count, with_spans=True):
    for n in range(count):
        source = f"A dog runs in park {n // 2}. A man is sleeping."
        false = ["A woman is cooking pasta."] * (n % 2)
        made = row(
            " ".join([f"A dog runs in park {n // 2}.", *false]),
            *false,
            source=source,
            question="What happens?",
        )
        yield (
            made
            if with_spans
            else {key: value for key, value in made.items() if key != "unsupported"}
        )


@pytest.mark.parametrize("with_spans", [True, False])
def test_training_takes_the_claims_and_holds_out_whole_sources(tmp_path, with_spans):
    files = dict.fromkeys(("dev", "test", "mix", "vectors")) | {"train": list(log(100, with_spans))}
    none = {"changes": {}, "columns": {}, "label_map": {}, "where": {}, "teacher": None}
    job = plan_job(
        None,
        files=files,
        run_dir=tmp_path / "run",
        init_from="pretrained",
        data_dir=tmp_path,
        **none,
    )
    train, dev = (job.given[role][0].items for role in ("train", "dev"))
    false = {item["hypothesis"] for item in train if item["label"] == "not_entailment"}
    assert false == {"A woman is cooking pasta."} and len(job.answers.held_out) == 20
    parks = [
        {item["premise"] for item in items if "park" in item["premise"]} for items in (train, dev)
    ]
    assert all(parks) and not parks[0] & parks[1]


def test_with_few_labels_only_the_threshold_is_fitted_and_only_if_that_helps(tmp_path):
    file, kept = write_jsonl(tmp_path / "log.jsonl", log(20)), RunFolder(tmp_path / "kept")
    result = diin("train", "--init-from", "pretrained", "--train", file, "--run-dir", kept.path)
    assert "No threshold does better" in result.out and kept.record.threshold == 0.5

    kept.write_record(kept.record.model_copy(update={"threshold": 1.0}))
    run = tmp_path / "run"
    result = diin("train", "--init-from", kept.path, "--train", file, "--run-dir", run)
    assert "too few to tune on" in result.err and "Only the threshold was fitted" in result.out
    parent, child = diin_tf.load("pretrained"), diin_tf.load(run)
    assert child.weights_digest == parent.weights_digest and child.threshold != parent.threshold
    assert child.evaluate(file)["answers"]["balanced_accuracy"] == 1
    child.export(tmp_path / "export", "onnx")
    assert diin_tf.load(tmp_path / "export").check("A dog.", "A dog.").threshold == child.threshold


def test_a_threshold_is_fitted_again_but_never_over_another_model(tmp_path):
    file, run = write_jsonl(tmp_path / "log.jsonl", log(20)), RunFolder(tmp_path / "run")
    command = "train", "--init-from", "pretrained", "--train", file, "--run-dir", run.path
    assert diin(*command).status == diin(*command).status == 0

    run.checkpoint_path.touch()
    run.packed_weights_path.write_bytes(b"tuned weights")
    record = run.record_path.read_bytes()
    assert "holds another model than pretrained" in diin(*command).refusal()
    assert run.record_path.read_bytes() == record
    assert run.packed_weights_path.read_bytes() == b"tuned weights"
