"""Older formats, brought up to date as they are opened. No other code knows of them.

1: weights of a checkpoint by position, and no digest of the vocabulary.
2: packed weights by position. The folder, not the record, decided how a model was run.
3: no `threshold` and no `reads_context`, whose defaults are how such a model behaves.
   `pretrained-large` was the model that is now `pretrained-large-0.2`.
"""

from collections.abc import Collection, Sequence
from pathlib import Path
from typing import Any

from diin_data.vocabulary import Vocabulary
from diin_tf.errors import UserError
from diin_tf.runs.origins import official_data

FORMAT_VERSION = 4
EARLIER_WEIGHTS = {"pretrained-large": "pretrained-large-0.2"}


def migrated_record(record: dict[str, Any], path: Path) -> dict[str, Any]:
    """The content of the `run.json` or `export.json` at `path`, in today's format."""
    version, is_run = record["format_version"], path.name == "run.json"
    if version > FORMAT_VERSION:
        raise UserError(
            f"{path} has format version {version}, newer than the {FORMAT_VERSION} that this"
            " release reads; upgrade diin-tf"
        )
    if version < 2:
        record["vocabulary_digest"] = _vocabulary_digest(path.with_name("vocabulary.json"))
        if is_run:
            corpus, vectors = (record["settings"][key] for key in ("corpus", "vectors"))
            pairs, files = record["corpus_pairs"], record["files"]
            record["official"] = official_data(corpus, pairs, vectors, files)
    if version < 3:
        record["settings"] |= {"features": [], "long_premise": "crop", "calibrate": False}
        record["settings"] |= {"clean_text": False, "premise_sentences": None}
        record.setdefault("word_width", record["settings"]["word_width"])
        record |= {
            "runtime": "keras" if is_run else "saved_model",
            "temperature": 1.0,
            # A user's model embedded the characters only if its constructor said so.
            "model_arguments": {"embed_chars": False},
            "teacher_digest": None,  # it was worked out in another way
        }
    if version < 4:
        names = {role: record.get(role) for role in ("init_from", "teacher")}
        record |= {r: EARLIER_WEIGHTS[n] for r, n in names.items() if n in EARLIER_WEIGHTS}
    return record | {"format_version": FORMAT_VERSION}


def _vocabulary_digest(path: Path) -> str:
    try:
        return Vocabulary.load(path).digest
    except (OSError, ValueError, KeyError, TypeError):
        return ""  # whatever needs the vocabulary names its fault


def checkpoint_keys(stored: Collection[str], keys: Sequence[str]) -> list[str]:
    """The stored name of each of `keys`: all weights in order, and then their accumulators."""
    if "weight/0" not in stored:
        return list(keys)
    weights = sum(key.startswith("weight/") for key in keys)
    slots = [key.rpartition("/") for key in keys[weights:]]
    places = {owner: n for n, owner in enumerate(dict.fromkeys(owner for owner, _, _ in slots))}
    accumulators = [f"accumulator/{places[owner]}/{slot}" for owner, _, slot in slots]
    return [*(f"weight/{index}" for index in range(weights)), *accumulators]


def packed_keys(stored: Collection[str], paths: Sequence[str]) -> list[tuple[str, str]]:
    """The stored names of the values and the steps of each weight, given in the model's order."""
    if "values_0" in stored:
        return [(f"values_{index}", f"steps_{index}") for index in range(len(paths))]
    return [(f"values/{path}", f"steps/{path}") for path in paths]
