"""The hybrid CNN."""

from diin_tf.experiments.classic import WORDS_ALONE
from diin_tf.experiments.experiment import Experiment
from diin_tf.experiments.fields import Count, setting
from diin_tf.experiments.settings import Settings


class HybridCNNSettings(Settings):
    model = "HybridCNN"

    hidden_width: Count = setting(200, "Filters over the words, and width of the ReLU layer")
    window: Count = setting(4, "Words that those filters read at once")


EXPERIMENTS = [
    Experiment(
        "hcnn-snli",
        HybridCNNSettings,
        "a convolution over each sentence, and a pyramid over their dot products",
        "Yu et al. (2018)",
        WORDS_ALONE
        | {
            "length": 64,
            "missing_std": 0.1,
            "batch_size": 64,
            "optimizer": "adam",
            "learning_rate": 1e-3,
            "l2": 4e-4,
            "keep_rate": 0.8,
            "patience_epochs": 5,
        },
    )
]
