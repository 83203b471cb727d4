"""InferSent's sentence encoder."""

from typing import Literal

from diin_tf.experiments.classic import WORDS_ALONE
from diin_tf.experiments.experiment import Experiment
from diin_tf.experiments.fields import Count, setting
from diin_tf.experiments.settings import Settings


class InferSentSettings(Settings):
    model = "InferSent"

    hidden_width: Count = setting(2048, "Width of each direction of the LSTM")
    dense_width: Count = setting(512, "Width of the two layers before the classifier")
    dense_activation: Literal["linear", "tanh"] = setting("linear", "Their activation")


EXPERIMENTS = [
    Experiment(
        "infersent-snli",
        InferSentSettings,
        "the maximum of a wide BiLSTM",
        "Conneau et al. (2017); the scores are from their code's README",
        WORDS_ALONE
        | {
            "markers": "both",
            "train_words": False,
            "missing_vectors": "unknown",
            "missing_std": 0.1,
            "unknown_words": "skip",
            "batch_size": 64,
            "optimizer": "sgd",
            "learning_rate": 0.1,
            "rate_decay": 0.99,
            "rate_cut": 0.2,
            "min_learning_rate": 1e-5,
            "clip_norm": 5.0,
            "max_epochs": 20,
            "cpu_group_size": 32,
        },
        {"dev": 85.0, "test": 84.5},
    )
]
