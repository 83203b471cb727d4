"""Turns the values of a label column into classes, and says when their meaning is in doubt."""

from collections import Counter
from collections.abc import Sequence
from itertools import permutations

import numpy as np

from diin_data.errors import InputError
from diin_data.reading.labels import (
    NOT_ENTAILED,
    NUMBERED_TWO_WAY,
    UNLABELLED,
    LabelNames,
    are_nli,
    are_two_way,
    normalised,
    usual_name,
)
from diin_data.reading.options import OptionNames, Reading

_AS_COMMON = 0.75  # of the rarest class's count: classes of one size differ so much by chance
_MOST_CLASSES = 7  # every order is tried
# An order's fit is the sum of the classes' recalls, which is 1 by chance.
_CLEAR_LEAD = 0.7
_GOOD, _FAIR = 0.4, 0.25  # shares of the way from chance to a perfect fit
_FAIR_RECALL, _LOW_RECALL = 0.25, 0.15
_SIGMAS = 3


class LabelReader:
    """A name wins over a number. Numbers follow the user's order, the file's, or the labels'."""

    def __init__(self, reading: Reading, options: OptionNames) -> None:
        self._reading, self._options = reading, options
        self._names = LabelNames(reading.labels, reading.label_map, reading.two_way)
        self._stored: Sequence[str] = ()
        self._origin = "as given" if reading.numeric_order else "assumed"
        self._read: dict[str, int] = {}  # the class of each spelling that occurred
        self.counts: Counter[str] = Counter()  # of each spelling, in this pass
        self.order: Sequence[str] = reading.numeric_order or reading.labels
        self.is_two_way = reading.two_way and are_nli(reading.labels) and are_two_way(self.order)
        classes = [self._names.class_named(name) for name in self.order]
        every_class = set(range(len(reading.labels)))
        if not self.is_two_way and (len(classes), set(classes)) != (len(every_class), every_class):
            raise InputError(
                f"{options.labels(self.order)} is not an order of the model's labels,"
                f" which are {','.join(reading.labels)}"
            )
        # Where the names are numbers themselves, no other number is a label.
        if any(label.lstrip("-").isdigit() for label in reading.labels):
            classes = []
        self._numbers = {str(number): index for number, index in enumerate(classes)}

    @property
    def is_order_assumed(self) -> bool:
        return not (self._reading.numeric_order or self._stored or self._reading.trusts_numbers)

    @property
    def has_read_numbers(self) -> bool:
        return any(map(self.is_number, self._read))

    def use_stored_order(self, names: Sequence[str], origin: str) -> None:
        """Takes the class names that the data gives for a column of numbers."""
        classes = [self._names.find(name) for name in names]
        are_placeholders = all(
            name.casefold() in (f"{number}", f"label_{number}") for number, name in enumerate(names)
        )
        renamed_by_user = None in classes and not are_nli(self._reading.labels)
        if are_placeholders or renamed_by_user or self._reading.numeric_order:
            return
        self.order = self._stored = names
        self._origin = origin
        self._numbers = {str(number): index for number, index in enumerate(classes)}
        self.is_two_way |= NOT_ENTAILED in classes

    def find(self, text: str) -> int | None:
        by_name = self._names.find(text)
        return self._numbers.get(normalised(text)) if by_name is None else by_name

    def is_label(self, text: str) -> bool:
        return self.find(text) not in (None, UNLABELLED)

    def is_name(self, text: str) -> bool:
        return self._names.find(text) not in (None, UNLABELLED)

    def is_number(self, text: str) -> bool:
        return self._names.find(text) is None and normalised(text) in self._numbers

    def read(self, text: str) -> int | None:
        """As `find`, and notes which spellings occur."""
        if text not in self._read:
            if (label := self.find(text)) is None:
                return None
            self._read[text] = label
            self.is_two_way |= label == NOT_ENTAILED
        self.counts[text] += 1
        return self._read[text]

    def describe_order(self) -> str:
        numbered = ", ".join(f"{number} = {name}" for number, name in enumerate(self.order))
        other = f"; {'labels=' if self._options.python else '--labels'} gives another order"
        return f"{numbered} ({self._origin}{other * self.is_order_assumed})"

    def refusal(self, text: str) -> str:
        """Why a value is no label, and which option mends that."""
        labels, options = self._reading.labels, self._options
        is_stored = self._stored and self.is_number(text)
        name = (self._stored[int(normalised(text))] if is_stored else text).strip()[:80]
        if usual_name(name) == "not_entailment" and are_nli(labels):
            order = self._stored or NUMBERED_TWO_WAY
            return (
                f"the label {name!r} is two-way, and cannot train a model of {', '.join(labels)};"
                f" train a two-way model with {options.labels(order)}"
            )
        if normalised(name) == "n" and are_nli(labels):
            return (
                "beside a yes, the label 'n' is no, not neutral; give its class with"
                f" {options.label_map({name: 'CLASS'})}, or train a two-way model with"
                f" {options.labels(NUMBERED_TWO_WAY)}"
            )
        own_task = options.labels(self._stored or ["A", "B"])
        return (
            f"the label {name!r} is none of {', '.join(labels)}; give its class with"
            f" {options.label_map({name: 'CLASS'})}, or another task's labels with {own_task}"
        )

    def doubt(self) -> str | None:
        """After a full pass: why the numbers cannot be read, if they may mean two things."""
        reading, options = self._reading, self._options
        counts: Counter[str] = Counter()
        for text, count in self.counts.items():
            if self._read[text] != UNLABELLED or normalised(text) == "-1":
                counts[normalised(text)] += count
        dropped = counts.pop("-1", 0)
        if reading.trusts_numbers or not counts or not counts.keys() <= {"0", "1"}:
            return None
        is_explained = (
            "-1" in (*map(normalised, reading.label_map), *reading.labels) or self._stored
        )
        if not is_explained and dropped >= max(2, _AS_COMMON * min(counts.values())):
            example = {"1": "entailment", "0": "neutral", "-1": "contradiction"}
            return (
                f"the label -1 is as common as {' or '.join(sorted(counts))}, so it may be a class."
                f" Give each number's class, as in {options.label_map(example)}; or, if -1 means"
                f" unlabelled, give {options.label_map({'-1': '-'})} with"
                f" {options.labels(reading.numeric_order or NUMBERED_TWO_WAY)}"
            )
        if counts.keys() == {"0"} and counts.total() < len(reading.labels):
            return None  # a sample too small to show every class
        if self.is_order_assumed and self.has_read_numbers and are_nli(reading.labels):
            return (
                "no label but 0 and 1 occurs, and nothing says what they mean. Name them in that"
                f" order: {options.labels(NUMBERED_TWO_WAY)} if 1 is entailed (WNLI, PAWS),"
                f" {options.labels(NUMBERED_TWO_WAY[::-1])} if 0 is (RTE, QNLI), or"
                f" {options.labels(reading.labels)} if there are three classes"
            )
        return None

    def doubt_of_order(self, confusion: np.ndarray) -> str | None:
        if (better := better_order(confusion)) is None:
            return None
        labels, options = self._reading.labels, self._options
        order = [labels[index] for index in better]
        now, then = (confusion[range(len(labels)), o].sum() for o in (range(len(labels)), better))
        return (
            f"its numeric labels seem to be in another order: the model agrees with"
            f" {then / confusion.sum():.0%} of them as {', '.join(order)}, and with"
            f" {now / confusion.sum():.0%} as {', '.join(labels)}. Give {options.labels(order)};"
            f" or {options.labels(labels)}, if the model is just wrong"
        )


