"""Studies and reports. The expected numbers are worked out here, from `predict`'s output."""

import csv
import gzip
import json
import math
import shlex
import shutil
import statistics

import numpy as np
import pytest
from matplotlib.text import Text
from playwright.sync_api import sync_playwright
from scipy import stats

from benchmarks.paths import DATA, corpus_file
from benchmarks.samples import narrow
from diin_data.reading.pair_file import PairFile
from diin_data.reading.sources import Source
from diin_tf import figures
from diin_tf.report import phenomena
from tests.forking import fork
from tests.helpers import diin, finish, read_jsonl, start, write_jsonl

MARKUP, FORMULA = "<b>$5 & $6</b>", "=1+1"
LABELS = ("entailment", "neutral", "contradiction")


def table(folder, name):
    with (folder / f"{name}.csv").open(newline="") as file:
        return list(csv.DictReader(file))


@pytest.fixture(scope="module")
def dev(toy, tmp_path_factory):
    # One pair under every label, so that any model is wrong on it.
    odd = [{"id": "twice", "premise": MARKUP, "hypothesis": FORMULA, "label": x} for x in LABELS]
    odd = [row | {"genre": r"$\nonsense$"} for row in odd]
    folder = tmp_path_factory.mktemp("dev")
    write_jsonl(folder / "odd.jsonl", odd)
    return write_jsonl(folder / "dev_matched.jsonl", read_jsonl(toy.dev_file) + odd)


@pytest.fixture(scope="module")
def runs(toy, dev, made_once):
    return made_once("report-runs", lambda folder: train_all(toy, dev, folder))


def train_all(toy, dev, folder):
    for name, seed, limit in [
        *((name, seed, "none") for name in ("gru-single", "gru-double") for seed in (0, 1)),
        ("gru-single", 0, 40),
    ]:
        size = "" if limit == "none" else f"-limit-{limit}"
        files = ["--train", toy.train_file, "--dev", dev, "--test", dev.with_name("odd.jsonl")]
        sets = [*narrow(name), f"limit={limit}", "optimizer=adam", "learning_rate=0.03"]
        words = ["--vectors", toy.vectors, "--seed", seed, "--steps", 18, "--set", *sets]
        assert (
            diin(name, *files, "--run-dir", folder / name / f"seed-{seed}{size}", *words).status
            == 0
        )


@pytest.fixture(scope="module")
def report(runs, made_once):
    return made_once("report", lambda out: write_report(runs, out))


def write_report(runs, out):
    out.mkdir()
    tags = ["p0\t#NEGATION\t", "p1\t#NEGATION", "p2\t#MODAL\t#BELIEF", "p3", "twice\t#MODAL"]
    (out / "x_matched_annotations.txt").write_text("\n".join(tags))
    assert diin("report", runs, "--out", out, "--annotations", out).status == 0


@pytest.fixture(scope="module")
def correct(runs, dev):
    gold = [row["label"] for row in read_jsonl(dev)]
    predicted = {
        f"{r.parent.name}/{r.name}": diin("predict", r, dev).lines() for r in runs.glob("*/*")
    }
    return {name: np.array([p["label"] for p in rows]) == gold for name, rows in predicted.items()}


def score(folder, name):
    (row,) = (
        r for r in table(folder, "scores") if (r["Experiment"], r["Data"]) == (name, "dev_matched")
    )
    return row


def test_one_seed_has_wilsons_interval_and_mcnemars_test(runs, correct, tmp_path):
    names = "gru-double/seed-0", "gru-single/seed-0"
    assert diin("report", *(runs / name for name in names), "--out", tmp_path).status == 0
    (ours, base), row = (correct[name] for name in names), score(tmp_path, "gru-double")
    p, n, z = ours.mean(), len(ours), 1.959964
    centre, half = p + z * z / (2 * n), z * math.sqrt(p * (1 - p) / n + z * z / (4 * n * n))
    expected = [100 * (centre + sign * half) / (1 + z * z / n) for sign in (-1, 1)]
    assert [float(row["95% low"]), float(row["95% high"])] == pytest.approx(expected, abs=0.006)

    wins, losses = int(np.sum(ours & ~base)), int(np.sum(base & ~ours))
    assert wins + losses
    tail = sum(math.comb(wins + losses, k) for k in range(min(wins, losses) + 1))
    assert float(row["p"]) == pytest.approx(min(1, 2 * tail / 2 ** (wins + losses)), rel=0.006)
    assert "Published" not in row  # these pairs are no official split


