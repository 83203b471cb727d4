"""Shortcut-stacked and residual encoders."""

from typing import Annotated, Any, Literal

from pydantic import Field, field_validator

from diin_tf.experiments.classic import WORDS_ALONE, from_listing
from diin_tf.experiments.experiment import Experiment
from diin_tf.experiments.fields import Count, CountOrZero, ignored_if, setting
from diin_tf.experiments.settings import Settings


class StackedSettings(Settings):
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
    def _split_widths(cls, value: Any) -> Any:
        return value.split(",") if isinstance(value, str) else value

    def ignored(self) -> dict[str, str]:
        unused = ignored_if((not self.dense_layers, "dense_layers=0", "dense_width"))
        return super().ignored() | unused


_SOURCE = from_listing("Nie and Bansal (2017)")

shortcut = Experiment(
    "shortcut",
    StackedSettings,
    "three BiLSTMs with shortcuts, on MultiNLI",
    _SOURCE,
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

on_snli = Experiment(
    "shortcut-snli", shortcut, "SNLI", _SOURCE, {"corpus": "snli", "mix": 0.0}, {"test": 86.1}
)

EXPERIMENTS = [
    shortcut,
    on_snli,
    Experiment(
        "residual-snli",
        on_snli,
        "narrower BiLSTMs whose outputs are summed",
        _SOURCE,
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
