"""`python -m benchmarks.long_premises RUN`: SNLI's dev premises, hidden among unrelated ones."""

import argparse
import random
import tracemalloc

import diin_tf
from benchmarks.measuring import seconds_for, use_shared_data
from benchmarks.paths import corpus_file
from diin_data.reading.pair_file import PairFile
from diin_data.reading.pairs import in_blocks
from diin_data.reading.sources import Source
from diin_tf.engine.process import start_tensorflow

_UNRELATED = 5


def with_stop(text):
    return text.rstrip(". ") + "."


def hidden(premise, others, draw):
    sentences = [premise, *draw.sample(others, _UNRELATED)]
    draw.shuffle(sentences)
    return " ".join(map(with_stop, sentences))


def dev_pairs():
    dev = PairFile(Source(corpus_file("snli", "dev")))
    return [
        (pair.premise.text, pair.hypothesis.text, pair.label) for pair in dev if pair.label >= 0
    ]


def graph_accuracy(model, pairs):
    """Through an export's signature `text`, which chooses the evidence by itself."""
    import tensorflow as tf

    serve, right = model.backend.saved_model.signatures["text"], 0
    for block in in_blocks(pairs, 500):
        premise, hypothesis, gold = zip(*block, strict=True)
        found = serve(premise=tf.constant(premise), hypothesis=tf.constant(hypothesis))
        right += (found["probabilities"].numpy().argmax(axis=1) == gold).sum()
    return right / len(pairs)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("run")
    parser.add_argument("--pairs", type=int, help="a sample of so many (default: all)")
    arguments = parser.parse_args()
    use_shared_data()
    start_tensorflow()
    model, draw = diin_tf.load(arguments.run), random.Random(0)
    pairs = dev_pairs()
    premises = sorted({premise for premise, _, _ in pairs})
    pairs = draw.sample(pairs, arguments.pairs) if arguments.pairs else pairs
    long = [(hidden(premise, premises, draw), *rest) for premise, *rest in pairs]
    print(f"The premise alone: {model.evaluate(pairs)['accuracy']:.1%}")
    for way in ("crop", "split"):
        print(f"Hidden, {way}: {model.evaluate(long, long_premise=way)['accuracy']:.1%}")
    if hasattr(model.backend, "saved_model"):
        print(f"Hidden, the signature text: {graph_accuracy(model, long):.1%}")

    def answer(text):
        model.predict([(text, pairs[0][1])], long_premise="split")

    words = " ".join(map(with_stop, premises)).split() * 3
    for count in (1000, 10_000, 100_000):
        seconds = seconds_for(answer, " ".join(words[:count]))
        tracemalloc.start()
        answer(" ".join(words[-count:]))
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        print(f"{count:,} words: {1000 * seconds:.0f} ms, {peak / 1e6:.1f} MB")


if __name__ == "__main__":
    main()
