"""DIIN: Uray's input features, the DIIN paper's ablations, and our own two."""

from diin_tf.experiments.experiment import Experiment, on_multinli_dev
from diin_tf.experiments.groups import Count, CountOrZero, Share, Value, ignored_if, setting
from diin_tf.experiments.settings import Settings


class DIINSettings(Settings):
    model = "DIIN"

    char_width: Count = setting(8, "Width of a character's embedding")
    char_filters: Count = setting(100, "Width of the character feature")
    char_kernel_size: Count = setting(5, "Window of the character convolution")
    autoencoder: bool = setting(False, "Compress one-hot trigrams with a frozen autoencoder")
    highway_layers: CountOrZero = setting(2, "Highway layers")
    attention: bool = setting(True, "Self-attention; without it there is no fuse gate either")
    fuse_gate: bool = setting(True, "The fuse gate")
    dense_blocks: CountOrZero = setting(3, "DenseNet blocks; with 0, the maximum over time")
    layers_per_block: Count = setting(8, "Convolutions in a block")
    growth_rate: Count = setting(20, "Channels that each convolution adds")
    scale_down_ratio: Share = setting(0.3, "Share of channels that enter the DenseNet")
    transition_ratio: Share = setting(0.5, "Share of channels that a transition keeps")

    def has_tied_kernels(self) -> bool:
        return self.attention

    def ignored(self) -> dict[str, str]:
        shared = super().ignored()
        densenet = "layers_per_block growth_rate scale_down_ratio transition_ratio"
        return shared | ignored_if(
            (
                "chars_per_word" in shared,
                shared.get("chars_per_word", ""),
                "char_width char_filters char_kernel_size",
            ),
            (not self.attention, "attention=false", "fuse_gate"),
            (not self.dense_blocks, "dense_blocks=0", densenet),
        )


_URAY = "Uray (2018), Table 4.1"
_GONG = "Gong et al. (2018), in Uray's Table "

diin = Experiment(
    "diin",
    DIINSettings,
    "GloVe, characters, tags and exact match, on MultiNLI",
    _URAY,
    {
        "clip_norm": 1.0,
        "keep_decay": 0.977,
        "l2": 9e-5,
        "l2_full_step": 100_000,
        "difference_penalty": 1e-3,
        "patience": 35_000,
        "cpu_group_size": 4,
        "xla_on_gpu": True,
    },
    on_multinli_dev(77.90, 77.03),
)


def _feature(name: str, change: str, scores: tuple[float, float], **changes: Value) -> Experiment:
    return Experiment(name, diin, change, _URAY, changes, on_multinli_dev(*scores))


_NO_SYNTAX: dict[str, Value] = {"tags": False, "exact_match": False}
_CHARACTERS: dict[str, Value] = {
    "tokenizer": "characters",
    "length": 278,
    "vectors": "none",
    "chars": False,
    **_NO_SYNTAX,
    "attention": False,
    "batch_size": 18,
    "cpu_group_size": 1,
}

_INPUT_VARIANTS = [
    _feature("diin-glove-only", "GloVe alone", (77.09, 76.36), chars=False, **_NO_SYNTAX),
    _feature("diin-no-char", "no character feature", (77.83, 77.29), chars=False),
    _feature("diin-no-syntax", "no tags, no exact match", (77.42, 76.88), **_NO_SYNTAX),
    _feature("diin-chars", "278×53 one-hot characters", (65.12, 66.00), **_CHARACTERS),
    _feature(
        "diin-chars-36",
        "one-hot letters and digits only",
        (65.09, 65.87),
        alphabet="alphanumeric",
        **_CHARACTERS,
    ),
    _feature(
        "diin-chars-autoencoded",
        "one-hot trigrams through an autoencoder",
        (65.81, 66.38),
        autoencoder=True,
        **_CHARACTERS,
    ),
]

URAY = [
    diin,
    *_INPUT_VARIANTS,
    _feature("diin-no-highway", "no highway", (75.81, 75.81), highway_layers=0),
]

