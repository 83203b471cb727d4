"""The enhanced sequential inference model."""

from diin_tf.experiments.classic import WORDS_ALONE, from_listing
from diin_tf.experiments.experiment import Experiment, on_multinli_dev
from diin_tf.experiments.fields import Count, setting
from diin_tf.experiments.settings import Settings


class ESIMSettings(Settings):
    model = "ESIM"

    hidden_width: Count = setting(300, "Width of every layer, and of each direction of an LSTM")


RECIPE = WORDS_ALONE | {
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
    RECIPE,
    {"test": 88.0},
)

EXPERIMENTS = [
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
