"""ESIM with dependent reading."""

from diin_tf.experiments.classic import from_listing
from diin_tf.experiments.esim import RECIPE
from diin_tf.experiments.experiment import Experiment
from diin_tf.experiments.fields import Count, setting
from diin_tf.experiments.settings import Settings


class DRBiLSTMSettings(Settings):
    model = "DRBiLSTM"

    hidden_width: Count = setting(450, "Width of each direction of an LSTM")
    dense_width: Count = setting(300, "Width of the projection and the layer before the classifier")


EXPERIMENTS = [
    Experiment(
        "dr-bilstm-snli",
        DRBiLSTMSettings,
        "ESIM whose LSTMs start each sentence from the other's last state",
        from_listing("Ghaeini et al. (2018)"),
        RECIPE | {"keep_rate": 0.6},
        {"test": 88.5},
    )
]
