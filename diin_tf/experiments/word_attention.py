"""Word-by-word attention."""

from diin_tf.experiments.classic import WORDS_ALONE, from_listing
from diin_tf.experiments.experiment import Experiment
from diin_tf.experiments.fields import Count, setting
from diin_tf.experiments.settings import Settings


class WordAttentionSettings(Settings):
    model = "WordByWordAttention"

    hidden_width: Count = setting(100, "Width of the projection, the LSTMs and the attention")


EXPERIMENTS = [
    Experiment(
        "word-attention-snli",
        WordAttentionSettings,
        "attention over the premise at each word of the hypothesis",
        from_listing("Rocktäschel et al. (2015)"),
        WORDS_ALONE
        | {
            "freeze_given_words": True,
            "missing_std": 0.03,
            "batch_size": 30,
            "optimizer": "adam",
            "learning_rate": 1e-3,
            "keep_rate": 0.8,
            "patience_epochs": 5,
        },
        {"test": 83.5},
    )
]
