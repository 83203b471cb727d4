"""The recipes of the models that ship in the package."""

from diin_data.encoders.checkpoint import FACT_DEBERTA, NLI_DEBERTA
from diin_tf.experiments.contextual import ON_AN_ENCODER, FirstTokenSettings
from diin_tf.experiments.esim import on_snli
from diin_tf.experiments.experiment import Experiment

_STEPS = 6400
_FINISH = {"learning_rate": 4e-4, "seed": 1}  # the seed draws another sample of the mix

ready = Experiment(
    "ready",
    on_snli,
    "a narrow ESIM for ordinary text: the recipe of `pretrained`",
    "ours",
    {
        "hidden_width": 128,
        "corpus": "multinli",
        "drop_cropped": False,
        "augment": 130_000,
        "teacher_weight": 0.0,
        # Raw text alone, with no need of NLTK's data. Rare words are known by their spelling.
        "ignore_parses": True,
        "length": 100,
        "clean_text": True,
        "long_premise": "split",
        "premise_sentences": 2,  # nearly all its training premises have one or two
        "chars": True,
        "chars_per_word": 10,
        "exact_match": True,
        "match_by": "spelling",
        "min_count": 2,
        "extra_words": 0,
        "missing_vectors": "unknown",
        "missing_std": 0.2,
        "unknown_words": "lower",
        "markers": "start",
        "batch_size": 256,  # a large batch sorts into micro-batches with little padding
        "learning_rate": 3e-3,
        "warmup_steps": 100,
        "anneal_steps": _STEPS,
        "steps": _STEPS,
        "rate_cut": 1.0,
        "restore_best": False,
        "max_setbacks": None,
        "clip_norm": 5.0,
        "keep_rate": 0.85,
        "eval_every": 1600,
        "calibrate": True,
    },
)

on_pairs = Experiment(
    "ready-large",
    FirstTokenSettings,
    "a low-rank adapter on DeBERTa: the first stage of `pretrained-large`",
    "ours",
    ON_AN_ENCODER
    | {
        "encoder_name": NLI_DEBERTA,
        "adapter_rank": 16,
        "length": 256,
        "two_way_rows": True,
        "limit": 32_000,
        "calibrate": True,
        "batch_size": 32,
        "sort_batches": 12,
        "learning_rate": 4e-4,
        "cpu_group_size": 16,
    },
)

large = Experiment(
    "checker-large",
    on_pairs,
    "on claims in their context: the second stage of `pretrained-large`",
    "ours",
    {
        "reads_context": True,
        "limit": None,
        "batch_size": 16,
        "sort_batches": 1,  # a batch of like lengths would be of one corpus
        "learning_rate": 8e-4,
        "cpu_group_size": 2,
    },
)

large_finish = Experiment(
    "checker-large-finish",
    large,
    "at a lower rate, on other claims: the last stage of `pretrained-large`",
    "ours",
    _FINISH,
)

xl = Experiment(
    "checker-xl",
    large,
    "on a larger DeBERTa: the first stage of `pretrained-xl`",
    "ours",
    {
        "encoder_name": FACT_DEBERTA,
        "learning_rate": 6e-4,
        # These three are for speed.
        "frozen_layers": 6,
        "sort_batches": 6,
        "cpu_group_size": 4,
    },
)

xl_finish = Experiment(
    "checker-xl-finish",
    xl,
    "at a lower rate, on other claims: the last stage of `pretrained-xl`",
    "ours",
    _FINISH,
)

EXPERIMENTS = [ready, on_pairs, large, large_finish, xl, xl_finish]
