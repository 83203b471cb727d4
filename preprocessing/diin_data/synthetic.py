"""A generated corpus for the demo. Its labels can be told only by comparing the two sentences.

A premise says what someone of some mood does, and where. The hypothesis repeats who it is, with
one detail. It is entailed if that is the premise's detail, contradicted if the premise gives
another of the same kind, and neutral if the premise is silent on that kind. The hypothesis is
drawn first, and the label independently of it.
"""

import json
import random
from functools import cache
from pathlib import Path

from diin_data.files import cached
from diin_data.reading.labels import NLI_LABELS
from diin_data.reading.sources import Source

_PEOPLE = "baker pilot nurse farmer teacher painter sailor dancer doctor tailor miner poet".split()
_DETAILS = {
    "mood": "happy sad angry calm tired proud nervous bored".split(),
    "action": "singing running reading cooking sleeping swimming writing waiting".split(),
    "place": "park kitchen garden library street market station harbour".split(),
}
_SPLITS = {"train": 8000, "dev": 600, "test": 600}
_WIDTH = 32


def synthetic_file(split: str, data_dir: Path) -> Source:
    """`split` is train, dev, test or vectors. No pair is in two splits."""
    name = "vectors.txt" if split == "vectors" else f"{split}.jsonl"
    path = data_dir / "synthetic" / f"synthetic_{name}"

    def write(partial: Path) -> None:
        lines = _vectors() if split == "vectors" else map(json.dumps, _corpus()[split])
        partial.write_text("\n".join(lines) + "\n", "utf-8", newline="\n")

    cached(path, write, Path.stat)
    return Source(path)


def _sentence(person: str, details: dict[str, str]) -> str:
    mood, action, place = (details.get(kind, "") for kind in _DETAILS)
    said = f"{action} {place and f'in the {place}'}".strip() or "there"
    return " ".join(f"The {mood} {person} is {said}.".split())


@cache
def _corpus() -> dict[str, list[dict[str, str]]]:
    draw = random.Random(0)
    corpus: dict[str, list[dict[str, str]]] = {split: [] for split in _SPLITS}
    for split, size in _SPLITS.items():
        while len(corpus[split]) < size:
            person, kind = draw.choice(_PEOPLE), draw.choice(list(_DETAILS))
            detail, other = draw.sample(_DETAILS[kind], 2)
            label = draw.choice(NLI_LABELS)
            # Every premise has two details, so that its length gives nothing away either.
            rest = [k for k in _DETAILS if k != kind]
            kinds = rest if label == "neutral" else [draw.choice(rest)]
            for _ in range(20):
                details = {k: draw.choice(_DETAILS[k]) for k in kinds}
                if label != "neutral":
                    details[kind] = detail if label == "entailment" else other
                pair = _sentence(person, details), _sentence(person, {kind: detail})
                if _split_of(pair) == split:
                    break
            else:
                continue
            corpus[split].append({"premise": pair[0], "hypothesis": pair[1], "label": label})
    return corpus


def _split_of(pair: tuple[str, str]) -> str:
    return random.Random(str(pair)).choice(["train", "train", "dev", "test"])


def _vectors() -> list[str]:
    """Random vectors, with those of one kind of word near each other, as in GloVe."""
    draw = random.Random(0)
    lines = []
    for words in (_PEOPLE, *_DETAILS.values(), "The is in the there .".split()):
        centre = [draw.gauss(0, 0.4) for _ in range(_WIDTH)]
        for word in words:
            lines.append(" ".join([word, *(f"{draw.gauss(x, 0.6):.4f}" for x in centre)]))
    return lines
