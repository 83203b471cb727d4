"""What a report concludes, from run folders whose predictions are written here."""

import csv
from unittest.mock import patch

import pytest
from matplotlib.figure import Figure

from diin_tf.experiments import find
from diin_tf.runs.folder import RunFolder
from diin_tf.runs.record import ROLES, Results, RunRecord, Score
from tests.helpers import diin, write_jsonl


@pytest.fixture(autouse=True)
def _no_drawing():
    with patch.object(Figure, "savefig", lambda _, path, dpi: path.touch()):
        yield


def write_run(folder, right, name="sum-snli", data="dev", pairs=200, long=0, **changes):
    """A finished run that is right on the first `right` pairs. The first `long` are long."""
    run, experiment = RunFolder(folder), find(name)
    settings = experiment.settings.changed(changes)
    record = RunRecord(
        **dict.fromkeys(("word_width", "temperature", "steps_per_epoch", "parameters"), 1),
        **{key: {} for key in ("model_arguments", "pretraining", "columns", "official")},
        runtime="keras",
        experiment=name,
        base=experiment.base_name,
        model=settings.model,
        settings=settings.model_dump(mode="json"),
        vocabulary_digest="",
        corpus_pairs=1000,
        train_pairs=settings.limit or 1000,
        init_from=None,
        files={role: [] for role in ROLES},
    )
    run.write_record(record)
    score = Score(role="dev", pairs=pairs, accuracy=right / pairs)
    results = Results(
        step=1, best_step=1, stopped_early=False, training_seconds=1, scores={data: score}
    )
    results.save(run.results_path)
    line = {"step": 1, "epoch": 1, "train_accuracy": 0.5, "dev_accuracy": {data: score.accuracy}}
    write_jsonl(run.metrics_path, [line])
    pair = {"id": "", "genre": "", "premise": data, "hypothesis": "h", "gold_label": "neutral"}
    pair["probabilities"] = dict.fromkeys(settings.labels, 1 / 3)
    labels = ["neutral"] * right + ["entailment"] * (pairs - right)
    rows = [pair | {"label": label} for label in labels]
    for row in rows[:long]:
        row["hypothesis"] = "word " * 50
    run.write_predictions(data, rows)


def reported(folder, *words):
    """The report's opening, and each run's row of scores."""
    result = diin("report", folder, "--out", folder / "out", *words)
    assert result.status == 0, result.err
    with (folder / "out/scores.csv").open() as file:
        rows = {r["Experiment"]: r for r in csv.DictReader(file) if "training" not in r["Data"]}
    return (folder / "out/report.md").read_text().split("\n## ")[0], rows


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ({"learning_rate": 0.1}, {"learning_rate": 0.2}),
        ({"learning_rate": 0.1}, {"batch_size": 5}),
        ({"limit": 10}, {"limit": 20}),
        ({"name": "gru-single", "limit": 10}, {"name": "gru-double"}),
        ({"name": "diin"}, {"name": "cafe"}),
    ],
)
def test_any_two_runs_on_the_same_pairs_are_compared(first, second, tmp_path):
    write_run(tmp_path / "a", 100, **first)
    write_run(tmp_path / "b", 110, **second)
    opening, rows = reported(tmp_path)
    assert (rows["b"]["Base"], rows["b"]["Gain"], rows["a"]["Gain"]) == ("a", "5.0", "")
    assert float(rows["b"]["p"]) == pytest.approx(2 / 2**10, rel=0.01)
    assert "b scores highest: 55.00%, against 50.00% for a" in opening


@pytest.mark.parametrize(
    ("ours", "theirs", "finding"),
    [
        ([103], [100], "1.50 points could be noise (p = 0.25)"),
        ([120], [100, 101], "it takes several seeds of both"),
        ([120, 121, 122], [100, 101, 102], "10.00 points is more than noise"),
        ([120, 120], [100, 100], "10.00 points is more than noise"),
        ([80, 160], [100, 101], "could be the seeds"),
    ],
)
def test_a_lead_must_stand_out_from_pairs_and_seeds(ours, theirs, finding, tmp_path):
    for name, rate, seeds in (("a", 0.1, ours), ("b", 0.2, theirs)):
        for seed, right in enumerate(seeds):
            write_run(tmp_path / name / f"seed-{seed}", right, learning_rate=rate, seed=seed)
    assert finding in reported(tmp_path)[0]


def test_a_tie_names_all_who_share_it(tmp_path):
    for size, (name, right) in enumerate((("a", 120), ("b", 100), ("c", 120), ("d", 120)), 1):
        write_run(tmp_path / name, right, batch_size=size)
    assert "a and c and d tie for the best score, 60.00%" in reported(tmp_path)[0]


def test_a_chosen_base(tmp_path):
    for name, right in (("a", 120), ("b", 100), ("c", 118)):
        write_run(tmp_path / name, right, batch_size=right)
    assert "the next best, c" in reported(tmp_path)[0]
    for base in ("b", tmp_path / "b"):
        opening, rows = reported(tmp_path, "--base", base)
        assert "against 50.00% for the base, b" in opening
        assert {name: row["Gain"] for name, row in rows.items()} == {
            "a": "10.0",
            "b": "",
            "c": "9.0",
        }
    assert reported(tmp_path / "a", "--base", tmp_path / "b")[1]["a"]["Base"] == "b"
    for base, fault in (
        ("d", "names none of the finished runs"),
        (tmp_path, "several experiments"),
    ):
        assert fault in diin("report", tmp_path, "--out", tmp_path, "--base", base).refusal()


def test_runs_on_other_pairs_are_not_compared_and_empty_sections_are_left_out(tmp_path):
    write_run(tmp_path / "a", 200)
    write_run(tmp_path / "b", 200, data="other", batch_size=5)
    opening, rows = reported(tmp_path)
    assert "a scores 100.00% on dev" in opening and "b scores 100.00% on other" in opening
    assert "Gain" not in rows["b"]
    lines = (tmp_path / "out/report.md").read_text().splitlines()
    titles = [line.removeprefix("## ") for line in lines if line.startswith("## ")]
    assert titles == ["Comparison", "Scores", "Runs", "Accuracy by epoch", "Confusion matrices"]


def test_a_shortened_experiment_shows_the_score_of_its_full_row(tmp_path):
    write_run(tmp_path / "a", 5000, "diin-chars-quick", data="dev_matched", pairs=9815)
    row = reported(tmp_path)[1]["a"]
    shown = row["Published"], row["Published for"], row["As published"]
    assert shown == ("65.12", "the full diin-chars", "no")
    assert "dev mismatched 66,the full diin-chars" in (
        tmp_path / "out/comparison.csv"
    ).read_text().replace('"', "")


def test_accuracy_by_length(tmp_path):
    write_run(tmp_path / "a", 110, long=100)
    reported(tmp_path)
    with (tmp_path / "out/lengths.csv").open() as file:
        rows = {r["Group"]: (r["Accuracy"], r["Majority"]) for r in csv.DictReader(file)}
    assert rows == {"up to 15": ("10.0", "100.0"), "over 45": ("100.0", "100.0")}
