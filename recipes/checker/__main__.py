"""Trains a checker on a sample of the mix, or writes the mix's parts for `recipes.on_jax`."""

import argparse
from pathlib import Path
from random import Random

import diin_tf
from diin_data import nltk_data
from diin_data.reading.pairs import Pair
from diin_tf.checking.model import UntrainedReader
from diin_tf.experiments import find
from diin_tf.training.answers import as_claims
from recipes.checker.mix import SHARES, Mix, is_held_out
from recipes.on_jax.packing import tokenised

_CHANGES = {"reads_context": True, "limit": None, "batch_size": 16, "cpu_group_size": 2}


def main() -> None:
    parser = argparse.ArgumentParser("python -m recipes.checker", description=__doc__)
    parser.add_argument("data", type=Path, help="the folder of corpora")
    parser.add_argument("out", type=Path, help="the run folder, or that of the parts")
    parser.add_argument("--parts", nargs="+", choices=SHARES, default=list(SHARES))
    parser.add_argument("--pairs", type=int, default=20_000, help="to train on")
    parser.add_argument("--encoder", help="default: that of ready-large")
    parser.add_argument("--for-jax", action="store_true", help="only write the parts")
    arguments = parser.parse_args()
    changes = _CHANGES | ({"encoder_name": arguments.encoder} if arguments.encoder else {})
    settings = find("ready-large").settings.changed(changes)
    nltk_data.require([nltk_data.TAGGER], arguments.data)
    makers = Mix(arguments.data, [UntrainedReader(settings.featuriser(), True)]).parts()

    draw, train, dev = Random(0), list[Pair](), list[Pair]()
    for name in arguments.parts:
        pairs = list(makers[name]())
        own = [pair for pair in pairs if not is_held_out(pair.id)]
        dev += [pair for pair in pairs if is_held_out(pair.id)]
        train += (2 * draw.sample(own, len(own)))[: round(SHARES[name] * len(own))]
        if arguments.for_jax:
            tokenised(own, settings.featuriser()).save(arguments.out, name)
    if arguments.for_jax:
        return tokenised(dev, settings.featuriser()).save(arguments.out, "held-out")
    sizes = {"train": (train, arguments.pairs), "dev": (dev, max(arguments.pairs // 20, 20))}
    sources = {
        role: as_claims(draw.sample(pairs, min(size, len(pairs))), settings.labels, role)
        for role, (pairs, size) in sizes.items()
    }
    diin_tf.train(
        "ready-large",
        train=sources["train"],
        dev=sources["dev"],
        run_dir=arguments.out,
        settings=changes,
    )


if __name__ == "__main__":
    main()
