"""ESIM, and the two systems that build on it."""

from pydantic import field_validator

from diin_tf.experiments.classic import WORDS_ALONE, from_listing
from diin_tf.experiments.experiment import Experiment, on_multinli_dev
from diin_tf.experiments.groups import Count, Value, Weight, setting
from diin_tf.experiments.settings import Settings


class ESIMSettings(Settings):
    """The enhanced sequential inference model."""

    model = "ESIM"

    hidden_width: Count = setting(300, "Width of every layer, and of each direction of an LSTM")


_RECIPE: dict[str, Value] = WORDS_ALONE | {
    "length": 101,  # 99 tokens and the markers
    "drop_cropped": True,
    "markers": "both",
    "missing_std": 0.01,
    "batch_size": 32,
    "optimizer": "adam",
    "learning_rate": 4e-4,
    "rate_cut": 0.5,
    "restore_best": True,
    "max_setbacks": 8,
    "clip_norm": 10.0,
    "keep_rate": 0.5,
}

on_snli = Experiment(
    "esim-snli",
    ESIMSettings,
    "alignment between two BiLSTMs",
    from_listing("Chen et al. (2017)"),
    _RECIPE,
    {"test": 88.0},
)

_ESIM = [
    on_snli,
    Experiment(
        "esim",
        on_snli,
        "MultiNLI",
        "Chen et al. (2017); the scores are from the reimplementation coetaur0/ESIM",
        {"corpus": "multinli"},
        on_multinli_dev(77.0, 76.8) | {"test_matched": 76.6, "test_mismatched": 75.8},
    ),
]


class KIMSettings(ESIMSettings):
    """ESIM with WordNet's relations between words."""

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


_KIM_SOURCE = from_listing("Chen et al. (2018)")

kim = Experiment(
    "kim-snli", KIMSettings, "ESIM with WordNet's relations", _KIM_SOURCE, _RECIPE, {"test": 88.6}
)

_KIM = [
    kim,
    Experiment(
        "kim",
        kim,
        "MultiNLI",
        _KIM_SOURCE,
        {"corpus": "multinli"},
        {"test_matched": 77.2, "test_mismatched": 76.4},
    ),
]


class DRBiLSTMSettings(Settings):
    """ESIM with dependent reading."""

    model = "DRBiLSTM"

    hidden_width: Count = setting(450, "Width of each direction of an LSTM")
    dense_width: Count = setting(300, "Width of the projection and the layer before the classifier")


_DR_BILSTM = [
    Experiment(
        "dr-bilstm-snli",
        DRBiLSTMSettings,
        "ESIM whose LSTMs start each sentence from the other's last state",
        from_listing("Ghaeini et al. (2018)"),
        _RECIPE | {"keep_rate": 0.6},
        {"test": 88.5},
    )
]


EXPERIMENTS = [*_ESIM, *_KIM, *_DR_BILSTM]
