"""Several models as one, by the mean of their probabilities."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

import numpy as np

from diin_data.featurisers import Arrays
from diin_data.reading.pairs import Pair, Sentence
from diin_tf.checking.relevance import WordStatistics
from diin_tf.errors import UserError
from diin_tf.inference.backend import Backend, GraphInputs
from diin_tf.inference.calibration import logits_of
from diin_tf.inference.predictor import Predictor


def ensemble_of(members: Sequence[Predictor]) -> Predictor:
    """The first member chooses the evidence, counts the tokens and orders the labels."""
    first = members[0]
    if any(set(member.labels) != set(first.labels) for member in members):
        found = " and ".join(",".join(member.labels) for member in members)
        raise UserError(f"the runs of an ensemble need the same labels, not {found}")
    return replace(
        first,
        name=",".join(member.name for member in members),
        featuriser=_Featurisers(members),
        backend=_Mean(members),
        reads_context=all(member.reads_context for member in members),
        temperature=1.0,
        threshold=float(np.mean([member.threshold for member in members])),
        is_labelled_by_user=any(member.is_labelled_by_user for member in members),
    )


class _Featurisers:
    """Gives the first member's arrays, and each member's under `<index>/<name>`."""

    def __init__(self, members: Sequence[Predictor]) -> None:
        self._each = [member.featuriser for member in members]
        self.length = min(featuriser.length for featuriser in self._each)
        self.clean_text = any(featuriser.clean_text for featuriser in self._each)

    def __call__(self, pairs: Sequence[Pair]) -> Arrays:
        each = [featurise(pairs) for featurise in self._each]
        own = {f"{i}/{name}": x for i, arrays in enumerate(each) for name, x in arrays.items()}
        return each[0] | own | {"cropped": np.any([arrays["cropped"] for arrays in each], axis=0)}

    def count_tokens(self, sentence: Sentence) -> int:
        return self._each[0].count_tokens(sentence)

    def max_premise_tokens(self, hypothesis: Sentence) -> int:
        return self._each[0].max_premise_tokens(hypothesis)

    def is_mostly_unknown(self, pair: Pair) -> bool:
        return any(f.is_mostly_unknown(pair) for f in self._each if f.clean_text == self.clean_text)

    def fingerprint(self) -> None:
        return None  # the members' digests hold it


class _Mean(Backend):
    kind = "an ensemble"

    def __init__(self, members: Sequence[Predictor]) -> None:
        self.members, self._first = members, members[0].backend
        self.block_size = self._first.block_size
        self.overlaps_featurising = all(m.backend.overlaps_featurising for m in members)

    def logits(self, pairs: Sequence[Pair], features: Arrays) -> np.ndarray:
        each = []
        for index, member in enumerate(self.members):
            start = f"{index}/"
            own = {n.removeprefix(start): x for n, x in features.items() if n.startswith(start)}
            order = [member.labels.index(label) for label in self.members[0].labels]
            each.append(member.probabilities(pairs, own)[:, order])
        return logits_of(np.mean(each, axis=0))

    def weight_bytes(self) -> Iterable[bytes]:
        return (member.digest.encode() for member in self.members)

    def word_statistics(self, words: Sequence[str]) -> WordStatistics:
        return self._first.word_statistics(words)

    def tensorflow_inputs(self, purpose: str) -> GraphInputs:
        if purpose == "request":  # it has no export to send one to
            raise self.refusal(purpose)
        return self._first.tensorflow_inputs(purpose)
