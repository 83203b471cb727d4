"""From files to batches: the cache, the vocabulary, and which pairs are trained on."""

import errno
import os
import resource
from collections import Counter, defaultdict
from pathlib import Path

import h5py
import numpy as np
import pytest

from diin_data import files
from diin_data.batches import Selection
from diin_data.featurisers.words import TreebankFeaturiser
from diin_data.reading import sources
from diin_data.synthetic import synthetic_file
from diin_data.vocabulary import Vocabulary
from diin_tf.cli.arguments import parse
from diin_tf.cli.training import job_of
from diin_tf.training import data
from tests.helpers import diin, finish, read_jsonl, start, write_jsonl


def prepared(*words):
    job = job_of(parse(["prepare", *map(str, words)]))
    return data.prepare(job, job.files(), Vocabulary())


def premises(selection):
    return [text["premise"] for text in selection.texts()]


def rows(count, premise="p{}"):
    return [
        {"premise": premise.format(i), "hypothesis": f"h{i}", "label": "enc"[i % 3]}
        for i in range(count)
    ]


def test_a_warm_cache_is_not_rebuilt_and_a_damaged_one_is(toy, tmp_path):
    words = ["prepare", "demo", *toy.files, "--data-dir", tmp_path]
    stored = [path for path in Path(diin(*words).out.strip()).iterdir() if path.suffix != ".lock"]
    assert stored and all(path.is_relative_to(tmp_path) for path in stored)
    before = {path: (path.stat().st_mtime_ns, path.stat().st_size) for path in stored}
    diin(*words)
    assert {path: (path.stat().st_mtime_ns, path.stat().st_size) for path in stored} == before

    for path in stored:
        os.truncate(path, before[path][1] // 2)
    assert diin(*words).status == 0
    assert all(path.stat().st_size == size for path, (_, size) in before.items())


def test_a_changed_file_or_setting_gets_no_stale_cache(tmp_path):
    train = write_jsonl(tmp_path / "train.jsonl", rows(4, "cat {}"))
    vectors = tmp_path / "vectors.txt"
    vectors.write_text("cat 1.0 2.0\n")
    words = ["demo", "--train", train, "--dev", train, "--vectors", vectors]
    assert prepared(*words).epochs.train.column("label").tolist() == [0, 1, 2, 0]

    times = train.stat().st_atime_ns, train.stat().st_mtime_ns
    train.write_text(train.read_text().replace('"label": "e"', '"label": "c"'))
    os.utime(train, ns=times)
    assert prepared(*words).epochs.train.column("label").tolist() == [2, 1, 2, 2]
    vectors.write_text("cat 3.0 2.0\n")
    changed = prepared(*words, "--set", "length=5")
    assert changed.epochs.train.column("label").tolist() == [2, 1, 2, 2]
    assert changed.epochs.train.read()["premise_words"].shape == (4, 5)
    assert changed.vectors.matrix.tolist() == [[3, 2]]


def test_two_processes_share_one_cache(tmp_path):
    both = [start("prepare", "demo", "--data-dir", tmp_path) for _ in range(2)]
    assert [finish(process).status for process in both] == [0, 0]
    assert len(list(tmp_path.glob("cache/pairs-*.h5"))) == 3
    assert not list(tmp_path.rglob("*partial*"))


def test_characters_are_cached_as_compressed_matrices(toy):
    table = prepared("diin-chars", *toy.files).epochs.train.files[0]
    with h5py.File(table.path, locking=False) as file:
        matrices = file["arrays/premise_one_hot"]
        assert (matrices.shape, matrices.dtype) == ((90, 278, 53), np.uint8)
        assert matrices.compression
        assert matrices[0, :4].argmax(axis=1).tolist() == [19, 7, 4, 0]  # "The "
        assert matrices[0, :4].sum(axis=1).tolist() == [1, 1, 1, 0]


def test_the_vocabulary(tmp_path):
    train = write_jsonl(tmp_path / "train.jsonl", rows(3, "cat common {}") + rows(1, "rare"))
    dev = write_jsonl(tmp_path / "dev.jsonl", rows(1, "dog"))
    (tmp_path / "v.txt").write_text("first 1 1\nsecond 2 2\ndog 3 3\ncat 4 4\n")
    words = ["demo", "--train", train, "--dev", dev, "--vectors", tmp_path / "v.txt"]
    vocabulary = prepared(*words, "--set", "extra_words=1").featuriser.vocabulary
    assert vocabulary.words == ("first", "dog", "cat", "common")
    assert "d" not in vocabulary.characters
    assert "coverage is low" in diin("prepare", *words).err


def test_a_holdout_keeps_premises_together_and_limits_nest(tmp_path):
    train = write_jsonl(tmp_path / "train.jsonl", rows(100) * 3)
    words = ["demo", "--train", train, "--vectors", "none"]
    whole = prepared(*words)
    held = premises(whole.dev["held-out"])
    assert len(held) == 30
    assert not set(held) & set(premises(whole.epochs.train))
    assert "30 training pairs are held out" in diin("prepare", *words).err

    small, large, other = (
        prepared(*words, "--limit", limit, "--seed", seed)
        for limit, seed in ((20, 0), (90, 0), (20, 1))
    )
    assert len(small.epochs.train) == 20
    assert set(small.epochs.train.rows) < set(large.epochs.train.rows)
    assert set(small.epochs.train.rows) != set(other.epochs.train.rows)
    assert premises(other.dev["held-out"]) == held


@pytest.mark.parametrize(
    ("limit", "has_dev", "changes"),
    [(12, True, ()), (1, False, ()), (12, False, ("drop_cropped=true", "sort_batches=2"))],
)
def test_a_limit_featurises_only_its_pairs_and_trains_as_on_a_full_cache(
    limit, has_dev, changes, toy, tmp_path
):
    long = write_jsonl(tmp_path / "long.jsonl", rows(20, "{} " + "very " * 20) + rows(30))
    words = ["demo", "--train", toy.train_file, long, "--vectors", "none", "--data-dir", tmp_path]
    words += ["--dev", toy.dev_file] * has_dev + ["--set", "batch_size=4", *changes]
    few = prepared(*words, "--limit", limit)
    prepared(*words)
    full = prepared(*words, "--limit", limit)
    held = 0 if has_dev else len(few.dev["held-out"])
    assert sum(map(len, few.epochs.train.files)) <= limit + held + 2
    assert sum(map(len, full.epochs.train.files)) == few.corpus_pairs == 140

    def read(parts):
        batches = [Selection(parts.epochs.train.files, parts.epochs.batch(i)) for i in range(6)]
        return [(pairs.texts(), pairs.read()) for pairs in (*batches, *parts.dev.values())]

    np.testing.assert_equal(read(few), read(full))


def test_each_epoch_has_every_pair_and_a_fresh_mix(tmp_path):
    train = write_jsonl(tmp_path / "train.jsonl", rows(25))
    mix = write_jsonl(tmp_path / "mix.jsonl", rows(100, "other{}"))
    words = ["--train", train, "--dev", train, "--mix", mix, "--vectors", "none"]
    epochs = prepared("demo", *words, "--set", "batch_size=8").epochs
    batches = [epochs.batch(step) for step in range(10)]
    first, second = (Counter(np.concatenate(batches[at : at + 5]).tolist()) for at in (0, 5))
    assert epochs.steps == 5
    for epoch in (first, second):
        assert set(range(25)) < set(epoch)
        assert len(epoch) == epoch.total() == 25 + 15
    assert first != second
    plain = prepared("demo", "--train", train, "--dev", train, "--vectors", "none").epochs
    assert sorted(plain.batch(0)) == sorted(plain.batch(1)) == list(range(25))
    assert plain.batch(0).tolist() != plain.batch(1).tolist()

    (share,) = next(iter(epochs.dataset(7, lambda rows: [rows])))
    expected = [row % 3 if row < 25 else (row - 25) % 3 for row in sorted(batches[7])]
    assert share["label"].numpy().tolist() == expected


def test_dropping_pairs_with_unknown_words(toy, tmp_path):
    known = read_jsonl(toy.train_file)[:6]
    train = write_jsonl(tmp_path / "train.jsonl", known + rows(2))
    words = ["gru-single", "--dev", toy.dev_file, "--vectors", toy.vectors, "--train", train]
    assert len(prepared(*words).epochs.train) == 6
    assert "warning: drop_unknown drops 2 of 8" in diin("prepare", *words).err
    write_jsonl(train, rows(2))
    assert "drop_unknown=false" in diin("prepare", *words).refusal()


def test_the_demos_labels_cannot_be_told_from_one_sentence(data_dir):
    train, dev, test = (
        read_jsonl(synthetic_file(s, data_dir).path) for s in ("train", "dev", "test")
    )
    seen = {(row["premise"], row["hypothesis"]) for row in train}
    assert not any((row["premise"], row["hypothesis"]) in seen for row in dev + test)
    for side in ("premise", "hypothesis"):
        votes = defaultdict(Counter)
        for row in train:
            votes[row[side]][row["label"]] += 1
        guesses = [
            votes[row[side]].most_common(1)[0][0] == row["label"]
            for row in dev + test
            if votes[row[side]]
        ]
        assert np.mean(guesses) == pytest.approx(1 / 3, abs=0.06)


def test_each_thing_that_decides_the_arrays_is_in_the_caches_key(tmp_path, monkeypatch):
    parse = "(S (NN one) (NN two))"
    both = [
        row | {"premise_parse": parse, "other": "a b c", "part": i % 2}
        for i, row in enumerate(rows(6))
    ]
    train = write_jsonl(tmp_path / "train.jsonl", both)
    (tmp_path / "v.txt").write_text("h0 1.0 2.0\n")
    words = ["demo", "--train", train, "--dev", train, "--vectors", "none"]

    def first(name, *more):
        return prepared(*words, *more).epochs.train.read()[name][0].tolist()

    assert first("premise_length") == 2
    assert first("premise_length", "--ignore-parses") == 1
    assert first("premise_length", "--premise-column", "other") == 3
    assert first("label", "--label-map", "e=neutral") == 1
    assert first("label", "--where", "part=1") == 1
    assert first("hypothesis_words", "--vectors", tmp_path / "v.txt") != first("hypothesis_words")
    monkeypatch.setattr(TreebankFeaturiser, "tokens", lambda *_: ("x",) * 5)
    assert first("premise_length") == 2
    monkeypatch.setattr(TreebankFeaturiser, "version", 99)
    assert first("premise_length") == 5


def test_a_complete_cache_is_read_without_writing(toy, tmp_path, monkeypatch):
    words = ["prepare", "demo", *toy.files, "--data-dir", tmp_path]
    assert diin(*words).status == 0

    def read_only(*_):
        raise OSError(errno.EROFS, os.strerror(errno.EROFS))

    monkeypatch.setattr(files, "FileLock", read_only)
    monkeypatch.setattr(
        sources, "_SMALLEST_CACHED_DIGEST", 1
    )  # a large file's digest is cached too
    assert diin(*words).status == 0
    assert "Read-only file system" in diin(*words, "--set", "length=9").refusal()


def test_a_disk_that_fills_while_the_cache_is_written(tmp_path):
    train = write_jsonl(tmp_path / "train.jsonl", rows(3000))
    words = ["prepare", "demo", "--train", train, "--vectors", "none", "--data-dir", tmp_path]

    def limit_file_size():
        resource.setrlimit(resource.RLIMIT_FSIZE, (200_000, 200_000))

    result = finish(start(*words, preexec_fn=limit_file_size))
    assert "cannot write the cache" in result.refusal()
    assert "Traceback" not in result.err
    assert not list(tmp_path.rglob("*partial*"))
    assert diin(*words).status == 0


def test_warnings_about_the_training_pairs_come_from_the_cache_too(tmp_path):
    two = [
        row | {"label": "en"[i % 2], "split": ("train", "dev")[i % 2]}
        for i, row in enumerate(rows(20))
    ]
    file = write_jsonl(tmp_path / "all.jsonl", two)
    (titled := tmp_path / "titled.tsv").write_text("Mine\n" + "".join(f"{i}\th\te\n" for i in "ab"))
    places = ["--premise-column", 1, "--hypothesis-column", 2, "--label-column", 3]
    words = ["prepare", "demo", "--train", titled, "--vectors", "none", *places]
    for _ in range(2):
        warnings = [line for line in diin(*words).err.splitlines() if line.startswith("warning")]
        causes = ["skipped as a title", "no training pair", "--init-from"]
        assert [sum(cause in line for line in warnings) for cause in causes] == [1, 1, 1]

    words = ["prepare", "demo", "--train", file, "--vectors", "none"]
    parts = prepared(
        *words[1:], "--where", "split=train", "--dev", file, "--dev-where", "split=dev"
    )
    assert set(parts.epochs.train.column("label")) == {0}
    assert set(parts.dev["all"].column("label")) == {1}
