"""`python -m benchmarks.hub_precision`: hub models in float32, bfloat16 and int8, on one thread."""

import argparse
import copy
import random
import time
import warnings

import numpy as np

import diin_tf
from benchmarks.measuring import use_shared_data
from benchmarks.paths import corpus_file
from diin_data.reading.labels import UNLABELLED
from diin_data.reading.pair_file import PairFile
from diin_data.reading.sources import Source
from diin_tf.engine.process import keep_freed_memory

_MODELS = ["hub:cross-encoder/nli-MiniLM2-L6-H768", "hub:cross-encoder/nli-deberta-v3-xsmall"]
_PAIRS = 300


def precisions(network):
    import torch
    from torch.ao import quantization

    torch.set_num_threads(1)
    yield "float32", network
    yield "bfloat16", copy.deepcopy(network).to(torch.bfloat16)
    layers = {
        name: quantization.per_channel_dynamic_qconfig
        for name, layer in network.named_modules()
        if isinstance(layer, torch.nn.Linear) and "encoder" in name
    }
    with warnings.catch_warnings(action="ignore"):  # PyTorch deprecates this interface
        quantised = quantization.quantize_dynamic(network, layers)
    yield "int8", quantised


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("models", nargs="*", default=_MODELS)
    names = parser.parse_args().models
    use_shared_data()
    keep_freed_memory()
    dev = [p for p in PairFile(Source(corpus_file("snli", "dev"))) if p.label != UNLABELLED]
    pairs = random.Random(0).sample(dev, _PAIRS)
    gold = np.array([pair.label for pair in pairs])
    for name in names:
        model, exact = diin_tf.load(name), None
        for precision, network in precisions(model._model):
            model._model = network
            list(model.score(pairs[:8]))
            started = time.thread_time()  # other processes disturb this less than the clock
            found = np.concatenate([block.probabilities for block in model.score(pairs)])
            rate = len(pairs) / (time.thread_time() - started)
            exact = found if exact is None else exact
            print(
                f"{name} {precision}: {rate:.0f} pairs/s,"
                f" accuracy {(found.argmax(1) == gold).mean():.1%},"
                f" same label {(found.argmax(1) == exact.argmax(1)).mean():.1%},"
                f" largest change {np.abs(found - exact).max():.2f}"
            )


if __name__ == "__main__":
    main()
