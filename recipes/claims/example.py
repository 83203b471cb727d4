"""A labelled claim against a source."""

from typing import NamedTuple

ENTAILMENT, NEUTRAL, CONTRADICTION = "entailment", "neutral", "contradiction"
NOT_ENTAILMENT = "not_entailment"  # where a rule cannot tell which of the other two holds


class Example(NamedTuple):
    premise: str
    hypothesis: str
    label: str
    origin: str  # the file or the rule
