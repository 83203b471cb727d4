"""`python -m tests.replay IN.h5 OUT.h5`: runs a reference file through the product's own step."""

import argparse

import h5py

from diin_tf.engine.devices import Cluster
from diin_tf.engine.micro_batches import batch_logits
from diin_tf.engine.step import TrainingStep
from tests.helpers import batching_for
from tests.reference import Reference


def replay(reference, **changes):
    """By default folded, in micro-batches of one pair, so that every length folds."""
    settings = reference.settings(**({"group_size": 1} | changes))
    model, batch, cluster = reference.model(), reference.batch(), Cluster()
    batching = batching_for(model, settings)
    found = {"activations/logits": batch_logits(model, batching)(batching.convert(batch)).numpy()}

    step = TrainingStep(model, settings, cluster, batching)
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


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("reference")
    parser.add_argument("out")
    arguments = parser.parse_args()
    found = replay(Reference(arguments.reference))
    with h5py.File(arguments.out, "w") as out:
        out.update(found)


if __name__ == "__main__":
    main()
