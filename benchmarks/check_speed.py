"""The time and memory of `check` for ten claims, as the sources grow from 5,000 words."""

import argparse
import gzip
import statistics
import time
import tracemalloc

from tabulate import tabulate

import diin_tf
from benchmarks.measuring import use_shared_data
from benchmarks.paths import DATA

_CLAIMS, _WORDS_IN_A_SOURCE = 10, 500


def wikipedia_sources():
    with gzip.open(DATA / "wider/text/wikipedia_wikinews.txt.gz", "rt", encoding="utf-8") as file:
        paragraphs = file.read().split("\n\n")
    source = ""
    for paragraph in paragraphs:
        source += paragraph.replace("\n", " ") + "\n\n"
        if len(source.split()) >= _WORDS_IN_A_SOURCE:
            yield source
            source = ""


def case(sources, words, turn):
    """Other text on each turn, so that no cache helps. Each claim is a line of a source."""
    chosen, count = [], 0
    for source in sources[turn * words // _WORDS_IN_A_SOURCE :]:
        if count < words:
            chosen.append(" ".join(source.split(" ")[: words - count]))
            count += len(chosen[-1].split())
    claims = [" ".join(source.split()[:15]).replace(".", "") for source in (chosen * 2)[:_CLAIMS]]
    return "\n".join(f"- {claim}." for claim in claims), chosen


def measure(model, sources, words, turns):
    times = []
    for turn in range(turns):
        text, chosen = case(sources, words, turn)
        started, started_cpu = time.perf_counter(), time.process_time()
        claims = model.check(text, chosen).claims
        times.append((time.perf_counter() - started, time.process_time() - started_cpu))
    text, chosen = case(sources, words, turns)
    tracemalloc.start()
    model.check(text, chosen)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return len(claims), *map(statistics.median, zip(*times, strict=True)), peak / 1e6


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", nargs="?", default="pretrained-large")
    parser.add_argument("--words", nargs="+", type=int, default=[5000, 50_000, 500_000])
    arguments = parser.parse_args()
    use_shared_data()
    model, sources = diin_tf.load(arguments.model), list(wikipedia_sources())
    model.check(*case(sources[::-1], 5000, 0))  # the first call prepares the runtime
    table = [
        [f"{words:,}", *measure(model, sources, words, 3 if words < 100_000 else 1)]
        for words in arguments.words
    ]
    headers = "Words", "Claims", "Seconds", "CPU seconds", "Python's peak, MB"
    print(tabulate(table, headers, "github", floatfmt=".2f"))


if __name__ == "__main__":
    main()
