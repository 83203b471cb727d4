"""What an export or the cache must not give away of the pairs that it was trained on."""

import json

import numpy as np
import pytest

import diin_tf
from diin_data.reading.formats.memory import as_source
from diin_data.vocabulary import Vocabulary
from diin_tf.experiments import find
from diin_tf.training.data import prepare
from diin_tf.training.job import Job
from tests.helpers import diin, probabilities, read_jsonl, write_jsonl

PRIVATE = ["Onceworth", "Twiceworth", "Oneremise", "Repeatson", "Devonly", "Testonly", "李"]


def naming(name, count):
    return [(f"{name} has {n} hats", "The baker is reading", n % 3) for n in range(count)]


@pytest.fixture(scope="module")
def pairs(toy):
    train = [(x["premise"], x["hypothesis"], x["label"]) for x in read_jsonl(toy.train_file)]
    train += naming("Onceworth Onceworth Onceworth 李", 1) + naming("Twiceworth", 2)
    train += [("Oneremise sings", f"The baker has {n} hats", n % 3) for n in range(5)]
    train += naming("Repeatson", 1) * 4 + naming("Commonword", 3)
    return {"train": train, "dev": naming("Devonly", 9), "test": naming("Testonly", 9)}


@pytest.mark.slow
def test_an_export_holds_no_rare_word_and_no_path(pairs, toy, tmp_path):
    folder = tmp_path / "secret-folder"
    settings = {"steps": 1, "hidden_width": 4, "chars": True, "length": 12, "devices": "CPU:0"}
    options = {"vectors": toy.vectors, "run_dir": folder / "parent", "settings": settings}
    parent = diin_tf.train("sum-snli", train=toy.train_file, **options)
    model = diin_tf.train(
        init_from=parent, **pairs, run_dir=folder / "run", settings={"steps": 2, "devices": "CPU:0"}
    )
    model.export(export := folder / "export")

    content = b"".join(path.read_bytes() for path in export.rglob("*") if path.is_file())
    vocabulary = json.loads((export / "assets.extra/vocabulary.json").read_text())
    assert b"Commonword" in content and "李" not in vocabulary["characters"]
    for text in (*PRIVATE[:-1], "secret-folder", str(toy.vectors.parent)):
        assert text.encode() not in content, text
    everything = [pair[:2] for rows in pairs.values() for pair in rows]
    ours, served = (probabilities(m.predict(everything)) for m in (model, diin_tf.load(export)))
    np.testing.assert_allclose(served, ours, atol=1e-5)


def prepared(name, changes, **given):
    job = Job(find(name), changes, {role: [as_source(x, role)] for role, x in given.items()})
    return prepare(job, job.files(), Vocabulary())


def test_held_out_pairs_count_as_dev_pairs():
    train = [pair for n in range(60) for pair in naming(f"Name{n}x", 3)]
    data = prepared("sum-snli", {"vectors": "none", "holdout": 0.3}, train=train)
    names = [text["premise"].split()[0] for text in data.epochs.train.texts()]
    whole = {name for name in names if names.count(name) == 3}
    assert 0 < len(whole) < 60
    assert {word for word in data.featuriser.vocabulary.words if "Name" in word} == whole


def test_public_words_stay(pairs, tmp_path):
    (vectors := tmp_path / "vectors.txt").write_text("the 1 2\nOnceworth 3 4\nDevonly 5 6\n")
    data = prepared("sum-snli", {"extra_words": 0}, vectors=vectors, **pairs)
    assert set(PRIVATE).intersection(data.featuriser.vocabulary.words) == {"Onceworth", "Devonly"}


def test_an_official_corpus_keeps_every_word(pairs, tmp_path):
    for split, rows in pairs.items():
        lines = (json.dumps({"sentence1": p, "sentence2": h, "gold_label": x}) for p, h, x in rows)
        (tmp_path / f"snli_1.0_{split}.jsonl").write_text("\n".join(lines))
    job = Job(find("sum-snli"), {"vectors": "none"}, data_dir=tmp_path)
    assert set(PRIVATE) <= set(prepare(job, job.files(), Vocabulary()).featuriser.vocabulary.words)


@pytest.mark.parametrize("role", ["train", "dev", "test", "mix"])
def test_no_other_account_can_read_a_users_sentences_in_the_data_folder(role, tmp_path):
    def holders():
        files = (path for path in data.rglob("*") if path.is_file())
        return {path.parent for path in files if b"Secretname" in path.read_bytes()}

    (data := tmp_path / "data").mkdir()
    rows = [{"premise": p, "hypothesis": h, "label": x} for p, h, x in naming("Public", 30)]
    for split in ("train", "dev", "test"):
        write_jsonl(data / f"snli_1.0_{split}.jsonl", rows)
    words = ["prepare", "sum-snli", "--vectors", "none", "--data-dir", data]
    assert diin(*words).out.strip() == str(data / "cache")
    shared = set((data / "cache").iterdir())

    rows = [{"premise": p, "hypothesis": h, "label": x} for p, h, x in naming("Secretname", 30)]
    words += [f"--{role}", write_jsonl(tmp_path / "own.jsonl", rows)]
    assert diin(*words).status == 0
    (folder,) = holders()
    assert folder.stat().st_mode & 0o777 == 0o700
    assert set((data / "cache").iterdir()) == shared

    folder.chmod(0o755)  # as `chmod -R` leaves it, when the data folder is shared
    assert diin(*words).status == 0
    assert folder.stat().st_mode & 0o777 == 0o700
