"""Splits, repeated pairs and label orders: what would silently make a score or a model wrong."""

import json
import shutil

import numpy as np
import pytest
from tensorboard.backend.event_processing.plugin_event_accumulator import EventAccumulator
from tensorboard.util.tensor_util import make_ndarray

from benchmarks.samples import narrow
from diin_data.reading.labels import NLI_LABELS
from diin_data.reading.labels.reader import better_order
from diin_data.vocabulary import Vocabulary
from diin_tf.cli.arguments import parse
from diin_tf.cli.training import job_of
from diin_tf.training import data
from tests.helpers import STORED, diin, eagerly, read_jsonl, write_jsonl

SPLITS = ["train"] * 6 + ["Validation"] * 2 + ["test"] * 3 + ["spare"]


def planned(*words):
    return job_of(parse(["prepare", *map(str, words)]))


def prepared(*words):
    job = planned("demo", "--vectors", "none", *words)
    parts = data.prepare(job, job.files(), Vocabulary())
    sets = {"train": parts.epochs.train, **parts.dev, **parts.test}
    return {name: [int(text["id"]) for text in pairs.texts()] for name, pairs in sets.items()}


def with_splits(path, splits=SPLITS, **more):
    rows = [
        {"id": i, "premise": f"p {i}", "hypothesis": "h", "label": i % 3, "split": split}
        | {"half": i % 2}
        | more.get(split, {})
        for i, split in enumerate(splits)
    ]
    return write_jsonl(path, rows)


def test_a_split_column_gives_rows_their_roles(tmp_path):
    file = with_splits(tmp_path / "all.jsonl")
    roles = {"train": [0, 1, 2, 3, 4, 5], "all-dev": [6, 7], "all-test": [8, 9, 10]}
    assert prepared("--train", file) == roles
    assert prepared("--train", file, "--dev", file, "--test", file) == roles
    assert "the test split of all.jsonl" in diin("prepare", "demo", "--train", file).err
    halves = {name: [i for i in ids if i % 2 == 0] for name, ids in roles.items()}
    assert prepared("--train", file, "--where", "half=0") == halves

    other = with_splits(tmp_path / "other.jsonl", ["test"] * 3)
    assert prepared("--train", file, "--dev", other).keys() == {"train", "other", "all-test"}
    chosen = prepared("--train", file, "--where", "split=train,test")
    assert sorted(chosen["train"] + chosen["held-out"]) == [0, 1, 2, 3, 4, 5, 8, 9, 10]


def test_splits_that_cannot_take_a_role(tmp_path):
    hidden = with_splits(tmp_path / "a.jsonl", test={"label": -1})
    assert prepared("--train", hidden).keys() == {"train", "a-dev"}
    untrained = with_splits(tmp_path / "b.jsonl", SPLITS[6:])
    assert "--where split=" in diin("prepare", "demo", "--train", untrained).refusal()
    folds = prepared("--train", with_splits(tmp_path / "c.jsonl", "ab" * 6))
    assert len(folds["train"] + folds["held-out"]) == 12


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    """Its dev rows repeat a training pair, and its test sets have names in another script."""
    folder = tmp_path_factory.mktemp("splits")
    file = with_splits(folder / "all.jsonl", Validation={"premise": "P  0", "hypothesis": "H"})
    rows = [{"premise": "p 0", "hypothesis": "new", "label": label} for label in "enc"]
    tests = [write_jsonl(folder / f"{name}.jsonl", rows[i:]) for i, name in enumerate("甲乙")]
    files = ["--train", file, "--test", *tests, "--vectors", "none", "--run-dir", folder / "run"]
    sets = [*narrow("sum-snli"), "drop_unknown=false"]
    result = diin("sum-snli", *files, "--steps", 1, "--set", *sets)
    assert result.status == 0, result.err
    (folder / "printed.txt").write_text(result.out)
    return folder / "run"


def test_a_score_says_how_many_pairs_were_trained_on(run):
    dev, *tests = run.with_name("printed.txt").read_text().splitlines()[-3:]
    assert "2 of these pairs are also training pairs" in dev and "also" not in "".join(tests)
    scores = json.loads((run / "results.json").read_text())["scores"]
    assert [score.get("in_training") for score in scores.values()] == [2, None, None]


def test_tensorboard_shows_the_test_scores(run):
    events = EventAccumulator(str(run / "tensorboard")).Reload()
    (event,) = events.Tensors("accuracy/甲")
    assert (event.step, make_ndarray(event.tensor_proto)) == (1, pytest.approx(1 / 3))


def test_a_report_keeps_each_sets_figure_and_names_repeated_pairs(run, tmp_path):
    assert diin("report", run, "--out", tmp_path).status == 0
    assert len(list(tmp_path.glob("confusion-*.png"))) == 3
    assert "2 of the 2 pairs of all-dev are also training" in (tmp_path / "report.md").read_text()


@eagerly
def test_training_rows_are_not_scored_by_mistake(run):
    file = run.with_name("all.jsonl")
    assert "--where split=test" in diin("evaluate", run, file).refusal()
    (score,) = diin("evaluate", run, file, "--where", "split=test", "--json").lines()
    assert score["pairs"] == 3