def test_seeds_are_averaged_and_other_runs_kept_apart(report, correct):
    ours, base = (
        [correct[f"{name}/seed-{s}"] for s in (0, 1)] for name in ("gru-double", "gru-single")
    )
    accuracies, row = [100 * seed.mean() for seed in ours], score(report, "gru-double")
    assert (row["Seeds"], row["Base"], row["As published"]) == ("2", "gru-single", "no")
    assert float(row["Accuracy"]) == pytest.approx(statistics.mean(accuracies), abs=0.006)
    assert float(row["SD"]) == pytest.approx(statistics.stdev(accuracies), abs=0.006)
    expected = stats.ttest_rel(np.mean(ours, axis=0), np.mean(base, axis=0)).pvalue
    assert float(row["p"]) == pytest.approx(expected, rel=0.006)

    assert score(report, "gru-single (limit=40)")["Seeds"] == "1"
    assert {row["Training pairs"] for row in table(report, "sizes")} == {"40", "90"}
    differences = table(report, "runs")[0]["Differences from the published experiment"]
    assert all(part in differences for part in ("steps=18", "hidden_width=8", "toy_train.jsonl"))


def test_the_majority_baseline_stands_beside_every_accuracy(report, dev):
    gold = [row["label"] for row in read_jsonl(dev)]
    expected = 100 * max(map(gold.count, LABELS)) / len(gold)
    assert float(score(report, "gru-double")["Majority"]) == pytest.approx(expected, abs=0.006)
    for name in ("scores", "epochs", "sizes", "genres", "phenomena"):
        assert all(row["Accuracy"] and row["Majority"] for row in table(report, name)), name
    (odd,) = {row["Majority"] for row in table(report, "genres") if "nonsense" in row["Group"]}
    assert odd == "33.33"
    assert {row["Seeds"] for row in table(report, "runs")} == {"", "1", "2"}


def test_runs_and_data_are_named_as_the_user_named_them(runs, tmp_path):
    sources = {
        "small": "gru-single/seed-0-limit-40",
        "a/wide": "gru-single/seed-0",
        "b/wide": "gru-double/seed-0",
    }
    for name, source in sources.items():
        shutil.copytree(runs / source, tmp_path / "runs" / name)
    predictions = tmp_path / "runs/small/predictions/odd.jsonl.gz"
    predictions.write_bytes(
        gzip.compress(gzip.decompress(predictions.read_bytes()).replace(b"=1", b"2"))
    )
    assert diin("report", tmp_path / "runs", "--out", tmp_path).status == 0
    rows = table(tmp_path, "scores")
    assert {row["Experiment"] for row in rows} == set(sources)
    assert {row["Data"] for row in rows if "odd" in row["Data"]} == {
        "odd of small",
        "odd of a/wide",
    }


def test_a_confusion_picture_of_many_labels_holds_little_text():
    labels = [f"label {i}" for i in range(200)]
    figure = figures.confusion({"": np.eye(200)}, labels, "")
    assert len(figure.findobj(Text)) < 30
    assert max(figure.get_size_inches()) < 10


@pytest.mark.parametrize(
    ("epochs", "are_whole"), [([1, 2], True), (range(1, 21), True), ([0.1, 0.2, 0.6], False)]
)
def test_the_epoch_axis_counts_whole_epochs_unless_the_run_is_shorter(epochs, are_whole):
    curve = figures.Curve(epochs, [0.5] * len(epochs))
    (panel,) = figures.curves({"dev": {"run": curve}}, "Epoch").axes
    ticks = [tick for tick in panel.get_xticks() if epochs[0] <= tick <= epochs[-1]]
    assert len(ticks) >= 2
    assert all(tick == round(tick) for tick in ticks) == are_whole


def test_groups_of_pairs(report, correct):
    ours = np.array([correct[f"gru-double/seed-{seed}"] for seed in (0, 1)])
    for name, group, members in (
        ("phenomena", "negation", [0, 1]),
        ("genres", "b", range(1, 31, 2)),
    ):
        (row,) = (
            r for r in table(report, name) if (r["Experiment"], r["Group"]) == ("gru-double", group)
        )
        assert int(row["Pairs"]) == len(members)
        assert float(row["Accuracy"]) == pytest.approx(100 * ours[:, members].mean(), abs=0.006)
    assert {row["Group"] for row in table(report, "phenomena")} == {"negation"}
    assert "1 whose id matches several rows" in (report / "report.md").read_text()


def test_tags_of_another_release_are_refused(runs, tmp_path):
    (tmp_path / "multinli_0.9_matched_annotations.txt").write_text("362738n\t#MODAL\n")
    assert "0.9" in diin("report", runs, "--out", tmp_path, "--annotations", tmp_path).refusal()


@pytest.mark.parametrize(
    "line",
    [
        "9e\t#LONG_SENTENCE\t#MODAL\t\r\n",
        '"9e";"#Long Sentence";"#modal";\n',
        "9e #LONG SENTENCE #MODAL",
        "#LONG_SENTENCE,9e,#MODAL\n",
    ],
)
def test_tags_as_people_save_them(line, tmp_path):
    (path := tmp_path / "x_matched_annotations.txt").write_text(line)
    assert phenomena.read_annotations(tmp_path) == {path: {"9e": ["long sentence", "modal"]}}


