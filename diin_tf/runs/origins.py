"""Whether a run's data is what a paper used. Training decides it once, and records the answer.

The corpora publish checksums only for their archives, so a file is known by its published size.
"""

from collections.abc import Mapping, Sequence
from typing import TypedDict

from diin_data.downloads import ARCHIVES

_LABELLED_PAIRS = {
    "snli/train": 549_367,
    "snli/dev": 9842,
    "snli/test": 9824,
    "multinli/train": 392_702,
    "multinli/dev_matched": 9815,
    "multinli/dev_mismatched": 9832,
}


class StoredFile(TypedDict):
    bytes: int
    given: bool


def official_data(
    corpus: str, corpus_pairs: int, vectors: str, files: Mapping[str, Sequence[StoredFile]]
) -> dict[str, bool]:
    """For `train` and `vectors`: whether they are the experiment's own, and whole."""
    is_whole = _LABELLED_PAIRS.get(f"{corpus}/train", corpus_pairs) == corpus_pairs
    # However the vectors are packed, they cannot be much smaller than the official archive.
    least = 0.7 * ARCHIVES[vectors].size if vectors in ARCHIVES else 0
    return {
        "train": is_whole and not any(file["given"] for file in files["train"]),
        "vectors": all(not file["given"] and file["bytes"] >= least for file in files["vectors"]),
    }


def official_split(file_name: str, pairs: int) -> str | None:
    splits = (split for split, count in _LABELLED_PAIRS.items() if count == pairs)
    return next((split for split in splits if split.split("/")[1] in file_name), None)
