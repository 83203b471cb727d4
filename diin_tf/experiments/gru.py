"""Mitura's GRU encoders."""

from diin_tf.experiments.experiment import Experiment
from diin_tf.experiments.groups import Count, CountOrZero, ignored_if, setting
from diin_tf.experiments.settings import Settings


class GRUSettings(Settings):
    model = "GRUEncoders"

    hidden_width: Count = setting(300, "Width of the projection and the GRU")
    gru_layers: Count = setting(1, "GRU layers for each sentence")
    share_cell: bool = setting(True, "A sentence's GRU layers share their weights")
    dense_layers: CountOrZero = setting(3, "Dense layers before the classifier")
    dense_width: Count = setting(600, "Width of those dense layers")

    def ignored(self) -> dict[str, str]:
        return super().ignored() | ignored_if(
            (self.gru_layers == 1, "gru_layers=1", "share_cell"),
            (not self.dense_layers, "dense_layers=0", "dense_width"),
        )


_SOURCE = "Mitura (2017), Table 1"

single = Experiment(
    "gru-single",
    GRUSettings,
    "one GRU layer for each sentence, on SNLI",
    _SOURCE,
    {
        "corpus": "snli",
        "vectors": "glove.42B",
        "tokenizer": "alphanumeric",
        "length": 100,
        "chars": False,
        "tags": False,
        "exact_match": False,
        "train_words": False,
        "missing_vectors": "unknown",
        "drop_unknown": True,
        "batch_size": 64,
        "optimizer": "rmsprop",
        "learning_rate": 1e-3,
        "rho": 0.9,
        "epsilon": 1e-10,
        "log_offset": 1e-8,
        "max_epochs": 20,
        "patience_epochs": 5,
        "eval_every": None,
        "log_every": 100,
        "cpu_group_size": 32,
        "xla_on_gpu": True,
    },
    {"train": 77.37, "test": 77.12},
)

double = Experiment(
    "gru-double",
    single,
    "two GRU layers that share their weights, two dense layers",
    _SOURCE,
    {"gru_layers": 2, "dense_layers": 2},
    {"train": 76.70, "test": 76.47},
)


def _with_dropout(base: Experiment, train: float, test: float) -> Experiment:
    scores = {"train": train, "test": test}
    return Experiment(
        f"{base.name}-dropout", base, "dropout of 0.1", _SOURCE, {"keep_rate": 0.9}, scores
    )


EXPERIMENTS = [
    single,
    _with_dropout(single, 72.39, 74.86),
    double,
    _with_dropout(double, 70.60, 74.00),
]
STUDIES = {"mitura": EXPERIMENTS}
