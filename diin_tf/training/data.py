"""From a job's files to the pairs that it trains and is scored on."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np

from diin_data import nltk_data
from diin_data.batches import Epochs, Selection
from diin_data.featurisers import Arrays, Featuriser
from diin_data.progress import log
from diin_data.reading.labels import NOT_ENTAILED, UNLABELLED
from diin_data.reading.pair_file import PairFile
from diin_data.stored_pairs import StoredPairs
from diin_data.vectors import Vectors
from diin_data.vocabulary import Vocabulary
from diin_tf.errors import UserError
from diin_tf.experiments.groups import DataSettings
from diin_tf.runs.record import PAIR_ROLES
from diin_tf.training.augmenting import augmented_file
from diin_tf.training.checks import check_label_orders, count_in_training
from diin_tf.training.job import Files, Job
from diin_tf.training.rehearsal import with_rehearsal
from diin_tf.training.teaching import Teacher, open_teacher
from diin_tf.training.vocabulary import choose_vocabulary

HELD_OUT = "held-out"
_MANY_DROPPED = 0.1
_FEW_PAIRS = 10_000
_FEW_HELD_OUT = 20


@dataclass(frozen=True)
class Data:
    featuriser: Featuriser
    vectors: Vectors | None
    epochs: Epochs
    dev: dict[str, Selection]  # the first one picks the best model
    test: dict[str, Selection]
    teacher_digest: str | None
    corpus_pairs: int  # with a gold label, in the training files; none that a rule made
    in_training: dict[str, int]  # for each dev and test set, its pairs that are trained on


def prepare(job: Job, files: Files, known: Vocabulary, extend: bool = True) -> Data:
    """Builds what the cache lacks. With `extend`, the files' words join the `known` ones."""
    settings, cache = job.settings, job.cache
    featuriser = settings.featuriser(known)
    nltk_data.require(featuriser.nltk_resources, job.data_dir)
    pair_files = {role: [job.pair_file(role, s) for s in files[role]] for role in PAIR_ROLES}
    teacher = Teacher(open_teacher(job.teacher, job), job) if job.teacher else None
    if settings.augment:
        pair_files["train"].append(augmented_file(job, pair_files["train"], pair_files["dev"]))
    surveys = {role: [cache.survey(f, featuriser) for f in fs] for role, fs in pair_files.items()}
    if extend and (teacher or job.init_from):
        users = [f for role in PAIR_ROLES for f in pair_files[role] if job.is_users(f.source)]
        check_label_orders(users, lambda: teacher.model if teacher else job.parent)
    vectors = None
    if extend and featuriser.has_words:
        vocabulary, vectors = choose_vocabulary(job, files, pair_files, surveys, known)
        featuriser = settings.featuriser(vocabulary)

    stored: dict[str, list[StoredPairs]] = {role: [] for role in PAIR_ROLES}
    for role in PAIR_ROLES:
        for file, survey in zip(pair_files[role], surveys[role], strict=True):
            stored[role].append(pairs := cache.pairs(file, survey, featuriser))
            part = f"the {file.reading.split} split of " if file.reading.split else ""
            log.info(
                f"{role}: {part}{file.source.name}, {len(pairs):,} pairs ({survey.skipped:,}"
                f" skipped as unlabelled, {pairs.arrays['cropped'].sum():,} cropped)"
            )

    names: set[str] = set()
    dev, test = (
        {
            _unique_name(file, names): Selection.all_of([pairs])
            for file, pairs in zip(pair_files[role], stored[role], strict=True)
        }
        for role in ("dev", "test")
    )
    train = Selection.all_of(stored["train"])
    corpus, augmented = (
        stored["train"][: len(files["train"])],
        stored["train"][len(files["train"]) :],
    )
    corpus_pairs = int(np.sum(Selection.all_of(corpus).column("label") != UNLABELLED))
    if len(train) < _FEW_PAIRS and "train" in job.given and not (job.init_from or stored["mix"]):
        log.warning(
            f"{len(train):,} pairs are few to train on from scratch; fine-tuning does better:"
            " diin train --init-from pretrained --train FILE, or init_from= in Python"
        )
    if not dev:
        train, held = train.split(settings.holdout, settings.holdout_seed)
        dev[HELD_OUT] = held[held.column("label") != UNLABELLED]
        if not len(dev[HELD_OUT]):
            raise UserError("too few training pairs have a label to hold some out; give --dev")
        log.info(f"No --dev: {len(dev[HELD_OUT]):,} training pairs are held out, by premise")
        if len(dev[HELD_OUT]) < _FEW_HELD_OUT:
            log.warning("so few held-out pairs pick the best model largely by chance; give --dev")
    train = _usable(train, settings).sample(settings.limit or len(train), settings.seed)
    mixed_in = Selection.all_of(stored["mix"])
    if stored["mix"]:
        mixed_in = _usable(mixed_in, settings)
    if teacher:
        if unlabelled := np.sum(train.column("label") == UNLABELLED):
            log.info(f"The teacher labels {unlabelled:,} of {len(train):,} training pairs")
        train, mixed_in = (
            teacher.teach(x, certain=augmented) if len(x) else x for x in (train, mixed_in)
        )
    _warn_of_empty_classes(train, settings.labels)
    in_training = count_in_training(dev | test, (train, mixed_in))
    for name, count in in_training.items():
        if count:
            log.warning(f"{count:,} pairs of {name} are also training pairs, which lifts its score")
    mix = settings.mix
    if settings.rehearse:
        train, mixed_in, mix = with_rehearsal(job, featuriser, train)
    length = settings.train_length
    adjust: Callable[[Arrays], Arrays] = (
        partial(featuriser.shortened, length=length) if length else dict
    )
    epochs = Epochs(
        train, mixed_in, mix, settings.batch_size, settings.seed, adjust, settings.sort_batches
    )
    teacher_digest = teacher.digest if teacher else None
    return Data(featuriser, vectors, epochs, dev, test, teacher_digest, corpus_pairs, in_training)


