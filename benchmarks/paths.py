"""Where the real data is, for benchmarks and tests."""

import gzip
import json
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
WRITTEN = ROOT / "benchmarks" / "written"  # texts and labels that a language model wrote
SHARED = ROOT.parent / "shared"
DATA = SHARED / "data"
VECTORS = DATA / "glove.840B.300d.subset.txt.gz"


def corpus_file(corpus, split):
    return DATA / corpus / f"{corpus}_1.0_{split}.jsonl.gz"


def wider_rows(part, name):
    """They are shuffled, so any run of them is a sample."""
    with gzip.open(DATA / "wider" / part / f"{name}.jsonl.gz", "rt", encoding="utf-8") as file:
        return list(map(json.loads, file))
