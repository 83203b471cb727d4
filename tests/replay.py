"""`python -m tests.replay IN.h5 OUT.h5`: runs a reference file through the product's own step."""

import argparse

import h5py
import tensorflow as tf

from diin_tf.engine.devices import Cluster
from diin_tf.engine.micro_batches import batch_logits
from diin_tf.engine.step import TrainingStep
from tests.classic_reference import open_reference
from tests.helpers import batching_for, dense


class _RecordingStep(TrainingStep):
    """Keeps the latest step's gradients, before they are clipped."""

    def __init__(self, model, *arguments):
        super().__init__(model, *arguments)
        self.latest = [tf.Variable(tf.zeros_like(weight)) for weight in self.weights]

    def gradients(self, *arguments):
        results, gradients = super().gradients(*arguments)
        for index, gradient in gradients.items():
            self.latest[index].assign(dense(gradient, self.weights[index]), read_value=False)
        return results, gradients


def replay(reference, **changes):
    """By default folded, in micro-batches of one pair, so that every length folds."""
    settings = reference.settings(**({"group_size": 1} | changes))
    model, batch, cluster = reference.model(), reference.batch(), Cluster()
    batching = batching_for(model, settings)
    model.choose_kernels(on_gpu=False, xla=batching.xla)
    found = {"activations/logits": batch_logits(model, batching)(batching.convert(batch)).numpy()}

    if "num_steps" not in reference.attrs:
        step = TrainingStep(model, settings, cluster, batching)
        return found | _gradients(reference, step, batch)
    step = _RecordingStep(model, settings, cluster, batching)
    first, count = reference.attrs["global_step"], reference.attrs["num_steps"]
    results = step([batch], first)
    by_weight = {
        id(w): g.numpy() for w, g in zip(model.trainable_weights, step.latest, strict=True)
    }
    gradients = reference.in_file_layout(model, lambda weight: by_weight.get(id(weight)))
    found |= {f"gradients/{name}": array for name, array in gradients.items()}
    for index in range(1, count):
        step([batch], first + index)
    after = reference.in_file_layout(model, lambda variable: variable.numpy())
    found |= {f"after_steps/{name}": array for name, array in after.items()}
    found |= {f"loss/{name}": results[name] for name in ("cross_entropy", "l2", "difference")}
    return found | {
        "loss/total": results["loss"],
        "gradient_norm/merged": results["gradient_norm"],
        "loss/total_after_steps": step([batch], first + count)["loss"],
    }


def _gradients(reference, step, batch):
    """Read off one step of plain SGD, at a rate so large that rounding loses nothing."""
    before = {id(weight): weight.numpy() for weight in step.model.trainable_weights}
    results = step([batch], 0)

    def gradient(weight):
        if id(weight) in before:
            return (before[id(weight)] - weight.numpy()) / results["learning_rate"]

    gradients = reference.in_file_layout(step.model, gradient)
    return {f"gradients/{name}": array for name, array in gradients.items()} | {
        "loss/total": results["loss"],
        "loss/cross_entropy": results["cross_entropy"],
        "gradient_norm/merged": results["gradient_norm"],
    }


def main(argv=None):
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("reference")
    parser.add_argument("out")
    arguments = parser.parse_args(argv)
    found = replay(open_reference(arguments.reference))
    with h5py.File(arguments.out, "w") as out:
        out.update(found)


if __name__ == "__main__":
    main()
