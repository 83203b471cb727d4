"""ESIM with WordNet's relations between words."""

from typing import TYPE_CHECKING

from pydantic import field_validator

from diin_tf.experiments.classic import from_listing
from diin_tf.experiments.esim import RECIPE, ESIMSettings
from diin_tf.experiments.experiment import Experiment
from diin_tf.experiments.settings import Weight, argument

if TYPE_CHECKING:
    from preprocessing.featurisers import Featuriser


class KIMSettings(ESIMSettings):
    model = "KIM"
    model_module = "kim"

    relation_attention: Weight = argument("λ, added to the attention score of related words")
    relation_pooling: bool = argument("Also pool by weights that are learned from the relations")

    @field_validator("tokenizer")
    @classmethod
    def _check_tokenizer(cls, tokenizer: str) -> str:
        if tokenizer != "treebank":
            raise ValueError("KIM looks up treebank tokens in WordNet")
        return tokenizer

    def featuriser_class(self) -> "type[Featuriser]":
        from preprocessing.featurisers.relations import RelationsFeaturiser

        return RelationsFeaturiser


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
