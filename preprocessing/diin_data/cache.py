"""Word counts, vectors and featurised pairs, each kept under a key of all that it depends on."""

import json
import os
import stat
from collections import Counter
from collections.abc import Collection
from dataclasses import asdict, dataclass
from pathlib import Path

import numpy as np

from diin_data.errors import InputError
from diin_data.featurisers import Featuriser
from diin_data.featurisers.base import cleaned
from diin_data.files import cached, key_of, writing_to
from diin_data.progress import log, progress_bar
from diin_data.reading.labels import UNLABELLED
from diin_data.reading.pair_file import PairFile
from diin_data.reading.pairs import Pair
from diin_data.reading.sources import Source
from diin_data.stored_pairs import StoredPairs, write_pairs
from diin_data.vectors import Vectors, read_vectors

# Raise it when the reader or the files' layout changes. Each featuriser has its own version.
_VERSION = 4


@dataclass(frozen=True)
class Survey:
    """What a first pass over a file finds."""

    digest: str
    kept: int
    skipped: int  # as unlabelled
    words: dict[str, int]
    warnings: list[str]


class Cache:
    def __init__(self, folder: Path) -> None:
        self.folder = folder

    @staticmethod
    def shared(data_dir: Path) -> "Cache":
        """For public corpora alone."""
        return Cache(data_dir / "cache")

    @staticmethod
    def private(data_dir: Path) -> "Cache":
        """For all that comes from a user's own files. No other account can enter it."""
        owner = os.geteuid() if os.name == "posix" else 0
        folder = data_dir / f"private-{owner}"
        with writing_to(folder):
            folder.mkdir(stat.S_IRWXU, parents=True, exist_ok=True)
            status = folder.stat()
            if status.st_uid != owner or status.st_mode & (stat.S_IRWXG | stat.S_IRWXO):
                folder.chmod(stat.S_IRWXU)  # fails for a folder that another account has made
        return Cache(folder)

    def path(self, kind: str, suffix: str, *parts: object) -> Path:
        return self.folder / f"{kind}-{key_of(_VERSION, *parts)}{suffix}"

    def survey(self, file: PairFile, featuriser: Featuriser) -> Survey:
        digest = file.source.digest(self.folder)

        def write(path: Path) -> None:
            words: Counter[str] = Counter()
            kept = skipped = 0
            for pair in progress_bar(f"Reading {file.source.name}", file):
                if not is_kept(pair, file):
                    skipped += 1
                    continue
                kept += 1
                if featuriser.has_words:
                    pair = (
                        cleaned(pair, featuriser.usual_capitals) if featuriser.clean_text else pair
                    )
                    words.update(featuriser.tokens(pair.premise))
                    words.update(featuriser.tokens(pair.hypothesis))
            if not kept:
                raise file.no_labels_error()
            survey = Survey(digest, kept, skipped, words, file.warnings)
            path.write_text(json.dumps(vars(survey)))

        path = self.path("words", ".json", digest, asdict(file.reading), featuriser.identity)
        survey = cached(path, write, lambda path: Survey(**json.loads(path.read_text())))
        for warning in survey.warnings:
            file.warn(warning)  # logs it unless the file was read just now
        return survey

    def vectors(self, source: Source, digest: str, wanted: Collection[str], first: int) -> Vectors:
        logged: list[str] = []

        def write(path: Path) -> None:
            words, matrix, warnings = read_vectors(source, wanted, first)
            logged.extend(warnings)
            np.savez(path, matrix=matrix, text=np.void(json.dumps([words, warnings]).encode()))

        def read(path: Path) -> Vectors:
            with np.load(path) as stored:
                words, warnings = json.loads(stored["text"].tobytes())
                return Vectors(words, stored["matrix"], warnings)

        vectors = cached(self.path("vectors", ".npz", digest, sorted(wanted), first), write, read)
        for warning in () if logged else vectors.warnings:
            log.warning(warning)
        return vectors

    def pairs(self, file: PairFile, survey: Survey, featuriser: Featuriser) -> StoredPairs:
        def write(path: Path) -> None:
            kept = (pair for pair in file if is_kept(pair, file))
            bar = progress_bar(f"Featurising {file.source.name}", kept, total=survey.kept)
            if not write_pairs(path, bar, survey.kept, featuriser):
                raise InputError(f"{file.source} changed while it was being read")

        key = survey.digest, asdict(file.reading), featuriser.identity, featuriser.vocabulary.digest
        return cached(self.path("pairs", ".h5", *key), write, lambda p: StoredPairs(p, featuriser))


def is_kept(pair: Pair, file: PairFile) -> bool:
    return pair.label != UNLABELLED or file.reading.keep_unlabelled
