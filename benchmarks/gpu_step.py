"""`python -m benchmarks.gpu_step [--set KEY=VALUE ...]`: what a GPU's training step is made of.

It needs no GPU. It counts what is likely to bound one: the nodes that TensorFlow launches one by
one, the int32 inputs that are copied from the host, and the share of the full grid computed.
"""

import argparse
from collections import Counter
from itertools import islice

import numpy as np
from tabulate import tabulate

from benchmarks.measuring import use_shared_data
from benchmarks.paths import corpus_file
from diin_data.reading.names import SENTENCES
from diin_data.reading.pair_file import PairFile
from diin_data.reading.pairs import in_blocks
from diin_data.reading.sources import Source
from diin_tf.engine.process import start_tensorflow
from diin_tf.experiments import find

_STEPS = 100
_NO_WORK = {"Const", "Identity", "NoOp", "Placeholder", "ReadVariableOp", "EnsureShape"}


def micro_batch_shapes(settings, on_gpu=True):
    """For each of some steps on MultiNLI, each micro-batch's (pairs, rows, columns)."""
    from diin_tf.engine.micro_batches import MicroBatching

    featuriser = settings.changed(
        {"chars": False, "tags": False, "exact_match": False}
    ).featuriser()
    batching = MicroBatching.choose(featuriser.inputs, settings, on_gpu)
    pairs = PairFile(Source(corpus_file("multinli", "train")))
    steps = []
    for block in islice(in_blocks(pairs, settings.batch_size), _STEPS):
        batch = batching.convert(featuriser(block))
        order = batching.order(batch)
        parts = (batching.take(batch, order, i) for i in range(int(batching.count(batch))))
        rows = ([part[f"{side}_words"].shape for side in SENTENCES] for part in parts)
        steps.append([(p[0], p[1], h[1]) for p, h in rows])
    return steps


def count_launches(function, loop_runs):
    """Nodes that do work, compiled clusters among them, and the int32 tensors that enter those."""
    graph = function.graph.as_graph_def()
    library = {f.signature.name: f.node_def for f in graph.library.function}
    counts = Counter()

    def visit(nodes, times):
        for node in nodes:
            if node.op.endswith("While"):
                visit(library[node.attr["body"].func.name], times * loop_runs)
            elif node.op.endswith("PartitionedCall") and not node.attr["_XlaMustCompile"].b:
                visit(library[node.attr["f"].func.name], times)
            elif node.op not in _NO_WORK:
                counts["nodes"] += times
                if node.op.endswith("PartitionedCall"):
                    counts["compiled"] += times
                    counts["int32 copies"] += times * list(node.attr["Tin"].list.type).count(3)

    visit(graph.node, 1)
    return counts


def traced_step(settings, on_gpu):
    from diin_tf.engine.devices import Cluster
    from diin_tf.engine.micro_batches import MicroBatching
    from diin_tf.engine.step import TrainingStep
    from diin_tf.runs.models import build_model

    featuriser = settings.featuriser()
    batching = MicroBatching.choose(featuriser.inputs, settings, on_gpu)
    model = build_model(settings, featuriser, settings.word_width)
    model.choose_kernels(on_gpu, batching.xla)
    return TrainingStep(model, settings, Cluster(), batching).graph.get_concrete_function()


def measure(title, settings, on_gpu):
    steps = micro_batch_shapes(settings, on_gpu)
    shapes = [shape for step in steps for shape in step]
    cells = np.prod(shapes, axis=1).sum() / (len(steps) * settings.batch_size)
    counts = count_launches(traced_step(settings, on_gpu), len(steps[0]))
    return {
        "": title,
        "micro-batches": len(steps[0]),
        "shapes": len(set(shapes)),
        "grid share": f"{cells / settings.length**2:.0%}",
        **{name: counts[name] for name in ("nodes", "compiled", "int32 copies")},
    }


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--set", nargs="+", default=[], metavar="KEY=VALUE")
    changes = dict(word.split("=") for word in parser.parse_args().set)
    use_shared_data()
    start_tensorflow()
    settings = find("diin").settings.changed(changes)
    rows = [
        measure("GPU", settings, on_gpu=True),
        measure("GPU, without XLA", settings.changed({"xla_on_gpu": False}), on_gpu=True),
        measure("CPU", settings, on_gpu=False),
    ]
    print(tabulate(rows, "keys", "github"))


if __name__ == "__main__":
    main()
