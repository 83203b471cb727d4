"""CAFE as the command in its authors' README trains it."""

from diin_tf.experiments.experiment import Experiment
from diin_tf.experiments.fields import Count, CountOrZero, ignored_if, setting
from diin_tf.experiments.settings import Settings


class AuthorsCAFESettings(Settings):
    model = "AuthorsCAFE"

    hidden_width: Count = setting(200, "Width of the encoder and the LSTM")
    prediction_width: Count = setting(300, "Width of the four layers before the classifier")
    char_width: Count = setting(20, "Width of a character's embedding")
    char_units: Count = setting(64, "Width of each direction of the LSTM over a word's characters")
    tag_width: Count = setting(10, "Width of a tag's embedding")
    factors: CountOrZero = setting(10, "Rank of the six factorisation machines")

    def ignored(self) -> dict[str, str]:
        return super().ignored() | ignored_if(
            (not self.chars, "chars=false", "char_width char_units"),
            (not self.tags, "tags=false", "tag_width"),
        )


# The settings behind the paper's 88.5 are unknown, so that score does not stand beside these.
EXPERIMENTS = [
    Experiment(
        "cafe-authors-snli",
        AuthorsCAFESettings,
        "CAFE as its authors' code builds it",
        "Tay et al. (2018), their code's README",
        {
            "corpus": "snli",
            "exact_match": False,
            "train_words": False,
            "missing_vectors": "unknown",
            "batch_size": 128,
            "optimizer": "adam",
            "learning_rate": 1e-3,
            "rate_decay": 0.96,
            "rate_decay_steps": 1280,
            "clip_norm": 5.0,
            "clip_each": True,
            "l2": 1e-8,
            "keep_rate": 0.8,
            "patience_epochs": 5,
            "cpu_group_size": 32,
        },
    )
]
