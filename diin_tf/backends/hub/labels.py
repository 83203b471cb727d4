"""Names a hub model's outputs."""

import re
from collections.abc import Sequence

from diin_data.reading.labels import (
    NLI_LABELS,
    NUMBERED_TWO_WAY,
    TWO_WAY_LABELS,
    LabelNames,
    are_nli,
    are_two_way,
    checked_labels,
)
from diin_tf.errors import UserError


def are_placeholders(names: Sequence[str]) -> bool:
    """`LABEL_0` and `LABEL_1`, or `0` and `1`."""
    numbers = [re.sub(r"^label[_ -]?", "", name.strip().casefold()) for name in names]
    return set(numbers) == set(map(str, range(len(names))))


def output_names(model: str, stored: Sequence[str], given: Sequence[str] | None) -> list[str]:
    """In the model's order and our spelling. `given` counts only where the config has no names."""
    if are_placeholders(stored) and given is None:
        example = ",".join({2: NUMBERED_TWO_WAY, 3: NLI_LABELS}.get(len(stored), ("A", "B", "...")))
        raise UserError(
            f"{model} does not name its {len(stored)} outputs; name them in the model's order,"
            f" as in --labels {example} (labels= in diin_tf.load)"
        )
    names = checked_labels(given if given is not None and are_placeholders(stored) else stored)
    if len(names) != len(stored):
        raise UserError(f"{model} has {len(stored)} outputs, but {len(names)} labels were given")
    if not are_nli(names) and not are_two_way(names):
        return list(names)
    usual = NLI_LABELS if are_nli(names) else TWO_WAY_LABELS
    finder = LabelNames(usual, {}, two_way=False)
    return [usual[index] for index in map(finder.class_named, names) if index is not None]
