import numpy as np
import pytest

from diin_data.reading.labels import NOT_ENTAILED, UNLABELLED
from recipes.on_jax import files
from recipes.on_jax.batches import FILLER, Batches, drawn, targets
from recipes.on_jax.files import Part


def part_of(*pairs):
    texts = [text for pair in pairs for text in pair]
    numbers = np.arange(len(texts)).reshape(-1, 2)
    lengths = np.array(list(map(len, texts)))
    return Part(np.concatenate(texts), lengths, numbers, np.zeros(len(pairs), int))


def test_stored_parts_give_back_each_pair_once_in_the_least_length_that_holds_it(tmp_path):
    pairs = [([1, 70_000], [2]), ([3, 4, 5], [6, 7]), ([8], [128_000, 9, 10])]
    part_of(*pairs[:2]).save(tmp_path, "a")
    part = Part.joined([Part.load(tmp_path, "a"), part_of(pairs[2])])
    batches = Batches(part, [6, 4], 2)
    (short, first), (long, second) = batches.cut(np.arange(3))
    assert (short, list(first), long, list(second)) == (4, [0, 2], 6, [1, FILLER])
    inputs = batches.inputs(short, first)
    assert inputs["premise_pieces"].tolist() == [[1, 70_000, 0, 0], [8, 0, 0, 0]]
    assert inputs["hypothesis_pieces"].tolist() == [[2, 0, 0, 0], [128_000, 9, 10, 0]]
    with pytest.raises(ValueError, match="5 pieces, and at most 4"):
        Batches(part, [4], 2)


def test_a_share_repeats_or_samples_its_part():
    counts = np.bincount(drawn([4, 10], [2.5, 0.3], np.random.default_rng(0)), minlength=14)
    assert sorted(counts[:4]) == [2, 2, 3, 3] and sorted(counts[4:]) == [0] * 7 + [1] * 3


def test_a_teacher_shares_a_labelled_pair_and_has_an_unlabelled_one_to_itself():
    labels, logits = np.array([1, NOT_ENTAILED, UNLABELLED]), np.log([[0.5, 0.25, 0.25]] * 3)
    expected = [[0.2, 0.7, 0.1, 0], [0.2, 0.1, 0.1, 0.6], [0.5, 0.25, 0.25, 0]]
    np.testing.assert_allclose(targets(labels, 3, logits, 0.4), expected, atol=1e-6)
    with pytest.raises(ValueError, match="needs a teacher"):
        targets(labels, 3, None, 0.4)


def test_quantised_weights_come_back_from_several_files_within_a_percent(tmp_path, monkeypatch):
    monkeypatch.setattr(files, "_FILE_BYTES", 500)
    random = np.random.default_rng(0)
    weights = {"kernel": random.normal(size=(9, 64)), "bias": random.normal(size=64)}
    files.write_archive(tmp_path / "weights", files.quantised(weights))
    found = files.dequantised(files.read_archive(tmp_path / "weights"))
    assert len(list(tmp_path.iterdir())) > 2
    for name, weight in weights.items():
        assert np.linalg.norm(found[name] - weight) < 0.01 * np.linalg.norm(weight)
