"""A pretrained encoder's vectors as DIIN's input feature."""

from diin_data.encoders.checkpoint import FACT_DEBERTA
from diin_tf.experiments.experiment import Experiment
from diin_tf.experiments.groups import Count, Value, setting
from diin_tf.experiments.settings import Settings


class ContextualDIINSettings(Settings):
    model = "ContextualDIIN"

    grid_width: Count = setting(48, "Channels of the interaction tensor, beside the cosine")
    layers_per_block: Count = setting(2, "Convolutions in the dense block")
    growth_rate: Count = setting(32, "Channels that each convolution adds")


class FirstTokenSettings(Settings):
    model = "FirstToken"


ON_AN_ENCODER: dict[str, Value] = {
    "tokenizer": "pieces",
    "long_premise": "split",
    "clean_text": True,
    "vectors": "none",
    "optimizer": "adamw",
    "clip_norm": 1.0,
    "precision": "auto",
    "onednn": True,
    "sort_batches": 32,
    "warmup_epochs": 0.06,
    "anneal_epochs": 1,
    "max_epochs": 1,
    "eval_every": None,
}
_TUNED_WHOLE = ON_AN_ENCODER | {
    "length": 128,
    "doubts_unknown": False,  # a small table of pieces breaks up ordinary words too
    "batch_size": 32,
    "learning_rate": 1e-3,
    "encoder_rate": 0.1,
    "cpu_group_size": 32,
    "round_to": 4,
}

contextual = Experiment(
    "diin-contextual",
    ContextualDIINSettings,
    "a narrow DIIN on MiniLM's contextual vectors, on MultiNLI",
    "ours",
    _TUNED_WHOLE,
)

on_snli = Experiment("diin-contextual-snli", contextual, "on SNLI", "ours", {"corpus": "snli"})

COMPARED = [contextual, on_snli]  # our rows beside Uray's
EXPERIMENTS = [
    *COMPARED,
    Experiment(
        "diin-deberta-snli",
        on_snli,
        "on an adapter of a DeBERTa that learned from MultiNLI, FEVER and ANLI, but not from SNLI",
        "ours",
        {
            "encoder_name": FACT_DEBERTA,
            "adapter_rank": 16,
            "frozen_layers": 6,
            "encoder_rate": 0.7,
            "batch_size": 16,
            "cpu_group_size": 16,
        },
    ),
    Experiment(
        "first-token",
        FirstTokenSettings,
        "diin-contextual without the interaction grid",
        "ours",
        _TUNED_WHOLE,
    ),
]
