"""ESIM with WordNet's relations between words."""

from pydantic import field_validator

from diin_tf.experiments.classic import from_listing
from diin_tf.experiments.esim import RECIPE, ESIMSettings
from diin_tf.experiments.experiment import Experiment
from diin_tf.experiments.fields import Weight, setting


class KIMSettings(ESIMSettings):
    model = "KIM"

    relation_attention: Weight = setting(0.0, "λ, added to the attention score of related words")
    relation_pooling: bool = setting(
        False, "Also pool by weights that are learned from the relations"
    )

    @field_validator("tokenizer")
    @classmethod
    def _needs_treebank_tokens(cls, tokenizer: str) -> str:
        if tokenizer != "treebank":
            raise ValueError("KIM looks up treebank tokens in WordNet")
        return tokenizer

    def feature_names(self) -> list[str]:
        return [*super().feature_names(), "relations"]


_SOURCE = from_listing("Chen et al. (2018)")

on_snli = Experiment(
    "kim-snli", KIMSettings, "ESIM with WordNet's relations", _SOURCE, RECIPE, {"test": 88.6}
)

EXPERIMENTS = [
    on_snli,
    Experiment(
        "kim",
        on_snli,
        "MultiNLI",
        _SOURCE,
        {"corpus": "multinli"},
        {"test_matched": 77.2, "test_mismatched": 76.4},
    ),
]
