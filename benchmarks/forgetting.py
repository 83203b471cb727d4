"""`python -m benchmarks.forgetting`: what fine-tuning `pretrained` gains, and what it forgets.

`conjnli` is a part of that corpus. `captions` imitates SICK with SNLI's training sentences: short
captions, where only a negation contradicts and another scene is neutral. SNLI says the opposite.
"""

import argparse
import gzip
import json
import logging
import random
import re
import tempfile
from collections import defaultdict
from pathlib import Path

import diin_tf
from benchmarks.paths import DATA, corpus_file
from diin_tf.engine.process import start_tensorflow

_CAPTION = re.compile(r"(A|The) (man|woman|boy|girl|dog|person|child) is (\w+ing [a-z ]+)\.$")
_TEST_PAIRS = 700


def rows(path):
    with gzip.open(path) as lines:
        return list(map(json.loads, lines))


def captions():
    draw, snli = random.Random(0), rows(corpus_file("snli", "train"))
    sentences = sorted({row[side].strip() for row in snli for side in ("sentence1", "sentence2")})
    simple = list(filter(None, map(_CAPTION.match, sentences)))
    draw.shuffle(simple)
    by_verb = defaultdict(list)
    for caption in simple:
        by_verb[caption[3].split()[0]].append(caption)

    entailed = ((x["sentence1"], x["sentence2"]) for x in snli if x["gold_label"] == "entailment")
    alike = [(p, h) for p, h in entailed if len(p.split()) <= min(10, len(h.split()) + 2)]
    pairs = [(p.strip(". "), h.strip(". "), "entailment") for p, h in alike[:870]]
    for x in simple[:450]:
        sides = [
            x[0][:-1],
            draw.choice([f"There is no {x[2]} {x[3]}", f"{x[1]} {x[2]} is not {x[3]}"]),
        ]
        draw.shuffle(sides)
        pairs.append((*sides, "contradiction"))
    for x in simple[450:2130]:
        other = draw.choice(by_verb[x[3].split()[0]] if draw.random() < 0.4 else simple)
        text = f"There is no {other[2]} {other[3]}" if draw.random() < 0.15 else other[0][:-1]
        if other is not x:
            pairs.append((x[0][:-1], text, "neutral"))
    draw.shuffle(pairs)
    return pairs


def conjnli():
    return rows(DATA / "wider/train/conjnli.jsonl.gz")[:1700]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sets", nargs="+", default=["captions", "conjnli"])
    parser.add_argument("--rehearse", nargs="+", default=["0", "1"])
    arguments = parser.parse_args()
    start_tensorflow()
    logging.getLogger("diin_tf").setLevel(logging.ERROR)
    snli = [row for row in rows(corpus_file("snli", "dev")) if row["gold_label"] != "-"][::8]

    def report(title, model):
        own, kept = (model.evaluate(pairs)["accuracy"] for pairs in (test, snli))
        print(f"{title}: {own:.1%} on its test pairs, {kept:.1%} on SNLI", flush=True)

    for name in arguments.sets:
        pairs = {"captions": captions, "conjnli": conjnli}[name]()
        test, train = pairs[:_TEST_PAIRS], pairs[_TEST_PAIRS:]
        report(f"{name}, {len(train):,} pairs, before", diin_tf.load("pretrained"))
        for share in arguments.rehearse:
            with tempfile.TemporaryDirectory() as folder:
                options = {"run_dir": Path(folder, "run"), "settings": {"rehearse": share}}
                report(
                    f"rehearse={share}",
                    diin_tf.train(init_from="pretrained", train=train, **options),
                )


if __name__ == "__main__":
    main()
