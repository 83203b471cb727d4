"""Decomposable attention."""

from diin_tf.experiments.classic import WORDS_ALONE, from_listing
from diin_tf.experiments.experiment import Experiment
from diin_tf.experiments.fields import Count, setting
from diin_tf.experiments.settings import Settings


class DecomposableSettings(Settings):
    model = "DecomposableAttention"

    hidden_width: Count = setting(200, "Width of every layer")
    intra_attention: bool = setting(False, "Join each word with a mean of its own sentence")


_SOURCE = from_listing("Parikh et al. (2016)")

plain = Experiment(
    "decomposable-snli",
    DecomposableSettings,
    "attend, compare and aggregate",
    _SOURCE,
    WORDS_ALONE
    | {
        "markers": "start",
        "train_words": False,
        "missing_vectors": "unknown",
        "unknown_words": "hash",
        "unit_vectors": True,
        "batch_size": 32,
        "optimizer": "adagrad",
        "learning_rate": 0.05,
        "epsilon": 1e-10,
        "keep_rate": 0.8,
        "max_epochs": 100,
        "patience_epochs": 100,
    },
    {"test": 86.3},
)

EXPERIMENTS = [
    plain,
    Experiment(
        "decomposable-intra-snli",
        plain,
        "attention within each sentence",
        _SOURCE,
        {"intra_attention": True, "learning_rate": 0.025},
        {"test": 86.8},
    ),
]
