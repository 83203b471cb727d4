"""Finds what would make a run's scores wrong: a mistaken label order, and repeated pairs."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping

import numpy as np

from diin_data.batches import Selection
from diin_data.reading.labels import UNLABELLED
from diin_data.reading.pair_file import PairFile
from diin_data.reading.pairs import Pair
from diin_data.stored_pairs import PREMISE_HASH
from diin_tf.inference.predictor import Predictor
from diin_tf.inference.scores import confusion_matrix

_PAIRS_PER_CLASS = 100


def check_label_orders(files: Iterable[PairFile], open_model: Callable[[], Predictor]) -> None:
    """The model is opened only for a file whose numbers are in an order that nothing states."""
    for file in files:
        labels, sample = file.reading.labels, _sample(file)
        if file.is_order_assumed and set((model := open_model()).labels) == set(labels):
            columns = [model.labels.index(label) for label in labels]
            answers = np.concatenate([block.probabilities for block in model.score(sample)])
            gold = np.array([pair.label for pair in sample])
            said = answers[:, columns].argmax(axis=1)
            file.check_label_order(confusion_matrix(gold, said, len(labels)))


def _sample(file: PairFile) -> list[Pair]:
    """The first pairs of each class, since a file may be sorted by label."""
    classes: defaultdict[int, list[Pair]] = defaultdict(list)
    full = 0
    for pair in file:
        if pair.label != UNLABELLED and len(pairs := classes[pair.label]) < _PAIRS_PER_CLASS:
            pairs.append(pair)
            full += len(pairs) == _PAIRS_PER_CLASS
        if full == len(file.reading.labels) or (full and not file.is_order_assumed):
            break
    return [pair for pairs in classes.values() for pair in pairs]


def count_in_training(
    scored: Mapping[str, Selection], trained: Iterable[Selection]
) -> dict[str, int]:
    """For each dev or test set, its pairs that are trained on, letter case and spacing aside."""
    trained, counts = list(filter(len, trained)), {}
    for name, pairs in scored.items():
        premises = pairs.column(PREMISE_HASH)
        alike = [part[np.isin(part.column(PREMISE_HASH), premises)] for part in trained]
        shared = np.isin(premises, np.concatenate([part.column(PREMISE_HASH) for part in alike]))
        wanted = Counter(_keys(pairs[shared]))
        counts[name] = sum(wanted.pop(key, 0) for part in alike for key in _keys(part))
    return counts


def _keys(pairs: Selection) -> Iterator[int]:
    for block in pairs.blocks():
        for text in block.texts():
            sides = text["premise"], text["hypothesis"]
            yield hash(tuple(" ".join(side.casefold().split()) for side in sides))
