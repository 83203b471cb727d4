"""Writes the training mix of `pretrained-large`, as train.jsonl and dev.jsonl."""

import argparse
import json
from collections import Counter
from pathlib import Path

from diin_data import downloads, nltk_data
from recipes.claims.mix import training_mix


def main() -> None:
    parser = argparse.ArgumentParser("python -m recipes.claims", description=__doc__)
    parser.add_argument("--wider", type=Path, required=True, help="a folder with train/ and text/")
    parser.add_argument("--snli", type=Path, required=True, help="training pairs, as .jsonl.gz")
    parser.add_argument("--multinli", type=Path, required=True, help="training pairs, as .jsonl.gz")
    parser.add_argument("--multinli-dev", type=Path, required=True, help="dev pairs, as .jsonl.gz")
    parser.add_argument("--out", type=Path, required=True, help="the folder to write to")
    parser.add_argument("--pairs", type=int, default=48_000, help="number of training pairs")
    parser.add_argument("--seed", type=int, default=0)
    args = parser.parse_args()
    nltk_data.require([nltk_data.TAGGER], downloads.data_folder())
    parts = training_mix(
        args.wider, args.snli, args.multinli, args.multinli_dev, args.pairs, args.seed
    )
    args.out.mkdir(parents=True, exist_ok=True)
    for name, examples in zip(("train", "dev"), parts, strict=True):
        lines = (json.dumps(example._asdict(), ensure_ascii=False) + "\n" for example in examples)
        (args.out / f"{name}.jsonl").write_text("".join(lines), "utf-8")
        print(name, len(examples), dict(Counter(example.label for example in examples)))


if __name__ == "__main__":
    main()
