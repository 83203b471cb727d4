"""Draws the training pairs, and the pairs held out for the temperature, from all the sources."""

import gzip
import json
import zlib
from collections.abc import Iterable
from itertools import islice
from pathlib import Path
from random import Random

from recipes.claims import combining
from recipes.claims.edits import claims_by_rule
from recipes.claims.example import NOT_ENTAILMENT, Example
from recipes.claims.passages import paragraphs_of
from recipes.claims.scenarios import claims_from_scenarios

# Percentages. After `snli` come files of the wider data.
SHARES = {
    "rules": 27.0,
    "scenarios": 10.0,
    "among_other_sentences": 7.0,
    "two_claims": 4.0,
    "multinli": 20.0,
    "snli": 7.0,
    "fever": 5.5,
    "fever_neutral": 2.0,
    "wanli": 9.0,
    "scitail": 2.5,
    "hans_templates": 2.0,
    "counterfactual_snli": 1.5,
    "syntactic_augmentation": 1.0,
    "conjnli": 1.0,
    "vitaminc": 0.5,
}
_MADE = ("rules", "scenarios", "among_other_sentences", "two_claims")
_NOT_IN_DEV = ("scenarios", "among_other_sentences", "two_claims", "snli", "multinli")
_MOST_WORDS = 160
_LOWER_CASE_SHARE = 0.08  # many summaries and replies come so
_HELD_OUT_ONE_IN = 25


def _read(path: Path, origin: str) -> list[Example]:
    with gzip.open(path, "rt", encoding="utf-8") as file:
        rows = [json.loads(line) for line in file]
    is_official = bool(rows) and "gold_label" in rows[0]
    columns = ("sentence1", "sentence2", "gold_label") if is_official else Example._fields[:3]
    pairs = (Example._make([*(row[name].strip() for name in columns), origin]) for row in rows)
    return [p for p in pairs if p.label != "-" and len(p.premise.split()) <= _MOST_WORDS]


def _is_held_out(text: str) -> bool:
    return zlib.crc32(text.encode()) % _HELD_OUT_ONE_IN == 0


def _streams(
    corpora: dict[str, list[Example]], paragraphs: list[list[str]], rng: Random
) -> dict[str, Iterable[Example]]:
    fever = corpora["fever"] + corpora["fever_neutral"]
    short = [pair for pair in fever if len(pair.premise.split()) <= 80]
    return {name: rng.sample(pairs, len(pairs)) for name, pairs in corpora.items()} | {
        "rules": claims_by_rule(paragraphs, rng),
        "scenarios": claims_from_scenarios(rng),
        "among_other_sentences": combining.among_other_sentences(
            corpora["multinli"] + corpora["wanli"], rng
        ),
        "two_claims": combining.two_claims(short + corpora["multinli"], rng),
    }


def _drawn(streams: dict[str, Iterable[Example]], count: int, rng: Random) -> list[Example]:
    examples = []
    for name, stream in streams.items():
        for example in islice(stream, round(count * SHARES[name] / 100)):
            if rng.random() < _LOWER_CASE_SHARE:
                example = example._replace(hypothesis=example.hypothesis.lower())
            examples.append(example)
    return rng.sample(examples, len(examples))


def training_mix(
    wider: Path, snli: Path, multinli: Path, multinli_dev: Path, count: int, seed: int
) -> tuple[list[Example], list[Example]]:
    """The training and the dev pairs. They share no premise, paragraph or scenario.

    The base has been trained on SNLI's and MultiNLI's training sets, so those give no dev pairs.
    """
    paths = {"snli": snli, "multinli": multinli}
    names = [name for name in SHARES if name not in _MADE]
    corpora = {n: _read(paths.get(n) or wider / "train" / f"{n}.jsonl.gz", n) for n in names}
    text = gzip.decompress((wider / "text" / "wikipedia_wikinews.txt.gz").read_bytes()).decode()
    paragraphs, rng = paragraphs_of(text), Random(seed)

    def part(is_dev: bool) -> dict[str, Iterable[Example]]:
        own = {n: [p for p in c if _is_held_out(p.premise) == is_dev] for n, c in corpora.items()}
        return _streams(own, [p for p in paragraphs if _is_held_out(p[0]) == is_dev], rng)

    train, dev = part(is_dev=False), part(is_dev=True)
    dev = {name: stream for name, stream in dev.items() if name not in _NOT_IN_DEV}
    train_pairs = _drawn(train, count, rng)
    held_out = [pair for pair in _drawn(dev, count // 25, rng) if pair.label != NOT_ENTAILMENT]
    plain = _read(multinli_dev, "multinli")
    return train_pairs, held_out + rng.sample(plain, min(count // 40, len(plain)))
