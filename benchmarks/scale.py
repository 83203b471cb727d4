"""`python -m benchmarks.scale`: how time and memory grow with the data. Needs 7 GB of disk."""

import gzip
import tempfile
from pathlib import Path

from tabulate import tabulate

from benchmarks.measuring import in_process, use_shared_data
from benchmarks.paths import VECTORS, corpus_file

_GLOVE_LINES = 2_196_017


def repeated(corpus, times, folder):
    path = folder / f"times-{times}.jsonl"
    content = gzip.decompress(corpus.read_bytes())
    with path.open("wb") as file:
        file.writelines([content] * times)
    return path


def large_vectors(folder):
    """Real rows, and then made-up words with a real row's numbers."""
    real = gzip.decompress(VECTORS.read_bytes()).splitlines(keepends=True)
    numbers = real[0][real[0].index(b" ") :]
    with (folder / "large.txt").open("wb") as file:
        file.writelines(real)
        file.writelines(b"word%d%s" % (i, numbers) for i in range(_GLOVE_LINES - len(real)))
    return folder / "large.txt"


def measurements(folder):
    def diin(*words):
        return in_process("diin_tf", *words, "--data-dir", folder)

    train, dev = corpus_file("multinli", "train"), corpus_file("multinli", "dev_matched")
    parsed = ["prepare", "diin", "--train", dev, "--dev", dev, "--vectors", "none"]
    yield "prepare diin, 9,815 parsed pairs", diin(*parsed)
    yield "the same, warm", diin(*parsed)

    # A narrow model that needs no tagger, so that the pipeline is what is measured.
    small = ["gru-single", "--dev", dev, "--set", "hidden_width=8", "dense_width=8"]
    run = folder / "run"
    diin("train", *small, "--train", dev, "--vectors", VECTORS, "--steps", 1, "--run-dir", run)
    for times in (1, 10):
        file = repeated(train, times, folder)
        yield (
            f"prepare, {times}× the corpus",
            diin(
                "prepare",
                *small,
                "--train",
                file,
                "--vectors",
                "none",
                "--set",
                "drop_unknown=false",
            ),
        )
        yield f"predict, {times}× the corpus", diin("predict", run, file, "--format", "glue")

    with_large = ["prepare", *small, "--train", dev, "--vectors", large_vectors(folder)]
    yield f"prepare with {_GLOVE_LINES:,} vectors", diin(*with_large)
    yield "the same, warm", diin(*with_large)


def main():
    use_shared_data()
    with tempfile.TemporaryDirectory() as folder:
        rows = [[name, m.seconds, m.peak_gb] for name, m in measurements(Path(folder))]
    print(tabulate(rows, ["", "seconds", "GB"], "github", floatfmt=("", ".1f", ".2f")))


if __name__ == "__main__":
    main()
