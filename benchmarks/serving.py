"""`diin serve` beside `predict` in one process, on raw SNLI pairs, and under overload (Linux)."""

import argparse
import asyncio
import gzip
import json
import os
import subprocess
import sys
from contextlib import contextmanager
from itertools import cycle, islice
from pathlib import Path

import numpy as np
import uvloop
from tabulate import tabulate

import diin_tf
from benchmarks.check_speed import wikipedia_sources
from benchmarks.http_load import Load, request_bytes
from benchmarks.measuring import seconds_for, use_shared_data
from benchmarks.paths import ROOT, corpus_file

_CLIENTS, _OVERLOAD = 16, 10
_SEVERAL = 8  # pairs in a request, so that the generator can afford the overload
_BOOK_SOURCES = 200  # of 500 words


def snli_pairs():
    with gzip.open(corpus_file("snli", "dev"), "rt", encoding="utf-8") as file:
        rows = map(json.loads, file)
        return [{"premise": row["sentence1"], "hypothesis": row["sentence2"]} for row in rows]


def predictions(pairs, size):
    starts = range(0, len(pairs) - size + 1, size)
    return cycle([request_bytes("/v1/predict", {"pairs": pairs[n : n + size]}) for n in starts])


def long_checks():
    sources = list(islice(wikipedia_sources(), _BOOK_SOURCES))
    text = "\n".join(f"- {' '.join(source.split()[:15])}" for source in sources[:10])
    return cycle([request_bytes("/v1/check", {"text": text, "sources": sources})])


def rate_in_process(name, pairs, seconds):
    """Of one call with all the pairs, which the model sorts into batches as it likes."""
    model = diin_tf.load(name)
    model.predict(pairs[-100:])
    count = int(seconds * 200 / seconds_for(model.predict, pairs[-300:-100]))
    return count / seconds_for(model.predict, list(islice(cycle(pairs), count)))


@contextmanager
def served(name):
    command = [sys.executable, "-m", "diin_tf", "serve", name, "--port", "0"]
    environment = os.environ | {"DIIN_API_KEY": ""}
    with subprocess.Popen(command, cwd=ROOT, env=environment, stderr=subprocess.PIPE) as server:
        try:
            while not (line := server.stderr.readline().decode()).startswith("Serving"):
                if not line or line.startswith("diin: "):
                    sys.exit(f"the server did not start: {line}")
            yield server.pid, int(line.rpartition(":")[2])
        finally:
            server.terminate()


def megabytes(pid, field):
    status = Path(f"/proc/{pid}/status").read_text()
    return int(status.partition(f"{field}:")[2].split()[0]) * 1024 / 1e6


async def measure(pid, port, pairs, in_process, seconds):
    single, several, table = predictions(pairs, 1), predictions(pairs, _SEVERAL), []

    def record(name, load, size):
        answered, refused = load.latencies.pop(200), load.latencies.pop(503, [])
        if load.latencies:
            sys.exit(f"{name}: answers with the status {list(load.latencies)}")
        rate = len(answered) * size / load.seconds
        median, p99 = np.percentile(answered, [50, 99]) * 1000
        share = len(refused) / (len(refused) + len(answered))
        table.append(
            [name, size, f"{rate:,.0f}", f"{rate / in_process:.0%}", f"{median:.1f}", f"{p99:.1f}"]
            + [f"{share:.0%}", f"{megabytes(pid, 'VmRSS'):.0f}"]
        )
        return rate

    await Load(port, several).from_clients(_CLIENTS, seconds / 5)  # to warm it up
    record("1 client", await Load(port, single).from_clients(1, seconds), 1)
    record(f"{_CLIENTS} clients", await Load(port, single).from_clients(_CLIENTS, seconds), 1)
    load = await Load(port, several).from_clients(_CLIENTS, seconds)
    held = record(f"{_CLIENTS} clients", load, _SEVERAL) / _SEVERAL
    load = await Load(port, several).at_rate(_OVERLOAD * held, seconds)
    offered = sum(map(len, load.latencies.values())) / seconds / held
    record(f"{offered:.1f} times that load", load, _SEVERAL)
    load = await Load(port, single).from_clients(_CLIENTS, seconds)
    record(f"{_CLIENTS} clients, right after it", load, 1)
    load, checks = await asyncio.gather(
        Load(port, single).from_clients(1, seconds),
        Load(port, long_checks()).from_clients(1, seconds),
    )
    if list(checks.latencies) != [200]:
        sys.exit(f"the long checks got the status {list(checks.latencies)}")
    record("1 client, beside checks against 100,000 words", load, 1)
    return table


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", nargs="?", default="pretrained-large")
    parser.add_argument("--seconds", type=float, default=4, help="of each row")
    arguments = parser.parse_args()
    use_shared_data()
    pairs = snli_pairs()
    in_process = rate_in_process(arguments.model, pairs, arguments.seconds)
    with served(arguments.model) as (pid, port):
        table = uvloop.run(measure(pid, port, pairs, in_process, arguments.seconds))
        peak = megabytes(pid, "VmHWM")
    headers = ["Load", "Pairs a request", "Pairs/s", "Of in-process", "Median, ms", "p99, ms"]
    print(f"{arguments.model}: {in_process:,.0f} pairs/s in process; server's peak {peak:.0f} MB\n")
    print(tabulate(table, [*headers, "503", "MB after"], "github", disable_numparse=True))


if __name__ == "__main__":
    main()
