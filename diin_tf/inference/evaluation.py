"""Scores a model on one file, as its pairs stream by."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any

import numpy as np

from diin_data.progress import progress_bar
from diin_data.reading.labels import NOT_ENTAILED, TWO_WAY_LABELS, UNLABELLED
from diin_data.reading.pair_file import PairFile
from diin_data.reading.pairs import Pair
from diin_tf.inference.results import Scored
from diin_tf.inference.scores import Tally

_ALL_KNOWN = True  # the group of the pairs whose words all have vectors; other groups are genres


class Evaluation:
    """Go through `mistakes` to the end; then `summary` is complete.

    Any row may show that a file is two-way, so both readings are counted until it ends.
    """

    def __init__(
        self,
        file: PairFile,
        labels: Sequence[str],
        score: Callable[[Iterable[Pair]], Iterator[Scored]],
        with_known_words: bool,
    ) -> None:
        self.file, self.labels = file, labels
        self._score, self._with_known_words = score, with_known_words
        self._tally, self._two_way_tally = Tally(labels), Tally(TWO_WAY_LABELS)
        self._counts: Counter[str] = Counter()

    def _labelled(self) -> Iterator[Pair]:
        for pair in progress_bar(f"Scoring {self.file.source.name}", self.file):
            if pair.label == UNLABELLED:
                self._counts["skipped"] += 1
            else:
                yield pair

    def mistakes(self) -> Iterator[dict[str, Any]]:
        labels = self.labels
        self.file.splits().check_for_scoring()
        for block in self._score(self._labelled()):
            is_correct = self._count(block)
            for pair, right, result in zip(
                block.pairs, is_correct, block.results(labels), strict=True
            ):
                if not right:
                    gold = TWO_WAY_LABELS[1] if pair.label == NOT_ENTAILED else labels[pair.label]
                    yield {
                        "file": str(self.file.source),
                        **pair.fields(),
                        "gold_label": gold,
                        **result,
                    }
        if not self._counts["pairs"]:
            raise self.file.no_labels_error()
        if self.file.source.is_stream:  # its splits are known only now
            self.file.splits().check_for_scoring()
        if not self.file.is_two_way:
            self.file.check_label_order(self._tally.confusion)

    def _count(self, block: Scored) -> np.ndarray:
        """Returns which answers are right."""
        features, probabilities = block.features, block.probabilities
        self._counts["pairs"] += len(block.pairs)
        for name in ("cropped", "mostly_unknown", "tokens", "unknown_tokens"):
            self._counts[name] += int(features[name].sum())

        def add(tally: Tally, gold: np.ndarray, said: np.ndarray, shares: np.ndarray) -> np.ndarray:
            is_correct = gold == said
            tally.add(gold, said, shares)
            tally.add_groups([pair.genre for pair in block.pairs], is_correct)
            if self._with_known_words:
                known = features["all_known"]
                tally.add_groups([_ALL_KNOWN] * known.sum(), is_correct[known])
            return is_correct

        gold = np.array([pair.label for pair in block.pairs])
        predicted = probabilities.argmax(axis=1)
        entailment = self._tally.positive
        entailed = probabilities[:, entailment]
        is_right_two_way = add(
            self._two_way_tally,
            (gold != entailment).astype(int),
            (predicted != entailment).astype(int),
            np.column_stack([entailed, 1 - entailed]),
        )
        if self.file.is_two_way:
            return is_right_two_way
        return add(self._tally, gold, predicted, probabilities)

    def summary(self) -> dict[str, Any]:
        counts = self._counts
        tally = self._two_way_tally if self.file.is_two_way else self._tally
        groups = tally.groups()
        known_words = groups.pop(_ALL_KNOWN, None)
        summary = {
            "file": str(self.file.source),
            **tally.scores(),
            "skipped": counts["skipped"],
            "cropped": counts["cropped"],
            "mostly_unknown": counts["mostly_unknown"],
            "unknown_token_share": counts["unknown_tokens"] / max(counts["tokens"], 1),
            "genres": {genre: groups[genre] for genre in sorted(groups) if genre},
        }
        if known_words:
            summary["known_words"] = known_words
        return summary
