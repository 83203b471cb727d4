"""Word counts, vectors and featurised pairs, each kept under a key of all that it depends on."""

import json
import os
import stat
from collections import Counter
from collections.abc import Collection, Iterable
from dataclasses import asdict, dataclass, replace
from itertools import compress
from pathlib import Path

import numpy as np

from diin_data.errors import InputError
from diin_data.featurisers import Arrays, Featuriser
from diin_data.featurisers.base import joined
from diin_data.files import cached, key_of, writing_to
from diin_data.progress import log, progress_bar
from diin_data.reading.labels import UNLABELLED
from diin_data.reading.pair_file import PairFile
from diin_data.reading.pairs import Pair, in_blocks
from diin_data.reading.sources import Source
from diin_data.stored_pairs import PREMISE_HASH, StoredPairs, premise_hash, write_pairs
from diin_data.vectors import Vectors, read_vectors

# Raise it when the reader or the files' layout changes. Each featuriser has its own version.
_VERSION = 4
_BLOCK = 1000
TOKEN_COLUMNS = ("all_known", "cropped")  # of an outline `with_tokens`


@dataclass(frozen=True)
class Survey:
    """What a first pass over a file finds."""

    digest: str
    kept: int
    labelled: int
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
            kept = labelled = skipped = 0
            for pair in progress_bar(f"Reading {file.source.name}", file):
                if not is_kept(pair, file):
                    skipped += 1
                    continue
                kept += 1
                labelled += pair.label != UNLABELLED
                if featuriser.has_words:
                    pair = featuriser.as_read(pair)
                    words.update(featuriser.tokens(pair.premise))
                    words.update(featuriser.tokens(pair.hypothesis))
            if not kept:
                raise file.no_labels_error()
            survey = Survey(digest, kept, labelled, skipped, words, file.warnings)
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

    def pairs(
        self, file: PairFile, survey: Survey, featuriser: Featuriser, rows: np.ndarray | None = None
    ) -> StoredPairs:
        """All the pairs that the file keeps, or only these `rows` of them."""

        def write(path: Path) -> None:
            pairs, count = _kept(file, survey, "Featurising"), survey.kept
            if rows is not None:
                pairs, count = compress(pairs, np.isin(np.arange(count), rows)), len(rows)
            if not write_pairs(path, pairs, count, featuriser):
                raise InputError(f"{file.source} changed while it was being read")

        some = () if rows is None else (rows.tolist(),)
        path = self.path("pairs", ".h5", *_key(file, survey, featuriser), *some)
        return cached(path, write, lambda path: StoredPairs(path, featuriser))

    def has_all_pairs(self, file: PairFile, survey: Survey, featuriser: Featuriser) -> bool:
        return self.path("pairs", ".h5", *_key(file, survey, featuriser)).is_file()

    def outline(
        self, file: PairFile, survey: Survey, featuriser: Featuriser, with_tokens: bool
    ) -> Arrays:
        """The columns by which pairs are chosen, at a small part of the cost of `pairs`."""
        plain = replace(featuriser, features=())

        def columns(block: list[Pair]) -> Arrays:
            arrays = plain(block) if with_tokens else {}
            return {name: arrays[name] for name in TOKEN_COLUMNS if with_tokens} | {
                "label": np.array([pair.label for pair in block]),
                PREMISE_HASH: np.fromiter(map(premise_hash, block), np.uint64),
            }

        def write(path: Path) -> None:
            blocks = list(map(columns, in_blocks(_kept(file, survey, "Sampling"), _BLOCK)))
            np.savez(path, allow_pickle=False, **joined(blocks))

        def read(path: Path) -> Arrays:
            with np.load(path) as stored:
                return dict(stored)

        path = self.path("outline", ".npz", *_key(file, survey, plain), with_tokens)
        return cached(path, write, read)


def _key(file: PairFile, survey: Survey, featuriser: Featuriser) -> tuple[object, ...]:
    return survey.digest, asdict(file.reading), featuriser.identity, featuriser.vocabulary.digest


def _kept(file: PairFile, survey: Survey, purpose: str) -> Iterable[Pair]:
    kept = (pair for pair in file if is_kept(pair, file))
    return progress_bar(f"{purpose} {file.source.name}", kept, total=survey.kept)


def is_kept(pair: Pair, file: PairFile) -> bool:
    return pair.label != UNLABELLED or file.reading.keep_unlabelled
