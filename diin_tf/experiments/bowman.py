"""The baselines that came with SNLI."""

from typing import Literal

from diin_tf.experiments.classic import WORDS_ALONE
from diin_tf.experiments.experiment import Experiment
from diin_tf.experiments.fields import Count, CountOrZero, ignored_if, setting
from diin_tf.experiments.settings import Settings


class BowmanSettings(Settings):
    model = "BowmanEncoders"

    encoder: Literal["sum", "lstm"] = setting("sum", "How a sentence's words become one vector")
    hidden_width: Count = setting(100, "Width of the projection and the LSTM")
    dense_layers: CountOrZero = setting(3, "Tanh layers before the classifier")
    dense_width: Count = setting(200, "Width of those layers")

    def ignored(self) -> dict[str, str]:
        unused = ignored_if((not self.dense_layers, "dense_layers=0", "dense_width"))
        return super().ignored() | unused


_SOURCE = "Bowman et al. (2015)"

sum_of_words = Experiment(
    "sum-snli",
    BowmanSettings,
    "the sum of each sentence's words",
    _SOURCE,
    WORDS_ALONE
    | {
        "missing_std": 0.1,
        "batch_size": 64,
        "learning_rate": 1.0,
        "epsilon": 1e-7,
        "clip_norm": 5.0,
        "l2": 1e-4,
        "keep_rate": 0.9,
        "patience_epochs": 5,
        "cpu_group_size": 32,
    },
    {"test": 75.3},
)

EXPERIMENTS = [
    sum_of_words,
    Experiment(
        "lstm-snli",
        sum_of_words,
        "an LSTM's last output",
        _SOURCE,
        {"encoder": "lstm", "l2": 3e-5, "keep_rate": 0.95},
        {"test": 77.6},
    ),
]
