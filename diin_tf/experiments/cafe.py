"""CAFE as its paper has it, its ablations, and CAFE as its authors' code builds it."""

from diin_tf.experiments.experiment import Experiment, on_multinli_dev
from diin_tf.experiments.groups import Count, CountOrZero, Value, ignored_if, setting
from diin_tf.experiments.settings import Settings


class CAFESettings(Settings):
    model = "CAFE"

    hidden_width: Count = setting(300, "Width of the encoder and the LSTM")
    prediction_width: Count = setting(600, "Width of the layers before the classifier")
    char_width: Count = setting(8, "Width of a character's embedding")
    char_filters: Count = setting(100, "Width of the character feature")
    char_kernel_size: Count = setting(5, "Window of the character convolution")
    tag_width: Count = setting(20, "Width of a tag's embedding")
    factors: CountOrZero = setting(10, "Rank of a factorisation machine; with 0, a dense layer")
    inter_attention: bool = setting(True, "Align each token with the other sentence")
    encoding_highway: bool = setting(True, "Highway layers in the encoder, not dense ones")
    prediction_highway: bool = setting(True, "Highway layers before the classifier, not dense ones")
    bidirectional: bool = setting(False, "A bidirectional LSTM")

    def ignored(self) -> dict[str, str]:
        return super().ignored() | ignored_if(
            (not self.chars, "chars=false", "char_width char_filters char_kernel_size"),
            (not self.tags, "tags=false", "tag_width"),
        )


_TAY = "Tay et al. (2018), in Uray's Table "

cafe = Experiment(
    "cafe",
    CAFESettings,
    "alignment-factorised encoders, on MultiNLI",
    _TAY + "3.3",
    {
        "exact_match": False,
        "train_words": False,
        "missing_vectors": "unknown",
        "batch_size": 128,
        "optimizer": "adam",
        "learning_rate": 3e-4,
        "l2": 1e-6,
        "keep_rate": 0.8,
        "patience_epochs": 5,
        "cpu_group_size": 32,
    },
    on_multinli_dev(79.0, 78.9) | {"test_matched": 78.7, "test_mismatched": 77.9},
)


def _ablation(name: str, change: str, scores: tuple[float, float], **changes: Value) -> Experiment:
    return Experiment(f"cafe-{name}", cafe, change, cafe.source, changes, on_multinli_dev(*scores))


ABLATIONS = [
    cafe,
    _ablation(
        "no-factorization", "dense layers for the factorisation machines", (77.7, 77.9), factors=0
    ),
    _ablation("no-inter-attention", "no inter-attention", (75.2, 75.6), inter_attention=False),
    _ablation("dense-prediction", "no prediction highway", (77.7, 77.9), prediction_highway=False),
    _ablation("dense-encoding", "no encoding highway", (78.7, 78.7), encoding_highway=False),
    _ablation("bilstm", "a bidirectional LSTM", (78.3, 78.4), bidirectional=True),
    _ablation("no-char", "no character feature", (78.1, 78.3), chars=False),
    _ablation("no-syntax", "no tags", (78.3, 78.4), tags=False),
]


class AuthorsCAFESettings(Settings):
    """CAFE as the command in its authors' README trains it."""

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
authors = Experiment(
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


EXPERIMENTS = [
    *ABLATIONS,
    Experiment("cafe-snli", cafe, "SNLI", _TAY + "3.1", {"corpus": "snli"}, {"test": 88.5}),
    authors,
]
STUDIES = {"cafe-ablations": ABLATIONS}