def _usable(pairs: Selection, settings: DataSettings) -> Selection:
    if settings.drop_unknown:
        pairs = _drop(pairs, ~pairs.column("all_known"), "drop_unknown", "a word without a vector")
    if settings.drop_cropped:
        pairs = _drop(
            pairs, pairs.column("cropped") > 0, "drop_cropped", "a sentence beyond length"
        )
    return pairs


def _drop(pairs: Selection, is_dropped: np.ndarray, setting: str, fault: str) -> Selection:
    kept, dropped = pairs[~is_dropped], int(is_dropped.sum())
    message = f"{setting} drops {dropped:,} of {len(pairs):,} training pairs"
    advice = f"each has {fault}, and --set {setting}=false keeps them"
    if not len(kept):
        raise UserError(f"{message}: {advice}")
    if dropped > _MANY_DROPPED * len(pairs):
        log.warning(f"{message}, more than a tenth: {advice}")
    else:
        log.info(message)
    return kept


def _warn_of_empty_classes(train: Selection, labels: tuple[str, ...]) -> None:
    classes = train.column("label")
    if np.any(classes == NOT_ENTAILED):
        return
    counts = np.bincount(classes, minlength=len(labels))
    if empty := [label for label, count in zip(labels, counts, strict=True) if not count]:
        names = ", ".join(empty[:5]) + (f" or {len(empty) - 5} more" if empty[5:] else "")
        log.warning(
            f"no training pair is labelled {names}, so the model cannot learn that; if your task"
            " has other classes, name them with --labels"
        )


def _unique_name(file: PairFile, taken: set[str]) -> str:
    stem = file.source.name.removesuffix(".gz").rsplit(".", 1)[0]
    stem += f"-{file.reading.split}" if file.reading.split else ""
    name, number = stem, 1
    while name in taken or name == HELD_OUT:
        number += 1
        name = f"{stem}-{number}"
    taken.add(name)
    return name
