"""Whether a run's data is what a paper used. Training decides it once, and records the answer.

The corpora publish checksums only for their archives, so a file is known by its published size.
"""

from collections.abc import Mapping
from typing import Any

from diin_data.downloads import ARCHIVES

_LABELLED_PAIRS = {
    "snli/train": 549_367,
    "snli/dev": 9842,
    "snli/test": 9824,
    "multinli/train": 392_702,
    "multinli/dev_matched": 9815,
    "multinli/dev_mismatched": 9832,
}


def official_data(
    settings: Mapping[str, Any], files: Mapping[str, Any], corpus_pairs: int
) -> dict[str, bool]:
    """For `train` and `vectors`: whether they are the experiment's own, and whole."""
    return {
        "train": not any(file["given"] for file in files["train"])
        and _official_corpus(settings["corpus"], corpus_pairs),
        "vectors": all(
            not file["given"] and _official_vectors(settings["vectors"], file["bytes"])
            for file in files["vectors"]
        ),
    }


def _official_corpus(corpus: str | None, pairs: int) -> bool:
    return _LABELLED_PAIRS.get(f"{corpus}/train", pairs) == pairs


def _official_vectors(name: str | None, size: int) -> bool:
    """However the file is packed, it cannot be much smaller than the official archive."""
    return name not in ARCHIVES or size >= 0.7 * ARCHIVES[name].size


def official_split(file_name: str, pairs: int) -> str | None:
    splits = (split for split, count in _LABELLED_PAIRS.items() if count == pairs)
    return next((split for split in splits if split.split("/")[1] in file_name), None)