def test_a_run_of_an_earlier_release_reads_its_files_as_it_began(tmp_path):
    run = shutil.copytree(next(STORED.glob("v2/*/checkpoint.npz")).parent, tmp_path / "run")
    file = write_jsonl(
        tmp_path / "all.jsonl",
        [
            {"premise": "p", "hypothesis": "h", "label": i % 2, "split": s}
            for i, s in enumerate(SPLITS)
        ],
    )
    resumed = planned("shortcut", "--train", file, "--run-dir", run)
    assert not resumed.with_rows_for("dev")
    assert len(list(resumed.pair_file("train", resumed.given["train"][0]))) == len(SPLITS)

    record = json.loads((run / "run.json").read_text())
    record["settings"]["mix"] = 0.15
    (run / "run.json").write_text(json.dumps(record))
    assert planned("shortcut", "--train", file, "--run-dir", run).settings.mix == 0.15


@pytest.mark.parametrize("name", ["shortcut", "diin-multinli"])
def test_snli_is_not_mixed_into_a_users_pairs(name, toy, tmp_path):
    own = ["--train", toy.train_file, "--vectors", "none", "--run-dir", tmp_path]
    assert planned(name, *own).files()["mix"] == []
    config = write_jsonl(
        tmp_path / "a.json", [{"name": "a", "base": name, "changes": {"mix": 0.2}}]
    )
    asked = [[name], [name, *own, "--mix", toy.dev_file], [name, *own, "--set", "mix=0.3"]]
    asked += [["--config", config, *own]]
    assert [planned(*words).settings.mix for words in asked] == [0.15, 0.15, 0.3, 0.2]


@pytest.mark.parametrize(
    ("confusion", "order"),
    [
        ([[1, 3, 20], [4, 17, 3], [21, 2, 1]], (2, 1, 0)),
        ([[10, 20, 70], [75, 15, 10], [20, 60, 20]], (2, 0, 1)),
        ([[80, 15, 5], [15, 20, 65], [10, 70, 20]], (0, 2, 1)),
        ([[28, 13, 55], [47, 25, 12], [89, 21, 10]], (2, 1, 0)),  # a weak model
        ([[2, 38], [35, 5]], (1, 0)),
        ([[80, 15, 5], [15, 65, 20], [10, 20, 70]], None),
        ([[0, 0, 2], [0, 2, 0], [2, 0, 0]], None),  # too few to tell
        ([[200, 450, 350], [420, 250, 330], [480, 320, 200]], None),  # adversarial
        ([[0, 80, 20], [55, 0, 45], [60, 40, 0]], None),  # only the model's mistakes
        ([[0, 0, 0], [0, 0, 0], [95, 2, 3]], None),  # a stress test of one class
        ([[95, 5], [98, 2]], None),  # as on HANS
    ],
)
def test_only_a_good_fit_shows_another_order(confusion, order):
    assert better_order(np.array(confusion)) == order


def test_the_collected_cases(shared, tmp_path):
    folder = shared / "inputs/sources"
    cases = json.loads((folder / "expected.json").read_text())
    for name, case in cases.items():
        train = ["--train", folder / name, *case["flags"]]
        if "train_refused" in case:
            message = diin("demo", *train, "--run-dir", tmp_path / name).refusal()
            assert all(word in message for word in case["train_refused"])
        elif "train_pairs_at_most" in case:
            assert len(prepared(*train)["train"]) == case["train_pairs_at_most"]
        elif "accuracy_at_least" in case:
            message = diin("evaluate", "pretrained", folder / name).refusal()
            order = message.split("--labels ")[1].split(";")[0]
            scored = diin("evaluate", "pretrained", folder / name, "--labels", order, "--json")
            assert scored.lines()[0]["accuracy"] >= case["accuracy_at_least"]
        else:
            assert "inspect" in case  # see test_other_tools


@pytest.mark.parametrize("flag", ["--init-from", "--teacher"])
@eagerly
@pytest.mark.slow
def test_training_refuses_an_order_that_its_model_contradicts(flag, demo_run, toy, tmp_path):
    rows = sorted(read_jsonl(toy.train_file), key=lambda row: row["label"])
    numbers = {label: (index + 1) % 3 for index, label in enumerate(NLI_LABELS)}
    file = write_jsonl(tmp_path / "a.jsonl", [r | {"label": numbers[r["label"]]} for r in rows])
    words = ["prepare", "demo", flag, demo_run, "--train", file, "--vectors", "none"]
    assert "--labels contradiction,entailment,neutral" in diin(*words).refusal()
    assert diin(*words, "--labels", "contradiction,entailment,neutral").status == 0


@eagerly
def test_a_submission_keeps_its_ids(run, tmp_path):
    ids = ["-12", "+3a", "@b", "007", "1e5"]
    rows = [{"id": name, "premise": "A dog.", "hypothesis": "It is."} for name in ids]
    file = write_jsonl(tmp_path / "test.jsonl", rows)
    named, numbered = (
        [line.split(",") for line in diin("predict", run, file, "--format", f).out.split()]
        for f in ("kaggle", "kaggle-numeric")
    )
    assert [row[0] for row in named] == ["pairID", *ids]
    expected = [[name, str(NLI_LABELS.index(label))] for name, label in named[1:]]
    assert numbered == [["id", "prediction"], *expected]
    write_jsonl(file, [rows[0] | {"id": "=HYPERLINK(1)"}])
    assert "formula" in diin("predict", run, file, "--format", "kaggle").refusal()