def better_order(confusion: np.ndarray) -> tuple[int, ...] | None:
    """For each class as it was read (a row), the class that it seems to be; or None.

    A low score alone shows nothing, since adversarial sets have one. Nor does a fair fit where the
    model is hardly ever right: its mistakes must go to some class.
    """
    classes, support = np.arange(len(confusion)), confusion.sum(axis=1)
    present = support > 0
    if len(classes) > _MOST_CLASSES or present.sum() < 2:
        return None
    recalls = confusion / np.maximum(support, 1)[:, None]
    orders = {tuple(np.compress(present, o)): o for o in permutations(range(len(classes)))}
    fits = {order: recalls[classes, order].sum() for order in orders.values()}
    second, best = sorted(fits, key=fits.__getitem__)[-2:]
    share = (fits[best] - 1) / (present.sum() - 1)
    is_clear = share >= _GOOD and fits[best] - fits[second] >= _CLEAR_LEAD
    is_fair = (
        share >= _FAIR
        and fits[best] - recalls.trace() >= _CLEAR_LEAD
        and recalls[classes, best][present].min() >= _FAIR_RECALL
        and recalls.diagonal()[present].mean() >= _LOW_RECALL
    )
    moved = classes != best
    won, lost = confusion[classes, best][moved].sum(), confusion.diagonal()[moved].sum()
    return best if (is_clear or is_fair) and won - lost > _SIGMAS * np.sqrt(won + lost) else None
