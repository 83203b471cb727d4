"""Times `recipes.on_jax` on DeBERTa-v3 with adapters of rank 32, with random weights and pairs.

KERAS_BACKEND=jax PYTHONPATH=preprocessing python -m benchmarks.jax_encoders base 256 512
"""

import argparse
import json
import tempfile
import time
from pathlib import Path

import numpy as np

from keras_models.structure import weights_by_path
from recipes.on_jax.files import MODEL, PIECE_TABLE, Part, quantised, write_archive
from recipes.on_jax.training import Trainer

SIZES = {"tiny": (64, 2), "xsmall": (384, 12), "base": (768, 12)}  # width and depth
_PIECES, _BATCH = 1000, 32
_RATES = {"learning_rate": 1e-4, "encoder_rate": 1, "weight_decay": 0.01, "clip_norm": 1}
_RECIPE = _RATES | {"warmup_epochs": 0.06, "max_epochs": 1, "teacher_weight": 0, "seed": 0}


def compiled_trainer(folder, size, lengths):
    width, depth = SIZES[size]
    encoder = {"width": width, "depth": depth, "heads": width // 64, "inner_width": 4 * width}
    encoder |= {"piece_count": 128_100, "max_positions": 512, "position_buckets": 256}
    arguments = {"features": {"pieces": {"encoder": encoder | {"adapter_rank": 32}}}}
    description = {"model": "FirstToken", "arguments": arguments, "entailment": 0}
    (folder / MODEL).write_text(json.dumps(description | {"batch_size": _BATCH, "recipe": _RECIPE}))
    started = time.perf_counter()
    trainer = Trainer(folder, lengths)
    traced = time.perf_counter() - started
    trainer.wait_until_compiled()
    compiled = time.perf_counter() - started
    print(f"{size}: traced after {traced:.0f} s, and compiled after {compiled:.0f} s")

    random = np.random.default_rng(0)
    shapes = {name: weight.shape for name, weight in weights_by_path(trainer.model).items()}
    weights = {
        name: 0.03 * random.standard_normal(shape, np.float32)
        for name, shape in (shapes | {PIECE_TABLE: (_PIECES, width)}).items()
        if name.endswith(("kernel", "embeddings"))
    }
    is_used = np.arange(encoder["piece_count"]) < _PIECES
    rows = quantised({"rows": weights.pop(PIECE_TABLE)})
    write_archive(folder / "pieces", rows | {"is_used": is_used})
    write_archive(folder / "encoder", quantised(weights))
    return trainer


def _random_part(pairs, length):
    random = np.random.default_rng(0)
    return Part(
        random.integers(_PIECES, size=pairs * length, dtype=np.int32),
        np.tile([length - 8, 8], pairs),
        np.arange(2 * pairs).reshape(-1, 2),
        random.integers(3, size=pairs),
    )


def print_rates(trainer, steps=32):
    for length in trainer.lengths:
        for pairs in (_BATCH, steps * _BATCH):  # the first pass warms up
            part = _random_part(pairs, length)
            trained = trainer.train({"random": part}, {"random": 1})
            started = time.perf_counter()
            trainer.logits(part, trained)
            seconds = time.perf_counter() - started
        print(
            f"{length} pieces: trains on {pairs / trained.seconds:,.0f} pairs/s,"
            f" predicts {pairs / seconds:,.0f}"
        )


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("size", choices=SIZES)
    parser.add_argument("lengths", type=int, nargs="+")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        print_rates(compiled_trainer(Path(folder), arguments.size, arguments.lengths))


if __name__ == "__main__":
    main()
