from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property

from diin_tf.experiments.groups import Changes
from diin_tf.experiments.settings import Settings


@dataclass(frozen=True)
class Experiment:
    """A named change to another experiment, or to a model's plain settings.

    `published` maps a split to the source's accuracy in percent, after training on the full corpus.
    One that `shortens` a published experiment is a smaller version of it, for a laptop.
    """

    name: str
    base: "Experiment | type[Settings]"
    change: str
    source: str
    changes: Changes = field(default_factory=dict)
    published: Mapping[str, float] = field(default_factory=dict)
    shortens: "Experiment | None" = None

    @cached_property
    def settings(self) -> Settings:
        base = self.base.settings if isinstance(self.base, Experiment) else self.base()
        return base.changed(self.changes)

    @property
    def base_name(self) -> str | None:
        return self.base.name if isinstance(self.base, Experiment) else None


def on_multinli_dev(matched: float, mismatched: float) -> dict[str, float]:
    return {"dev_matched": matched, "dev_mismatched": mismatched}


def listed_scores(published: Mapping[str, float]) -> str:
    return ", ".join(f"{split.replace('_', ' ')} {score:g}" for split, score in published.items())