multinli = Experiment(
    "diin-multinli",
    diin,
    "a fresh 15% of SNLI in each epoch",
    _GONG + "3.4",
    {"mix": 0.15},
    on_multinli_dev(79.2, 79.1) | {"test_matched": 78.8, "test_mismatched": 77.8},
)


def _ablation(name: str, change: str, scores: tuple[float, float], **changes: Value) -> Experiment:
    return Experiment(name, multinli, change, _GONG + "3.4", changes, on_multinli_dev(*scores))


ABLATIONS = [
    multinli,
    _ablation("diin-no-densenet", "maximum over time, no DenseNet", (73.2, 73.6), dense_blocks=0),
    _ablation(
        "diin-no-encoding",
        "no highway, attention or fuse gate",
        (73.5, 73.2),
        highway_layers=0,
        attention=False,
    ),
    _ablation("diin-no-attention", "no attention or fuse gate", (77.7, 77.3), attention=False),
    _ablation("diin-no-fuse-gate", "no fuse gate", (73.5, 73.8), fuse_gate=False),
]

snli = Experiment(
    "diin-snli",
    diin,
    "SNLI, 32 tokens",
    _GONG + "3.1",
    {"corpus": "snli", "length": 32, "cpu_group_size": 7},
    {"test": 88.0},
)

quick = Experiment(
    "diin-quick",
    snli,
    "fewer and narrower layers, frozen GloVe, a short run of Adam: for a laptop",
    "ours",
    {
        "char_filters": 20,
        "highway_layers": 1,
        "dense_blocks": 4,
        "layers_per_block": 2,
        "growth_rate": 24,
        "scale_down_ratio": 0.15,
        "transition_ratio": 0.6,
        "optimizer": "adam",
        "learning_rate": 8e-4,
        "warmup_steps": 100,
        "anneal_steps": 3600,
        "steps": 3600,
        "batch_size": 64,
        "cpu_group_size": 11,
        "train_words": False,
        "missing_vectors": "unknown",
        "keep_decay": 1.0,
        "l2": 0,
        "l2_full_step": None,
    },
    shortens=snli,
)

words_quick = Experiment(
    "diin-words-quick",
    quick,
    "MultiNLI, five dense blocks of one layer: the base of Uray's rows for a laptop",
    "ours",
    {
        "corpus": "multinli",
        "dense_blocks": 5,
        "layers_per_block": 1,
        "growth_rate": 32,
        "learning_rate": 2e-3,
        "anneal_steps": 7000,
        "steps": 7000,
        "eval_every": 3500,
        "batch_size": 32,
        "cpu_group_size": 8,
    },
    shortens=diin,
)

_QUICK_CHARACTERS: dict[str, Value] = {
    "length": 160,  # about as much text as 32 tokens
    "scale_down_ratio": 0.6,  # the words' 0.15 would leave three to seven channels
    "batch_size": words_quick.changes["batch_size"],
    "cpu_group_size": 2,
}


def _shortened(row: Experiment) -> Experiment:
    changes = dict(row.changes)
    if changes.get("tokenizer") == "characters":
        changes |= _QUICK_CHARACTERS
    change = row.change.replace("278", str(_QUICK_CHARACTERS["length"]))
    return Experiment(f"{row.name}-quick", words_quick, change, "ours", changes, shortens=row)


URAY_QUICK = [words_quick, *map(_shortened, _INPUT_VARIANTS)]

demo = Experiment(
    "demo",
    diin,
    "a narrow DIIN on a small synthetic corpus",
    "ours",
    {
        "corpus": "synthetic",
        "vectors": "synthetic",
        "length": 16,
        **_NO_SYNTAX,
        "chars_per_word": 8,
        "char_filters": 16,
        "dense_blocks": 2,
        "layers_per_block": 2,
        "growth_rate": 12,
        "scale_down_ratio": 0.5,
        "optimizer": "adam",
        "learning_rate": 3e-3,
        "anneal_steps": 375,
        "steps": 375,
        "batch_size": 64,
        "cpu_group_size": 32,
    },
)

EXPERIMENTS = [*URAY, *ABLATIONS, snli, quick, *URAY_QUICK, demo]
STUDIES = {"uray-quick": URAY_QUICK, "diin-ablations": ABLATIONS}
