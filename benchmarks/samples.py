"""Narrow models and random batches, for benchmarks and tests."""

import numpy as np

from benchmarks.tiny_encoders import tiny_encoder
from diin_data.featurisers import ArraySpec
from diin_data.reading.names import SENTENCES
from diin_tf.experiments import find

_NARROW = {
    "DIIN": "char_filters=4 layers_per_block=1 growth_rate=3",
    "GRUEncoders": "hidden_width=8 dense_width=8",
    "CAFE": "hidden_width=8 prediction_width=8 char_filters=4 tag_width=3",
    "AuthorsCAFE": "hidden_width=8 prediction_width=8 char_width=3 char_units=2 tag_width=3",
    "BowmanEncoders": "hidden_width=8 dense_width=8",
    "WordByWordAttention": "hidden_width=8",
    "DecomposableAttention": "hidden_width=8",
    "ESIM": "hidden_width=4",
    "KIM": "hidden_width=4",
    "HybridCNN": "hidden_width=8",
    "DRBiLSTM": "hidden_width=4 dense_width=3",
    "InferSent": "hidden_width=4 dense_width=8",
    "StackedEncoders": "hidden_widths=3,3,4 dense_width=8",
    "ContextualDIIN": "grid_width=3 growth_rate=2",
    "FirstToken": "",
}


def narrow(name):
    """Words for `--set` that make an experiment small."""
    settings = find(name).settings
    length = (
        40 if settings.tokenizer == "characters" else 28 if settings.model == "HybridCNN" else 12
    )
    length = max(length, 2 ** getattr(settings, "dense_blocks", 0))  # each block halves it
    words = [*_NARROW[settings.model].split(), f"length={length}", "batch_size=16", "devices=CPU:0"]
    if settings.tokenizer == "pieces":
        encoder = tiny_encoder("deberta" if settings.adapter_rank else "bert")
        words += [
            f"encoder_name={encoder}",
            "precision=float32",
            "onednn=false",
            "long_premise=crop",
        ]
    return [word for word in words if word.partition("=")[0] not in settings.ignored()]


def inputs_of(model):
    """What a featuriser would declare for a model that was built without one."""
    specs = {f"{side}_length": ArraySpec((), np.int32) for side in SENTENCES}
    for side, other in (SENTENCES, SENTENCES[::-1]):
        for name, rest in model.features:
            shape = tuple(size or model.length for size in (None, *rest))
            sides = (side, other) if None in rest else (side,)
            specs[f"{side}_{name}"] = ArraySpec(shape, np.int32, sides)
    return specs


def random_batch(model, lengths, random):
    """Fully padded inputs of `model` with the given (premise, hypothesis) lengths."""
    lengths = np.array(lengths, "int32").reshape(-1, 2)
    batch = {"label": random.integers(model.classes, size=len(lengths))}
    tables = {"words": model.word_table, "chars": model.char_table}
    limits = {name: table.input_dim for name, table in tables.items() if table is not None}
    limits |= {
        "tags": model.get_config().get("tag_count", 0) + 1,
        "match": 2,
        "one_hot": 2,
        "relations": 64,
        "pieces": 64,
    }
    for side, counts in zip(SENTENCES, lengths.T, strict=True):
        batch[f"{side}_length"] = counts
        is_real = np.arange(model.length) < counts[:, None]
        for name, rest in model.features:
            shape = (*is_real.shape, *(size or model.length for size in rest))
            values = random.integers(limits[name], size=shape)
            batch[f"{side}_{name}"] = values * (is_real[..., None] if rest else is_real)
    return {name: array.astype("int32") for name, array in batch.items()}
