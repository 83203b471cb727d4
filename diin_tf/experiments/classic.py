"""The earlier systems that the two reports cite, apart from ESIM and its descendants."""

from typing import Annotated, Literal

from pydantic import Field, field_validator

from diin_tf.experiments.experiment import Experiment
from diin_tf.experiments.groups import Count, CountOrZero, Value, ignored_if, setting
from diin_tf.experiments.settings import Settings

# Each reads GloVe's words and nothing else, and is judged once an epoch.
WORDS_ALONE: dict[str, Value] = {
    "corpus": "snli",
    "length": 100,
    "chars": False,
    "tags": False,
    "exact_match": False,
    "eval_every": None,
    "log_every": 100,
    "cpu_group_size": 16,
}


def from_listing(authors: str) -> str:
    """The source of a score that was read in a leaderboard or in another paper's table."""
    return f"{authors}; the score is from a listing"


class BowmanSettings(Settings):
    """The baselines that came with SNLI."""

    model = "BowmanEncoders"

    encoder: Literal["sum", "lstm"] = setting("sum", "How a sentence's words become one vector")
    hidden_width: Count = setting(100, "Width of the projection and the LSTM")
    dense_layers: CountOrZero = setting(3, "Tanh layers before the classifier")
    dense_width: Count = setting(200, "Width of those layers")

    def ignored(self) -> dict[str, str]:
        unused = ignored_if((not self.dense_layers, "dense_layers=0", "dense_width"))
        return super().ignored() | unused


_BOWMAN_SOURCE = "Bowman et al. (2015)"

sum_of_words = Experiment(
    "sum-snli",
    BowmanSettings,
    "the sum of each sentence's words",
    _BOWMAN_SOURCE,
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

_BOWMAN = [
    sum_of_words,
    Experiment(
        "lstm-snli",
        sum_of_words,
        "an LSTM's last output",
        _BOWMAN_SOURCE,
        {"encoder": "lstm", "l2": 3e-5, "keep_rate": 0.95},
        {"test": 77.6},
    ),
]


class WordAttentionSettings(Settings):
    """Word-by-word attention."""

    model = "WordByWordAttention"

    hidden_width: Count = setting(100, "Width of the projection, the LSTMs and the attention")


_WORD_ATTENTION = [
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


class DecomposableSettings(Settings):
    """Decomposable attention."""

    model = "DecomposableAttention"

    hidden_width: Count = setting(200, "Width of every layer")
    intra_attention: bool = setting(False, "Join each word with a mean of its own sentence")


_DECOMPOSABLE_SOURCE = from_listing("Parikh et al. (2016)")

decomposable = Experiment(
    "decomposable-snli",
    DecomposableSettings,
    "attend, compare and aggregate",
    _DECOMPOSABLE_SOURCE,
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

_DECOMPOSABLE = [
    decomposable,
    Experiment(
        "decomposable-intra-snli",
        decomposable,
        "attention within each sentence",
        _DECOMPOSABLE_SOURCE,
        {"intra_attention": True, "learning_rate": 0.025},
        {"test": 86.8},
    ),
]


class InferSentSettings(Settings):
    """InferSent's sentence encoder."""

    model = "InferSent"

    hidden_width: Count = setting(2048, "Width of each direction of the LSTM")
    dense_width: Count = setting(512, "Width of the two layers before the classifier")
    dense_activation: Literal["linear", "tanh"] = setting("linear", "Their activation")


_INFERSENT = [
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


class StackedSettings(Settings):
    """Shortcut-stacked and residual encoders."""

    model = "StackedEncoders"

    hidden_widths: Annotated[tuple[Count, ...], Field(min_length=1)] = setting(
        (512, 1024, 2048), "Width of each direction, for each BiLSTM"
    )
    connection: Literal["shortcut", "residual"] = setting(
        "shortcut", "A BiLSTM reads the earlier ones' outputs side by side, or their sum"
    )
    dense_layers: CountOrZero = setting(2, "ReLU layers before the classifier")
    dense_width: Count = setting(1600, "Width of those layers")

    @field_validator("hidden_widths", mode="before")
    @classmethod
    def _split_widths(cls, value: Value) -> Value:
        return value.split(",") if isinstance(value, str) else value

    def ignored(self) -> dict[str, str]:
        unused = ignored_if((not self.dense_layers, "dense_layers=0", "dense_width"))
        return super().ignored() | unused


_STACKED_SOURCE = from_listing("Nie and Bansal (2017)")

shortcut = Experiment(
    "shortcut",
    StackedSettings,
    "three BiLSTMs with shortcuts, on MultiNLI",
    _STACKED_SOURCE,
    WORDS_ALONE
    | {
        "corpus": "multinli",
        "mix": 0.15,
        "length": 150,
        "train_length": 60,
        "missing_std": 0.1,
        "batch_size": 32,
        "optimizer": "adam",
        "learning_rate": 2e-4,
        "rate_decay": 0.5,
        "rate_decay_epochs": 2,
        "keep_rate": 0.9,
        "max_epochs": 6,
        "cpu_group_size": 32,
    },
    {"test_matched": 74.6, "test_mismatched": 73.6},
)

shortcut_snli = Experiment(
    "shortcut-snli",
    shortcut,
    "SNLI",
    _STACKED_SOURCE,
    {"corpus": "snli", "mix": 0.0},
    {"test": 86.1},
)

_STACKED = [
    shortcut,
    shortcut_snli,
    Experiment(
        "residual-snli",
        shortcut_snli,
        "narrower BiLSTMs whose outputs are summed",
        _STACKED_SOURCE,
        {
            "hidden_widths": (600, 600, 600),
            "connection": "residual",
            "dense_layers": 1,
            "dense_width": 800,
            "max_epochs": 3,
            "cpu_group_size": 16,
        },
        {"test": 86.0},
    ),
]


class HybridCNNSettings(Settings):
    """The hybrid CNN."""

    model = "HybridCNN"

    hidden_width: Count = setting(200, "Filters over the words, and width of the ReLU layer")
    window: Count = setting(4, "Words that those filters read at once")


_HCNN = [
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


EXPERIMENTS = [*_BOWMAN, *_WORD_ATTENTION, *_DECOMPOSABLE, *_INFERSENT, *_STACKED, *_HCNN]
