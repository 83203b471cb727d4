"""`python -m tests.replay IN.h5 OUT.h5`: runs a reference file through the product's own step."""

import argparse

import h5py

from diin_tf.engine.devices import Cluster
from diin_tf.engine.micro_batches import batch_logits
from diin_tf.engine.step import TrainingStep
from tests.classic_reference import open_reference
from tests.helpers import batching_for


def replay(reference, **changes):
    """By default folded, in micro-batches of one pair, so that every length folds."""
    settings = reference.settings(**({"group_size": 1} | changes))
    model, batch, cluster = reference.model(), reference.batch(), Cluster()
    batching = batching_for(model, settings)
    found = {"activations/logits": batch_logits(model, batching)(batching.convert(batch)).numpy()}

    step = TrainingStep(model, settings, cluster, batching)
    if "num_steps" not in reference.attrs:
        return found | _gradients(reference, step, batch)
    first, count = reference.attrs["global_step"], reference.attrs["num_steps"]
    results = [step([batch], first + index) for index in range(count)]
    after = reference.in_file_layout(model, lambda variable: variable.numpy())
    found |= {f"after_steps/{name}": array for name, array in after.items()}
    found |= {f"loss/{name}": results[0][name] for name in ("cross_entropy", "l2", "difference")}
    return found | {
        "loss/total": results[0]["loss"],
        "gradient_norm/merged": results[0]["gradient_norm"],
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


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("reference")
    parser.add_argument("out")
    arguments = parser.parse_args()
    found = replay(open_reference(arguments.reference))
    with h5py.File(arguments.out, "w") as out:
        out.update(found)


if __name__ == "__main__":
    main()
