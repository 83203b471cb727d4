"""From a job's files to the pairs that it trains and is scored on. Needs no TensorFlow."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from diin_tf.errors import UserError
from diin_tf.experiments.settings import Settings
from diin_tf.training.job import Job, features_of
from preprocessing import nltk_data
from preprocessing.batches import Epochs, Selection
from preprocessing.cache import Survey, Table
from preprocessing.features import Featuriser
from preprocessing.progress import log
from preprocessing.reading.pair_file import PairFile
from preprocessing.reading.sources import Source
from preprocessing.vectors import Vectors
from preprocessing.vocabulary import Vocabulary

HELD_OUT = "held-out"
_LOW_COVERAGE = 0.9
_MANY_DROPPED = 0.1


@dataclass(frozen=True)
class Data:
    featuriser: Featuriser
    vectors: Vectors | None
    epochs: Epochs
    dev: dict[str, Selection]  # the first one picks the best model
    test: dict[str, Selection]


def describe_files(job: Job, files: Mapping[str, list[Source]]) -> dict[str, list[dict[str, Any]]]:
    """Names each file by its content. Vectors that are gone are left out: a run has its own."""
    return {
        role: [
            {
                "name": source.name,
                "digest": source.digest(job.cache.folder, unpacked=role != "vectors"),
                "bytes": source.path.stat().st_size,
                "given": role in job.given,
            }
            for source in sources
            if role != "vectors" or source.path.exists()
        ]
        for role, sources in files.items()
    }


def prepare(
    job: Job, files: Mapping[str, list[Source]], known: Vocabulary, extend: bool = True
) -> Data:
    """Builds what the cache lacks. With `extend`, the files' words join the `known` ones."""
    settings, features, cache = job.settings, features_of(job.settings), job.cache
    nltk_data.require(features.nltk_resources, job.data_dir)
    pair_files = {
        role: [PairFile(source, job.reading(role)) for source in files[role]]
        for role in ("train", "mix", "dev", "test")
    }
    surveys = {role: [cache.survey(f, features) for f in fs] for role, fs in pair_files.items()}
    vocabulary, vectors = known, None
    if extend and features.has_words:
        vocabulary, vectors = _vocabulary(job, files["vectors"], surveys, known)
    featuriser = Featuriser(features, vocabulary)

    tables: dict[str, list[Table]] = {role: [] for role in pair_files}
    for role in pair_files:
        for file, survey in zip(pair_files[role], surveys[role], strict=True):
            tables[role].append(table := cache.table(file, survey, featuriser))
            log.info(
                f"{role}: {file.source.name}, {len(table):,} pairs ({survey.unlabelled:,} skipped"
                f" for want of a label, {table.arrays['cropped'].sum():,} cropped)"
            )

    names: set[str] = set()
    dev, test = (
        {
            _unique_name(source, names): Selection.all_of([table])
            for source, table in zip(files[role], tables[role], strict=True)
        }
        for role in ("dev", "test")
    )
    train = Selection.all_of(tables["train"])
    if not dev:
        train, dev[HELD_OUT] = train.split(settings.holdout, settings.holdout_seed)
        log.info(f"No --dev: {len(dev[HELD_OUT]):,} training pairs are held out, by premise")
    train = _without_unknown(train, settings).sample(settings.limit or len(train), settings.seed)
    mixed_in = Selection.all_of(tables["mix"])
    if tables["mix"]:
        mixed_in = _without_unknown(mixed_in, settings)
    epochs = Epochs(train, mixed_in, settings.mix, settings.batch_size, settings.seed)
    return Data(featuriser, vectors, epochs, dev, test)


def _vocabulary(
    job: Job, sources: list[Source], surveys: Mapping[str, list[Survey]], known: Vocabulary
) -> tuple[Vocabulary, Vectors | None]:
    counts: Counter[str] = Counter()
    characters: set[str] = set()
    for role, of_role in surveys.items():
        for survey in of_role:
            counts.update(survey.words)
            if role in ("train", "mix"):
                characters.update(*survey.words)
    if not sources:
        return known.extended([], counts, characters), None

    digest = sources[0].digest(job.cache.folder, unpacked=False)
    vectors = job.cache.vectors(sources[0], digest, counts, job.settings.extra_words)
    covered = [counts[word] for word in vectors.words if word in counts]
    of_words, of_tokens = len(covered) / max(len(counts), 1), sum(covered) / max(counts.total(), 1)
    log.info(f"vectors: {sources[0].name} has {of_words:.1%} of words, {of_tokens:.1%} of tokens")
    if of_tokens < _LOW_COVERAGE:
        log.warning("the vectors' coverage is low; are they for this language and letter case?")
    others = counts if job.settings.missing_vectors == "random" else ()
    return known.extended(vectors.words, others, characters), vectors


def _without_unknown(pairs: Selection, settings: Settings) -> Selection:
    if not settings.drop_unknown:
        return pairs
    kept = pairs[pairs.column("all_known")]
    dropped = len(pairs) - len(kept)
    message = f"drop_unknown drops {dropped:,} of {len(pairs):,} training pairs"
    advice = "each has a word without a vector, and --set drop_unknown=false keeps them"
    if not len(kept):
        raise UserError(f"{message}: {advice}")
    if dropped > _MANY_DROPPED * len(pairs):
        log.warning(f"{message}, more than a tenth: {advice}")
    else:
        log.info(message)
    return kept


def _unique_name(source: Source, taken: set[str]) -> str:
    stem = source.name.removesuffix(".gz").rsplit(".", 1)[0]
    name, number = stem, 1
    while name in taken or name == HELD_OUT:
        number += 1
        name = f"{stem}-{number}"
    taken.add(name)
    return name
