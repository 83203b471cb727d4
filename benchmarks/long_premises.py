"""`python -m benchmarks.long_premises RUN`: SNLI's dev premises, hidden among unrelated ones."""

import argparse
import random
import tracemalloc

import diin_tf
from benchmarks.measuring import seconds_for, use_shared_data
from benchmarks.paths import corpus_file
from diin_tf.engine.process import start_tensorflow
from preprocessing.reading.pair_file import PairFile
from preprocessing.reading.sources import Source

_UNRELATED = 5


def hidden(premise, others, draw):
    sentences = [premise, *draw.sample(others, _UNRELATED)]
    draw.shuffle(sentences)
    return " ".join(text.rstrip(". ") + "." for text in sentences)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("run")
    use_shared_data()
    start_tensorflow()
    model, draw = diin_tf.load(parser.parse_args().run), random.Random(0)
    dev = PairFile(Source(corpus_file("snli", "dev")))
    pairs = [(pair.premise.text, pair.hypothesis.text, pair.label) for pair in dev]
    premises = sorted({premise for premise, _, _ in pairs})
    long = [(hidden(premise, premises, draw), *rest) for premise, *rest in pairs]
    print(f"The premise alone: {model.evaluate(pairs)['accuracy']:.1%}")
    for way in ("crop", "split"):
        print(f"Hidden, {way}: {model.evaluate(long, long_premise=way)['accuracy']:.1%}")

    def answer(text):
        model.predict([(text, pairs[0][1])], long_premise="split")

    words = " ".join(premises).split()
    for count in (1000, 10_000):
        seconds = seconds_for(answer, " ".join(words[:count]))
        tracemalloc.start()
        answer(" ".join(words[-count:]))
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        print(f"{count:,} words: {1000 * seconds:.0f} ms, {peak / 1e6:.1f} MB")


if __name__ == "__main__":
    main()
