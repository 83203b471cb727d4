"""Label names, and the ways in which files spell them."""

import re
import unicodedata
from collections.abc import Iterable, Mapping, Sequence

from diin_data.errors import InputError
from diin_data.reading.names import plain
from diin_data.reading.options import NLI_LABELS as NLI_LABELS

TWO_WAY_LABELS = ("entailment", "not_entailment")
NUMBERED_TWO_WAY = ("not_entailment", "entailment")  # as most sets of 0 and 1 have them
UNLABELLED = -1
NOT_ENTAILED = -2  # neutral or contradiction, in a two-way set

_NO_LABEL = ("", "-", "-1", "hidden", "nan")
_SYNONYMS = (
    ("entailment", "e", "entails", "entail", "entailed", "supports", "supported"),
    ("neutral", "n", "not enough info", "not enough information", "nei"),
    (
        *("contradiction", "c", "contradictory", "contradicts", "contradict", "contradicted"),
        *("refutes", "refuted"),
    ),
    (
        *("not_entailment", "non-entailment", "no_entailment", "not_entailed", "not_entails"),
        *("not_supported", "unsupported", "partially_supported"),
    ),
)
_USUAL_NAMES = {plain(name): names[0] for names in _SYNONYMS for name in names}
_WHOLE_NUMBER = re.compile(r"(-?[0-9]{1,9})(?:[.,]0+)?(?:e\+?0+)?")  # NumPy saves 1 as 1.0e+00


def checked_labels(labels: Iterable[object] | str) -> tuple[str, ...]:
    """From a list, or from names joined by commas."""
    items = labels.split(",") if isinstance(labels, str) else labels
    names = tuple(str(label).strip() for label in items)
    if len(names) < 2 or not all(names) or len({name.casefold() for name in names}) < len(names):
        raise InputError("labels are two or more different names, joined by commas")
    return names


def are_nli(labels: Sequence[str]) -> bool:
    """Whether these are the three classes of NLI, in any order and spelling."""
    return sorted(map(usual_name, labels)) == sorted(NLI_LABELS)


def are_two_way(labels: Sequence[str]) -> bool:
    """Whether these are entailment and not_entailment, in any order and spelling."""
    return sorted(map(usual_name, labels)) == sorted(TWO_WAY_LABELS)


def label_order(known: Sequence[str], wanted: Sequence[str]) -> list[int] | None:
    """Where each wanted label stands among the known ones, if both are the same classes."""
    if set(known) != set(wanted) and (are_nli(known) or are_two_way(known)):
        known, wanted = list(map(usual_name, known)), list(map(usual_name, wanted))
    return list(map(known.index, wanted)) if sorted(known) == sorted(wanted) else None


def entailment_index(labels: Sequence[str]) -> int | None:
    """The class that means entailment, in any spelling."""
    return LabelNames(labels, {}, two_way=False).class_named("entailment")


def normalised(text: str) -> str:
    """Without spaces around it or letter case, and with `1.0` as `1`."""
    text = text.strip().casefold()
    return number[1] if (number := _WHOLE_NUMBER.fullmatch(text)) else text


def usual_name(text: str) -> str:
    """Language models, as annotators, add emphasis and full stops."""
    return _USUAL_NAMES.get(plain(unicodedata.normalize("NFKC", text)).strip("*."), "")


class LabelNames:
    """Finds the class that a name stands for: by the user's map, the labels, or a synonym."""

    def __init__(self, labels: Sequence[str], label_map: Mapping[str, str], two_way: bool) -> None:
        self._synonyms = {
            usual_name(label): index
            for index, label in enumerate(labels)
            if usual_name(label) and (len(label) > 1 or are_nli(labels))  # "n" may mean "no"
        }
        if two_way and are_nli(labels):
            self._synonyms["not_entailment"] = NOT_ENTAILED
        self._names = dict.fromkeys(_NO_LABEL, UNLABELLED)
        self._names |= {normalised(label): index for index, label in enumerate(labels)}
        self._mapped: dict[str, int | None] = {}
        for name, label in label_map.items():
            if (index := self.class_named(label)) is None:
                raise InputError(
                    f"the label map reads {name!r} as {label!r},"
                    f" which is none of {', '.join(labels)}"
                )
            self._mapped[normalised(name)] = index
        if self._mapped.keys() & {"y", "yes"} and "n" not in self._names:
            # Beside "y", "n" is no: it is whatever is not entailed, unless the map says more.
            says_more = set(self._mapped.values()) - {UNLABELLED} != {
                self.class_named("entailment")
            }
            self._mapped.setdefault("n", None if says_more else self.class_named("not_entailment"))

    def class_named(self, name: str) -> int | None:
        """As `find`, but without the user's map."""
        return self._names.get(normalised(name), self._synonyms.get(usual_name(name)))

    def find(self, text: str) -> int | None:
        return self._mapped.get(normalised(text), self.class_named(text))