def test_the_real_tags(shared):
    ids = {
        split: [
            pair.id for pair in PairFile(Source(corpus_file("multinli", split))) if pair.label >= 0
        ]
        for split in ("dev_matched", "dev_mismatched")
    }
    groups, _ = phenomena.tagged_rows(DATA / "multinli/annotations", ids, all_tags=False)
    assert [sum(map(len, groups[split].values())) for split in ids] == [182, 157]


def test_a_published_score_stands_only_beside_its_split(runs, tmp_path):
    run = shutil.copytree(runs / "gru-single/seed-0", tmp_path / "run")
    results = json.loads((run / "results.json").read_text())
    line = gzip.decompress((run / "predictions/odd.jsonl.gz").read_bytes()).splitlines(True)[0]
    for name, count in (("snli_1.0_test", 9824), ("my_test", 9823), ("snli_1.0_dev", 9842)):
        (run / f"predictions/{name}.jsonl.gz").write_bytes(gzip.compress(line * count))
        results["scores"][name] = results["scores"]["odd"] | {"pairs": count}
    (run / "results.json").write_text(json.dumps(results))
    assert diin("report", run, "--out", tmp_path).status == 0
    published = {
        row["Data"]: row["Published"] for row in table(tmp_path, "scores") if row["Published"]
    }
    assert published == {"snli_1.0_test": "77.12"}


def test_text_stays_text_in_files_and_plots(report):
    assert (MARKUP, f"'{FORMULA}") in {
        (r["Premise"], r["Hypothesis"]) for r in table(report, "mistakes")
    }
    assert r"&lt;b&gt;\$5 &amp; \$6&lt;/b&gt;" in (report / "report.md").read_text()
    figure = figures.confusion({"": np.eye(2)}, [MARKUP, FORMULA], "")
    assert figure.axes[0].get_yticklabels()[0].get_text() == r"<b>\$5 & \$6</b>"


def test_the_page_in_a_browser(report, chromium, tmp_path):
    alone = shutil.copy(report / "report.html", tmp_path)
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=chromium).new_page()
        requests = []
        page.on("request", lambda request: requests.append(request.url))
        page.goto(f"file://{alone}")
        assert [url for url in requests if not url.startswith("data:")] == [f"file://{alone}"]
        widths = page.eval_on_selector_all("img", "all => all.map(image => image.naturalWidth)")
        assert len(widths) == len(list(report.glob("*.png"))) > 5
        assert all(widths)
        assert MARKUP in page.inner_text("#mistakes")
        assert page.locator("b").count() == 0
        assert f"{float(score(report, 'gru-double')['Accuracy']):.2f}" in page.inner_text("#scores")
        assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")


def test_a_study_goes_on_past_a_failure_and_after_an_interruption(toy, tmp_path):
    words = ["study", "sum-snli", "--seeds", "0,1", "2", *toy.files, "--run-dir", tmp_path]
    words += ["--steps", 90, "--set", *narrow("sum-snli"), "patience_epochs=99"]

    def unfinished():
        lines = diin(*words, "--print-commands").out.splitlines()
        return [shlex.split(line)[-1][-1] for line in lines]

    assert unfinished() == ["0", "1", "2"]
    toy.train("sum-snli", tmp_path / "sum-snli/seed-0", 90, patience_epochs=99)
    toy.train("sum-snli", tmp_path / "sum-snli/seed-2", 1, seed=2)  # other settings
    assert unfinished() == ["1", "2"]

    process = start(*words)
    next(line for line in process.stderr if line.startswith("step 6,"))
    process.kill()
    # The pipes close only when the study's child has ended too.
    assert "stopped and saved" in finish(process).err
    assert unfinished() == ["1", "2"]

    result = finish(fork(*words))
    assert result.status == 1
    assert "Resuming" in result.err
    assert "seed-2 failed" in result.err
    assert table(tmp_path / "report-sum-snli", "scores")[0]["Seeds"] == "2"
    assert "seed-2 failed" in (tmp_path / "report-sum-snli/report.html").read_text()


def test_a_study_warns_of_a_row_for_another_corpus_and_of_a_folder_that_is_taken(
    toy, trained, tmp_path
):
    shutil.copytree(trained("sum-snli"), tmp_path / "sum-snli/seed-0")
    result = diin(
        "study", "sum-snli", "esim", *toy.files, "--run-dir", tmp_path, "--print-commands"
    )
    assert len(result.out.splitlines()) == 2
    assert "is for snli, but not esim" in result.err
    assert result.err.count("holds another run") == 1
