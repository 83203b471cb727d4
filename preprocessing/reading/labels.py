"""Label names, and the ways in which files spell them."""

from collections.abc import Sequence

from preprocessing.errors import InputError

NLI_LABELS = ("entailment", "neutral", "contradiction")
UNLABELLED = -1
NOT_ENTAILED = -2  # neutral or contradiction, in a two-way set

_NO_LABEL = ("", "-", "-1", "-1.0", "hidden")
_OTHER_NAMES = {
    "entailment": ("e",),
    "neutral": ("n",),
    "contradiction": ("c", "contradictory"),
}


def checked_labels(labels: Sequence[str]) -> tuple[str, ...]:
    names = tuple(label.strip() for label in labels)
    if len(names) < 2 or not all(names) or len({name.casefold() for name in names}) < len(names):
        raise InputError("labels are two or more different names, joined by commas")
    return names


class LabelSpellings:
    """Finds the class that a file's label stands for. A name wins over a number."""

    def __init__(self, labels: Sequence[str], numeric_order: Sequence[str] | None = None) -> None:
        self.labels = labels
        self.numeric_order = numeric_order or labels
        classes = {label.casefold(): index for index, label in enumerate(labels)}
        if sorted(label.casefold() for label in self.numeric_order) != sorted(classes):
            raise InputError(
                f"--labels {','.join(self.numeric_order)} is not an order of the model's labels,"
                f" which are {','.join(labels)}"
            )
        self._names = (
            dict.fromkeys(_NO_LABEL, UNLABELLED)
            | {other: classes[name] for name in classes for other in _OTHER_NAMES.get(name, ())}
            | {f"{name}.0": index for name, index in classes.items() if name.lstrip("-").isdigit()}
            | classes
        )
        # Where the names are numbers themselves, no other number is a label.
        named_by_numbers = any(name.lstrip("-").isdigit() for name in classes)
        self._numbers = {
            spelling: classes[label.casefold()]
            for number, label in enumerate(() if named_by_numbers else self.numeric_order)
            for spelling in (f"{number}", f"{number}.0", f"{number},0")
        }

    def find(self, text: str) -> int | None:
        key = text.strip().casefold()
        return self._names.get(key, self._numbers.get(key))

    def is_number(self, text: str) -> bool:
        return text.strip() in self._numbers
