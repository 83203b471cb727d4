"""The recipe of `pretrained`, the model that ships in the package."""

from diin_tf.experiments.esim import ESIMSettings
from diin_tf.experiments.experiment import Experiment

_STEPS = 28_000

ready = Experiment(
    "ready",
    ESIMSettings,
    "a narrow ESIM for ordinary text: the recipe of `pretrained`",
    "ours",
    {
        "hidden_width": 128,
        "augment": 130_000,
        "teacher_weight": 0.0,
        # Raw text alone, with no need of NLTK's data. Rare words are known by their spelling.
        "ignore_parses": True,
        "length": 100,
        "chars_per_word": 10,
        "tags": False,
        "match_by": "spelling",
        "min_count": 3,
        "extra_words": 0,
        "missing_vectors": "unknown",
        "missing_std": 0.2,
        "unknown_words": "lower",
        "markers": "start",
        "batch_size": 64,
        "optimizer": "adam",
        "learning_rate": 1.5e-3,
        "warmup_steps": 200,
        "anneal_steps": _STEPS,
        "steps": _STEPS,
        "clip_norm": 5.0,
        "keep_rate": 0.85,
        "eval_every": 4000,
        "log_every": 100,
        "checkpoint_every": 4000,
        "cpu_group_size": 16,
    },
)

EXPERIMENTS = [ready]
