"""Turns the values of a label column into classes, and says when their meaning is in doubt."""

from collections.abc import Sequence

from preprocessing.errors import InputError
from preprocessing.reading.labels import (
    NOT_ENTAILED,
    UNLABELLED,
    LabelNames,
    are_nli,
    are_two_way,
    normalised,
    usual_name,
)
from preprocessing.reading.options import OptionNames, Reading

_TWO_WAY_ORDER = ("not_entailment", "entailment")


class LabelReader:
    """A name wins over a number. Numbers follow the user's order, the file's, or the labels'."""

    def __init__(self, reading: Reading, options: OptionNames) -> None:
        self._reading, self._options = reading, options
        self._names = LabelNames(reading.labels, reading.label_map, reading.two_way)
        self._stored: Sequence[str] = ()
        self._read: dict[str, int] = {}  # the class of each spelling that occurred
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

    def use_stored_order(self, names: Sequence[str]) -> None:
        """Takes the class names that Hugging Face stores for a column of numbers."""
        classes = [self._names.find(name) for name in names]
        are_placeholders = all(
            name.casefold() in (f"{number}", f"label_{number}") for number, name in enumerate(names)
        )
        renamed_by_user = None in classes and not are_nli(self._reading.labels)
        if are_placeholders or renamed_by_user or self._reading.numeric_order:
            return
        self.order = self._stored = names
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
        return self._read[text]

    def describe_order(self) -> str:
        given = "the order of the labels" if self._options.python else "the order of --labels"
        origin = "as stored with the data" if self._stored else given
        return f"{', '.join(f'{n} = {name}' for n, name in enumerate(self.order))} ({origin})"

    def refusal(self, text: str) -> str:
        """Why a value is no label, and which option mends that."""
        labels, options = self._reading.labels, self._options
        is_stored = self._stored and self.is_number(text)
        name = (self._stored[int(normalised(text))] if is_stored else text).strip()[:80]
        if usual_name(name) == "not_entailment" and are_nli(labels):
            order = self._stored or _TWO_WAY_ORDER
            return (
                f"the label {name!r} is two-way, and cannot train a model of {', '.join(labels)};"
                f" train a two-way model with {options.labels(order)}"
            )
        own_task = options.labels(self._stored or ["A", "B"])
        return (
            f"the label {name!r} is none of {', '.join(labels)}; give its class with"
            f" {options.label_map(name, 'CLASS')}, or another task's labels with {own_task}"
        )

    def doubt(self) -> str | None:
        """After a full pass: a warning if the numbers may be those of a two-way set."""
        reading = self._reading
        used = [text for text, label in self._read.items() if label != UNLABELLED]
        if reading.numeric_order or self._stored or not are_nli(reading.labels) or not used:
            return None
        if not all(self.is_number(text) and normalised(text) in ("0", "1") for text in used):
            return None
        return (
            f"no label but 0 and 1 occurs, and they are read as {self.order[0]} and"
            f" {self.order[1]}. In two-way sets they mean not_entailment and entailment (WNLI,"
            f" PAWS) or the reverse (RTE, QNLI); if so, say it with"
            f" {self._options.labels(_TWO_WAY_ORDER)}, in the order of 0 and 1"
        )
