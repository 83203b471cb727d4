"""Which words a new run knows.

An export holds its vocabulary, so a rare word of the user's own, such as a customer's name, must
stay out of it. Words of the vectors file, the parent model and the official corpora are public.
"""

import json
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict
from itertools import chain, compress
from pathlib import Path

import numpy as np

from diin_data.batches import held_out
from diin_data.cache import Survey, is_kept
from diin_data.files import cached
from diin_data.progress import log, progress_bar
from diin_data.reading.pair_file import PairFile
from diin_data.reading.pairs import Pair
from diin_data.stored_pairs import premise_hash
from diin_data.vectors import Vectors
from diin_data.vocabulary import Vocabulary
from diin_tf.runs.origins import official_split
from diin_tf.training.job import Files, Job

FEWEST_PAIRS = 3  # a word of the user's own must stand in so many training pairs
_LOW_COVERAGE = 0.9
_TRAINED = ("train", "mix")

PairFiles = Mapping[str, Sequence[PairFile]]  # by role
Surveys = Mapping[str, Sequence[Survey]]


def choose_vocabulary(
    job: Job, files: Files, pair_files: PairFiles, surveys: Surveys, known: Vocabulary
) -> tuple[Vocabulary, Vectors | None]:
    """`known`, with the files' words that may join it, and their vectors."""
    settings = job.settings
    counts, in_training = Counter[str](), Counter[str]()
    for role, file_surveys in surveys.items():
        for survey in file_surveys:
            counts.update(survey.words)
            in_training.update(survey.words if role in _TRAINED else {})
    wanted = [word for word in counts if in_training[word] >= settings.min_count]
    if settings.unknown_words == "lower":  # a trained lower-case form beats a new vector
        wanted = [w for w in wanted if w in known.word_ids or w.lower() not in known.word_ids]
    reserved = settings.featuriser().reserved_words
    vectors = _vectors(job, files, {w: counts[w] for w in wanted}, reserved)
    with_vector = vectors.words if vectors else []

    safe = _words_safe_to_store(job, files, pair_files, surveys).union(known.words, with_vector)
    letters = "".join(word for word in in_training if word in safe or word.isascii())
    # A model that starts with no vectors at all would otherwise know no word.
    takes_others = settings.missing_vectors == "random" or not (vectors or known.words)
    others = [word for word in wanted if takes_others and word in safe]
    return known.extended(with_vector, [*others, *reserved], letters), vectors


def _vectors(
    job: Job, files: Files, counts: Mapping[str, int], reserved: Sequence[str]
) -> Vectors | None:
    if not files["vectors"]:
        return None
    source = files["vectors"][0]
    digest = source.digest(job.cache.folder, unpacked=False)
    vectors = job.cache.vectors(source, digest, {*counts, *reserved}, job.settings.extra_words)
    covered = [counts[word] for word in counts.keys() & vectors.words]
    words, tokens = len(covered) / max(len(counts), 1), sum(covered) / max(sum(counts.values()), 1)
    log.info(f"vectors: {source.name} has {words:.1%} of words, {tokens:.1%} of tokens")
    if counts and tokens < _LOW_COVERAGE:
        log.warning("the vectors' coverage is low; are they for this language and letter case?")
    return vectors


def _words_safe_to_store(
    job: Job, files: Files, pair_files: PairFiles, surveys: Surveys
) -> set[str]:
    """Those of the official corpora, and those that are common in the user's training pairs."""
    safe: set[str] = set()
    is_private = False
    for role, file_surveys in surveys.items():
        for source, survey in zip(files[role], file_surveys, strict=False):  # not augmented pairs
            if not job.is_users(source) or official_split(source.name, survey.kept):
                safe.update(survey.words)
            else:
                is_private |= role in _TRAINED
    return safe.union(_common_words(job, files, pair_files, surveys) if is_private else ())


def _common_words(job: Job, files: Files, pair_files: PairFiles, surveys: Surveys) -> list[str]:
    settings, featuriser = job.settings, job.settings.featuriser()
    holdout = None if files["dev"] else (settings.holdout, settings.holdout_seed)

    def pairs(role: str) -> Iterator[Pair]:
        for file in pair_files[role][: len(files[role])]:
            bar = progress_bar(f"Counting the words of {file.source.name}", file)
            yield from (pair for pair in bar if is_kept(pair, file))

    def write(path: Path) -> None:
        train = pairs("train")
        if holdout:
            hashes = np.fromiter(map(premise_hash, pairs("train")), np.uint64)
            train = compress(train, ~held_out(hashes, *holdout))
        # A premise counts once, however many hypotheses it has. So does a repeated pair.
        places: dict[str, set[int]] = defaultdict(set)
        for pair in map(featuriser.visible, chain(train, pairs("mix"))):
            premise = pair.premise.text
            found = dict.fromkeys(featuriser.tokens(pair.premise), hash(premise))
            both = hash((premise, pair.hypothesis.text))
            found |= dict.fromkeys(featuriser.tokens(pair.hypothesis), both)
            for word, place in found.items():
                if len(places[word]) < FEWEST_PAIRS:
                    places[word].add(place)
        path.write_text(json.dumps([w for w, seen in places.items() if len(seen) == FEWEST_PAIRS]))

    data = [
        (role, survey.digest, asdict(file.reading))
        for role in _TRAINED
        for file, survey in zip(pair_files[role], surveys[role], strict=True)
    ]
    path = job.cache.path("common-words", ".json", data, holdout, featuriser.identity)
    return cached(path, write, lambda path: json.loads(path.read_text()))
