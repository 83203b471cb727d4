"""Where the real data is, for benchmarks and tests."""

from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
SHARED = ROOT.parent / "shared"
DATA = SHARED / "data"
VECTORS = DATA / "glove.840B.300d.subset.txt.gz"


def corpus_file(corpus, split):
    return DATA / corpus / f"{corpus}_1.0_{split}.jsonl.gz"
